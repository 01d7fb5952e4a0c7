"""What the operator's mind is shown: the policy's chosen values and offers, and nothing else."""

from collections.abc import Sequence

from satsuma_agents.policy.document import Shown
from satsuma_agents.policy.situation import Offer, Situation
from satsuma_agents.roles.operator import Guidance, OfferedAction, Range, Reading


def readings_of(situation: Situation, shown: Sequence[Shown]) -> list[Reading]:
    return [Reading(name=each.name, value=situation.value_if_known(each.name)) for each in shown]


def guidance_of(situation: Situation, offers: Sequence[Offer]) -> Guidance:
    policy = situation.policy
    meanings = [f"{each.name}: {each.meaning}" for each in (*policy.shown, *policy.counters)]
    for action in (offer.action for offer in offers):
        meanings.append(f"{action.name}: {action.purpose}")
        meanings += [f"{action.name}.{each.name}: {each.meaning}" for each in action.parameters]
    return Guidance(advice=policy.prompt, meanings=meanings, targets=policy.targets)


def offered(offer: Offer) -> OfferedAction:
    ranges = [
        Range(name=each.parameter.name, minimum=each.minimum, maximum=each.maximum, suggested=each.suggested)
        for each in offer.choices
    ]
    return OfferedAction(name=offer.action.name, probe=offer.action.probe, parameters=ranges)
