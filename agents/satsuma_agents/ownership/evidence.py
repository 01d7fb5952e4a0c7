"""Runs the tools over a deployed release: the conformance suite, invariant fuzzing and Slither."""

from contextlib import suppress
from dataclasses import dataclass, field

from satsuma_agents.building import gates, slither
from satsuma_agents.building.errors import clipped
from satsuma_agents.building.ground import Ground
from satsuma_agents.building.process import OutOfTime
from satsuma_agents.building.solc import CompileError
from satsuma_agents.building.sources import Source
from satsuma_agents.ownership.documents import Reproducer
from satsuma_agents.ownership.formulas import Compiled
from satsuma_agents.ownership.fuzzing import fuzzing_suite
from satsuma_agents.ownership.portfolio import Owned
from satsuma_agents.roles.code_assessor import Clue, Tool


@dataclass
class Evidence:
    clues: list[Clue] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What each tool did. One that could not run is no evidence that all is well."""
    fuzzing: list[Source] = field(default_factory=list)

    def reproducer(self, cited: list[Clue]) -> Reproducer | None:
        """Root's tests come first, since they say most exactly what is wrong."""
        suites: dict[Tool, list[Source]] = {"conformance": [], "fuzzing": self.fuzzing}
        for tool, sources in suites.items():
            if tests := sorted(each.name for each in cited if each.tool == tool):
                return Reproducer(tests=tests, sources=sources)
        return None


def gather(ground: Ground, owned: Owned) -> Evidence:
    """Compiles and runs tests, so call it in a job. Raises `ToolchainError`."""
    site, built = ground.rebuild(owned.release)
    evidence = Evidence(fuzzing=_fuzzing(ground, owned))
    suites: dict[Tool, list[Source]] = {
        "conformance": ground.component.conformance,
        "fuzzing": evidence.fuzzing,
    }
    for tool, sources in suites.items():
        try:
            report = gates.run_suite(site, built, sources)
        except (CompileError, OutOfTime) as error:
            evidence.notes.append(f"The {tool} tests could not be run: {clipped(str(error), 600)}")
            continue
        evidence.notes.append(f"{len(report.failures)} of {len(report.outcomes)} {tool} tests failed.")
        evidence.clues += [
            Clue(tool=tool, name=each.test, detail=each.failure or "") for each in report.failures
        ]
    try:
        findings = slither.analyse(built.compilation, "src/")
    except slither.AnalysisError as error:
        evidence.notes.append(f"{error}.")
        return evidence
    evidence.notes.append(f"Slither made {len(findings)} findings.")
    evidence.clues += [
        Clue(
            tool="slither",
            name=f"{each.detector}#{number}",
            detail=f"{each.impact} impact, {each.confidence} confidence: {each.description}",
        )
        for number, each in enumerate(findings, 1)
    ]
    return evidence


def _fuzzing(ground: Ground, owned: Owned) -> list[Source]:
    scope, invariants = owned.scope(ground.charter), {}
    for each in owned.manifest.invariants if owned.manifest else []:
        with suppress(ValueError):  # The manifest may be of the build before this one.
            invariants[each.name] = Compiled(each.formula, scope)
    abis = {name: owned.abi(name) for name in owned.contracts}
    return fuzzing_suite(ground.charter, ground.component.name, abis, scope, invariants)
