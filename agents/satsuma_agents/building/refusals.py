"""A refused attempt goes on chain for the next builder, and into the run's folder for people."""

from pathlib import Path

from satsuma_agents.building.documents import RefusedAttempt
from satsuma_agents.building.gates import MAX_PRODUCT_BYTES
from satsuma_agents.building.process import write_folder
from satsuma_agents.building.sources import by_path
from satsuma_agents.charter import Product
from satsuma_agents.loop.work import Submit
from satsuma_runtime import Ledger, blake2_256

FOLDER = "refused-builds"


def record_refusal(run_folder: Path, build: int, refused: RefusedAttempt, *, final: bool) -> Submit:
    """A `final` refusal abandons the build."""
    _write(run_folder, build, refused)
    if len(document := refused.encode()) > 2 * MAX_PRODUCT_BYTES:
        document = refused.model_copy(update={"work": None}).encode()
    return Submit(Ledger.record_refusal(build, blake2_256(document), final), (document,))


def _write(run_folder: Path, build: int, refused: RefusedAttempt) -> None:
    """Writes `refused-builds/<build>-<component>/attempt-<n>/`, laid out as a blueprint."""
    target = run_folder / FOLDER / f"{build}-{refused.component}" / f"attempt-{refused.attempt}"
    if isinstance(product := refused.work, Product):
        files = by_path(product.sources)
        files |= {"MANUAL.md": product.manual, "plan.json": product.plan.model_dump_json(indent=2) + "\n"}
    else:
        files = by_path(product or ())
    files["REFUSAL.txt"] = (
        f"Milestone: {refused.milestone}\nBuilder: {refused.builder or 'none'}\n"
        f"Refused by: {refused.gate}\n\n{refused.reason}\n"
    )
    write_folder(target, files)
