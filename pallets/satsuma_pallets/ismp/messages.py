"""What a relayer brings to a chain. `signer` is a label that the relayer chooses, and proves nothing."""

from enum import IntEnum
from typing import Annotated

from satsuma_pallets.ismp.types import GetRequest, PostRequest, StateMachine
from satsuma_pallets.primitives.block import Header
from satsuma_pallets.primitives.scale import encode
from satsuma_pallets.primitives.types import H256, U64, Bytes4, Choice, MaxLen, Record

MAX_MESSAGES = 128
MAX_REQUESTS = 1000
MAX_HEADERS = 512
GAS_PER_BYTE = 16

Signer = Annotated[bytes, MaxLen(32)]
Posts = Annotated[list[PostRequest], MaxLen(MAX_REQUESTS)]
Gets = Annotated[list[GetRequest], MaxLen(MAX_REQUESTS)]
Headers = Annotated[list[Header], MaxLen(MAX_HEADERS)]


class StateMachineId(Record, path="ismp::consensus::StateMachineId"):
    """A chain and its light client. Here a chain has one client, which bears its four-byte id."""

    state_id: StateMachine
    consensus_state_id: Bytes4


class StateMachineHeight(Record, path="ismp::consensus::StateMachineHeight"):
    id: StateMachineId
    height: U64


class Proof(Record, path="ismp::messaging::Proof"):
    """An encoded `TrieProof`, and the block of the other chain whose state it is about."""

    height: StateMachineHeight
    proof: bytes


class TrieHasher(IntEnum):
    """ISMP also numbers Keccak, as 0. The verifier knows the chain's hasher, so a prover has no choice."""

    Blake2 = 1


class TrieProof(Record):
    hasher: TrieHasher
    nodes: list[bytes]


class Timeout(Choice, path="ismp::messaging::TimeoutMessage"):
    """Requests of this chain that can no longer be delivered or answered."""


class PostTimeout(Timeout, name="Post"):
    requests: Posts
    timeout_proof: Proof


class GetTimeout(Timeout, name="Get"):
    requests: Gets


class Message(Choice, path="ismp::messaging::Message"):
    """Something proven about another chain."""


class ConsensusMessage(Message, name="Consensus"):
    """Newly finalised blocks, as an encoded `FinalityProof`."""

    consensus_proof: bytes
    consensus_state_id: Bytes4
    signer: Signer


class FraudProofMessage(Message, name="FraudProof"):
    """Two finalised blocks that exclude each other, each as an encoded `Testimony`."""

    proof_1: bytes
    proof_2: bytes
    consensus_state_id: Bytes4
    signer: Signer


class RequestMessage(Message, name="Request"):
    """POST requests for this chain."""

    requests: Posts
    proof: Proof
    signer: Signer


class ResponseMessage(Message, name="Response"):
    """The values that this chain's GET requests asked for, at the height of the proof."""

    requests: Gets
    proof: Proof
    signer: Signer


class TimeoutMessage(Message, name="Timeout", unnamed=True):
    timeout: Timeout


class EarlierResponseMessage(Message, name="EarlierResponse"):
    """A response at a height that the light client passed over. This runtime's addition to ISMP.

    `ancestry` runs from the block that was asked for up to the block that the proof names.
    """

    requests: Gets
    ancestry: Headers
    proof: Proof
    signer: Signer


class AcknowledgementMessage(Message, name="Acknowledgement"):
    """POST requests of this chain that were delivered. This runtime's addition to ISMP.

    It lets the source drop their commitments, so that those left are the outstanding work.
    """

    commitments: Annotated[list[H256], MaxLen(MAX_REQUESTS)]
    proof: Proof


Messages = Annotated[list[Message], MaxLen(MAX_MESSAGES)]


def weight_of(message: Message) -> int:
    """What checking a message costs, in gas, apart from its callbacks."""
    return 50_000 + GAS_PER_BYTE * len(encode(message))
