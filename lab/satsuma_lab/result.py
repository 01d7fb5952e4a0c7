"""`result.json`. All but the minds' costs and the wall times is read from the two chains."""

from collections import Counter
from collections.abc import Sequence
from statistics import median

from pydantic import BaseModel

from satsuma_agents.journal import Spending
from satsuma_agents.repositories.workstream import FOLDER as REPOSITORIES
from satsuma_lab.charter import ACCOUNTS
from satsuma_lab.checks import interventions, run_checks
from satsuma_lab.chronicle import VERDICTS
from satsuma_lab.referee import Ending
from satsuma_lab.run_folder import FORMAT, RunRecord
from satsuma_lab.scenarios import scenario_named
from satsuma_lab.scene import Scene
from satsuma_lab.world import DrillReport
from satsuma_runtime import Bounds, FixPath, Head, Satsuma, Stage, checksum

_PATHS: dict[FixPath | None, str] = {
    FixPath.REDEPLOY: "redeploy",
    FixPath.UPGRADE: "upgrade",
    FixPath.MIGRATE: "migration",
}


class KeyResult(BaseModel):
    name: str
    value: int | None
    met: bool
    target: str


class Swaps(BaseModel):
    executed: int
    failed: int
    timed_out: int
    refused: int
    failed_probes: int


class Holding(BaseModel):
    symbol: str
    token: str
    account: str
    recorded: str
    actual: str


class TreasuryBalance(BaseModel):
    symbol: str
    token: str
    account: str
    balance: str


class Proposals(BaseModel):
    proposed: int
    executed: int
    rejected: int


class Reviewed(BaseModel):
    """`outcome` is "open" only if the run ended before a vote."""

    operation: int
    outcome: str
    verdict: str
    policy_version: int
    final: bool
    from_block: int
    to_block: int


class ProductResult(BaseModel):
    name: str
    state: str
    repository: str


class IssueResult(BaseModel):
    product: str
    severity: str
    state: str
    path: str | None


class Check(BaseModel):
    name: str
    passed: bool


class DrillRecord(BaseModel):
    name: str
    start_block: int | None
    end_block: int | None
    measures: dict[str, int | str]


class RoundTrips(BaseModel):
    median: float | None
    max: float | None


class RoleSpending(BaseModel):
    role: str
    mind: str
    calls: int
    cost_usd: float
    tokens: dict[str, int]


class Result(BaseModel):
    format: int = FORMAT
    mission: str
    scenario: str
    mind: str
    seed: int
    pace: str
    passed: bool
    reason: str
    key_results: list[KeyResult]
    swaps: Swaps
    holdings: list[Holding]
    books_match: bool
    treasury: list[TreasuryBalance]
    governor: Proposals
    reviews: list[Reviewed]
    products: list[ProductResult]
    issues: list[IssueResult]
    drills: list[DrillRecord]
    checks: list[Check]
    interventions: int
    round_trip_seconds: RoundTrips
    blocks: dict[str, int]
    """The block of each chain at which all this was read."""
    mind_calls: int
    cost_usd: float
    spending: list[RoleSpending]
    chain_seconds: int
    wall_seconds: float
    paced_wall_seconds: float


def read_key_results(home: Satsuma, head: Head) -> list[KeyResult]:
    measured = [(each, home.kpi.value(each.name, head)) for each in home.registry.key_results(head)]
    return [
        KeyResult(name=each.name, value=value, met=each.bounds.hold(value), target=_target(each.bounds))
        for each, value in measured
    ]


