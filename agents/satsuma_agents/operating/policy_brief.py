"""What the policy writer is told. It holds no live readings, as a policy must suit any."""

from contextlib import suppress

from satsuma_agents.building.documents import release_of
from satsuma_agents.building.sources import by_path
from satsuma_agents.charter import Charter, Component
from satsuma_agents.loop.situation import read_charter, read_situation
from satsuma_agents.loop.work import OperationRequest
from satsuma_agents.roles.policy_writer import Goal, Manual, PolicyBrief, Readable
from satsuma_runtime import Head, Operation, Satsuma, to_hex


def policy_brief(satsuma: Satsuma, request: OperationRequest, head: Head) -> PolicyBrief:
    charter, situation = read_charter(satsuma, head), read_situation(satsuma, head)
    selectors = {each.name: to_hex(each.view.input[:4]) for each in satsuma.registry.key_results(head)}
    tokens = {each.address: f"world.{each.name}" for each in charter.world}
    transfers = [(call.arguments, to_hex(call.arguments["token"])) for call in request.funding]
    used = [each for each in charter.components if any(claim.name in request.uses for claim in each.provides)]
    return PolicyBrief(
        objective=situation.objective,
        mission_brief=situation.mission_brief,
        purpose=request.purpose,
        key_results=[
            Goal(**each.model_dump(exclude={"value", "met"}), selector=selectors[each.name])
            for each in situation.key_results
            if each.name in request.key_results
        ],
        kpis=list(satsuma.kpi.definitions(head)),
        ceilings=situation.ceilings,
        mandate=f"{request.mandate_claim}.{request.mandate_contract}",
        decisions=request.budget // situation.treasury.decision_cost,
        review_period_s=request.review_period_s,
        funding=[
            f"{sent['amount']} of {tokens.get(token, token)} to {sent['claim']}" for sent, token in transfers
        ],
        contracts=[*_world(charter), *(contract for component in used for contract in _claimed(component))],
        manuals=[_manual(satsuma, charter, component, head) for component in used],
        refusals=[],
        last_refused=None,
    )


def standing_brief(satsuma: Satsuma, index: int, operation: Operation, head: Head) -> PolicyBrief:
    """For an operation that is already open, with what is left of its budget."""
    budget = satsuma.treasury.operation_budget(index, head)
    request = OperationRequest(
        subject="", purpose=operation.terms.name, budget=budget, funding=(), **vars(operation.terms)
    )
    return policy_brief(satsuma, request, head)


def _world(charter: Charter) -> list[Readable]:
    return [
        Readable(
            name=f"world.{each.name}",
            chain=each.chain,
            about=f"{each.description} Views: "
            + ", ".join(
                entry.signature + entry.returns for entry in each.abi if entry.mutability in ("view", "pure")
            ),
        )
        for each in charter.world
    ]


def _claimed(component: Component) -> list[Readable]:
    return [
        Readable(name=f"{claim.name}.{each.name}", chain=each.chain, about=f"It implements {each.interface}.")
        for claim in component.provides
        for each in claim.contracts
    ]


def _manual(satsuma: Satsuma, charter: Charter, component: Component, head: Head) -> Manual:
    claims = [claim.name for claim in component.provides]
    release = None
    # A vote can attest any document as a release.
    with suppress(ValueError):
        release = release_of(satsuma, claims[0], head)
    return Manual(
        claims=claims,
        interface=by_path(charter.library)[component.interface_path],
        manual=release.product.manual if release else "There is no manual.",
    )
