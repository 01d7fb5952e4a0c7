"""`satsuma relay`, `agent`, `operate` and `world`: one actor each, against nodes that are already running."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from satsuma_lab.commands import Mistake, Unmet, options
from satsuma_lab.commands.options import SATSUMA_URL, TANGERINE_URL

if TYPE_CHECKING:
    from satsuma_agents.minds import Adviser
    from satsuma_lab.run_folder import Minds
    from satsuma_runtime import Chain, Satsuma

Step = Callable[[], object]
Out = Annotated[Path, Option("--out", metavar="DIR", help="Where to keep the journal and the transcripts.")]


def agent(
    keys: options.Keys,
    out: Out,
    satsuma: options.SatsumaUrl = SATSUMA_URL,
    tangerine: options.TangerineUrl = TANGERINE_URL,
    mind: options.Mind = None,
    roles: options.Roles = None,
    max_cost: options.MaxCost = None,
    prices: options.Prices = None,
    delays: options.Delays = None,
    forever: options.Forever = False,
    github: options.Github = None,
) -> None:
    """Run the loop: research, council and builder. It needs the proposer's, deployer's and seats' keys."""
    from satsuma_lab.agents import make_loop, preflight
    from satsuma_lab.keys import KeyFolder
    from satsuma_lab.run_folder import Minds

    minds = options.choose_minds(Minds(daily=forever), mind, roles, max_cost, prices)
    preflight(minds, github=github)
    with _advised(out, minds, options.choose_delays(delays)) as (adviser, patient):
        _serve(
            satsuma,
            tangerine,
            lambda a, b: patient(make_loop(a, b, KeyFolder(keys), adviser, out, github=github).step),
        )


def operate(
    keys: options.Keys,
    out: Out,
    satsuma: options.SatsumaUrl = SATSUMA_URL,
    tangerine: options.TangerineUrl = TANGERINE_URL,
    mind: options.Mind = None,
    roles: options.Roles = None,
    max_cost: options.MaxCost = None,
    prices: options.Prices = None,
    delays: options.Delays = None,
    forever: options.Forever = False,
) -> None:
    """Run the operator of every active operation. It needs the operator's key."""
    from satsuma_lab.agents import make_operator, preflight
    from satsuma_lab.keys import KeyFolder
    from satsuma_lab.run_folder import Minds

    minds = options.choose_minds(Minds(daily=forever), mind, roles, max_cost, prices)
    preflight(minds, builds=False)
    with _advised(out, minds, options.choose_delays(delays)) as (adviser, patient):
        _serve(satsuma, tangerine, lambda a, b: patient(make_operator(a, b, KeyFolder(keys), adviser).step))


def world(
    keys: options.Keys,
    mission: Annotated[
        str, Argument(metavar="[MISSION]", help="A shipped mission or a folder.")
    ] = "rebalance",
    satsuma: options.SatsumaUrl = SATSUMA_URL,
    tangerine: options.TangerineUrl = TANGERINE_URL,
    seed: Annotated[int, Option(metavar="N", min=0, help="Of the market.")] = 1,
) -> None:
    """Run a mission's scripted market. It needs the providers' and traders' keys."""
    from satsuma_lab.keys import KeyFolder
    from satsuma_lab.market import Market
    from satsuma_lab.mission import find_mission, load_mission

    terms = load_mission(find_mission(mission)).market
    _serve(satsuma, tangerine, lambda a, b: Market(a, b, terms, KeyFolder(keys), seed).step)


def relay(
    satsuma: options.SatsumaUrl = SATSUMA_URL,
    tangerine: options.TangerineUrl = TANGERINE_URL,
    label: Annotated[
        str, Option(metavar="TEXT", help="Up to 32 bytes, recorded with each delivery. No key is needed.")
    ] = "",
    metrics_port: Annotated[
        int | None,
        Option(metavar="PORT", min=0, max=65535, help="Serve /metrics and /health. 0 takes a free port."),
    ] = None,
    metrics_external: Annotated[
        bool, Option("--metrics-external", help="Serve them on every IPv4 interface instead of loopback.")
    ] = False,
) -> None:
    """Carry proven messages between two running chains, until interrupted."""
    import logging

    from satsuma_relayer import Relayer
    from satsuma_relayer.metrics import Metrics, serving

    metrics = Metrics()

    def start(home: "Satsuma", remote: "Chain") -> Callable[[], None]:
        relayer = Relayer(home, remote, label.encode())
        print(f"Relaying between {home.url} and {remote.url}", flush=True)

        def step() -> None:
            shipments = relayer.step()
            metrics.record(shipments, relayer.readings())
            for shipment in shipments:
                logging.getLogger("satsuma_relayer").info("%s", shipment)

        return step

    if metrics_external and metrics_port is None:
        raise Mistake("--metrics-external needs a port: give --metrics-port too")
    with ExitStack() as running:
        if metrics_port is not None:
            host = "0.0.0.0" if metrics_external else "127.0.0.1"
            try:
                port = running.enter_context(serving(metrics, host, metrics_port))
            except OSError as error:
                cause = f"cannot listen on port {metrics_port} ({error.strerror})"
                raise Mistake(f"{cause}: give another --metrics-port") from None
            print(f"Metrics at http://{host}:{port}/metrics", flush=True)
        _serve(satsuma, tangerine, start)


def _serve(satsuma: str, tangerine: str, start: Callable[["Satsuma", "Chain"], Callable[[], object]]) -> None:
    import logging

    from satsuma_lab.actor import run_actor, stop_on_signals
    from satsuma_runtime import Chain, ChainError, Satsuma

    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    for package in ("satsuma_lab", "satsuma_relayer", "satsuma_agents"):
        logging.getLogger(package).setLevel(logging.INFO)
    with stop_on_signals() as stop, ExitStack() as links:
        try:
            home = links.enter_context(Satsuma.connect(satsuma))
            remote = links.enter_context(Chain.connect(tangerine))
            step = start(home, remote)
        except (ChainError, ValueError) as error:
            raise Mistake(f"{error}. Check the options, and that both nodes run.") from None
        try:
            run_actor(step, [home, remote], stop)
        except ChainError as error:
            raise Unmet(str(error)) from None


@contextmanager
def _advised(
    out: Path, minds: "Minds", delay_s: dict[str, float]
) -> Iterator[tuple["Adviser", Callable[[Step], Step]]]:
    """Gives an adviser, and what makes a step rest at a daily cap."""
    from satsuma_agents.jobs import Jobs
    from satsuma_agents.minds import Adviser
    from satsuma_lab.agents import HALTS
    from satsuma_lab.care.daily_cap import resting_at_cap

    with closing(Jobs()) as jobs:
        try:
            adviser = Adviser(out, jobs, minds.settings(delay_s))
            yield adviser, lambda step: resting_at_cap(step, adviser.journal) if minds.daily else step
        except HALTS as halt:
            raise Unmet(str(halt)) from None
