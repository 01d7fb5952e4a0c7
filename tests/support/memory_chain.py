"""A chain in memory, on the real executive and trie.

One block is always open, and the runtime is on its state, so a test reads storage directly:

    chain = MemoryChain(genesis={"Sudo": {"key": BOB.hex}})
    chain.dispatch(ALICE, Balances.transfer_keep_alive, dest=BOB.account, value=5)
    assert chain[Balances].free(BOB.account) == ENDOWMENT + 5
    chain.next_block()
"""

from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import pytest
import sr25519
from nacl.signing import SigningKey

from satsuma_pallets.frame.calls import RuntimeCall
from satsuma_pallets.frame.errors import DispatchError
from satsuma_pallets.frame.executive import Executive
from satsuma_pallets.frame.genesis import build_genesis
from satsuma_pallets.frame.origin import Origin
from satsuma_pallets.frame.runtime import Runtime
from satsuma_pallets.primitives import extrinsic
from satsuma_pallets.primitives.extrinsic import IMMORTAL, Context, Disabled, Signing, Terms
from satsuma_pallets.primitives.hashing import blake2_256
from satsuma_pallets.primitives.signatures import Sr25519
from satsuma_pallets.primitives.trie import EMPTY_ROOT, NodeCache, StateTrie, Trie
from satsuma_pallets.runtimes import BASE, satsuma
from satsuma_pallets.system import System

ENDOWMENT = 10**24
BLOCK_MS = 2_000


@dataclass(frozen=True)
class Key:
    """An sr25519 key made from a name. These are not the well-known dev keys."""

    account: bytes
    secret: bytes

    @classmethod
    def named(cls, name):
        return cls(*sr25519.pair_from_seed(blake2_256(name.encode())))

    @property
    def hex(self):
        return "0x" + self.account.hex()

    def sign(self, payload):
        return Sr25519(sr25519.sign((self.account, self.secret), payload))


KEYS = ALICE, BOB, CHARLIE, DAVE, EVE, FERDIE = [
    Key.named(name) for name in ("Alice", "Bob", "Charlie", "Dave", "Eve", "Ferdie")
]


def grandpa_key(runtime_name):
    """The one finality key of a memory chain."""
    return SigningKey(blake2_256(runtime_name.encode()))


def base_runtime(*pallets):
    """The pallets that every chain has, and these beside them."""
    return Runtime("test", [*BASE, *enumerate(pallets, start=100)])


@contextmanager
def fails(name):
    """Expect a `DispatchError` such as "Balances.InsufficientBalance" or "BadOrigin"."""
    with pytest.raises(DispatchError) as caught:
        yield caught
    assert caught.value.name == name, caught.value


class MemoryChain:
    """A section of `genesis` replaces the default for its pallet. Alice is root, and KEYS are funded."""

    def __init__(self, runtime=None, genesis=None):
        self.runtime = runtime or satsuma()
        self.executive = Executive(self.runtime)
        self.blocks = []
        self._nodes = {}
        self._cache = NodeCache()
        self._selection = ExitStack()
        voter = "0x" + bytes(grandpa_key(self.runtime.name).verify_key).hex()
        defaults = {
            "Session": {"validators": [{"aura": ALICE.hex, "grandpa": voter}]},
            "Balances": {"balances": [[key.hex, ENDOWMENT] for key in KEYS]},
            "Sudo": {"key": ALICE.hex},
        }
        sections = defaults | (genesis or {})
        self._append(build_genesis(self.runtime, sections, self._state_under(EMPTY_ROOT)), BLOCK_MS)

    def __getitem__(self, pallet):
        return self.runtime[pallet]

    @property
    def head(self):
        """The header of the last finished block."""
        return self.blocks[-1].header

    @property
    def state(self):
        """The state of the open block."""
        return self.builder.state

    def state_at(self, number=-1):
        """A finished block's `StateTrie`: `.get(key, child)` reads it and `.prove(keys, child)` proves it."""
        return self._state_under(self.blocks[number].header.state_root)

    def call(self, method, /, *arguments, **named):
        if isinstance(method, RuntimeCall):
            return method
        return self.runtime.call(method, *arguments, **named)

    def dispatch(self, origin, method, /, *arguments, **named):
        """Make a call from an `Origin`, a `Key` or an account, with no fee or nonce. A failure raises.

        The call passes through its codec first. No extrinsic records it, so the block cannot be re-executed.
        """
        if not isinstance(origin, Origin):
            origin = Origin(origin.account if isinstance(origin, Key) else origin)
        codec = self.runtime.call_codec
        return self.runtime.dispatch(
            codec.decode(codec.encode(self.call(method, *arguments, **named))), origin
        )

    def signed(self, key, call, nonce=None, tip=0, era=IMMORTAL):
        terms = Terms(era, self[System].nonce(key.account) if nonce is None else nonce, tip, Disabled())
        version, birth = self.runtime.version, self.blocks[era.birth(self.head.number)].header
        genesis = self.blocks[0].header
        context = Context(version.spec_version, version.transaction_version, genesis.hash, birth.hash)
        encoded = self.runtime.call_codec.encode(call)
        signature = key.sign(extrinsic.signing_payload(encoded, terms, context))
        return extrinsic.join(Signing(key.account, signature, terms), encoded)

    def unsigned(self, call):
        return extrinsic.join(None, self.runtime.call_codec.encode(call))

    def validate(self, raw):
        """As a pool does: against the last finished block."""
        return self.executive.validate(raw, self.head, self.state_at())

    def apply(self, raw):
        """Validate an extrinsic and put it in the open block. Returns its call's `DispatchError`, or None."""
        return self.builder.apply(self.validate(raw))

    def submit(self, key, method, /, *arguments, **named):
        """Sign a call and apply it."""
        return self.apply(self.signed(key, self.call(method, *arguments, **named)))

    def next_block(self, after_ms=BLOCK_MS):
        """Finish and return the open block, and open another that is `after_ms` later."""
        block = self.builder.finish()
        self._append(block, after_ms)
        return block

    def events(self, kind=object, block=None):
        """The events of one class, so far in the open block or in a finished one."""
        records = (block.state if block else self.state).events
        return [record.event for record in records if isinstance(record.event, kind)]

    def indexed(self, key):
        """An entry of the off-chain index, from any block so far."""
        states = [self.state, *(block.state for block in reversed(self.blocks))]
        return next((state.indexed[key] for state in states if key in state.indexed), None)

    def _state_under(self, root):
        return StateTrie(Trie(self._nodes.get, root, self._cache))

    def _append(self, block, after_ms):
        self._nodes.update(block.update.created)
        self.blocks.append(block)
        backend = self.state_at()
        self.builder = self.executive.begin(block.header, backend, self.executive.time_ms(backend) + after_ms)
        self._selection.close()
        self._selection.enter_context(self.runtime.on(self.builder.state))
