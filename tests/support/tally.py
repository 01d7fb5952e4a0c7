"""A mission small enough to build many times: a beacon on tangerine, and a tally on Satsuma that needs it."""

from functools import cache
from pathlib import Path

from satsuma_agents.building.lessons import Lesson
from satsuma_agents.building.sources import Source
from satsuma_agents.building.world import WorldStep, compile_world
from satsuma_agents.charter import Charter, load_component, load_library
from tests.support.charter import ACCOUNTS, claim

FOLDER = Path(__file__).parents[1] / "agents" / "tally"
TALLY = "src/Tally.sol"

_STRANGER_ADDS = """pragma solidity ^0.8.28;
import {Deployment} from "satsuma/Deployment.sol";

contract AddTest is Deployment {
    function testOnlyTheAdminAdds() public {
        deployAll();
        (bool added,) = deployed("tally").call(abi.encodeWithSignature("add(uint256)", 1));
        require(!added, "a stranger added");
    }
}
"""
ONLY_THE_ADMIN_ADDS = Lesson(
    component="tally",
    title="Anyone can raise the count",
    text="add() did not check its caller.",
    tests=["AddTest.testOnlyTheAdminAdds()"],
    sources=[Source(path="exploit/Add.t.sol", content=_STRANGER_ADDS)],
)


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


def blueprint(component):
    return tally_charter().component(component).blueprint


def charter_with(**changes):
    """The charter, with these fields changed in each named component."""
    charter = tally_charter()
    components = [each.model_copy(update=changes.get(each.name, {})) for each in charter.components]
    return charter.model_copy(update={"components": components})


def with_files(product, *files):
    kept = [each for each in product.sources if each.path not in {file.path for file in files}]
    return product.model_copy(update={"sources": sorted([*kept, *files], key=lambda each: each.path)})


def with_step(product, **changes):
    steps = [product.plan.steps[0].model_copy(update=changes)]
    return product.model_copy(update={"plan": product.plan.model_copy(update={"steps": steps})})


def open_tally():
    """A defect that the tally's own tests and its conformance suite both miss."""
    guard = 'require(msg.sender == admin, "not the admin");\n        count'
    return with_files(blueprint("tally"), edited("tally", TALLY, guard, "count"))


def edited(component, path, old, new):
    """A file of a blueprint, with one change."""
    content = next(s.content for s in blueprint(component).sources if s.path == path)
    assert old in content
    return Source(path=path, content=content.replace(old, new))
