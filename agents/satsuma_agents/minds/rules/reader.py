"""Rules cannot read code, so they see nothing through a lens. The replay set shows that as misses."""

from satsuma_agents.roles.nightly.reader import Reading, ReadingBrief


def answer(brief: ReadingBrief) -> Reading:
    return Reading(hypotheses=[])
