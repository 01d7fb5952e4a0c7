pytest_plugins = [
    "tests.support.docker_engine",
    "tests.support.github_server",
    "tests.support.nodes",
    "tests.support.rig",
]
