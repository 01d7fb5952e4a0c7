"""Nobody reports their own score: the chain that holds a contract reads it.

A KPI is evaluated at the end of a block that changed something it read, and on a heartbeat. For a
contract on tangerine, Satsuma asks tangerine's Kpi pallet to watch it, and readings come back as proven
messages.

Hazards: messages may be reordered, so each watch has a revision and each reading a time; and they may
stop, so a reading that is not renewed becomes unreadable.
"""

from typing import Annotated

from satsuma_pallets.frame.calls import call
from satsuma_pallets.frame.errors import Error
from satsuma_pallets.frame.events import Event
from satsuma_pallets.frame.origin import Origin
from satsuma_pallets.frame.storage import Constant, DefaultMap, Map, Value
from satsuma_pallets.governance.authority import Name, ensure_voted
from satsuma_pallets.governance.formulas import Formula, pinned, work_out
from satsuma_pallets.governance.views import Site, View, is_here
from satsuma_pallets.ismp.module import IsmpModule
from satsuma_pallets.ismp.pallet import Ismp
from satsuma_pallets.ismp.types import PostRequest
from satsuma_pallets.primitives.hashing import twox_128
from satsuma_pallets.primitives.scale import decode, encode
from satsuma_pallets.primitives.types import U32, U64, U256, Choice, MaxLen, Record
from satsuma_pallets.system import System
from satsuma_pallets.timestamp import Timestamp

MAX_KPIS = 128
MAX_VOTED_KPIS = 48
MAX_INVARIANT_KPIS = 64  # The rest are kept for root's key results.
MAX_INPUTS = 128

# Every block changes its number and time. A view that depends on them is caught by the heartbeat.
_CLOCKS = (twox_128(b"System"), twox_128(b"Timestamp"))


class Definition(Record):
    formula: Formula
    locked: bool


class Reading(Record):
    """A KPI's value, or None if it was unreadable, at a time on the clock of the chain that read it."""

    value: U256 | None
    time_s: U64


class Subscription(Record):
    """What tangerine has been asked to watch under a name. None once it is no longer wanted."""

    revision: U32
    formula: Formula | None


class KpiMessage(Choice):
    pass


class Watch(KpiMessage):
    name: Name
    subscription: Subscription


class Report(KpiMessage):
    name: Name
    revision: U32
    reading: Reading


