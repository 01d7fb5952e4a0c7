"""A node's wire, without a client library: extrinsics signed offline, and a bare WebSocket."""

import json
from collections import deque
from functools import cache

import websocket

from satsuma_node.keys import DEV_NAMES, AuthorityKeys
from satsuma_pallets.balances import Balances
from satsuma_pallets.primitives import extrinsic
from satsuma_pallets.primitives.block import DigestItem, Header
from satsuma_pallets.primitives.extrinsic import IMMORTAL, Context, Disabled, Signing, Terms
from satsuma_pallets.primitives.scale import decode
from satsuma_pallets.primitives.signatures import Sr25519
from satsuma_pallets.runtimes import RUNTIMES
from satsuma_pallets.system import System
from satsuma_pallets.timestamp import Timestamp
from tests.support.nodes import TIMEOUT_S, RpcFailure, request, to_json

ALICE, BOB, CHARLIE, DAVE, EVE, FERDIE = [AuthorityKeys.from_uri(f"//{name}") for name in DEV_NAMES]


def unhex(text):
    return None if text is None else bytes.fromhex(text[2:])


@cache
def _runtime(name):
    return RUNTIMES[name]()


class Wire:
    """Signs for a `LiveNode` and decodes what it answers."""

    def __init__(self, node):
        self.node = node
        self.runtime = _runtime(node.spec.runtime)
        self.genesis = unhex(node.rpc("chain_getBlockHash", 0))

    def call(self, method, *arguments):
        return self.runtime.call_codec.encode(self.runtime.call(method, *arguments))

    def sign(self, keys, call, nonce=None, tip=0, era=IMMORTAL):
        """A mortal era must be born at genesis."""
        terms = Terms(era, self.next_nonce(keys) if nonce is None else nonce, tip, Disabled())
        version = self.runtime.version
        context = Context(version.spec_version, version.transaction_version, self.genesis, self.genesis)
        signature = Sr25519(keys.seal(extrinsic.signing_payload(call, terms, context)))
        return extrinsic.join(Signing(keys.aura_public, signature, terms), call)

    def transfer(self, keys, nonce=None, to=FERDIE.aura_public, amount=1, **terms):
        return self.sign(keys, self.call(Balances.transfer_allow_death, to, amount), nonce, **terms)

    def submit(self, *extrinsics):
        """One batch. Returns each hash or `RpcFailure`."""
        return self.node.batch([("author_submitExtrinsic", each) for each in extrinsics])

    def next_nonce(self, keys):
        return self.node.rpc("system_accountNextIndex", keys.aura_public)

    def account_key(self, account):
        return self.runtime[System].account.storage_key(account)

    def balance(self, account, at=None):
        stored = unhex(self.node.rpc("state_getStorage", self.account_key(account), at))
        return self.runtime[System].account.codec.decode(stored).data.free if stored else 0

    def time_ms(self, at=None):
        now = self.runtime[Timestamp].now
        return now.codec.decode(unhex(self.node.rpc("state_getStorage", now.prefix, at)))

    def header(self, at=None):
        shown = self.node.rpc("chain_getHeader", at)
        return Header(
            parent_hash=unhex(shown["parentHash"]),
            number=int(shown["number"], 16),
            state_root=unhex(shown["stateRoot"]),
            extrinsics_root=unhex(shown["extrinsicsRoot"]),
            digest=[decode(DigestItem, unhex(item)) for item in shown["digest"]["logs"]],
        )

    def body(self, at=None):
        """Without the timestamp."""
        return [unhex(each) for each in self.node.rpc("chain_getBlock", at)["block"]["extrinsics"][1:]]


class Socket:
    def __init__(self, node, **options):
        self.raw = websocket.create_connection(
            node.url, timeout=TIMEOUT_S, skip_utf8_validation=True, **options
        )
        self._news = deque()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.raw.shutdown()

    def rpc(self, method, *params):
        self.raw.send(to_json(request(method, *params)))
        while "id" not in (message := json.loads(self.raw.recv())):
            self._news.append(message["params"])
        if "error" in message:
            raise RpcFailure(message["error"])
        return message["result"]

    def next(self):
        """Wait for the next notification, of any subscription."""
        return (self._news.popleft() if self._news else json.loads(self.raw.recv())["params"])["result"]

    def drain(self):
        """The notifications that the node has sent so far."""
        for _ in range(2):  # What is queued may follow one reply, but not two.
            self.rpc("system_name")
        return [self.next() for _ in range(len(self._news))]
