"""A Docker engine of the tests' own, which touches neither the host's network nor any other engine."""

import os
import shutil
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path

import docker
import pytest

BASE_IMAGE = "satsuma-test-base:1"
ROOT_FS = Path(os.environ.get("SATSUMA_TEST_ROOTFS", "/var/cache/satsuma/rootfs.tar"))
START_TIMEOUT_S = 180


def require_engine():
    if not (shutil.which("dockerd") and ROOT_FS.exists() and os.geteuid() == 0):
        reason = "needs root, dockerd and the base image's files: run .ci/docker as root"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@contextmanager
def own_engine(launcher=(), flags=("--bridge=none",)):
    """Gives its address. `launcher` goes before dockerd, such as `unshare`."""
    require_engine()
    with tempfile.TemporaryDirectory(prefix="dockerd-") as folder, Path(folder, "log").open("wb") as log:
        host = f"unix://{folder}/socket"
        places = [
            "-H",
            host,
            "--data-root",
            f"{folder}/data",
            "--exec-root",
            f"{folder}/run",
            "--pidfile",
            f"{folder}/pid",
        ]
        quiet = ["--iptables=false", "--ip-masq=false", "--ip-forward=false"]
        # In a mount namespace of its own, whatever it mounts goes when it does.
        command = ["unshare", "--mount", *launcher, "dockerd", *places, *quiet, *flags]
        with subprocess.Popen(command, stdout=log, stderr=log) as daemon:
            try:
                with closing(_connected(host, daemon, Path(log.name))) as client:
                    repository, _, tag = BASE_IMAGE.partition(":")
                    client.api.import_image(
                        str(ROOT_FS), repository, tag, changes=["ENV PATH=/usr/local/bin:/usr/bin:/bin"]
                    )
                yield host
            finally:
                daemon.terminate()


def _connected(host, daemon, log):
    deadline = time.monotonic() + START_TIMEOUT_S
    while True:
        try:
            return docker.DockerClient(host, timeout=600)
        except docker.errors.DockerException:
            assert daemon.poll() is None, log.read_text()
            assert time.monotonic() < deadline, log.read_text()
            time.sleep(0.2)


@pytest.fixture(scope="session")
def engine_address():
    with own_engine() as host:
        yield host


@pytest.fixture
def engine(engine_address, monkeypatch):
    """The engine, as a client and in DOCKER_HOST."""
    monkeypatch.setenv("DOCKER_HOST", engine_address)
    with closing(docker.DockerClient(engine_address)) as client:
        yield client
