"""The finalised blocks and their states. There are no forks, so a number names a block."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from satsuma_node.database import Database, Rows, Table, number_key
from satsuma_node.errors import SetupError
from satsuma_node.pruning import References
from satsuma_node.state import HeadState
from satsuma_pallets.frame.executive import Block, Executive
from satsuma_pallets.frame.state import State
from satsuma_pallets.frame.version import CODE_KEY
from satsuma_pallets.primitives.block import Header
from satsuma_pallets.primitives.scale import codec_of, decode, encode
from satsuma_pallets.primitives.trie import NodeCache, StateTrie, Trie

MAX_PRUNED_A_BLOCK = 16
"""After `--pruning` is lowered, the surplus states go a few at a time."""

_BODY = codec_of(list[bytes])
_KEPT, _OLDEST = b"kept states", b"oldest state"

Listener = Callable[[Header], None]


class UnknownBlock(LookupError):
    def __init__(self, block: int | bytes) -> None:
        super().__init__(f"unknown block {block if isinstance(block, int) else '0x' + block.hex()}")


class PrunedState(UnknownBlock):
    def __init__(self, block: int, oldest: int) -> None:
        LookupError.__init__(self, f"State already discarded for block {block}: the oldest is {oldest}")


def write_genesis(database: Database, block: Block, pruning: int | None, more: Rows) -> None:
    """A database is pruned from its genesis or never, since an archive counts no references."""
    rows = {**more, **_block_rows(block, block.header, justification=None)}
    if pruning is not None:
        references = References(database, block.update.created)
        references.keep(block.header.state_root)
        rows |= {**references.rows(), Table.META: {**more[Table.META], _KEPT: number_key(pruning)}}
    database.write(rows)


def _block_rows(
    block: Block, header: Header, justification: bytes | None
) -> dict[Table, Mapping[bytes, bytes | None]]:
    key, code = number_key(header.number), block.state.main.get(CODE_KEY)
    return {
        Table.HEADERS: {key: encode(header)},
        Table.BODIES: {key: _BODY.encode(block.extrinsics)},
        Table.JUSTIFICATIONS: {key: justification} if justification else {},
        Table.NUMBERS: {header.hash: key},
        Table.TRIE: block.update.created,
        Table.INDEX: block.state.indexed,
        Table.CODES: {key: code} if code else {},
    }


class Chain:
    """`pruning` is how many states to keep. Without it, the database goes on as it was last told."""

    def __init__(self, database: Database, executive: Executive, pruning: int | None = None) -> None:
        newest = database.last(Table.HEADERS)
        if newest is None:
            raise UnknownBlock(0)
        kept = int.from_bytes(database.get(Table.META, _KEPT) or b"")
        if pruning and not kept:
            raise SetupError(
                f"{database.folder} is an archive: drop --pruning, or choose another --base-path"
            )
        self._kept = pruning or kept
        self.oldest_state = int.from_bytes(database.get(Table.META, _OLDEST) or b"")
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

    def code(self, number: int) -> bytes:
        """Names the runtime that makes this block's child. It outlasts the block's state."""
        return self.database.latest(Table.CODES, number_key(number)) or b""

    def state(self, number: int) -> StateTrie:
        """Use it at once: the head's state moves on with the head."""
        if number == self.head.number:
            return self.head_state
        if 0 <= number < self.oldest_state:
            raise PrunedState(number, self.oldest_state)
        return StateTrie(Trie(self.database.trie_node, self.header(number).state_root, self._nodes))

    @contextmanager
    def reading(self, number: int) -> Iterator[State]:
        """Let the pallets work on a block's state. Whatever they write is discarded."""
        with self.executive.runtime.on(State(self.state(number))) as state:
            yield state

    def append(self, block: Block, sealed: Header, justification: bytes) -> None:
        """Store the block that was just built on the head. Nobody hears of it before it is on disk."""
        rows, oldest = _block_rows(block, sealed, justification), self.oldest_state
        if self._kept:
            oldest = min(max(oldest, sealed.number + 1 - self._kept), oldest + MAX_PRUNED_A_BLOCK)
            rows |= self._pruned_rows(block, oldest)
        self.database.write(rows)
        self.head, self.oldest_state = sealed, oldest
        self.head_state.advance(sealed.state_root, block.state.main, block.state.children)
        for listener in list(self._listeners):
            listener(sealed)

    def listen(self, listener: Listener) -> Callable[[], None]:
        """Call `listener` with each new head, until the returned function is called."""
        self._listeners[listener] = None
        return lambda: self._listeners.pop(listener, None)

    def _pruned_rows(self, block: Block, oldest: int) -> Rows:
        references = References(self.database, block.update.created)
        references.keep(block.header.state_root)
        for number in range(self.oldest_state, oldest):
            references.release(self.header(number).state_root)
        return {**references.rows(), Table.META: {_KEPT: number_key(self._kept), _OLDEST: number_key(oldest)}}

    def _row(self, table: Table, number: int) -> bytes:
        row = self.database.get(table, number_key(number)) if 0 <= number <= self.head.number else None
        if row is None:
            raise UnknownBlock(number)
        return row
