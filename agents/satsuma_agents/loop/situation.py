"""Reads the chain into the briefs of the researcher and the seats."""

from collections.abc import Callable
from functools import lru_cache
from typing import TypeVar

from pydantic import BaseModel

from satsuma_agents.building.errors import clipped
from satsuma_agents.charter import Charter
from satsuma_agents.journal import Journal
from satsuma_agents.loop.records import field_of
from satsuma_agents.roles import situation as forms
from satsuma_runtime import AtClaim, Claim, Head, Measure, Operation, Satsuma, Site, from_hex, to_hex

Brief = TypeVar("Brief", bound=BaseModel)

_decode_charter = lru_cache(maxsize=4)(Charter.decode)


def read_charter(chain: Satsuma, head: Head) -> Charter:
    document = chain.registry.charter(head)
    if document is None:
        raise LookupError("root has set no charter on this chain")
    return _decode_charter(chain.documents[document])


def unmet(chain: Satsuma, head: Head) -> list[str]:
    """The names of the key results that are not met."""
    readings = chain.kpi.readings(head)
    return [
        each.name
        for each in chain.registry.key_results(head)
        if each.name not in readings or not each.bounds.hold(readings[each.name].value)
    ]


def read_situation(chain: Satsuma, head: Head) -> forms.Situation:
    charter, limits = read_charter(chain, head), chain.treasury.limits(head)
    tokens = {from_hex(each.address): each.name for each in charter.world}
    key_results = [(each, chain.kpi.value(each.name, head)) for each in chain.registry.key_results(head)]
    return forms.Situation(
        objective=chain.registry.objective(head),
        mission_brief=charter.brief,
        key_results=[
            forms.KeyResult(**dict(_measure(each)), value=value, met=each.bounds.hold(value))
            for each, value in key_results
        ],
        ceilings=[_measure(each) for each in chain.registry.ceilings(head)],
        ledger=[_claim(name, claim) for name, claim in chain.ledger.claims(head).items()],
        operations=[_operation(chain, *each, head) for each in chain.operations.operations(head).items()],
        treasury=forms.Funds(
            free_compute=chain.treasury.free(head),
            max_budget=limits.max_budget,
            build_attempt_cost=chain.ledger.attempt_cost(head),
            max_build_attempts=chain.ledger.max_attempts(head),
            decision_cost=chain.operations.decision_cost(head),
            allowances=[
                forms.Allowance(
                    claim=cap.claim,
                    token=tokens.get(cap.token, to_hex(cap.token)),
                    cap=cap.amount,
                    funded=chain.treasury.funded(cap.claim, cap.token, head),
                )
                for cap in limits.caps
            ],
        ),
    )


def pinned(journal: Journal, key: str, kind: type[Brief], make: Callable[[], Brief]) -> Brief:
    """The brief that was first made for `key`. The chain moves on while a mind thinks, and across a
    restart, and neither should make the question a new one.
    """
    if (noted := journal.recall(key)) is None:
        journal.note(key, noted := make().model_dump_json())
    return kind.model_validate_json(noted)


def _measure(measure: Measure) -> forms.Measure:
    target = measure.view.target
    return forms.Measure(
        name=measure.name,
        description=measure.description,
        claim=target.claim if isinstance(target, AtClaim) else None,
        least=measure.bounds.least,
        most=measure.bounds.most,
    )


def _claim(name: str, claim: Claim) -> forms.LedgerClaim:
    contracts = [
        forms.LedgerContract(
            name=each.name,
            chain="satsuma" if each.site is Site.SATSUMA else "tangerine",
            address=to_hex(each.address),
            custody=each.custody,
        )
        for each in claim.contracts
    ]
    return forms.LedgerClaim(
        name=name,
        status=claim.status.value,
        proposal=claim.proposal,
        requires=list(claim.requires),
        contracts=contracts,
    )


def _operation(chain: Satsuma, index: int, operation: Operation, head: Head) -> forms.OperationSummary:
    period, open_review = chain.reviews.period(index, head), None
    if period.undecided is not None:
        review = chain.reviews.review(period.undecided, head)
        open_review = forms.OpenReview(
            review=period.undecided, verdict=review.verdict.value, need=review.need is not None
        )
    return forms.OperationSummary(
        operation=index,
        name=operation.terms.name,
        state=operation.state.value,
        uses=list(operation.terms.uses),
        key_results=list(operation.terms.key_results),
        closed_because=clipped(field_of(chain, operation.closed, "reason"), 2_000)
        if operation.closed
        else None,
        open_review=open_review,
        amendment_wanted=period.amending is not None,
    )
