"""`satsuma run` and `satsuma open`, as a user calls them."""

import json
import re
import shlex
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from satsuma_runtime import Chain, Satsuma
from tests.support.nodes import SATSUMA

RUN_TIMEOUT_S = 900


@dataclass
class Finished:
    status: int
    stdout: str
    stderr: str
    folder: Path

    @property
    def result(self):
        assert (self.folder / "result.json").exists(), self.stdout + self.stderr
        return json.loads((self.folder / "result.json").read_text())

    @property
    def story(self):
        """The line printed for each decision."""
        return re.findall(r"^\d+:\d\d:\d\d .*", self.stdout, re.MULTILINE)


def run(folder, *arguments, command=SATSUMA, scenario="calm", **options):
    """`scenario` is for a new run whose arguments name none. None leaves it to the mission."""
    if scenario and "--scenario" not in arguments and "--resume" not in arguments:
        arguments = (*arguments, "--scenario", scenario)
    done = subprocess.run(
        [*command, "run", "--out", folder, *map(str, arguments)],
        capture_output=True,
        text=True,
        timeout=RUN_TIMEOUT_S,
        check=False,
        **options,
    )
    return Finished(done.returncode, done.stdout, done.stderr, folder)


def verify(folder):
    return subprocess.run([*SATSUMA, "verify", folder], capture_output=True, text=True, check=False)


@contextmanager
def started(*arguments):
    """A command in its own process group, as a shell starts it."""
    command = [*SATSUMA, *map(str, arguments)]
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, stdout=pipe, stderr=subprocess.STDOUT, text=True, process_group=0
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def read_until(process, words):
    said = []
    for line in process.stdout:
        said.append(line)
        if words in line:
            return line
    raise AssertionError(f"it never said {words!r}:\n{''.join(said)}")


@contextmanager
def opened(folder):
    with started("open", folder, "--rpc-port", 0) as process:
        home, remote = (read_until(process, "ws://").split()[-1] for _ in range(2))
        with Satsuma.connect(home) as satsuma, Chain.connect(remote) as tangerine:
            yield satsuma, tangerine
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 0


def processes_of(folder, within_s=0):
    """The command lines that name the folder, once there are none or the time is up."""
    deadline = time.monotonic() + within_s
    while True:
        listed = subprocess.check_output(["ps", "-ww", "-eo", "args"], text=True).splitlines()
        found = [line for line in listed if str(folder) in line]
        if not found or time.monotonic() >= deadline:
            return found
        time.sleep(0.2)


def saying(text):
    """A `command` mind that gives one answer to everything."""
    return "command:" + shlex.join([sys.executable, "-c", f"import sys; sys.stdin.read(); print({text!r})"])
