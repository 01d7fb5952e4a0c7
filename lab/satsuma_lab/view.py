"""A run on the terminal: a live panel, or plain lines where the output is not a terminal."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console, Group
from rich.live import Live
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from satsuma_lab.chronicle import Chronicle, Entry
from satsuma_lab.paces import BLOCK_S
from satsuma_lab.processes import Chains
from satsuma_lab.result import KeyResult, Result, read_key_results
from satsuma_lab.units import show_amount, show_duration
from satsuma_runtime import Head

LATEST = 8
MAX_LINE = 160


def one_line(text: str, limit: int = MAX_LINE) -> str:
    """Models and contracts write some of this text, and it must not steer the terminal."""
    words = " ".join("".join(each if each.isprintable() else " " for each in text[: 4 * limit]).split())
    return words if len(words) <= limit else words[: limit - 3] + "..."


@contextmanager
def watching(chains: Chains, title: str) -> Iterator[Callable[[Head], None]]:
    """Gives a function to call with each new head of Satsuma."""
    console, chronicle = Console(), Chronicle(chains.home)
    if not console.is_terminal:
        yield lambda head: print("".join(f"{_line(e)}\n" for e in chronicle.news(head)), end="", flush=True)
        return
    latest: deque[Entry] = deque(maxlen=LATEST)
    with Live(console=console, refresh_per_second=8, transient=True) as live:

        def update(head: Head) -> None:
            latest.extend(chronicle.news(head))
            blocks = f"Satsuma #{head.number}  tangerine #{chains.remote.head().number}"
            body = Group(
                _row(one_line(chronicle.phase(head)), "bold"),
                _row(f"{blocks}  chain time {show_duration(head.number * BLOCK_S)}", "dim"),
                "",
                _key_results(read_key_results(chains.home, head)),
                "",
                *(_row(_line(entry)) for entry in latest),
            )
            live.update(
                Panel(body, title=Text(one_line(title)), title_align="left", border_style="dark_orange")
            )

        yield update


def show_result(result: Result) -> None:
    console = Console(highlight=False, markup=False, soft_wrap=True)
    verdict = Text("Passed.", "bold green") if result.passed else Text("Not met.", "bold red")
    console.print("", verdict + Text(f" {one_line(result.reason, 2_000)}", "not bold default"), "", sep="\n")
    console.print(_key_results(result.key_results), "", sep="")
    for label, fact in facts_of(result).items():
        console.print(Text(f"{label:<10}", "dim") + Text(one_line(fact, 400), "not dim"))


def facts_of(result: Result) -> dict[str, str]:
    swaps, round_trip = result.swaps, result.round_trip_seconds.median
    held = ", ".join(f"{show_amount(int(each.recorded))} {each.symbol}" for each in result.holdings)
    return {
        "Swaps": f"{swaps.executed} executed, {swaps.failed} failed, {swaps.timed_out} timed out, "
        f"{swaps.refused} refused" + (f"; round trip {round_trip:g} s" if round_trip else ""),
        "Holdings": f"{held or 'none'}; the books {'match' if result.books_match else 'DO NOT match'}",
        "Proposals": f"{result.governor.proposed} made, {result.governor.executed} executed, "
        f"{result.governor.rejected} rejected",
        "Checks": "; ".join(f"FAILED: {each.name}" for each in result.checks if not each.passed)
        or f"all {len(result.checks)} passed",
        "Minds": f"{', '.join(sorted({each.mind for each in result.spending})) or 'none was asked'}; "
        f"{result.mind_calls} calls, ${result.cost_usd:.2f}",
        "Time": f"{show_duration(result.chain_seconds)} on chain in {result.wall_seconds:.1f} s",
    }


def _key_results(key_results: list[KeyResult]) -> Table:
    table = Table.grid(padding=(0, 2))
    for each in key_results:
        mark = Text("met", "green") if each.met else Text("unmet", "yellow")
        value = Text("-" if each.value is None else str(each.value), justify="right")
        table.add_row(mark, Text(each.name), value, Text(each.target, "dim"))
    return table


def _line(entry: Entry) -> str:
    return f"{show_duration(entry.block * BLOCK_S)}  {one_line(entry.text)}"


def _row(text: str, style: str = "") -> Text:
    return Text(text, style, no_wrap=True, overflow="ellipsis")
