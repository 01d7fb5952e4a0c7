"""docker/compose.yaml on an engine in a network namespace of its own, where nothing can be downloaded."""

import ctypes
import os
import shutil
import subprocess
import sys
import tomllib
from contextlib import closing, contextmanager
from pathlib import Path

import docker
import pytest

from satsuma_agents.building import toolchain
from tests.support.docker_engine import BASE_IMAGE, own_engine, require_engine

PROJECT = Path(__file__).parents[2]
COMPOSE = Path(os.environ.get("SATSUMA_TEST_COMPOSE", "/var/cache/satsuma/compose/bin/docker-compose"))
COMPOSE_TIMEOUT_S = 900
OWN_NETWORK = ("unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh")
STOCKED_IMAGE = "satsuma-test-stocked:1"
STOCKED = """\
FROM {base}
COPY usr /usr
COPY packages /packages
ENV PIP_NO_INDEX=1 PIP_FIND_LINKS=/packages/wheels
ENV npm_config_offline=true npm_config_cache=/packages/npm npm_config_registry={registry}
"""


class Stack:
    def __init__(self, host, client, home):
        self.client = client
        # Nothing of the caller's environment, such as a model's key, reaches a container.
        self._environment = {"DOCKER_HOST": host, "PATH": os.environ["PATH"], "HOME": str(home)}

    def compose(self, *arguments, status=0, given=b""):
        """Gives what it printed."""
        done = subprocess.run(
            [COMPOSE, "--file", PROJECT / "docker" / "compose.yaml", "--env-file", os.devnull, *arguments],
            env=self._environment,
            input=given,
            capture_output=True,
            timeout=COMPOSE_TIMEOUT_S,
            check=False,
        )
        assert done.returncode == status, f"{done.stdout[-2_000:]}\n{done.stderr.decode()}\n{self.logs()}"
        return done.stdout

    def services(self):
        listed = self.client.containers.list(all=True, ignore_removed=True)
        return {each.labels.get("com.docker.compose.service"): each for each in listed}

    def logs(self):
        return "\n".join(f"{name}:\n{each.logs(tail=20).decode()}" for name, each in self.services().items())


@contextmanager
def built_stack(folder):
    """Builds the image. Meanwhile this thread, and whatever it starts, sees the engine's loopback."""
    require_engine()
    if not COMPOSE.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Compose: run .ci/compose as root")
    _stock(folder / "base")
    with own_engine(OWN_NETWORK) as host, closing(docker.DockerClient(host, timeout=1_800)) as client:
        _build(client, folder / "base", tag=STOCKED_IMAGE)
        shutil.rmtree(folder / "base")
        _build(
            client, PROJECT, tag="satsuma", dockerfile="docker/Dockerfile", buildargs={"BASE": STOCKED_IMAGE}
        )
        daemon = Path(host.removeprefix("unix://")).with_name("pid").read_text().strip()
        with _in_network_of(daemon):
            stack = Stack(host, client, folder)
            try:
                yield stack
            finally:
                for container in client.containers.list(all=True, ignore_removed=True):
                    container.remove(force=True)


def _stock(context):
    """The context of a base image with this machine's Node.js, and every package that a build needs."""
    programs, packages = context / "usr" / "local" / "bin", context / "packages"
    programs.mkdir(parents=True)
    shutil.copy(toolchain.toolchain().node, programs / "node")
    shutil.copytree(Path(shutil.which("npm")).resolve().parents[1], programs.parent / "npm", symlinks=True)
    (programs / "npm").symlink_to("../npm/bin/npm-cli.js")

    project = tomllib.loads((PROJECT / "pyproject.toml").read_text())
    needed = [*project["project"]["dependencies"], *project["build-system"]["requires"]]
    download = [
        "download",
        "--quiet",
        "--only-binary=:all:",
        "--python-version=3.11",
        "-c",
        "requirements.lock",
    ]
    subprocess.run(
        [sys.executable, "-m", "pip", *download, "--dest", packages / "wheels", *needed],
        cwd=PROJECT,
        check=True,
    )

    tools = shutil.copytree(Path(toolchain.__file__).with_name("npm"), context / "tools")
    fill_cache = ["npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund", "--cache", packages / "npm"]
    subprocess.run(fill_cache, cwd=tools, check=True)
    shutil.rmtree(tools)
    registry = subprocess.check_output(["npm", "config", "get", "registry"], text=True).strip()
    (context / "Dockerfile").write_text(STOCKED.format(base=BASE_IMAGE, registry=registry))


def _build(client, context, **options):
    try:
        client.images.build(path=str(context), network_mode="none", rm=True, **options)
    except docker.errors.BuildError as error:
        pytest.fail("".join(line.get("stream", "") for line in error.build_log) + error.msg)


@contextmanager
def _in_network_of(process):
    libc = ctypes.CDLL(None, use_errno=True)

    def enter(namespace):
        assert libc.setns(namespace.fileno(), 0) == 0, os.strerror(ctypes.get_errno())

    with Path("/proc/thread-self/ns/net").open() as ours, Path(f"/proc/{process}/ns/net").open() as theirs:
        enter(theirs)
        try:
            yield
        finally:
            enter(ours)
