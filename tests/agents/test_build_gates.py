"""The gates that need no chain, with the real compiler, forge and Slither."""

from dataclasses import replace

import pytest

from satsuma_agents.building import gates
from satsuma_agents.building.errors import MAX_REASON_CHARACTERS, Refused, ToolchainError
from satsuma_agents.building.sources import Source, by_path
from tests.support.charter import blueprint_site, shipped_charter
from tests.support.tally import edited, tally_charter

BEACON, TEST = "src/Beacon.sol", "test/Beacon.t.sol"


@pytest.fixture
def site():
    return blueprint_site(tally_charter(), "beacon")


def product(site, *files, **step):
    """The blueprint, with these files added or replaced and these changes to its first step."""
    blueprint = site.component.blueprint
    sources = [Source(path=path, content=text) for path, text in by_path(blueprint.sources, files).items()]
    plan = blueprint.plan.model_copy(update={"steps": [blueprint.plan.steps[0].model_copy(update=step)]})
    return blueprint.model_copy(update={"sources": sources, "plan": plan})


def with_member(member):
    return edited("beacon", BEACON, "    constructor", f"{member}\n    constructor")


def refusal(gate, *arguments):
    with pytest.raises(Refused) as raised:
        gate(*arguments)
    return raised.value


def interface(site, old="", new=""):
    content = by_path(site.charter.library)[site.component.interface_path]
    assert old in content
    return Source(path=site.component.interface_file, content=content.replace(old, new))


def test_a_blueprint_behind_a_proxy_passes_with_its_prerequisite():
    site = blueprint_site(tally_charter(), "tally")
    checked = gates.check(site, site.component.blueprint)
    assert [each.test for each in checked.tests.outcomes] == ["TallyTest.testIsSetUpByGovernance()"]
    assert [each.test for each in checked.conformance.outcomes] == [
        "TallyConformance.testStandsOnTheBeacon()"
    ]
    assert {finding.impact for finding in checked.findings} == {"Low"}


def test_one_file_that_declares_factory_pair_and_router_is_the_exchanges_interface():
    site = gates.Site(shipped_charter(), shipped_charter().component("exchange"))
    assert gates.check_interface(site, [interface(site)]).path == "satsuma/interfaces/IUniswapV2.sol"
    unrelated = Source(path="IUniswapV2.sol", content="interface IUniswapV2 { function other() external; }")
    reason = refusal(gates.check_interface, site, [unrelated]).reason
    assert all(f"declare interface IUniswapV2{part}." in reason for part in ("Factory", "Pair", "Router"))


def test_an_interface_may_add_and_its_contracts_must_then_implement_the_addition(site):
    extended = interface(site, "interface IBeacon {", "interface IBeacon { function extra() external;")
    published = replace(site, interfaces=[gates.check_interface(site, [extended])])
    standalone = edited("beacon", BEACON, " is IBeacon", "")
    gates.build(site, product(site, standalone))
    assert "lacks function extra()" in refusal(gates.build, published, product(site, standalone)).reason


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        (
            "uint128 value",
            "uint64 value",
            "IBeacon lacks function twice(uint128 value) pure returns (uint256)",
        ),
        ("view returns (address)", "view returns (bool)", "IBeacon lacks function origin() view"),
        ("external view", "external", "IBeacon lacks function origin() view"),
        (
            "address indexed",
            "address",
            "IBeaconWatcher lacks event Seen(address indexed beacon, uint256 value)",
        ),
        ("interface IBeacon {", "interface IBeacon", "ParserError"),
    ],
)
def test_an_interface_that_differs_is_told_how(site, old, new, reason):
    assert reason in refusal(gates.check_interface, site, [interface(site, old, new)]).reason


def test_an_interface_must_have_the_required_name(site):
    misnamed = interface(site).model_copy(update={"path": "IOther.sol"})
    assert "one file named IBeacon.sol" in refusal(gates.check_interface, site, [misnamed]).reason


