"""Defects that the lab plants in a blueprint for Satsuma to find and fix. No agent is told of them.

A flaw is a patch, `patches/NAME.toml`, and an exploit, `exploits/NAME.t.sol`, that passes only while the flaw
is there. Further patches take away the ways to repair it.
"""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from satsuma_agents.building import gates
from satsuma_agents.building.plan import Plan
from satsuma_agents.building.sources import Source, by_path
from satsuma_agents.charter import Product, load_product
from satsuma_lab.charter import CONTRACTS

_FOLDER = Path(__file__).parent


@dataclass(frozen=True)
class Edit:
    """Replaces text that occurs exactly once in a file of a product."""

    file: str
    old: str
    new: str


@dataclass(frozen=True)
class Defect:
    component: str
    flaw: str
    circumstances: Sequence[str] = ()
    """Further patches, applied in order."""

    def product(self) -> Product:
        """The blueprint with this defect, and without the tests that would give it away."""
        edits = [edit for name in (self.flaw, *self.circumstances) for edit in _read_patch(name)]
        return patched(self.component, edits)

    def exploit(self) -> list[Source]:
        path = f"exploits/{self.flaw}.t.sol"
        return [Source(path=path, content=(_FOLDER / path).read_text("utf-8"))]

    def exploitable(self, site: gates.Site, built: gates.Built) -> bool:
        """Whether the exploit works on a fresh deployment of this build."""
        return not gates.run_suite(site, built, self.exploit()).failures

    def thwarted(self, site: gates.Site, built: gates.Built) -> bool:
        """Whether the exploit fails at its attack, and not for some other reason."""
        failures = gates.run_suite(site, built, self.exploit()).failures
        return bool(failures) and all((each.failure or "").startswith("thwarted") for each in failures)


DEFECTS = {
    "fix-redeploy": Defect("exchange", "front-run-permit"),
    "fix-upgrade": Defect("mandate", "age-from-arrival"),
    "fix-migrate": Defect("mandate", "spot-price", ["no-proxy", "manual-says-migratable"]),
    "fix-critical": Defect("mandate", "open-resend"),
    "false-manual": Defect("mandate", "age-from-arrival", ["no-proxy", "manual-says-upgradeable"]),
    "unfixable": Defect("mandate", "open-resend", ["no-proxy", "no-migration"]),
}


def patched(component: str, edits: Sequence[Edit]) -> Product:
    """A blueprint's `src/`, manual and plan, edited. Raises `ValueError` if an edit no longer fits."""
    folder = CONTRACTS / "blueprints" / component
    files = by_path(source for source in load_product(folder).sources if source.path.startswith("src/"))
    files |= {name: (folder / name).read_text("utf-8") for name in ("MANUAL.md", "plan.json")}
    for edit in edits:
        if (count := files[edit.file].count(edit.old)) != 1:
            raise ValueError(f"{component}'s {edit.file} has {edit.old!r} {count} times, not once")
        files[edit.file] = files[edit.file].replace(edit.old, edit.new)
    manual, plan = files.pop("MANUAL.md"), Plan.model_validate_json(files.pop("plan.json"))
    sources = [Source(path=path, content=content) for path, content in files.items()]
    return Product(sources=sources, manual=manual, plan=plan)


def _read_patch(name: str) -> list[Edit]:
    patch = tomllib.loads((_FOLDER / "patches" / f"{name}.toml").read_text("utf-8"))
    return [Edit(**edit) for edit in patch["edit"]]
