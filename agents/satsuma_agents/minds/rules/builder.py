"""The rules mind cannot write Solidity. It hands in the blueprint, or says that a model is needed.

It mends a product by returning it to the blueprint, so it cannot mend a defect that the blueprint has.
"""

from typing import Literal

from satsuma_agents.charter import Product
from satsuma_agents.roles.builder import BuilderBrief, Delivery, HandedIn

# These do not judge the code alone, so the same work may pass them on another try.
_WORTH_REPEATING = ("reviewer", "deploy", "council", "unknown")
_REMEDY = "A model is needed: run with --mind claude, or --role builder=claude."


def answer(brief: BuilderBrief) -> Delivery:
    component = brief.commission.component
    last = next((each for each in reversed(brief.refusals) if each.milestone == brief.milestone), None)
    if not brief.has_blueprint:
        return _gap(f"There is no blueprint for {component}, and the rules mind cannot write contracts.")
    if last and last.gate not in _WORTH_REPEATING:
        return _gap(f"The {last.gate} gate refused {component}, and the rules mind cannot change contracts.")
    if brief.milestone == "interface":
        return _unchanged("required_interface", f"{brief.commission.interface_file}, as the charter has it.")
    if brief.repair and brief.blueprint:
        return _restored(brief.repair.deployed, brief.blueprint)
    return _unchanged("blueprint", f"The blueprint of {component}, unchanged.")


def _restored(deployed: HandedIn, blueprint: Product) -> Delivery:
    held = {file.path: file.content for file in deployed.files}
    files = [source for source in blueprint.sources if held.get(source.path) != source.content]
    removed = sorted(held.keys() - {source.path for source in blueprint.sources})
    changed = [*(file.path for file in files), *removed, *["the plan"] * (deployed.plan != blueprint.plan)]
    if not changed:
        return _gap("The deployed code is the blueprint's, and the rules mind cannot change contracts.")
    return Delivery(
        summary=f"Returned to the blueprint: {', '.join(changed)}."[:2000],
        gap_report=None,
        start_from="deployed",
        files=files,
        removed=removed,
        manual=blueprint.manual,
        plan=blueprint.plan,
    )


def _gap(missing: str) -> Delivery:
    return _unchanged("nothing", missing).model_copy(update={"gap_report": f"{missing} {_REMEDY}"})


def _unchanged(start: Literal["nothing", "required_interface", "blueprint"], summary: str) -> Delivery:
    return Delivery(
        summary=summary, gap_report=None, start_from=start, files=[], removed=[], manual=None, plan=None
    )