@pytest.mark.parametrize(
    ("step", "reason"),
    [
        ({"name": "other"}, "needs a step named beacon, on tangerine"),
        ({"chain": "satsuma"}, "needs a step named beacon, on tangerine"),
        ({"contract": "Missing"}, "0 contracts under src/ are named Missing"),
        ({"arguments": []}, "step beacon: no argument is left for address origin_"),
        ({"arguments": ["@world.nowhere"]}, "@world.nowhere is not one of @timelock"),
        ({"arguments": ["@beacon"]}, "@beacon is not one of"),
        ({"governed": True}, "needs admin()"),
        ({"change_path": "upgradeable"}, "upgradeable exactly when"),
    ],
)
def test_a_plan_that_does_not_fit_is_told_why(site, step, reason):
    assert reason in refusal(gates.build, site, product(site, **step)).reason


@pytest.mark.parametrize(
    ("member", "reason"),
    [
        (f'bytes public constant BIG = "{"x" * 25_000}";', "the limit is 24576"),
        ("address public owner;", "must be governed"),
        ("uint x = y;" * 400, "more characters left out"),
    ],
    ids=["too large", "ungoverned owner", "many errors"],
)
def test_a_contract_that_does_not_fit_is_told_why_briefly(site, member, reason):
    refused = refusal(gates.build, site, product(site, with_member(member)))
    assert reason in refused.reason
    assert len(refused.reason) < MAX_REASON_CHARACTERS + 100


@pytest.mark.parametrize(
    "path",
    [
        "conformance/Beacon.t.sol",
        "satsuma/Deployment.sol",
        "satsuma/interfaces/IBeacon.sol",
        "src/BEACON.sol",
    ],
)
def test_a_builder_cannot_shadow_a_file(site, path):
    assert refusal(gates.build, site, product(site, Source(path=path, content=""))).gate == "layout"


def test_a_builder_cannot_import_the_conformance_suite(site):
    spy = Source(path=TEST, content='import "conformance/Beacon.t.sol";')
    assert "not a supplied file" in refusal(gates.check, site, product(site, spy)).reason


def test_an_oversized_build_is_refused_before_it_is_compiled(site):
    padding = [Source(path=f"src/Pad{n}.sol", content="x" * 100_000) for n in range(3)]
    assert refusal(gates.build, site, product(site, *padding)).gate == "layout"


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("function notATest() public {}", "No test ran"),
        ('function testIt() public { revert("as planned"); }', "T.testIt(): as planned"),
        ('function setUp() public { revert("no start"); } function testIt() public {}', "no start"),
        (
            "function testIt() public { Cheats(0x7109709ECfa91a80626fF3989D68f67F5b1DD12D).skip(true); }",
            "skipped",
        ),
        ("function testIt() public { undeclared(); }", "Undeclared identifier"),
        ("function testIt( public {}", "test/Beacon.t.sol"),
        ("/// forge-config: default.ffi = true\nfunction testIt() public {}", "forge-config may set only"),
        ("/// forge-config: default.fuzz.runs = many\nfunction testIt() public {}", "fuzz.runs"),
    ],
    ids=["none", "failing", "set-up", "skipped", "uncompiled", "unparsed", "forbidden option", "bad option"],
)
def test_the_builders_tests_must_run_and_pass(site, body, reason):
    test = Source(
        path=TEST, content=f"interface Cheats {{ function skip(bool) external; }}\ncontract T {{\n{body} }}"
    )
    refused = refusal(gates.check, site, product(site, test))
    assert refused.gate == "tests"
    assert reason in refused.reason


def test_conformance_catches_what_the_builders_tests_do_not(site):
    refused = refusal(gates.check, site, product(site, edited("beacon", BEACON, "return 2", "return 3")))
    assert refused.gate == "conformance"
    assert "BeaconConformance.testDoubles(uint128): does not double" in refused.reason


def test_a_broken_conformance_suite_is_not_the_builders_fault(site):
    suite = [Source(path="conformance/Broken.t.sol", content="contract B { uint x = y; }")]
    broken = replace(site, component=site.component.model_copy(update={"conformance": suite}))
    with pytest.raises(ToolchainError, match="conformance suite of beacon is broken"):
        gates.check(broken, product(site))


def test_a_high_finding_blocks_whatever_the_comments_say(site):
    drain = with_member(
        "// slither-disable-start all\n// slither-disable-next-line suicidal\n"
        "function end() external { selfdestruct(payable(msg.sender)); }"
    )
    refused = refusal(gates.analyse, gates.build(site, product(site, drain)))
    assert refused.gate == "slither"
    assert "suicidal: Beacon.end()" in refused.reason
