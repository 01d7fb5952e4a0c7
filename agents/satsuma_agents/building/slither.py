"""Static analysis with Slither, over the syntax trees that solc has already made."""

import os
import sys
from importlib.metadata import version
from pathlib import Path

import orjson
from pydantic import TypeAdapter

from satsuma_agents.building import process
from satsuma_agents.building.cache import cached
from satsuma_agents.building.errors import clipped
from satsuma_agents.building.records import Record
from satsuma_agents.building.solc import Compilation
from satsuma_agents.building.toolchain import fingerprint

TIMEOUT_S = 300
MAX_DESCRIPTION_CHARACTERS = 800

_WORKER = Path(__file__).with_name("slither_worker.py")
_IMPACTS = ("High", "Medium", "Low")


class AnalysisError(Exception):
    """Slither could not analyse the sources, which is not the same as finding nothing."""


class Finding(Record):
    detector: str
    impact: str
    confidence: str
    description: str


def analyse(compilation: Compilation, under: str) -> list[Finding]:
    """The findings that touch a file under `under`, gravest first. No comment can silence one."""
    inputs = [fingerprint(), version("slither-analyzer"), _WORKER.read_text(), under, compilation.sources]
    result = cached("slither", inputs, lambda: _run(compilation, under))
    findings = [
        finding.model_copy(update={"description": clipped(finding.description, MAX_DESCRIPTION_CHARACTERS)})
        for finding in TypeAdapter(list[Finding]).validate_json(result)
    ]
    return sorted(findings, key=lambda f: (_IMPACTS.index(f.impact), f.detector, f.description))


def _run(compilation: Compilation, under: str) -> bytes:
    # The same length, so that source offsets hold.
    files = {
        path: text.replace("slither-disable", "slither-ignored") for path, text in compilation.sources.items()
    }
    files |= {"output.json": orjson.dumps(compilation.output).decode()}
    with process.workspace(files) as folder:
        try:
            finished = process.run(
                [sys.executable, "-P", _WORKER, under, *_IMPACTS],
                folder,
                timeout_s=TIMEOUT_S,
                # Slither words its findings in the order of its sets.
                environment={
                    "PYTHONHASHSEED": "0",
                    "PYTHONUTF8": "1",
                    "PYTHONPATH": os.pathsep.join(filter(None, sys.path)),
                },
            )
        except process.OutOfTime as late:
            raise AnalysisError(f"Slither {late}") from None
    if not finished.ok:
        cause = finished.stderr.rpartition("\n")[2].replace(f"{folder}/", "")
        raise AnalysisError(f"Slither failed: {cause}")
    return finished.stdout
