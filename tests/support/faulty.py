"""A pallet whose calls write first, and then go wrong in each way that a call can."""

from satsuma_pallets.frame.calls import call
from satsuma_pallets.frame.errors import Error
from satsuma_pallets.frame.events import Event
from satsuma_pallets.frame.origin import Origin
from satsuma_pallets.frame.pallet import Pallet
from satsuma_pallets.frame.storage import Value
from satsuma_pallets.primitives.types import U8, U32, U64
from satsuma_pallets.system import System
from satsuma_pallets.timestamp import Timestamp


class Faulty(Pallet):
    writes = Value[U32]("How many calls have left their mark.", default=0)

    class Wrote(Event):
        count: U8

    Refused = Error("The call refuses.")

    @call()
    def write(self, origin: Origin) -> bytes:
        count = self.writes.get() + 1
        self.writes.put(count)
        self.runtime.state.child_put(b"faulty", b"mark", bytes([count]))
        self.emit(self.Wrote(count))
        return bytes([count])

    @call()
    def refuse(self, origin: Origin) -> None:
        self.write(origin)
        raise self.Refused("on principle")

    @call()
    def crash(self, origin: Origin) -> None:
        self.write(origin)
        raise ZeroDivisionError("a bug")

    @call()
    def emit_unencodable(self, origin: Origin) -> None:
        self.write(origin)
        self.emit(self.Wrote(256))

    @call(weight=lambda declared, **_: declared)
    def weigh(self, origin: Origin, declared: U64, unused: U64) -> None:
        self.refund(unused)

    @call(weight=lambda: 1 // 0)
    def unweighable(self, origin: Origin) -> None:
        pass

    @call()
    def describe_block(self, origin: Origin) -> bytes:
        system = self.runtime[System]
        number = system.number.get()
        return repr((number, self.runtime[Timestamp].now.get(), system.block_hash.get(number - 1))).encode()
