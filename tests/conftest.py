pytest_plugins = [
    "tests.support.docker_engine",
    "tests.support.nodes",
    "tests.support.rig",
]
