"""The messages of `Ismp.handle_unsigned`. `label` names the relayer in receipts, and proves nothing."""

from collections.abc import Sequence
from typing import Any

from satsuma_runtime.addresses import Hash
from satsuma_runtime.ismp.records import Finality, Proof, Request
from satsuma_runtime.values import Call, Fields, Variant, plain

Message = Variant


def handle(messages: Sequence[Message]) -> Call:
    """The call that carries messages, for `Chain.submit_unsigned`."""
    return Call("Ismp", "handle_unsigned", {"messages": messages})


def consensus(finality: Finality, label: bytes = b"") -> Message:
    fields = Fields(consensus_proof=finality.encoded, consensus_state_id=_id(finality.chain), signer=label)
    return Variant("Consensus", fields)


def delivery(posts: Sequence[Request], commitments: Proof, label: bytes = b"") -> Message:
    return Variant("Request", Fields(requests=_requests(posts), proof=_proof(commitments), signer=label))


def acknowledgement(commitments: Sequence[Hash], receipts: Proof) -> Message:
    return Variant("Acknowledgement", Fields(commitments=commitments, proof=_proof(receipts)))


def post_timeout(posts: Sequence[Request], receipts: Proof) -> Message:
    return Variant(
        "Timeout", Variant("Post", Fields(requests=_requests(posts), timeout_proof=_proof(receipts)))
    )


def get_timeout(gets: Sequence[Request]) -> Message:
    return Variant("Timeout", Variant("Get", Fields(requests=_requests(gets))))


def response(
    gets: Sequence[Request], storage: Proof, ancestry: Sequence[Fields] = (), label: bytes = b""
) -> Message:
    """Where the client passed over the proof's block, `ancestry` runs from it to one that the client has."""
    if not ancestry:
        return Variant("Response", Fields(requests=_requests(gets), proof=_proof(storage), signer=label))
    proof = _proof(Proof(storage.chain, ancestry[-1]["number"], storage.encoded))
    return Variant(
        "EarlierResponse", Fields(requests=_requests(gets), ancestry=ancestry, proof=proof, signer=label)
    )


def _id(chain: str) -> bytes:
    return chain.removeprefix("SUBSTRATE-").encode()


def _chain(name: str) -> Variant:
    return Variant("Substrate", _id(name))


def _requests(requests: Sequence[Request]) -> list[dict[str, Any]]:
    return [{**plain(each), "source": _chain(each.source), "dest": _chain(each.dest)} for each in requests]


def _proof(proof: Proof) -> dict[str, Any]:
    state_machine = {"state_id": _chain(proof.chain), "consensus_state_id": _id(proof.chain)}
    return {"height": {"id": state_machine, "height": proof.height}, "proof": proof.encoded}
