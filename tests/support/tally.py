"""A mission small enough to build many times: a beacon on tangerine, and a tally on Satsuma that needs it."""

from functools import cache
from pathlib import Path

from satsuma_agents.building.sources import Source
from satsuma_agents.building.world import WorldStep, compile_world
from satsuma_agents.charter import Charter, load_component, load_library
from tests.support.charter import ACCOUNTS, claim

FOLDER = Path(__file__).parents[1] / "agents" / "tally"


@cache
def tally_charter(with_blueprints=True):
    library = load_library(FOLDER)
    tally = load_component(
        FOLDER,
        "tally",
        summary="A count that only governance raises.",
        provides=[claim("count", ("tally", "satsuma", "ITally"))],
        requires=["signal"],
        interface_file="ITally.sol",
        with_blueprint=with_blueprints,
    )
    beacon = load_component(
        FOLDER,
        "beacon",
        summary="A contract that doubles a number.",
        provides=[claim("signal", ("beacon", "tangerine", "IBeacon"))],
        interface_file="IBeacon.sol",
        with_blueprint=with_blueprints,
    )
    world = [WorldStep("origin", "tangerine", "Origin", "Where it all began.", ["@treasury"])]
    return Charter(
        brief="Count.",
        accounts=ACCOUNTS,
        world=compile_world(world, library, ACCOUNTS),
        library=library,
        components=[tally, beacon],
    )


def edited(component, path, old, new):
    """A file of a blueprint, with one change."""
    content = next(
        s.content for s in tally_charter().component(component).blueprint.sources if s.path == path
    )
    assert old in content
    return Source(path=path, content=content.replace(old, new))
