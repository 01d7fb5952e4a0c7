"""The RPC entry of a node in this process, and through it the pool, the runtime and the EVM."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from random import Random
from typing import Any

from bench.fuzz.inputs import mutated, specimen
from bench.fuzz.verifiers import Attempt
from satsuma_node.rpc.dispatch import to_json as reply_json
from satsuma_node.rpc.errors import INTERNAL_ERROR
from satsuma_node.rpc.methods import Cancel, Subscription
from tests.support.inner_node import InnerNode, inner_node
from tests.support.nodes import request, to_json
from tests.support.wire import ALICE, BOB, Wire

WORDS = ["latest", "earliest", "pending", "newHeads", "logs", "root", "SUBSTRATE-tang", "é", "\ud800", "0x"]
FIELDS = ["from", "to", "data", "gas", "gasPrice", "value", "address", "topics", "fromBlock", "toBlock"]
NUMBERS = [0, 1, 2, 14, 1000, -1, 2**32, 2**64 - 1, 2**256, 0.5]
RUNTIME_FUNCTIONS = [
    "Metadata_metadata_at_version",
    "AccountNonceApi_account_nonce",
    "BlockBuilder_apply_extrinsic",
    "TransactionPaymentApi_query_info",
    "TransactionPaymentApi_query_weight_to_fee",
    "TaggedTransactionQueue_validate_transaction",
]


class _Listener:
    """Stands for a WebSocket that holds one subscription at a time."""

    def __init__(self) -> None:
        self._cancel: Cancel = lambda: None

    def subscribe(self, subscription: Subscription, node: Any, arguments: list[Any]) -> str:
        self.close()
        self._cancel = subscription.start(node, self, *arguments)
        return "0x1"

    def unsubscribe(self, notification: str, subscription_id: object) -> bool:
        return False

    def send(self, result: object) -> None:
        reply_json(result)

    def close(self) -> None:
        cancel, self._cancel = self._cancel, lambda: None
        cancel()

    def watch_keys(self, count: int) -> None:
        pass

    def client_follows(self, notification: str) -> bool:
        return False


class _Requests:
    def __init__(self, node: InnerNode) -> None:
        self._node, self._wire = node, Wire(node)
        self._methods = node.rpc("rpc_methods")["methods"]

    def draw(self, rng: Random) -> dict[str, Any]:
        call = specimen(rng, self._node.runtime.call_codec)
        match rng.randrange(12):
            case 0:  # Bob is not root, so the chain stays alive.
                return request("author_submitExtrinsic", mutated(rng, self._wire.sign(BOB, call)))
            case 1:
                origin = rng.choice(["root", "none", ALICE.aura_public])
                steps = [{"dispatch": {"origin": origin, "call": call}}, {"advance": {"blocks": 1}}]
                return request("rehearsal_run", steps)
            case 2:
                signed, head = self._wire.sign(BOB, call), self._node.chain.head.hash
                data = rng.choice([signed, signed + bytes(4), b"\x02" + signed + head, head, head[:4]])
                return request("state_call", rng.choice(RUNTIME_FUNCTIONS), mutated(rng, data))
            case 3:
                return request("eth_call", {"data": b"\x5f" * 8 + rng.randbytes(12), "gas": hex(200_000)})
        return request(rng.choice(self._methods), *(self._value(rng, 0) for _ in range(rng.randint(0, 3))))

    def _value(self, rng: Random, depth: int) -> object:
        chain = self._node.chain
        match rng.randrange(9 if depth < 3 else 6):
            case 0:
                return rng.choice([None, True, False, *NUMBERS])
            case 1:
                return rng.choice(WORDS)
            case 2:
                return hex(int(rng.choice(NUMBERS)))
            case 3:
                return chain.hash_of(rng.randint(0, chain.head.number))
            case 4:
                return rng.randbytes(rng.choice([0, 1, 20, 20, 32, 100]))
            case 5:
                key = self._wire.account_key(ALICE.aura_public)
                return mutated(rng, rng.choice([key, b":child_storage:default:ISMP"]))
            case 6:
                return [self._value(rng, depth + 1) for _ in range(rng.randint(0, 3))]
        return {field: self._value(rng, depth + 1) for field in rng.sample(FIELDS, rng.randint(0, 2))}


@contextmanager
def entry() -> Iterator[Attempt]:
    """Every reply is JSON, none is an internal error, and the node can still make a block."""
    with inner_node("satsuma-dev") as node:
        requests, listener = _Requests(node), _Listener()

        def attempt(rng: Random) -> bool:
            message = to_json([requests.draw(rng) for _ in range(rng.choice([1, 1, 1, 3]))]).encode()
            if rng.random() < 0.2:
                message = mutated(rng, message)
            answer = json.loads(node.dispatcher.answer(message, listener) or b"[]")
            replies = answer if isinstance(answer, list) else [answer]
            codes = [reply["error"]["code"] for reply in replies if "error" in reply]
            assert INTERNAL_ERROR not in codes, message
            if rng.random() < 0.02:
                node.seal()
            return not codes

        yield attempt
