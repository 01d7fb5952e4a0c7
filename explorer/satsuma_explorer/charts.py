"""The geometry of the charts. Positions are percentages of the plot, so a chart fits any width."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from satsuma_explorer.index import Entry, Point
from satsuma_explorer.mandate import RESULTS
from satsuma_explorer.site import Site
from satsuma_runtime import Bounds

MAX_POINTS = 240
MAX_MARKS = 40

_TIME_STEPS_S = (10, 30, 60, 120, 300, 600, 1800, 3600, 3 * 3600, 6 * 3600, 12 * 3600, 86_400)


@dataclass(frozen=True)
class Tick:
    position: float
    label: str


@dataclass(frozen=True)
class Line:
    name: str
    path: str
    last: str


@dataclass(frozen=True)
class Mark:
    """A drill, an amendment or a fix. A drill has a width, and runs to the edge until it ends."""

    kind: str
    label: str
    entry: Entry
    x: float
    width: float


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    lines: list[Line]
    levels: list[Tick]
    band: tuple[float, float] | None
    """Its top and its height."""


class Charts:
    """All the charts, over one span of time: from the first reading to the head."""

    def __init__(self, site: Site) -> None:
        def sample(series: str) -> list[Point]:
            return site.index.sample(series, MAX_POINTS)

        price, results = sample("price"), {name: sample(name) for name in RESULTS}
        banded = [
            m for m in site.home.registry.key_results(site.at) if None not in (m.bounds.least, m.bounds.most)
        ]
        readings = [sample(f"kpi {each.name}") for each in banded]
        marked = site.index.latest("mark", MAX_MARKS)[::-1]
        times = [p.time_ms for points in (price, *results.values(), *readings) for p in points if p.value]
        self._from_ms = min((*times, *(each.time_ms for each in marked)), default=site.at.time_ms)
        self._span_ms = max(max(head.time_ms for head in site.heads.values()) - self._from_ms, 1)
        self._start_ms = site.start_ms

        counts = {name: [Point(self._from_ms, 0), *points] for name, points in results.items()}
        charts = [
            self._chart(
                "Proven price", "What the mandate holds one base token to be worth.", {"price": price}
            ),
            *(
                self._chart(
                    f"{each.name} against its band", each.description, {"reading": points}, each.bounds
                )
                for each, points in zip(banded, readings, strict=True)
            ),
            self._chart("Swap outcomes", "Running totals, probes included.", counts, whole=True),
        ]
        self.charts = [chart for chart in charts if chart] if times else []
        self.marks = self._marks(marked)

    @property
    def times(self) -> list[tuple[float, int]]:
        """Where each tick of the time axis goes, and its chain time."""
        span_s, days = self._span_ms / 1000, math.ceil(self._span_ms / 4 / 86_400_000)
        step_ms = 1000 * next((each for each in _TIME_STEPS_S if span_s / each <= 4), 86_400 * days)
        first_ms = self._from_ms + (self._start_ms - self._from_ms) % step_ms
        ticks = [(self._x(ms), ms) for ms in range(first_ms, self._from_ms + self._span_ms, step_ms)]
        return [(x, ms) for x, ms in ticks if x < 94]

    def _x(self, time_ms: int) -> float:
        return round(max(100 * (time_ms - self._from_ms) / self._span_ms, 0), 2)

    def _chart(
        self,
        title: str,
        caption: str,
        series: Mapping[str, Sequence[Point]],
        band: Bounds | None = None,
        whole: bool = False,
    ) -> Chart | None:
        values = [point.value for points in series.values() for point in points if point.value is not None]
        if not values:
            return None
        edges = [float(band.least or 0), float(band.most or 0)] if band else []
        levels, decimals = _levels(min(values + edges), max(values + edges), whole or band is not None)

        def y(value: float) -> float:
            return round(100 * (levels[-1] - value) / (levels[-1] - levels[0]), 2)

        lines = []
        for name, points in series.items():
            path, last = "", None
            for point in points:  # A reading holds until the next, so the line steps.
                x = self._x(point.time_ms)
                path += f"H{x}" if last is not None else ""
                if point.value is not None:
                    path += f"V{y(point.value)}" if last is not None else f"M{x} {y(point.value)}"
                last = point.value
            shown = "unreadable" if last is None else f"{last:,.{decimals and decimals + 1}f}"
            lines.append(Line(name, path + "H100" * (last is not None), shown))
        ticks = [Tick(y(level), f"{level:,.{decimals}f}") for level in levels]
        return Chart(title, caption, lines, ticks, (y(edges[1]), y(edges[0]) - y(edges[1])) if band else None)

    def _marks(self, entries: Sequence[Entry]) -> list[Mark]:
        marks = []
        for position, entry in enumerate(entries):
            event, x = entry.event, self._x(entry.time_ms)
            if event.label == "Operations.Amended":
                marks.append(Mark("amendment", f"Policy version {event['policy_version']}", entry, x, 0))
            elif event.pallet == "Issues":
                marks.append(Mark("fix", f"Issue {event['issue']} fixed", entry, x, 0))
            elif event["edge"] == "start":
                ends = (e for e in entries[position + 1 :] if e.event.fields.get("drill") == event["drill"])
                until = next((self._x(each.time_ms) for each in ends), 100)
                marks.append(Mark("drill", f"Drill: {event['drill']}", entry, x, round(until - x, 2)))
        return marks


def _levels(low: float, high: float, whole: bool) -> tuple[list[float], int]:
    """Round levels that enclose the values, and the decimals that tell them apart."""
    rough = ((high - low) or abs(high) / 10 or 1) / 4
    power = 10.0 ** math.floor(math.log10(rough))
    step = max(next(each * power for each in (1, 2, 5, 10) if each * power >= rough), float(whole))
    first = math.floor(low / step)
    last = max(math.ceil(high / step), first + 1)
    return [each * step for each in range(first, last + 1)], max(-math.floor(math.log10(step)), 0)
