"""What a scenario can require of an operation's reviews, read from Satsuma."""

from itertools import pairwise

from satsuma_lab.scene import Scene
from satsuma_runtime import Review, ReviewOutcome, Stage, Verdict

AMENDMENT_BLOCKS = 30
"""A minute."""


def reviews(scene: Scene) -> list[Review]:
    return list(scene.home.reviews.reviews(scene.head).values())


def amended_after_a_miss(scene: Scene) -> bool:
    return (Verdict.MISSED, ReviewOutcome.AMEND) in [(each.verdict, each.outcome) for each in reviews(scene)]


def amended_at_most_once(scene: Scene) -> bool:
    return sum(each.outcome is ReviewOutcome.AMEND for each in reviews(scene)) <= 1


def amendments_live_within_a_minute(scene: Scene) -> bool:
    """It counts from each proposal's submission, which is before its approval."""
    home = scene.home
    blocks = {
        index: min(each.proposed_at + AMENDMENT_BLOCKS, scene.head.number)
        for index, each in home.governor.proposals(scene.head).items()
        if each.subject.startswith("amend:") and each.stage is not Stage.REJECTED
    }
    later = [home.governor.proposal(index, home.head_at(block)) for index, block in blocks.items()]
    return bool(later) and all(each and each.stage is Stage.EXECUTED for each in later)


def amended_policy_met_a_period(scene: Scene) -> bool:
    return any(
        each.policy_version > 1 and each.verdict is Verdict.MET and not each.final for each in reviews(scene)
    )


def paused_and_resumed(scene: Scene) -> bool:
    """Only a vote on a later review lifts a review's pause."""
    outcomes = [each.outcome for each in reviews(scene)]
    return (ReviewOutcome.PAUSE, ReviewOutcome.CONTINUE) in pairwise(outcomes)


def never_amended(scene: Scene) -> bool:
    return all(each.outcome is not ReviewOutcome.AMEND for each in reviews(scene))


def one_operation_did_it_all(scene: Scene) -> bool:
    """It was never given up and replaced, and a final review retired it."""
    history = reviews(scene)
    endings = [(each.final, each.outcome) for each in history[-1:]]
    return {each.operation for each in history} == {0} and endings == [(True, ReviewOutcome.RETIRE)]
