"""The mind that is any program: a JSON request on standard input, the JSON answer on standard output."""

import hashlib
import json
import os
import selectors
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Collection
from concurrent.futures import CancelledError
from contextlib import suppress
from pathlib import Path
from threading import Event

from satsuma_agents.journal import Outcome, Reply
from satsuma_agents.minds.mind import Mind, MindError
from satsuma_agents.minds.question import Question

MAX_OUTPUT_BYTES = 2 * 1024 * 1024
KEPT_ERROR_BYTES = 500
POLL_S = 0.01


class CommandMind(Mind):
    def __init__(self, command: str, timeout_s: float) -> None:
        try:
            self._arguments = shlex.split(command)
        except ValueError as error:
            raise MindError(f"cannot split the mind's command into words: {error}") from error
        self._timeout_s = timeout_s
        # The label is published, and arguments may hold a secret.
        digest = hashlib.sha256(os.fsencode(command)).hexdigest()[:8]
        self.label = f"command:{Path(self._arguments[0]).name} ({digest})"

    def preflight(self, roles: Collection[str]) -> None:
        if shutil.which(self._arguments[0]) is None:
            raise MindError(
                f"the mind's command {self._arguments[0]!r} is missing or not executable; "
                "give a program and its arguments (no shell is used)"
            )

    def reply(self, question: Question, stopping: Event) -> Reply:
        request = {
            "role": question.role.name,
            "system": question.system,
            "prompt": question.prompt,
            "schema": question.role.answer.model_json_schema(),
            "brief": question.brief.model_dump(mode="json"),
        }
        # A file, unlike a pipe, cannot block on a program that does not read it.
        with tempfile.TemporaryFile() as stdin:
            stdin.write(json.dumps(request).encode() + b"\n")
            stdin.seek(0)
            try:
                process = subprocess.Popen(
                    self._arguments,
                    stdin=stdin,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.PIPE,
                    start_new_session=True,
                )
            except OSError as error:
                return Reply(Outcome.FAILED, problem=f"cannot start {self._arguments[0]!r}: {error.strerror}")
        with process:
            try:
                return self._collect(process, stopping)
            finally:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)

    def _collect(self, process: subprocess.Popen[bytes], stopping: Event) -> Reply:
        assert process.stdout is not None
        assert process.stderr is not None
        output, errors = bytearray(), bytearray()
        deadline = time.monotonic() + self._timeout_s
        with selectors.DefaultSelector() as pipes:
            pipes.register(process.stdout, selectors.EVENT_READ, output)
            pipes.register(process.stderr, selectors.EVENT_READ, errors)
            while True:
                # A child may keep the pipes open, so the end is the program's exit and not theirs.
                status = process.poll()
                ready = pipes.select(POLL_S if status is None else 0)
                if status is not None and not ready:
                    return _ended(status, output, errors)
                for pipe, _ in ready:
                    if chunk := os.read(pipe.fd, 65_536):
                        pipe.data.extend(chunk)
                    else:
                        pipes.unregister(pipe.fileobj)
                del errors[:-KEPT_ERROR_BYTES]
                if stopping.is_set():
                    raise CancelledError
                if len(output) > MAX_OUTPUT_BYTES:
                    return Reply(Outcome.INVALID, problem=f"the answer is over {MAX_OUTPUT_BYTES} bytes long")
                if time.monotonic() > deadline:
                    return Reply(
                        Outcome.FAILED, problem=f"the command gave no answer in {self._timeout_s:g} s"
                    )


def _ended(status: int, output: bytearray, errors: bytearray) -> Reply:
    text = output.decode("utf-8-sig", errors="replace")
    if status == 0:
        return Reply(Outcome.ANSWERED, text)
    said = " ".join(errors.decode(errors="replace").split())
    problem = f"the command ended with status {status}{said and f': {said}'}"
    return Reply(Outcome.BUSY if status == os.EX_TEMPFAIL else Outcome.FAILED, text, problem)
