pytest_plugins = [
    "tests.support.nodes",
    "tests.support.rig",
]
