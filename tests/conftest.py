pytest_plugins = [
    "tests.support.nodes",
]
