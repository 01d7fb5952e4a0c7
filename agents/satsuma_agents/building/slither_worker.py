"""A script: analyses `output.json` and the sources beside it, and prints the findings as JSON.

Arguments: the folder whose findings are wanted, then the impacts that are.
"""

import json
import sys
from pathlib import Path
from typing import Any

from crytic_compile import CryticCompile
from crytic_compile.compilation_unit import CompilationUnit
from crytic_compile.compiler.compiler import CompilerVersion
from crytic_compile.platform.solc_standard_json import SolcStandardJson, parse_standard_json_output
from slither import Slither
from slither.detectors import all_detectors
from slither.detectors.abstract_detector import classification_txt

SOLC_VERSION = "0.8.39"


class Compiled(SolcStandardJson):
    """Hands Slither a finished compilation in place of running solc again."""

    def compile(self, crytic_compile: CryticCompile, **_: Any) -> None:
        output = json.loads(Path("output.json").read_bytes())
        unused = {"object": "", "sourceMap": ""}
        for contracts in output["contracts"].values():
            for contract in contracts.values():
                contract["evm"] = {"bytecode": unused, "deployedBytecode": unused}
        unit = CompilationUnit(crytic_compile, "build")
        unit.compiler_version = CompilerVersion("solc", SOLC_VERSION, optimized=True)
        parse_standard_json_output(output, unit)


def findings(under: str, impacts: list[str]) -> list[dict[str, str]]:
    slither = Slither(CryticCompile(Compiled()))
    for detector in vars(all_detectors).values():
        if classification_txt.get(getattr(detector, "IMPACT", None)) in impacts:
            slither.register_detector(detector)
    return [
        {
            "detector": result["check"],
            "impact": result["impact"],
            "confidence": result["confidence"],
            "description": result["description"].strip(),
        }
        for results in slither.run_detectors()
        for result in results
        if any(e["source_mapping"].get("filename_relative", "").startswith(under) for e in result["elements"])
    ]


if __name__ == "__main__":
    report, sys.stdout = sys.stdout, sys.stderr  # Some detectors print.
    json.dump(findings(sys.argv[1], sys.argv[2:]), report)
