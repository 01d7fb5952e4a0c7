"""The parameters that Ethereum's RPC methods take, and the errors that they give."""

from dataclasses import dataclass
from typing import Annotated, Any

from satsuma_node.chain import UnknownBlock
from satsuma_node.node import Node
from satsuma_node.rpc.errors import RpcError
from satsuma_node.rpc.params import Parser, exactly, parse_bytes, parse_quantity, parser_of, sized
from satsuma_pallets.evm.addresses import ZERO_ADDRESS
from satsuma_pallets.evm.index import IndexedLog
from satsuma_pallets.evm.transaction import MAX_TRANSACTION_BYTES, Intent

EXECUTION_REVERTED = 3
SERVER_ERROR = -32000
LIMIT_EXCEEDED = -32005

MAX_CALL_GAS = 30_000_000
"""A call that asks for more is given this much."""

_MAX_TOPICS = 4

_object, _list = exactly(dict, "an object"), exactly(list, "a list")
_address, _hash = sized(20), sized(32)


@dataclass(frozen=True)
class BlockId:
    """A block by number or by hash. With neither, the newest: every block is final when it is made."""

    number: int | None = None
    hash: bytes | None = None
    pending: bool = False

    def find(self, node: Node) -> int | None:
        if self.number is not None:
            return self.number if self.number <= node.chain.head.number else None
        try:
            return node.chain.number_of(self.hash)
        except UnknownBlock:
            return None

    def resolve(self, node: Node) -> int:
        number = self.find(node)
        if number is None:
            raise RpcError(SERVER_ERROR, f"header not found: the newest block is {node.chain.head.number}")
        return number


LATEST = BlockId()

_TAGS = {
    "latest": LATEST,
    "safe": LATEST,
    "finalized": LATEST,
    "pending": BlockId(pending=True),
    "earliest": BlockId(0),
}


def _block(value: object) -> BlockId:
    match value:
        case str() if value in _TAGS:
            return _TAGS[value]
        case {"blockHash": digest}:  # EIP-1898
            return BlockId(hash=_hash(digest))
        case {"blockNumber": str(number)}:
            return _block(number)
        case str() if len(value) == 66:
            return BlockId(hash=_hash(value))
    try:
        return BlockId(parse_quantity(value))
    except ValueError:
        raise ValueError(f"expected a block's number or hash, or one of {', '.join(_TAGS)}") from None


@dataclass(frozen=True)
class CallRequest:
    intent: Intent
    sender: bytes
    gas_price: int


def _call_request(value: object) -> CallRequest:
    given = _object(value)
    input = _member(given, "input", parse_bytes, None) or _member(given, "data", parse_bytes, b"")
    if len(input) > MAX_TRANSACTION_BYTES:
        raise ValueError(f"input may be at most {MAX_TRANSACTION_BYTES} bytes")
    intent = Intent(
        _member(given, "to", _address, None),
        input,
        _member(given, "value", _word, 0),
        min(_member(given, "gas", _word, 0) or MAX_CALL_GAS, MAX_CALL_GAS),
        _member(given, "accessList", lambda entries: [_access(each) for each in _list(entries)], ()),
    )
    sender = _member(given, "from", _address, ZERO_ADDRESS)
    return CallRequest(intent, sender, _member(given, "gasPrice", _word, 0))


def _access(value: object) -> tuple[bytes, list[int]]:
    entry = _object(value)
    slots = _member(entry, "storageKeys", parser_of(list[Annotated[bytes, _hash]]), [])
    return _address(entry.get("address")), [int.from_bytes(slot) for slot in slots]


@dataclass(frozen=True)
class LogFilter:
    """An empty set matches anything."""

    first: BlockId
    last: BlockId
    addresses: frozenset[bytes]
    topics: list[frozenset[bytes]]

    def spans(self, number: int) -> bool:
        """Whether a new block is in range. Only a number sets a limit: `latest` moves with the chain."""
        first, last = self.first.number or 0, self.last.number
        return self.first.hash is None and first <= number and (last is None or number <= last)

    def matches(self, log: IndexedLog) -> bool:
        return (
            (not self.addresses or log.address in self.addresses)
            and len(log.topics) >= len(self.topics)
            and all(not wanted or got in wanted for wanted, got in zip(self.topics, log.topics, strict=False))
        )


def parse_log_filter(value: object) -> LogFilter:
    given = _object(value)
    first, last = _member(given, "fromBlock", _block, None), _member(given, "toBlock", _block, None)
    if digest := _member(given, "blockHash", _hash, None):
        if first or last:
            raise ValueError("give blockHash or a range of blocks, not both")
        first = last = BlockId(hash=digest)
    topics = _member(given, "topics", lambda topics: [_any_of(each, _hash) for each in _list(topics)], [])
    if len(topics) > _MAX_TOPICS:
        raise ValueError(f"a log has at most {_MAX_TOPICS} topics")
    return LogFilter(first or LATEST, last or LATEST, _any_of(given.get("address"), _address), topics)


def _any_of(value: object, parse: Parser) -> frozenset[bytes]:
    choices = value if isinstance(value, list) else [value]
    return frozenset() if None in choices else frozenset(map(parse, choices))


def _word(value: object) -> int:
    number = parse_quantity(value)
    if number >> 256:
        raise ValueError("expected at most 256 bits")
    return number


def _member(given: dict[str, Any], name: str, parse: Parser, default: object) -> Any:
    value = given.get(name)
    try:
        return default if value is None else parse(value)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None


Address = Annotated[bytes, _address]
Word = Annotated[int, _word]
Block = Annotated[BlockId, _block]
Call = Annotated[CallRequest, _call_request]
Filter = Annotated[LogFilter, parse_log_filter]