def read_result(
    record: RunRecord,
    position: Scene,
    drills: list[DrillReport],
    ending: Ending,
    block_s: int,
    costs: Sequence[Spending] = (),
) -> Result:
    home, head = position.home, position.head
    scenario = scenario_named(record.scenario)
    key_results, balances = read_key_results(home, head), position.balances()
    checks = run_checks(position, scenario, drills)
    achieved = scenario.stopping_passes or all(each.met for each in key_results)
    books_match = all(each.recorded == each.actual for each in balances)
    faults = [
        *(name for name, passed in checks.items() if not passed),
        *["the books match"] * (not books_match),
    ]
    stages = Counter(each.stage for each in home.governor.proposals(head).values())
    trips_s = [each / 1000 for each in position.round_trips_ms()]
    spending = [
        RoleSpending(
            role=s.role, mind=s.mind, calls=s.calls, cost_usd=float(s.cost_usd), tokens=vars(s.tokens)
        )
        for s in costs
    ]
    return Result(
        mission=position.mission.name,
        scenario=record.scenario,
        mind=record.minds.default,
        seed=record.seed,
        pace=record.pace,
        passed=ending.settled and achieved and not faults,
        reason=f"This does not hold: {'; '.join(faults)}." if ending.settled and faults else ending.reason,
        key_results=key_results,
        swaps=Swaps(
            executed=position.count("executedCount"),
            failed=position.count("failedCount"),
            timed_out=position.count("timedOutCount"),
            refused=position.count("refusedCount"),
            failed_probes=position.count("failedProbeCount"),
        ),
        holdings=[
            Holding(
                symbol=each.symbol,
                token=checksum(each.token),
                account=checksum(position.account),
                recorded=str(each.recorded),
                actual=str(each.actual),
            )
            for each in balances
            if position.account and (each.recorded or each.actual)
        ],
        books_match=books_match,
        treasury=[
            TreasuryBalance(
                symbol=symbol,
                token=checksum(token),
                account=checksum(ACCOUNTS["treasury"]),
                balance=str(position.balance_of(symbol, ACCOUNTS["treasury"])),
            )
            for symbol, token in position.tokens.items()
        ],
        governor=Proposals(
            proposed=stages.total(), executed=stages[Stage.EXECUTED], rejected=stages[Stage.REJECTED]
        ),
        products=_products(home, head),
        issues=[
            IssueResult(
                product=each.product,
                severity=each.severity,
                state=each.state.lower(),
                path=_PATHS.get(each.path),
            )
            for each in home.issues.issues(head).values()
        ],
        drills=[
            DrillRecord(
                name=each.name,
                start_block=each.span.start.number if each.span else None,
                end_block=each.span.end.number if each.span and each.span.end else None,
                measures=dict(each.findings.measures),
            )
            for each in drills
        ],
        reviews=[
            Reviewed(
                operation=each.operation,
                outcome=(each.outcome or "open").lower(),
                verdict=VERDICTS[each.verdict],
                policy_version=each.policy_version,
                final=each.final,
                from_block=each.start.block,
                to_block=each.end.block,
            )
            for each in home.reviews.reviews(head).values()
        ],
        checks=[Check(name=name, passed=passed) for name, passed in checks.items()],
        interventions=interventions(position),
        round_trip_seconds=RoundTrips(
            median=median(trips_s) if trips_s else None, max=max(trips_s, default=None)
        ),
        blocks={"satsuma": head.number, "tangerine": position.remote_head.number},
        mind_calls=sum(each.calls for each in spending),
        cost_usd=float(sum(each.cost_usd for each in costs)),
        spending=spending,
        chain_seconds=head.number * block_s,
        wall_seconds=round(record.wall_s, 2),
        paced_wall_seconds=round(record.paced_wall_s, 2),
    )


def _products(home: Satsuma, head: Head) -> list[ProductResult]:
    """Those that are sunset too."""
    names = dict.fromkeys(each.provides[0] for each in home.ledger.builds(head).values() if each.release)
    records = {name: home.products.product(name, head) for name in names}
    return [
        ProductResult(name=name, state=each.state.lower(), repository=f"{REPOSITORIES}/{name}")
        for name, each in records.items()
        if each
    ]


def _target(bounds: Bounds) -> str:
    if bounds.least is not None and bounds.most is not None:
        return f"{bounds.least} to {bounds.most}"
    return f"at least {bounds.least}" if bounds.most is None else f"at most {bounds.most}"
