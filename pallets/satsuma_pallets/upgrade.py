"""Moving a chain to its next runtime.

A release implements one version, so an upgrade is a relay. The old release makes the scheduled block, which
ends by naming the new version under `:code`, and stops. The new release goes on from there, and its first
block begins by migrating the storage.
"""

from satsuma_pallets.frame.calls import call
from satsuma_pallets.frame.errors import Error
from satsuma_pallets.frame.events import Event
from satsuma_pallets.frame.origin import Origin
from satsuma_pallets.frame.pallet import Pallet
from satsuma_pallets.frame.storage import OptionalValue, Value
from satsuma_pallets.frame.version import CODE_KEY, code_of
from satsuma_pallets.primitives.block import RuntimeEnvironmentUpdated
from satsuma_pallets.primitives.codec import uint
from satsuma_pallets.primitives.hashing import twox_128
from satsuma_pallets.primitives.types import U16, U32, Record
from satsuma_pallets.system import System


class MigrationFailed(Exception):
    """This runtime cannot take over the state. No block is made."""


class Plan(Record):
    spec_version: U32
    last_block: U32


class Upgrade(Pallet):
    """Root schedules the move to another version of the runtime.

    Past the scheduled block, the chain goes on only under a release that implements that version.
    """

    plan = OptionalValue[Plan]("The next version, and the last block of the present one.")
    written_by = Value[U32]("The version that made the current block, and so laid out its state.", default=0)

    class Scheduled(Event):
        """An upgrade is planned, in place of any other."""

        spec_version: U32
        last_block: U32

    class Cancelled(Event):
        """The planned upgrade will not happen."""

    class CodeUpdated(Event):
        """Another version makes the next block."""

        spec_version: U32

    class Migrated(Event):
        """A pallet's storage has a new layout."""

        pallet: str
        storage_version: U16

    NotNewer = Error("The version must be above the present one.")
    TooSoon = Error("The last block of the present version must lie ahead.")
    NotScheduled = Error("No upgrade is planned.")

    @call(weight=20_000)
    def schedule(self, origin: Origin, spec_version: U32, last_block: U32) -> None:
        """Have version `spec_version` make the blocks after `last_block`. Only root may."""
        origin.ensure_root()
        if spec_version <= self.runtime.version.spec_version:
            raise self.NotNewer()
        if last_block <= self.runtime[System].number.get():
            raise self.TooSoon()
        self.plan.put(Plan(spec_version, last_block))
        self.emit(self.Scheduled(spec_version, last_block))

    @call(weight=20_000)
    def cancel(self, origin: Origin) -> None:
        """Drop the planned upgrade. Only root may."""
        origin.ensure_root()
        if self.plan.get() is None:
            raise self.NotScheduled()
        self.plan.remove()
        self.emit(self.Cancelled())

    def on_genesis(self, genesis: Pallet.Genesis) -> None:
        self._stamp()

    def on_initialize(self) -> None:
        if self.migration_due():
            for pallet in self.runtime.pallets:
                try:
                    self._migrate(pallet)
                except Exception as error:
                    raise MigrationFailed(f"the storage of {pallet.name}: {error!r:.200}") from error
            self._stamp()

    def on_finalize(self) -> None:
        plan, system = self.plan.get(), self.runtime[System]
        if plan is not None and system.number.get() >= plan.last_block:
            self.plan.remove()
            self.runtime.state.put(CODE_KEY, code_of(self.runtime.name, plan.spec_version))
            system.deposit_log(RuntimeEnvironmentUpdated())
            self.emit(self.CodeUpdated(plan.spec_version))

    def migration_due(self) -> bool:
        return self.written_by.get() != self.runtime.version.spec_version

    def _migrate(self, pallet: Pallet) -> None:
        stamp = self.runtime.state.get(_stamp_key(pallet))
        if stamp is None:  # The pallet is new.
            pallet.on_genesis(pallet.Genesis())
            return
        stored = uint(16).decode(stamp)
        if stored > pallet.storage_version:
            raise ValueError(f"its version, {stored}, is above this release's")
        for version in range(stored + 1, pallet.storage_version + 1):
            pallet.migrate_to(version)
            self.emit(self.Migrated(pallet.name, version))

    def _stamp(self) -> None:
        self.written_by.put(self.runtime.version.spec_version)
        for pallet in self.runtime.pallets:
            self.runtime.state.put(_stamp_key(pallet), uint(16).encode(pallet.storage_version))


def _stamp_key(pallet: Pallet) -> bytes:
    """Where FRAME keeps a pallet's storage version, and so where clients look for it."""
    return twox_128(pallet.name.encode()) + twox_128(b":__STORAGE_VERSION__:")
