"""The finalised blocks and their states. There are no forks, so a number names a block."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from satsuma_node.database import Database, Table, number_key
from satsuma_node.state import HeadState
from satsuma_pallets.frame.executive import Block, Executive
from satsuma_pallets.frame.state import State
from satsuma_pallets.primitives.block import Header
from satsuma_pallets.primitives.scale import codec_of, decode, encode
from satsuma_pallets.primitives.trie import NodeCache, StateTrie, Trie

_BODY = codec_of(list[bytes])

Listener = Callable[[Header], None]


class UnknownBlock(LookupError):
    def __init__(self, block: int | bytes) -> None:
        super().__init__(f"unknown block {block if isinstance(block, int) else '0x' + block.hex()}")


def block_rows(block: Block, header: Header, justification: bytes | None) -> dict[Table, dict[bytes, bytes]]:
    """What the database keeps of a block."""
    key = number_key(header.number)
    return {
        Table.HEADERS: {key: encode(header)},
        Table.BODIES: {key: _BODY.encode(block.extrinsics)},
        Table.JUSTIFICATIONS: {key: justification} if justification else {},
        Table.NUMBERS: {header.hash: key},
        Table.TRIE: block.update.created,
        Table.INDEX: block.state.indexed,
    }


class Chain:
    def __init__(self, database: Database, executive: Executive) -> None:
        newest = database.last(Table.HEADERS)
        if newest is None:
            raise UnknownBlock(0)
        self.database = database
        self.executive = executive
        self.head = decode(Header, newest)
        self._nodes = NodeCache()
        self.head_state = HeadState(Trie(database.trie_node, self.head.state_root, self._nodes))
        self._listeners: dict[Listener, None] = {}

    def number_of(self, block_hash: bytes | None) -> int:
        """None stands for the head."""
        if block_hash is None or block_hash == self.head.hash:
            return self.head.number
        key = self.database.get(Table.NUMBERS, block_hash)
        if key is None:
            raise UnknownBlock(block_hash)
        return int.from_bytes(key, "big")

    def hash_of(self, number: int) -> bytes | None:
        return self.header(number).hash if 0 <= number <= self.head.number else None

    def header(self, number: int) -> Header:
        return self.head if number == self.head.number else decode(Header, self._row(Table.HEADERS, number))

    def body(self, number: int) -> list[bytes]:
        extrinsics: list[bytes] = _BODY.decode(self._row(Table.BODIES, number))
        return extrinsics

    def justification(self, number: int) -> bytes | None:
        """Genesis alone has none."""
        return self._row(Table.JUSTIFICATIONS, number) if number else None

    def indexed(self, key: bytes) -> bytes | None:
        return self.database.get(Table.INDEX, key)

    def state(self, number: int) -> StateTrie:
        """Use it at once: the head's state moves on with the head."""
        if number == self.head.number:
            return self.head_state
        return StateTrie(Trie(self.database.trie_node, self.header(number).state_root, self._nodes))

    @contextmanager
    def reading(self, number: int) -> Iterator[State]:
        """Let the pallets work on a block's state. Whatever they write is discarded."""
        with self.executive.runtime.on(State(self.state(number))) as state:
            yield state

    def append(self, block: Block, sealed: Header, justification: bytes) -> None:
        """Store the block that was just built on the head. Nobody hears of it before it is on disk."""
        self.database.write(block_rows(block, sealed, justification))
        self.head = sealed
        self.head_state.advance(sealed.state_root, block.state.main, block.state.children)
        for listener in list(self._listeners):
            listener(sealed)

    def listen(self, listener: Listener) -> Callable[[], None]:
        """Call `listener` with each new head, until the returned function is called."""
        self._listeners[listener] = None
        return lambda: self._listeners.pop(listener, None)

    def _row(self, table: Table, number: int) -> bytes:
        row = self.database.get(table, number_key(number)) if 0 <= number <= self.head.number else None
        if row is None:
            raise UnknownBlock(number)
        return row
