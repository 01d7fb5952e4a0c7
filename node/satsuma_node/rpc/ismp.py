"""What a relayer needs: the outstanding requests, and proofs of finality and state.

No answer's cost grows with the length of the chain. A block left out is the finalised head.
"""

from bisect import bisect_left
from functools import partial
from itertools import islice
from typing import Annotated, Any

from satsuma_node.chain import Chain
from satsuma_node.node import Node
from satsuma_node.rpc.errors import InvalidParams
from satsuma_node.rpc.limits import MAX_ITEMS, within_reply
from satsuma_node.rpc.methods import Methods
from satsuma_node.rpc.params import Hash, exactly
from satsuma_pallets.grandpa import Grandpa
from satsuma_pallets.ismp.finality import ChainKind, FinalityProof
from satsuma_pallets.ismp.light_client import IsmpGrandpa
from satsuma_pallets.ismp.messages import MAX_HEADERS, TrieHasher, TrieProof
from satsuma_pallets.ismp.pallet import Ismp
from satsuma_pallets.ismp.records import CHILD_TRIE, INDEX_PREFIX, Table, retry_of
from satsuma_pallets.ismp.types import Get, GetRequest, Post, PostRequest, Request, StateMachine, Substrate
from satsuma_pallets.primitives.scale import decode, encode
from satsuma_pallets.primitives.trie import Trie, prove
from satsuma_pallets.timestamp import Timestamp

methods = Methods()

Json = dict[str, Any]
ChainName = Annotated[Substrate, lambda value: StateMachine.parse(exactly(str, "a chain's name")(value))]


@methods.add("ismp_queryStatus")
def status(node: Node, peer: ChainName | None = None, number: int | None = None) -> Json:
    """All that an idle relayer needs of a block, with the state of its light client of `peer`."""
    chain, runtime = node.chain, node.chain.executive.runtime
    header = chain.head if number is None else chain.header(number)
    with chain.reading(header.number):
        return {
            "host": str(runtime[Ismp].host.get()),
            "number": header.number,
            "hash": header.hash,
            "time": runtime[Timestamp].now_s(),
            "childRoot": chain.state(header.number).trie(CHILD_TRIE).root,
            "client": None if peer is None else _client(runtime[IsmpGrandpa], peer),
        }


@methods.add("ismp_queryUsableHeight")
def usable_height(node: Node, peer: ChainName, at_least: int, at: Hash | None = None) -> int | None:
    light_client = node.chain.executive.runtime[IsmpGrandpa]
    with node.chain.reading(node.chain.number_of(at)):
        return light_client.usable_height(peer.id, at_least) if light_client.follows(peer) else None


@methods.add("ismp_queryOutstanding")
def outstanding(node: Node, dest: ChainName, after: Hash | None = None, at: Hash | None = None) -> Json:
    """A page of the unsettled requests to `dest`. Pass `next` as `after` until it is null."""
    trie = _child_trie(node.chain, at)
    keys = trie.keys(Table.COMMITMENTS.value, after and Table.COMMITMENTS.key(after))
    commitments = [key[-32:] for key in islice(keys, MAX_ITEMS)]
    requests = []
    for commitment in commitments:
        stored = node.chain.indexed(INDEX_PREFIX + commitment)
        if stored and (request := _unwrap(stored)).dest == dest:
            requests.append(
                {
                    "commitment": commitment,
                    "nonce": request.nonce,
                    "timeoutTimestamp": request.timeout_timestamp,
                    "height": request.height if isinstance(request, GetRequest) else None,
                    "size": len(stored),
                    "retryAt": retry_of(commitment, trie.get).not_before_s,
                }
            )
    return {"requests": requests, "next": commitments[-1] if len(commitments) == MAX_ITEMS else None}


@methods.add("ismp_queryProgress")
def progress(node: Node, commitments: list[Hash], at: Hash | None = None) -> list[Json]:
    """For each request of another chain, whether this one has taken it, or how often that has failed."""
    trie = _child_trie(node.chain, at)
    answers = []
    for commitment in commitments:
        retry = retry_of(commitment, trie.get)
        received = trie.get(Table.RECEIPTS.key(commitment)) is not None
        answers.append({"received": received, "failures": retry.failures, "retryAt": retry.not_before_s})
    return answers


