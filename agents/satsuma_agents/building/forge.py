"""Runs Solidity tests with forge, confined: cheatcodes can read variables, touch files and reach URLs."""

import re
import shlex
from collections.abc import Collection, Mapping
from typing import Any

import orjson

from satsuma_agents.building import process
from satsuma_agents.building.cache import cached
from satsuma_agents.building.errors import ToolchainError, clipped
from satsuma_agents.building.imports import UnusableSource, with_imports
from satsuma_agents.building.records import Record
from satsuma_agents.building.solc import EVM_VERSION, OPTIMIZER_RUNS, CompileError
from satsuma_agents.building.toolchain import fingerprint, toolchain

TIMEOUT_S = 600
MAX_FAILURE_CHARACTERS = 600

_CONFIG = f"""
[profile.default]
libs = []
auto_detect_remappings = false
offline = true
ffi = false
fs_permissions = []
evm_version = "{EVM_VERSION}"
optimizer = true
optimizer_runs = {OPTIMIZER_RUNS}
bytecode_hash = "none"
cache = false

[fuzz]
seed = "0x1"
runs = 128

[invariant]
runs = 16
depth = 32

[lint]
lint_on_build = false
"""
# A comment can set any of forge's options for a test. Only the length of a campaign is the test's to choose.
_FORBIDDEN_OPTION = re.compile(
    r"forge-config:(?![ \t]*default\.(fuzz|invariant)\.(runs|depth|fail[-_]on[-_]revert)"
    r"[ \t]*=[ \t]*\w+[ \t]*$)",
    re.MULTILINE,
)
_SOURCE_FAULTS = ("Compiler run failed", "Compilation failed", "Inline config error")


class Outcome(Record):
    """One test's result. A skipped test has not passed."""

    test: str
    failure: str | None


class Report(Record):
    outcomes: list[Outcome]
    compile_error: str | None = None

    @property
    def failures(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.failure is not None]

    def faults_in(self, tests: Collection[str]) -> list[str]:
        """A line for each of these tests that failed or did not run. If none ran, for whatever failed."""
        ran = {outcome.test: outcome.failure for outcome in self.outcomes}
        faults = [f"{test}: {why}" for test in tests if (why := ran.get(test, "it did not run"))]
        if tests and ran.keys().isdisjoint(tests):
            faults += [f"{outcome.test}: {outcome.failure}" for outcome in self.failures]
        return faults


def run_tests(roots: Collection[str], supplied: Mapping[str, str]) -> Report:
    """Runs every test in `roots`, which share one top folder. Raises `CompileError` or `OutOfTime`."""
    try:
        sources = with_imports(roots, supplied)
    except UnusableSource as error:
        raise CompileError(str(error)) from None
    for path, content in sources.items():
        if _FORBIDDEN_OPTION.search(content):
            raise CompileError(f"{path}: forge-config may set only runs, depth and fail-on-revert")
    if not roots:
        return Report(outcomes=[])
    tests = min(roots).partition("/")[0]
    result = cached("forge", [fingerprint(), _CONFIG, tests, sources], lambda: _run(tests, sources))
    report = Report.model_validate_json(result)
    if report.compile_error is not None:
        raise CompileError(report.compile_error)
    return report


def _run(tests: str, sources: Mapping[str, str]) -> bytes:
    tools = toolchain()
    solc = f'#!/bin/sh\nexec {shlex.join(map(str, tools.solc))} "$@"\n'
    config = _CONFIG.replace("libs =", f'src = "{tests}"\ntest = "{tests}"\nlibs =')
    with process.workspace({**sources, "foundry.toml": config, "solc": solc}) as folder:
        (folder / "solc").chmod(0o700)
        finished = process.run(
            [tools.forge, "test", "--json", "--allow-failure", "--root", folder, "--use", folder / "solc"],
            folder,
            timeout_s=TIMEOUT_S,
            environment={"HOME": str(folder)},
            confined_to=tools.paths,
        )
        stderr = finished.stderr.replace(f"{folder}/", "")
    if finished.ok:
        suites = orjson.loads(finished.stdout) if finished.stdout.startswith(b"{") else {}
        report = Report(outcomes=_outcomes(suites))
    elif any(sign in stderr for sign in _SOURCE_FAULTS):
        report = Report(outcomes=[], compile_error=stderr)
    else:
        raise ToolchainError(f"forge failed: {stderr[-600:]}")
    return report.model_dump_json().encode()


def _outcomes(suites: dict[str, Any]) -> list[Outcome]:
    return [
        Outcome(test=f"{suite.rpartition(':')[2]}.{test}", failure=_failure(result))
        for suite in sorted(suites)
        for test, result in sorted(suites[suite]["test_results"].items())
    ]


def _failure(result: dict[str, Any]) -> str | None:
    if result["status"] == "Success":
        return None
    reason = "skipped" if result["status"] == "Skipped" else result["reason"] or "failed without a reason"
    if arguments := (result["counterexample"] or {}).get("Single", {}).get("args"):
        reason += f" (with arguments {arguments})"
    return clipped(reason, MAX_FAILURE_CHARACTERS)
