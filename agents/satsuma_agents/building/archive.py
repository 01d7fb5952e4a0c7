"""Refused attempts, written out for people to read."""

import tempfile
from pathlib import Path

from satsuma_agents.building.documents import RefusedAttempt
from satsuma_agents.building.process import write_files
from satsuma_agents.building.sources import by_path
from satsuma_agents.charter import Product

FOLDER = "refused-builds"


def write_refusal(run_folder: Path, build: int, refused: RefusedAttempt) -> None:
    """Writes `refused-builds/<build>-<component>/attempt-<n>/`, laid out as a blueprint, whole and once."""
    target = run_folder / FOLDER / f"{build}-{refused.component}" / f"attempt-{refused.attempt}"
    if isinstance(product := refused.work, Product):
        files = by_path(product.sources)
        files |= {"MANUAL.md": product.manual, "plan.json": product.plan.model_dump_json(indent=2) + "\n"}
    else:
        files = by_path(product or ())
    files["REFUSAL.txt"] = (
        f"Milestone: {refused.milestone}\nBuilder: {refused.builder or 'no answer'}\n"
        f"Refused by: {refused.gate}\n\n{refused.reason}\n"
    )
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".") as scratch:
        write_files(Path(scratch, target.name), files)
        if not target.exists():
            Path(scratch, target.name).rename(target)
