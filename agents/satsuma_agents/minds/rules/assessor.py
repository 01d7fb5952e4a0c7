"""A manifest copied from the manual's tables and the ABI. It cannot think of an invariant for itself."""

import re
from collections.abc import Iterator

from satsuma_agents.building.imports import code_only
from satsuma_agents.building.plan import ChangePath, Step
from satsuma_agents.ownership.documents import Binding, KeeperCall, Property, Signal
from satsuma_agents.ownership.formulas import Known
from satsuma_agents.roles.assessor import ContractView, ManifestAnswer, ManifestBrief

_PATHS: tuple[ChangePath, ...] = ("stateless", "upgradeable", "migratable")
_RELATIONS = {"true": "", "at most ": " <= ", "at least ": " >= "}

Row = dict[str, str]


def answer(brief: ManifestBrief) -> ManifestAnswer:
    assert brief.build.plan is not None
    own, rows = [each for each in brief.scope if each.claim], list(_rows(brief.build.manual or ""))
    stated = list(_stated(rows))
    source = "the manual's table" if stated else "the ABI, as the manual has no table of them"
    return ManifestAnswer(
        summary=f"Rules, not a model, took these invariants from {source}. They read no logic.",
        contracts=[_view(brief, step, rows) for step in brief.build.plan.steps],
        invariants=(stated or list(_pins(own)))[:8],
        signals=list(_signals(brief))[:8],
        keeper_calls=[
            KeeperCall(contract=row["Contract"], when=row["When"], call=row["Call"])
            for row in rows
            if "When" in row
        ],
        bindings=list(_bindings(brief, own)),
    )


def _rows(manual: str) -> Iterator[Row]:
    """Each row of each table about contracts, by its column's name."""
    for table in re.findall(r"(?:^\|.*\n?)+", manual, re.MULTILINE):
        header, *lines = (
            [cell.strip(" `") for cell in line.strip("| ").split("|")] for line in table.splitlines()
        )
        if header[0] == "Contract":
            yield from (dict(zip(header, line, strict=False)) for line in lines[1:])


def _view(brief: ManifestBrief, step: Step, rows: list[Row]) -> ContractView:
    row = next((r for r in rows if "Holds" in r and r["Contract"] in (step.name, step.contract)), None)
    custody = any(each.custody for each in brief.contracts if each.name == step.name)
    holds = custody or bool(row and re.search("token|fund", row["Holds"], re.IGNORECASE))
    said = f"{step.change_path} {re.split('[.:]', row.get('Change path', ''))[0].lower() if row else ''}"
    paths = [each for each in _PATHS if each in said and not (holds and each == "stateless")]
    return ContractView(name=step.name, holds_funds=holds, change_paths=paths)


def _stated(rows: list[Row]) -> Iterator[Property]:
    for row in (each for each in rows if "Must be" in each):
        view = re.sub(r"@(world\.)?", "", f"{row['Contract']}.{row['View']}").replace("-", "_")
        words = "-".join(re.findall("[A-Za-z][a-z0-9]*", row["View"].partition("(")[0])).lower()
        for start, relation in _RELATIONS.items():
            if row["Must be"].startswith(start):
                formula = view + relation + row["Must be"].removeprefix(start)
                yield Property(name=words[:30], formula=formula, because=row.get("Because", ""))


def _pins(own: list[Known]) -> Iterator[Property]:
    for contract in own:
        for other in own:
            if _gives_address(contract, f"{other.name}()"):
                yield Property(
                    name=f"{contract.name}-knows-{other.name}".lower()[:30],
                    formula=f"{contract.spelling}.{other.name}() == {other.spelling}",
                    because="The product's contracts stay bound to each other.",
                )


def _signals(brief: ManifestBrief) -> Iterator[Signal]:
    """Events that carry an `Outcome`, and those that report a mismatch."""
    texts = [each.content for each in brief.specification] + [each.content for each in brief.build.files]
    code = "\n".join(map(code_only, texts))
    members = re.search(r"\benum\s+Outcome\s*\{([^}]*)\}", code)
    reasons = re.findall(r"\w+", members[1]) if members else []
    for contract in brief.contracts:
        for declaration in contract.events:
            event = declaration.removeprefix("event ").partition("(")[0]
            if reasons and re.search(r"\buint8 outcome[,)]", declaration) and event == "Settled":
                ordinary = [each for each in reasons if each in ("None", "Executed")]
                yield Signal(
                    contract=contract.name, event=event, field="outcome", reasons=reasons, ordinary=ordinary
                )
            elif event == "Mismatch":
                yield Signal(contract=contract.name, event=event, field=None, reasons=[], ordinary=[])


def _bindings(brief: ManifestBrief, own: list[Known]) -> Iterator[Binding]:
    for contract in own:
        for dependency in brief.dependencies:
            name = dependency.partition(".")[2]
            setter = f"set{name[0].upper()}{name[1:]}(address)"
            if _gives_address(contract, f"{name}()"):
                usable = setter if contract.function(setter) else None
                yield Binding(contract=contract.name, view=f"{name}()", to=dependency, setter=usable)


def _gives_address(contract: Known, signature: str) -> bool:
    function = contract.function(signature)
    return function is not None and (function.returns, function.mutability) == ("(address)", "view")