@methods.add("ismp_queryRequests")
def requests(node: Node, commitments: list[Hash]) -> list[Json | None]:
    found = within_reply(node.chain.indexed(INDEX_PREFIX + commitment) for commitment in commitments)
    return [None if stored is None else _request(_unwrap(stored)) for stored in found]


@methods.add("ismp_queryPooled")
def pooled(node: Node, extrinsic: Hash) -> bool:
    return any(each.hash == extrinsic for each in node.pool.ready())


@methods.add("ismp_queryChildTrieProof")
def child_trie_proof(node: Node, keys: list[bytes], at: Hash | None = None) -> bytes:
    return _proof(_child_trie(node.chain, at), keys)


@methods.add("ismp_queryStateProof")
def state_proof(node: Node, keys: list[bytes], at: Hash | None = None) -> bytes:
    return _proof(node.chain.state(node.chain.number_of(at)).trie(), keys)


@methods.add("ismp_queryConsensusProof")
def consensus_proof(node: Node, after: int, at: Hash | None = None) -> Json:
    """Finality of the blocks that follow `after`. One proof stops where the authorities hand over."""
    chain = node.chain
    numbers = range(after + 1, min(chain.number_of(at), after + MAX_HEADERS) + 1)
    if not numbers:
        raise InvalidParams(f"no block after {after} is final yet")
    set_id = partial(_set_id, chain)
    if set_id(numbers[-1]) != set_id(after):
        numbers = numbers[: bisect_left(numbers, set_id(after) + 1, key=set_id) + 1]
    headers = [chain.header(number) for number in numbers]
    justification = chain.justification(numbers[-1]) or b""
    proof = FinalityProof(ChainKind.Standalone, headers[-1].hash, justification, headers)
    return {"height": numbers[-1], "proof": encode(proof)}


@methods.add("ismp_queryHeaders")
def headers(node: Node, first: int, last: int) -> list[bytes]:
    if not 0 <= last - first < MAX_HEADERS:
        raise InvalidParams(f"ask for 1 to {MAX_HEADERS} headers")
    return [encode(node.chain.header(number)) for number in range(first, last + 1)]


def _client(light_client: IsmpGrandpa, peer: Substrate) -> Json | None:
    client = light_client.clients.get(peer.id)
    if client is None:
        return None
    return {
        "height": client.trusted.number,
        "usableHeight": light_client.usable_height(peer.id),
        "updatedAt": client.updated_at_s,
        "expiresAt": min(light_client.expires_at_s(client), 2**64 - 1),
        "challengePeriod": client.challenge_period_s,
        "unbondingPeriod": client.unbonding_period_s,
        "frozen": client.frozen,
    }


def _request(request: PostRequest | GetRequest) -> Json:
    shared = {
        "source": str(request.source),
        "dest": str(request.dest),
        "nonce": request.nonce,
        "from": request.from_,
        "timeoutTimestamp": request.timeout_timestamp,
    }
    if isinstance(request, PostRequest):
        return shared | {"to": request.to, "body": request.body}
    return shared | {"keys": request.keys, "height": request.height, "context": request.context}


def _unwrap(stored: bytes) -> PostRequest | GetRequest:
    wrapped = decode(Request, stored)
    assert isinstance(wrapped, Post | Get)
    return wrapped.request


def _set_id(chain: Chain, number: int) -> int:
    with chain.reading(number):
        return chain.executive.runtime[Grandpa].current_set_id.get()


def _child_trie(chain: Chain, at: bytes | None) -> Trie:
    return chain.state(chain.number_of(at)).trie(CHILD_TRIE)


def _proof(trie: Trie, keys: list[bytes]) -> bytes:
    return encode(TrieProof(TrieHasher.Blake2, prove(trie, keys)))
