"""One batch: due work, turned into messages with their proofs."""

from collections import Counter
from collections.abc import Sequence

from satsuma_relayer.work import Work, batch_of
from satsuma_runtime import RpcError
from satsuma_runtime.ismp import MAX_REQUESTS, Finality, GetRequest, Ismp, Outstanding, Status, messages

MAX_BYTES = 2 << 20
"""A chain charges weight by the byte, and this much still fits in one call beside its callbacks."""
MAX_RESPONSES = 100
MAX_RESPONSE_PROOF_BYTES = 512 << 10
_HEADER_BYTES = 400


class Cargo:
    """Messages for `chain` about `peer`. What does not fit is left for a later batch."""

    def __init__(self, chain: Ismp, peer: Ismp, updates: Sequence[Finality], label: bytes) -> None:
        self.messages: list[messages.Message] = []
        self.counts = Counter[str]()
        self.commitments: set[bytes] = set()
        """Of the requests that its messages are about."""
        self.unanswerable: list[bytes] = []
        """GET requests for which no acceptable proof exists. They can only time out."""
        self._chain, self._peer, self._updates, self._label = chain, peer, updates, label
        self._room = MAX_BYTES
        for update in updates:
            self._add("consensus", messages.consensus(update, label), len(update.encoded))

    def load(self, work: Work, here: Status, there: Status) -> None:
        """Add work for the chain at `here`, proven against the peer's block `there`."""
        chain, peer = self._chain, self._peer
        if batch := batch_of(work.deliveries):
            proof = peer.prove_commitments(batch.commitments, there)
            message = messages.delivery(peer.requests(batch.commitments), proof, self._label)
            self._add("deliveries", message, batch.size + len(proof.encoded), batch.commitments)
        if batch := batch_of(work.timeouts):
            proof = peer.prove_receipts(batch.commitments, there)
            message = messages.post_timeout(chain.requests(batch.commitments), proof)
            self._add("timeouts", message, batch.size + len(proof.encoded), batch.commitments)
        if batch := batch_of(work.get_timeouts):
            message = messages.get_timeout(chain.requests(batch.commitments))
            self._add("timeouts", message, batch.size, batch.commitments)
        for request in work.responses[:MAX_RESPONSES]:
            self._respond(request, here, there)
        if commitments := [each.commitment for each in work.acknowledgements[:MAX_REQUESTS]]:
            proof = peer.prove_receipts(commitments, there)
            message = messages.acknowledgement(commitments, proof)
            self._add("acknowledgements", message, 32 * len(commitments) + len(proof.encoded), commitments)

    def _respond(self, request: Outstanding, here: Status, there: Status) -> None:
        """Each GET has a message of its own, so one that cannot be proven holds back no other."""
        (get,) = self._chain.requests([request.commitment])
        assert isinstance(get, GetRequest)
        stored = self._chain.height_from(there.host, get.height, here)
        known = [*(update.height for update in self._updates), stored or there.number]
        anchor = min(height for height in known if height >= get.height)
        try:
            proof = self._peer.prove_storage(get.keys, self._peer.status(height=get.height))
            ancestry = self._peer.headers(get.height, anchor) if anchor > get.height else []
        except RpcError:
            proof = None
        if proof is None or len(proof.encoded) > MAX_RESPONSE_PROOF_BYTES:
            self.unanswerable.append(request.commitment)
            return
        size = request.size + len(proof.encoded) + _HEADER_BYTES * len(ancestry)
        self._add(
            "responses", messages.response([get], proof, ancestry, self._label), size, [request.commitment]
        )

    def _add(
        self, kind: str, message: messages.Message, size: int, commitments: Sequence[bytes] = ()
    ) -> None:
        if size <= self._room:
            self._room -= size
            self.messages.append(message)
            self.counts[kind] += len(commitments) or 1
            self.commitments.update(commitments)