class Kpi(IsmpModule):
    """Named view calls that the chain evaluates itself."""

    module_id = b"kpi/kpis"

    heartbeat_s = Constant[U32]("The longest time between two evaluations of a KPI.", 60)
    stale_after_s = Constant[U32]("The age at which a reading from tangerine becomes unreadable.", 180)

    names = Value[Annotated[list[Name], MaxLen(MAX_KPIS)]]("Every KPI.", default=[])
    definitions = Map[Name, Definition]("What each KPI reads. A locked one is a key result or an invariant.")
    readings = Map[Name, Reading]("Each KPI's latest reading.")
    inputs = Map[Name, list[bytes]]("The storage keys that a KPI's latest evaluation read.")
    subscriptions = DefaultMap[Name, Subscription](
        "The KPIs that tangerine reads for Satsuma.", default=Subscription(0, None)
    )

    class Defined(Event):
        """A KPI was defined or redefined."""

        name: Name

    class Removed(Event):
        """A KPI was removed."""

        name: Name

    class Changed(Event):
        """A KPI has a new value, or has become unreadable."""

        name: Name
        value: U256 | None

    Locked = Error("This KPI measures a key result or an invariant, and cannot be changed here.")
    TooMany = Error("There is no room for another KPI.")
    Unknown = Error("There is no such KPI.")
    NotThePeer = Error("Only the other chain's Kpi pallet sends watches and readings.")

    @call()
    def define(self, origin: Origin, name: Name, view: View) -> None:
        """Define or redefine a KPI, by vote."""
        ensure_voted(origin, self.runtime.state)
        self._ensure_unlocked(name)
        voted = [each for each in self.names.get() if each != name and not self.definitions[each].locked]
        if len(voted) >= MAX_VOTED_KPIS:
            raise self.TooMany()
        self.track(name, Formula.of(view), locked=False)

    @call()
    def remove(self, origin: Origin, name: Name) -> None:
        """Remove a KPI, by vote."""
        ensure_voted(origin, self.runtime.state)
        self._ensure_unlocked(name)
        if name not in self.definitions:
            raise self.Unknown(name)
        self.forget(name)

    def on_finalize(self) -> None:
        now_s = self.runtime[Timestamp].now_s()
        for name in self.names.get():
            reading = self.readings.get(name)
            if self.subscriptions.get(name).formula and is_here(self.runtime, Site.Satsuma):
                self._follow(name)
                self._expire(name, now_s)
            elif reading is None or now_s >= reading.time_s + self.heartbeat_s.value or self._moved(name):
                self._refresh(name, reading, now_s)

    def on_accept(self, post: PostRequest) -> None:
        message = decode(KpiMessage, post.body)
        peer = Site.Satsuma if isinstance(message, Watch) else Site.Tangerine
        if (post.source, post.from_) != (peer.state_machine, self.module_id):
            raise self.NotThePeer()
        match message:
            case Watch(name, subscription) if subscription.revision > self.subscriptions.get(name).revision:
                self.subscriptions.put(name, subscription)
                if subscription.formula:
                    self.track(name, subscription.formula, locked=False)
                elif name in self.definitions:
                    self.forget(name)
            case Report(name, revision, reading) if revision == self.subscriptions.get(name).revision:
                held = self.readings.get(name)
                if held is None or reading.time_s > held.time_s:
                    self._record(name, reading)

    def value(self, name: str) -> int | None:
        reading = self.readings.get(name)
        return reading.value if reading else None

    def track(self, name: str, formula: Formula, locked: bool) -> None:
        names = self.names.get()
        if name not in names:
            if len(names) == MAX_KPIS:
                raise self.TooMany()
            self.names.put([*names, name])
        self._unsubscribe(name)
        self.definitions.put(name, Definition(formula, locked))
        self.readings.remove(name)
        self.emit(self.Defined(name))

    def forget(self, name: str) -> None:
        self.names.put([each for each in self.names.get() if each != name])
        self._unsubscribe(name)
        for item in (self.definitions, self.readings, self.inputs):
            item.remove(name)
        self.emit(self.Removed(name))

    def _ensure_unlocked(self, name: str) -> None:
        definition = self.definitions.get(name)
        if definition and definition.locked:
            raise self.Locked(name)

    def _moved(self, name: str) -> bool:
        return any(map(self.runtime.state.changed, self.inputs.get(name) or ()))

    def _refresh(self, name: str, previous: Reading | None, now_s: int) -> None:
        if is_here(self.runtime, Site.Satsuma) and self._follow(name):
            return
        with self.runtime.state.recording_reads() as reads:
            value = work_out(self.runtime, self.definitions[name].formula)
        accounts = self.runtime[System].account.prefix
        keys = sorted(key for key in reads if key.startswith(accounts) or not key.startswith(_CLOCKS))
        self.inputs.put(name, keys[:MAX_INPUTS])  # A change to any others is caught by the heartbeat.
        if previous and previous.value == value and now_s < previous.time_s + self.heartbeat_s.value:
            return
        # Two blocks can share a second, and Satsuma must be able to tell which reading is the later.
        reading = Reading(value, max(now_s, previous.time_s + 1) if previous else now_s)
        self._record(name, reading)
        subscription = self.subscriptions.get(name)
        if subscription.formula:
            self._send(Site.Satsuma, Report(name, subscription.revision, reading), self.stale_after_s.value)

    def _follow(self, name: str) -> bool:
        """Keep tangerine watching wherever the KPI's contract now is. False if it is not there."""
        found = pinned(self.runtime, self.definitions[name].formula)
        remote = found[1] if found and found[0] is Site.Tangerine else None
        self._subscribe(name, remote)
        return remote is not None

    def _unsubscribe(self, name: str) -> None:
        if is_here(self.runtime, Site.Satsuma):
            self._subscribe(name, None)

    def _subscribe(self, name: str, formula: Formula | None) -> None:
        current = self.subscriptions.get(name)
        if current.formula != formula:
            subscription = Subscription(current.revision + 1, formula)
            self.subscriptions.put(name, subscription)
            self.readings.remove(name)
            self._send(Site.Tangerine, Watch(name, subscription), timeout_s=0)

    def _expire(self, name: str, now_s: int) -> None:
        reading = self.readings.get(name)
        if reading and reading.value is not None and now_s >= reading.time_s + self.stale_after_s.value:
            self._record(name, Reading(None, reading.time_s))

    def _record(self, name: str, reading: Reading) -> None:
        if reading.value != self.value(name):
            self.emit(self.Changed(name, reading.value))
        self.readings.put(name, reading)

    def _send(self, site: Site, message: KpiMessage, timeout_s: int) -> None:
        self.runtime[Ismp].dispatch_post(
            from_=self.module_id,
            dest=site.state_machine,
            to=self.module_id,
            body=encode(message),
            timeout_s=timeout_s,
        )
