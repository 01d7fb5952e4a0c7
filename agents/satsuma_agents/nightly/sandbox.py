"""Fresh containers on a Docker engine, local or not: the only place where a commit's code runs.

The containers of one sandbox share a network that has nothing but loopback, on which each service answers
by its name. Nothing is mounted, and no variable of this machine is passed.
"""

import hashlib
import io
import tarfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import docker
from docker.errors import BuildError, DockerException, ImageNotFound
from docker.models.containers import Container

from satsuma_agents.jobs import Jobs
from satsuma_agents.nightly.contract import Contract
from satsuma_agents.nightly.errors import SetupError

WORK = "/work"
LABEL = "satsuma-nightly"
MAX_OUTPUT_BYTES = 1 << 20
MAX_EXPORT_BYTES = 512 << 20
MAX_PROCESSES = 4096
WATCH_S = 0.2
API_TIMEOUT_S = 600

ENGINE_ERRORS = (DockerException, OSError)

T = TypeVar("T")


@dataclass(frozen=True)
class Ran:
    ok: bool
    output: str


def _archive(files: Mapping[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as tar:
        for path, content in sorted(files.items()):
            member = tarfile.TarInfo(path)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


class Sandbox:
    def __init__(self, container: Container, timeout_s: float, heed: Callable[[], None]) -> None:
        self._container, self._timeout_s, self._heed = container, timeout_s, heed
        self.alive = True
        """False once a command has run out of time, or has taken the container down."""

    def run(self, command: str) -> Ran:
        output, status = bytearray(), list[int | None]()
        reader = threading.Thread(target=self._follow, args=(command, output, status), daemon=True)
        deadline_s = time.monotonic() + self._timeout_s
        reader.start()
        while reader.is_alive() and time.monotonic() < deadline_s:
            self._heed()
            reader.join(WATCH_S)
        text = bytes(output).decode(errors="replace")
        if not status or status[0] is None:
            self.alive = False
            cause = f"it ran past {self._timeout_s:g} s" if reader.is_alive() else "its container stopped"
            return Ran(False, f"{text}\nerror: {cause}")
        return Ran(status[0] == 0, text)

    def export(self, paths: Mapping[str, object]) -> dict[str, bytes]:
        """The plain files among `paths`, as they now are. Nothing is unpacked on this machine."""
        buffer = io.BytesIO()
        for chunk in self._container.get_archive(WORK)[0]:
            if buffer.write(chunk) and buffer.tell() > MAX_EXPORT_BYTES:
                raise SetupError(f"{WORK} holds over {MAX_EXPORT_BYTES >> 20} MiB after the linter's fix")
        buffer.seek(0)
        with tarfile.open(fileobj=buffer) as tar:
            members = {member.name.partition("/")[2]: member for member in tar if member.isreg()}
            return {
                path: file.read()
                for path in paths
                if path in members and (file := tar.extractfile(members[path]))
            }

    def _follow(self, command: str, output: bytearray, status: list[int | None]) -> None:
        client: Any = self._container.client
        with suppress(*ENGINE_ERRORS):
            execution = client.api.exec_create(self._container.id, ["/bin/sh", "-c", command], workdir=WORK)
            for chunk in client.api.exec_start(execution, stream=True):
                output += chunk
                if len(output) > 2 * MAX_OUTPUT_BYTES:  # The first error and the summary are at the two ends.
                    del output[MAX_OUTPUT_BYTES // 2 : -MAX_OUTPUT_BYTES // 2]
            while (state := client.api.exec_inspect(execution))["Running"]:
                time.sleep(WATCH_S)
            self._container.reload()
            status.append(state["ExitCode"] if self._container.status == "running" else None)


class Engine:
    """`label` marks this repository's containers. `heed` is called while waiting, and raises to stop."""

    def __init__(self, client: docker.DockerClient, label: str, heed: Callable[[], None]) -> None:
        self._client, self._label, self._heed = client, label, heed

    def sweep(self) -> None:
        """Remove what a killed run left."""
        filters: dict[str, Any] = {"label": f"{LABEL}={self._label}"}
        for container in self._client.containers.list(all=True, filters=filters, ignore_removed=True):
            _remove(container)

    def pulled(self, image: str) -> str:
        try:
            return str(self._client.images.get(image).id)
        except ImageNotFound:
            try:
                return str(self._heeding(lambda: self._client.images.pull(image)).id)
            except ENGINE_ERRORS as error:
                raise SetupError(f"cannot pull the image {image}: {error}") from None

    def built(self, dockerfile: str, context: Mapping[str, bytes], network: str) -> str:
        """The build alone has a network, and sees only `context`."""
        packed = _archive(context)
        tag = f"{LABEL}:{hashlib.sha256(packed).hexdigest()[:24]}"
        with suppress(ImageNotFound):
            return str(self._client.images.get(tag).id)
        try:
            build = partial(
                self._client.images.build,
                fileobj=io.BytesIO(packed),
                custom_context=True,
                dockerfile=dockerfile,
                tag=tag,
                forcerm=True,
                network_mode=network,
                use_config_proxy=False,
            )
            image, _ = self._heeding(build)
        except BuildError as error:
            log = "".join(str(each.get("stream", "")) for each in error.build_log)
            raise SetupError(f"{dockerfile} does not build: {error.msg} {log[-600:]}") from None
        return str(image.id)

    @contextmanager
    def sandbox(self, contract: Contract, image: str, source: bytes) -> Iterator[Sandbox]:
        """`source` is a tar archive, unpacked at /work."""
        settings = contract.container
        shared: dict[str, Any] = {
            "labels": {LABEL: self._label},
            "mem_limit": f"{settings.memory_mb}m",
            "pids_limit": MAX_PROCESSES,
            "security_opt": ["no-new-privileges"],
            "use_config_proxy": False,  # Or the client's proxy settings, passwords and all, would go in.
        }
        with ExitStack() as running:
            main = self._client.containers.create(
                image,
                entrypoint=["/bin/sh", "-c", "while :; do sleep 3600; done"],
                working_dir=WORK,
                environment=settings.environment,
                network_mode="none",
                extra_hosts={service.name: "127.0.0.1" for service in contract.services},
                cap_drop=["ALL"],
                **shared,
            )
            running.callback(_remove, main)
            main.put_archive(WORK, source)
            main.start()
            for service in contract.services:
                container = self._client.containers.create(
                    self.pulled(service.image),
                    service.command,
                    user=service.user,
                    environment=service.environment,
                    network_mode=f"container:{main.id}",
                    **shared,
                )
                running.callback(_remove, container)
                container.start()
            yield Sandbox(main, float(settings.timeout_minutes * 60), self._heed)

    def _heeding(self, work: Callable[[], T]) -> T:
        with closing(Jobs()) as jobs:
            while (done := jobs.run("work", work, 0)) is None:
                self._heed()
                jobs.wait(WATCH_S)
            return done


@contextmanager
def connect(label: str, heed: Callable[[], None]) -> Iterator[Engine]:
    try:
        client = docker.from_env(timeout=API_TIMEOUT_S)
        client.ping()
    except ENGINE_ERRORS:
        raise SetupError(
            "no Docker engine answers, and every proof needs one: start one, or name one in DOCKER_HOST"
        ) from None
    with closing(client):
        yield Engine(client, label, heed)


def _remove(container: Container) -> None:
    with suppress(*ENGINE_ERRORS):
        container.remove(force=True, v=True)
