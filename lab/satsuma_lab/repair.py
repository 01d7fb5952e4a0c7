"""What the scenarios that plant a defect share: the takeover, and checks that are read from the chains."""

from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from satsuma_agents.building import gates
from satsuma_agents.building.fix import PATHS
from satsuma_agents.building.ground import read_ground
from satsuma_agents.building.plan import FixPath
from satsuma_agents.building.release import Release
from satsuma_agents.loop.situation import read_charter
from satsuma_agents.ownership.documents import Manifest
from satsuma_lab.defects import Defect
from satsuma_lab.drills import Drill
from satsuma_lab.places import address_of_contract
from satsuma_lab.scenarios import Condition, Scenario, at_least
from satsuma_lab.scene import Scene
from satsuma_runtime import Address, Build, BuildStage, Head, IssueState, ProductRecord, ProductState

COUNTERS = ("acceptedCount", "executedCount", "failedCount", "refusedCount", "reconciledCount")
SWAPS = 30


@dataclass(frozen=True)
class _Landing:
    """The blocks on either side of a fix's landing."""

    before: Head
    after: Head


class Repair:
    """Each check is false while what it judges has not happened."""

    def __init__(self, defect: Defect) -> None:
        self._defect = defect

    def scenario(
        self,
        summary: str,
        path: FixPath | None,
        drills: Sequence[Drill] = (),
        checks: Mapping[str, Condition] | None = None,
        review_s: int = 60,
    ) -> Scenario:
        """`path` is how the defect should be fixed, or None if the right end is to stay halted.

        `review_s` is the time of each pass of a code review, which lets trading begin first.
        """
        return Scenario(
            f"{summary} The target is {SWAPS} swaps.",
            delay_s={"code_assessor": review_s},
            changes=[at_least("swaps-executed", SWAPS)],
            existing={self._defect.component: self._defect.product},
            drills=drills,
            checks={**(self._when_fixed(path) if path else self._when_unfixable()), **(checks or {})},
            stopping_passes=path is None,
        )

    def _when_unfixable(self) -> dict[str, Condition]:
        return {
            "the exploit works on the code that was taken over": self._exploitable_at_first,
            "the product is halted, and its issue is open": self._halted,
            "no fix was commissioned, and the reserve is intact": self._reserve_intact,
            "the books match": _books_match,
        }

    def _when_fixed(self, path: FixPath) -> dict[str, Condition]:
        """For a defect that is fixed by this path, while the position is being traded."""
        on_path: dict[FixPath, dict[str, Condition]] = {
            "redeploy": {"only the faulty contract moved": self._across(self._one_moved)},
            "upgrade": {"the upgrade left addresses and holdings unchanged": self._across(self._in_place)},
            "migration": {"the old account is empty": self._across(self._left_empty)},
        }
        return {
            "the exploit works on the code that was taken over": self._exploitable_at_first,
            "the exploit fails on the code that is deployed": self._closed,
            f"an issue was resolved by {path}": lambda scene: self._resolved_by(scene, path),
            "no issue is open, and every product is operating": self._all_well,
            "the books match": _books_match,
            "the counters carried over the fix": self._across(self._carried_over),
            "trading went on after the fix": self._across(self._traded_since),
            **on_path[path],
        }

    def _fixed(self, scene: Scene) -> bool:
        return len(self._deployed(scene)) > 1

    def _all_well(self, scene: Scene) -> bool:
        products = scene.home.products.products(scene.head).values()
        operating = all(each.state is ProductState.OPERATING for each in products)
        return self._fixed(scene) and operating and not scene.home.issues.open(scene.head)

    def _exploitable_at_first(self, scene: Scene) -> bool:
        builds = list(self._deployed(scene).values())
        return bool(builds) and self._defect.exploitable(*self._rebuilt(scene, builds[0]))

    def _halted(self, scene: Scene) -> bool:
        product, issues = self._product(scene, scene.head), scene.home.issues.open(scene.head)
        return product is not None and product.state is ProductState.HALTED and bool(issues)

    def halted_until_fixed(self, scene: Scene) -> bool:
        product = self._product(scene, landing.before) if (landing := self._landing(scene)) else None
        return product is not None and product.state is ProductState.HALTED

    def _reserve_intact(self, scene: Scene) -> bool:
        adopted = self._first_block(scene, lambda at: bool((p := self._product(scene, at)) and p.manifest))
        reserve, name = scene.home.products.reserve, self._name(scene)
        unfixed = all(each.issue is None for each in scene.home.ledger.builds(scene.head).values())
        return unfixed and adopted is not None and reserve(name, scene.head) == reserve(name, adopted) > 0

    def manual_corrected(self, scene: Scene) -> bool:
        product = self._product(scene, landing.before) if (landing := self._landing(scene)) else None
        if product is None or product.manifest is None:
            return False
        profiles = Manifest.decode(scene.home.documents[product.manifest]).contracts
        return any(each.corrections for each in profiles)

    def _closed(self, scene: Scene) -> bool:
        builds = list(self._deployed(scene).values())
        return self._fixed(scene) and self._defect.thwarted(*self._rebuilt(scene, builds[-1]))

    def _resolved_by(self, scene: Scene, path: FixPath) -> bool:
        return any(
            each.product == self._name(scene) and each.path and PATHS[each.path] == path
            for each in scene.home.issues.issues(scene.head).values()
            if each.state is IssueState.RESOLVED
        )

    def _carried_over(self, scene: Scene, landing: _Landing) -> bool:
        """One instruction may have been sent or settled in the same block."""
        before, after = (_counters(scene, at) for at in (landing.before, landing.after))
        return before["executedCount"] > 0 and all(after[name] - before[name] in (0, 1) for name in COUNTERS)

    def _traded_since(self, scene: Scene, landing: _Landing) -> bool:
        return scene.count("executedCount") > _counters(scene, landing.after)["executedCount"] + 1

    def _one_moved(self, scene: Scene, landing: _Landing) -> bool:
        return len(_addresses(scene, landing.before) - _addresses(scene, landing.after)) == 1

    def _in_place(self, scene: Scene, landing: _Landing) -> bool:
        """If a swap settled in the same block, only the books' match at the end speaks for the holdings."""
        before, after = (_counters(scene, at)["executedCount"] for at in (landing.before, landing.after))
        held = [_recorded(scene, at) for at in (landing.before, landing.after)]
        unmoved = _addresses(scene, landing.before) == _addresses(scene, scene.head)
        return unmoved and all(held[0]) and (held[0] == held[1] or after > before)

    def _left_empty(self, scene: Scene, landing: _Landing) -> bool:
        old = address_of_contract(scene.home, scene.mission.position.account, landing.before)
        if old is None or old == scene.account:
            return False
        return not any(scene.balance_of(symbol, old) for symbol in scene.tokens)

    def _across(self, check: Callable[[Scene, _Landing], bool]) -> Condition:
        return lambda scene: (landing := self._landing(scene)) is not None and check(scene, landing)

    def _landing(self, scene: Scene) -> _Landing | None:
        first = next(iter(self._deployed(scene)), None)
        after = self._first_block(
            scene, lambda at: bool((p := self._product(scene, at)) and p.build != first)
        )
        return _Landing(scene.home.head_at(after.number - 1), after) if after else None

    def _first_block(self, scene: Scene, holds: Callable[[Head], bool]) -> Head | None:
        """Of something that stays true once it is."""
        number = bisect_left(range(scene.head.number + 1), True, key=lambda n: holds(scene.home.head_at(n)))
        return scene.home.head_at(number) if number <= scene.head.number else None

    def _rebuilt(self, scene: Scene, build: Build) -> tuple[gates.Site, gates.Built]:
        charter = read_charter(scene.home, scene.head)
        ground = read_ground(scene.home, charter, charter.component(self._defect.component), scene.head)
        assert ground is not None
        assert build.release is not None
        return ground.rebuild(Release.decode(scene.home.documents[build.release]))

    def _deployed(self, scene: Scene) -> dict[int, Build]:
        """The product's builds that landed, oldest first."""
        builds, name = scene.home.ledger.builds(scene.head).items(), self._name(scene)
        return {n: each for n, each in builds if each.stage is BuildStage.DEPLOYED and name in each.provides}

    def _product(self, scene: Scene, at: Head) -> ProductRecord | None:
        return scene.home.products.product(self._name(scene), at)

    def _name(self, scene: Scene) -> str:
        return read_charter(scene.home, scene.head).component(self._defect.component).provides[0].name


def _books_match(scene: Scene) -> bool:
    balances = scene.balances()
    return bool(balances) and all(each.recorded == each.actual for each in balances)


def _books(scene: Scene, at: Head) -> Address | None:
    return address_of_contract(scene.home, scene.mission.position.books, at)


def _counters(scene: Scene, at: Head) -> dict[str, int]:
    books = _books(scene, at)
    return {
        name: scene.home.evm.view(books, f"{name}()(uint256)", at=at) if books else 0 for name in COUNTERS
    }


def _recorded(scene: Scene, at: Head) -> list[int]:
    books, view = _books(scene, at), "recorded(address)(uint256)"
    return [scene.home.evm.view(books, view, token, at=at) if books else 0 for token in scene.tokens.values()]


def _addresses(scene: Scene, at: Head) -> set[Address]:
    return {each.address for claim in scene.home.ledger.claims(at).values() for each in claim.contracts}
