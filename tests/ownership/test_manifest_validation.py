import pytest

from satsuma_agents.ownership.documents import Binding, KeeperCall, Property, Signal
from satsuma_agents.ownership.formulas import Compiled, Function, Known
from satsuma_agents.ownership.probing import profile
from satsuma_agents.roles.assessor import ContractFacts, ContractView, ManifestAnswer, ManifestBrief, check
from satsuma_agents.roles.builder import HandedIn
from satsuma_runtime import FixPath


def known(name, byte, chain, claim, **functions):
    """Each function is `(arguments)(results)`, and a view unless a mutability follows."""
    listed = []
    for function, text in functions.items():
        types, _, mutability = text.partition(" ")
        takes, returns = types.split(")(", 1)
        listed.append(
            Function(signature=f"{function}{takes})", returns=f"({returns}", mutability=mutability or "view")
        )
    return Known(name=name, chain=chain, address="0x" + byte * 20, claim=claim, functions=listed)


SCOPE = [
    known(
        "vault",
        "a1",
        "tangerine",
        "bank",
        owed="()(uint256)",
        totals="()((uint128,uint8))",
        solvent="()(bool)",
        guard="()(address)",
        title="()(string)",
        version="()(uint256) pure",
        sweep="()(uint256) nonpayable",
    ),
    known("home-guard", "f7", "satsuma", "bank", count="()(uint256)"),
    known("coin", "c0", "tangerine", None, balanceOf="(address)(uint256)"),
]
BRIEF = ManifestBrief(
    product="bank",
    specification=[],
    build=HandedIn(files=[], manual="", plan=None),
    contracts=[ContractFacts(name="vault", custody=True, real_paths=[], events=["event Paid(uint8 how)"])],
    scope=SCOPE,
    dependencies=["feed.feed"],
    refusals=[],
)


def manifest(*formulas, paths=(), **more):
    return ManifestAnswer(
        summary="Sound.",
        contracts=[ContractView(name="vault", holds_funds=False, change_paths=list(paths))],
        invariants=[Property(name=f"n{n}", formula=each, because="") for n, each in enumerate(formulas)],
        **{"signals": [], "keeper_calls": [], "bindings": []} | more,
    )


def test_solvency_conservation_and_pins_are_accepted():
    sound = "vault.solvent()", "coin.balanceOf(vault) >= vault.owed() + 1e18", "vault.guard() == home_guard"
    check(BRIEF, manifest(*sound, "vault.totals()[1] * 3 <= vault.owed()"))


def test_a_manifest_without_invariants_is_refused():
    with pytest.raises(ValueError, match="at least one invariant"):
        check(BRIEF, manifest())


@pytest.mark.parametrize(
    "formula",
    [
        "",
        "1 == 1",
        "vault.owed()",
        "vault.missing() >= 1",
        "nobody.owed() >= 1",
        "vault.owed(1) >= 1",
        "vault.title() == 1",
        "vault.version() == 1",
        "vault.sweep() >= 1",
        "vault.totals()[2] >= 1",
        "vault.owed() - 1 >= 1",
        "vault.owed() >= 0.5",
        "vault.owed() >= 1e99",
        "vault.owed() >= home_guard.count()",
        "__import__('os').getpid() >= 1",
        " + ".join(["vault.owed()"] * 7) + " >= 1",
    ],
)
def test_an_invariant_that_cannot_be_encoded_is_refused_with_a_reason(formula):
    with pytest.raises(ValueError, match=r"invariant n1: it cannot be encoded: \w"):
        check(BRIEF, manifest("vault.solvent()", formula))


@pytest.mark.parametrize(
    "formula",
    [
        "vault.owed() >= 0",
        "vault.owed() == vault.owed()",
        "vault.owed() + vault.totals() >= vault.owed()",
        "vault.solvent() <= 1",
        "vault.totals()[1] <= 255",
    ],
)
def test_a_tautology_is_refused(formula):
    with pytest.raises(ValueError, match="tautology"):
        check(BRIEF, manifest(formula))


@pytest.mark.parametrize("formula", ["coin.balanceOf(vault) == vault.owed()", "coin.balanceOf(vault) <= 0"])
def test_an_invariant_that_a_donation_could_breach_is_refused(formula):
    with pytest.raises(ValueError, match="donation"):
        check(BRIEF, manifest(formula))


def test_a_fund_holder_is_never_stateless():
    with pytest.raises(ValueError, match="vault holds funds"):
        check(BRIEF, manifest("vault.solvent()", paths=["stateless"]))


@pytest.mark.parametrize(
    "more",
    [
        {"signals": [Signal(contract="vault", event="Paid", field="why", reasons=[], ordinary=[])]},
        {"keeper_calls": [KeeperCall(contract="vault", when="owed()", call="sweep()")]},
        {"bindings": [Binding(contract="vault", view="guard()", to="feed.feed", setter="setGuard(address)")]},
    ],
)
def test_upkeep_names_only_what_the_contracts_have(more):
    with pytest.raises(ValueError, match="vault has no"):
        check(BRIEF, manifest("vault.solvent()", **more))


def test_an_address_and_a_large_number_stay_exact():
    pin, address = Compiled("vault.guard() == home_guard", SCOPE), int("f7" * 20, 16)
    assert [pin.holds(lambda *_, n=n: address + n) for n in (0, 1)] == [True, False]
    limit = Compiled("vault.owed() <= 123456789e18", SCOPE)
    assert [limit.holds(lambda *_, n=n: 123456789 * 10**18 + n) for n in (0, 1)] == [True, False]


def test_a_false_path_gives_way_to_the_real_one():
    corrected = profile("vault", True, ["upgradeable"], [FixPath.MIGRATE])
    assert corrected.paths == [FixPath.MIGRATE]
    assert ["not a proxy" in corrected.corrections[0], "is migratable" in corrected.corrections[1]] == [
        True
    ] * 2
