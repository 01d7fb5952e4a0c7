"""The `ismp_*` methods of a node."""

from collections.abc import Iterator, Sequence
from typing import Any

from satsuma_runtime.addresses import Hash, from_hex, to_hex
from satsuma_runtime.chain import Chain
from satsuma_runtime.errors import ChainError
from satsuma_runtime.ismp.records import (
    Client,
    Finality,
    GetRequest,
    Outstanding,
    PostRequest,
    Progress,
    Proof,
    Request,
    Status,
)
from satsuma_runtime.values import Fields, Head

MAX_REQUESTS = 1000
"""In one message, and in one call to a node."""

MAX_PAGES = 1000

At = Head | Status | None


class Ismp:
    """ISMP on one chain. A read is of the block `at`, and without it of the finalised head."""

    def __init__(self, chain: Chain) -> None:
        self.chain = chain

    def status(self, peer: str | None = None, height: int | None = None) -> Status:
        """The block at `height`, or the finalised head, with the state there of the client of `peer`."""
        status = self.chain.rpc("ismp_queryStatus", peer, height)
        client = status["client"] and Client(
            status["client"]["height"],
            status["client"]["usableHeight"],
            status["client"]["updatedAt"],
            status["client"]["expiresAt"],
            status["client"]["challengePeriod"],
            status["client"]["unbondingPeriod"],
            status["client"]["frozen"],
        )
        block_hash, child_root = from_hex(status["hash"]), from_hex(status["childRoot"])
        return Status(status["host"], status["number"], block_hash, status["time"], child_root, client)

    def outstanding(self, dest: str, at: At = None) -> list[Outstanding]:
        """The requests to `dest` that are not yet acknowledged, answered or timed out, oldest first."""
        block, after, found = _block(at or self.chain.head()), None, []
        for _ in range(MAX_PAGES):
            page = self.chain.rpc("ismp_queryOutstanding", dest, after, block)
            found += [_outstanding(each) for each in page["requests"]]
            if (after := page["next"]) is None:
                break
        return sorted(found, key=lambda request: request.nonce)

    def progress(self, commitments: Sequence[Hash], at: At = None) -> list[Progress]:
        """How far each of another chain's requests has got on this one."""
        answers = self._each("ismp_queryProgress", commitments, _block(at))
        return [Progress(each["received"], each["failures"], each["retryAt"]) for each in answers]

    def requests(self, commitments: Sequence[Hash]) -> list[Request]:
        """Requests that this chain sent, settled or not."""
        found = list(self._each("ismp_queryRequests", commitments))
        if None in found:
            raise ChainError(f"the chain sent no request {to_hex(commitments[found.index(None)])}")
        return [_request(each) for each in found]

    def height_from(self, peer: str, at_least: int, at: At = None) -> int | None:
        """The lowest block of `peer`, from `at_least` up, against which this chain takes proofs."""
        height: int | None = self.chain.rpc("ismp_queryUsableHeight", peer, at_least, _block(at))
        return height

    def pooled(self, extrinsic: Hash) -> bool:
        """Whether the batch with this hash is waiting for a block."""
        return bool(self.chain.rpc("ismp_queryPooled", to_hex(extrinsic)))

    # Proofs for another chain

    def prove_finality(self, after: int, at: Status) -> Finality:
        """Finality of the blocks that follow `after`: up to `at`, or as far as one proof may reach."""
        answer = self.chain.rpc("ismp_queryConsensusProof", after, _block(at))
        return Finality(at.host, answer["height"], from_hex(answer["proof"]))

    def prove_commitments(self, commitments: Sequence[Hash], at: Status) -> Proof:
        return self._prove("ismp_queryChildTrieProof", [b"RequestCommitments" + c for c in commitments], at)

    def prove_receipts(self, commitments: Sequence[Hash], at: Status) -> Proof:
        """Shows for each request that it was delivered, or that it was not."""
        return self._prove("ismp_queryChildTrieProof", [b"RequestReceipts" + c for c in commitments], at)

    def prove_storage(self, keys: Sequence[bytes], at: Status) -> Proof:
        return self._prove("ismp_queryStateProof", keys, at)

    def headers(self, first: int, last: int) -> list[Fields]:
        decode = self.chain.metadata().types.decode
        encoded = self.chain.rpc("ismp_queryHeaders", first, last)
        return [decode("sp_runtime::generic::header::Header", from_hex(header)) for header in encoded]

    def _prove(self, method: str, keys: Sequence[bytes], at: Status) -> Proof:
        encoded = self.chain.rpc(method, [to_hex(key) for key in keys], _block(at))
        return Proof(at.host, at.number, from_hex(encoded))

    def _each(self, method: str, commitments: Sequence[Hash], *params: Any) -> Iterator[Any]:
        for start in range(0, len(commitments), MAX_REQUESTS):
            page = commitments[start : start + MAX_REQUESTS]
            yield from self.chain.rpc(method, [to_hex(commitment) for commitment in page], *params)


def _block(at: At) -> str | None:
    return to_hex(at.hash) if at else None


def _outstanding(json: dict[str, Any]) -> Outstanding:
    terms = json["nonce"], json["timeoutTimestamp"], json["height"], json["size"], json["retryAt"]
    return Outstanding(from_hex(json["commitment"]), *terms)


def _request(json: dict[str, Any]) -> Request:
    origin = json["source"], json["dest"], json["nonce"], from_hex(json["from"])
    timeout = json["timeoutTimestamp"]
    if "body" in json:
        return PostRequest(*origin, from_hex(json["to"]), timeout, from_hex(json["body"]))
    keys = tuple(map(from_hex, json["keys"]))
    return GetRequest(*origin, keys, json["height"], from_hex(json["context"]), timeout)
