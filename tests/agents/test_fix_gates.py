"""The gates that only a fix passes, on a small product that was taken over with a defect."""

import pytest

from satsuma_agents.building import gates, storage
from satsuma_agents.building.errors import Refused
from satsuma_agents.building.fix import Fix, check_fix
from satsuma_agents.building.ground import Ground
from satsuma_agents.building.lessons import lesson_folders, read_lesson, write_lesson
from satsuma_agents.building.plan import Initializer, SetupCall
from satsuma_agents.building.release import Release, ReleasedContract
from satsuma_agents.building.solc import compile_sources
from satsuma_agents.building.sources import Source
from tests.support.tally import (
    ONLY_THE_ADMIN_ADDS,
    TALLY,
    blueprint,
    edited,
    open_tally,
    tally_charter,
    with_files,
    with_step,
)

LIVE = "0x" + "11" * 20


def released(ground, product):
    built = gates.compile_product(ground.site(), product)
    contracts = [
        ReleasedContract(name=s.name, chain=s.chain, address=LIVE, abi=[], compiled=built.compiled(s.name))
        for s in product.plan.steps
    ]
    untested = {"tests_passed": 0, "conformance_passed": 0, "static_analysis": [], "reviewer": None}
    identity = {"component": ground.component.name, "builder": "takeover", "generation": 0}
    return Release(product=product, contracts=contracts, review=None, **identity, **untested)


@pytest.fixture(scope="module")
def ground():
    charter = tally_charter()
    beacon = released(Ground(charter, charter.component("beacon"), [], []), blueprint("beacon"))
    return Ground(charter, charter.component("tally"), [], [beacon])


def mend(ground, product, path="upgrade", may_replace=("tally",), reproduction=ONLY_THE_ADMIN_ADDS):
    fix = Fix(7, 0, path, may_replace, released(ground, open_tally()), "Open", "Anyone adds.", reproduction)
    site = ground.site()
    built = gates.build(site, product)
    mended = check_fix(ground, fix, site, built)
    return mended, gates.place(site, built, ground.addresses, mended.succession)


def refusal(ground, product, **options):
    with pytest.raises(Refused) as refused:
        mend(ground, product, **options)
    return refused.value.gate, refused.value.reason


def test_an_upgrade_creates_only_an_implementation_and_repeats_no_setup_call(ground):
    mended, deployment = mend(ground, blueprint("tally"))
    (tally,) = deployment.contracts
    assert (tally.address, tally.creations) == (LIVE, [tally.code])
    assert [(call.label, call.target) for call in deployment.setup] == [("tally.upgradeToAndCall", LIVE)]
    assert mended.lesson == ONLY_THE_ADMIN_ADDS


def test_a_setup_call_that_a_fix_adds_is_made_after_the_upgrade(ground):
    product = blueprint("tally")
    setup = [*product.plan.setup, SetupCall(step="tally", function="add", arguments=["0"])]
    product = product.model_copy(update={"plan": product.plan.model_copy(update={"setup": setup})})
    assert [call.label for call in mend(ground, product)[1].setup] == ["tally.upgradeToAndCall", "tally.add"]


def test_a_change_that_leaves_the_defect_in_is_refused(ground):
    source = next(each for each in open_tally().sources if each.path == TALLY)
    busywork = Source(path=TALLY, content=source.content.replace("+= amount", "= amount + count + 0 * count"))
    gate, reason = refusal(ground, with_files(open_tally(), busywork))
    assert gate == "reproduction"
    assert "a stranger added" in reason


def test_a_fix_with_no_test_that_fails_on_the_deployed_release_is_refused(ground):
    gate, reason = refusal(ground, blueprint("tally"), reproduction=None)
    assert (gate, "No test fails on the deployed release" in reason) == ("reproduction", True)


def test_the_builders_own_test_serves_when_the_issue_has_none(ground):
    own = Source(path="test/reproduction/Add.t.sol", content=ONLY_THE_ADMIN_ADDS.sources[0].content)
    lesson = mend(ground, with_files(blueprint("tally"), own), reproduction=None)[0].lesson
    assert (lesson.tests, lesson.sources, lesson.text) == (ONLY_THE_ADMIN_ADDS.tests, [own], "Anyone adds.")


def test_a_fix_stays_within_what_the_vote_allowed(ground):
    assert "may replace only other" in refusal(ground, blueprint("tally"), may_replace=("other",))[1]
    assert "mends nothing" in refusal(ground, open_tally())[1]
    assert "@previous.<step>" in refusal(ground, blueprint("tally"), path="migration")[1]


def test_an_upgrade_cannot_pass_its_tests_by_an_initializer_that_will_never_run(ground):
    other = Initializer(function="initialize", arguments=["@governance", "@world.origin"])
    gate, reason = refusal(ground, with_step(blueprint("tally"), initializer=other))
    assert (gate, "The initializer of tally has run" in reason) == ("scope", True)


def test_an_upgrade_that_shifts_storage_is_refused(ground):
    shifted = edited("tally", TALLY, "uint256 public count;", "uint256 private added; uint256 public count;")
    gate, reason = refusal(ground, with_files(blueprint("tally"), shifted))
    assert gate == "storage"
    assert "count was uint256 at slot 2 byte 0, and is uint256 at slot 3 byte 0" in reason


BEFORE = (
    "enum Mode { Off, On } struct Entry { uint128 sold; mapping(uint8 => Entry) parts; }"
    "struct Row { uint a; }"
    "Mode mode; uint64 epoch; mapping(address => Entry) entries; Row[] rows; uint256[4] __gap; address last;"
)
CHANGES = [
    ("address last;", "address last; uint256 more;", None),
    ("uint256[4] __gap", "uint256 more; uint256[3] __gap", None),
    ("parts; }", "parts; uint256 more; }", None),
    ("Off, On", "Off, On, Broken", None),
    ("uint256[4] __gap", "uint256 more; uint256[4] __gap", "last"),
    ("Off, On", "Off, Broken, On", "mode.On"),
    ("uint64 epoch", "uint32 epoch", "epoch"),
    ("uint128 sold;", "uint128 bought; uint128 sold;", "entries[address].sold"),
    ("uint a;", "uint a; uint b;", "rows[].a"),
    (" address last;", "", "last"),
]


def test_only_changes_that_keep_every_stored_value_in_place_are_compatible():
    bodies = [BEFORE, *(BEFORE.replace(old, new) for old, new, _ in CHANGES)]
    text = "pragma solidity ^0.8.28;" + "".join(
        f"contract C{n} {{ {body} }}" for n, body in enumerate(bodies)
    )
    names = [f"C{n}" for n in range(len(bodies))]
    compilation = compile_sources(["src/C.sol"], {"src/C.sol": text}, names)
    old, *changed = (storage.read_layout(compilation, compilation.artifact(name, "src/")) for name in names)
    found = [[line.partition(" was ")[0] for line in storage.clashes(old, new)] for new in changed]
    assert found == [[name] if name else [] for *_, name in CHANGES]


def test_a_lesson_is_read_back_from_its_folder_or_from_the_folder_above(tmp_path):
    write_lesson(tmp_path / "0-tally", ONLY_THE_ADMIN_ADDS)
    assert lesson_folders(tmp_path) == lesson_folders(tmp_path / "0-tally") == [tmp_path / "0-tally"]
    assert read_lesson(tmp_path / "0-tally") == ONLY_THE_ADMIN_ADDS
    assert (tmp_path / "0-tally" / "LESSON.md").read_text() == ONLY_THE_ADMIN_ADDS.text
