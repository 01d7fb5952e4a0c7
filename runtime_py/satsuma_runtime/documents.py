"""Documents: their hashes are on chain, and Satsuma's node serves their content."""

from functools import lru_cache
from typing import TYPE_CHECKING

from satsuma_runtime.addresses import Hash, blake2_256, from_hex, to_hex
from satsuma_runtime.errors import ChainError

if TYPE_CHECKING:
    from satsuma_runtime.chain import Chain

_DOCUMENTS_KEPT = 64


class Documents:
    """A document's hash is the `blake2_256` of its content. `Registry.publish` adds one."""

    def __init__(self, chain: "Chain") -> None:
        self._chain = chain
        self._cached = lru_cache(_DOCUMENTS_KEPT)(self._fetch)

    def __getitem__(self, document: Hash) -> bytes:
        """The content, checked against its hash. Raises `KeyError` if the node has no such document."""
        return self._cached(document)

    def get(self, document: Hash) -> bytes | None:
        try:
            return self[document]
        except KeyError:
            return None

    def _fetch(self, document: Hash) -> bytes:
        served = self._chain.rpc("documents_get", to_hex(document))
        if served is None:
            raise KeyError(f"the node has no document {to_hex(document)}")
        content = from_hex(served)
        if blake2_256(content) != document:
            raise ChainError(f"the node's document {to_hex(document)} does not match its hash")
        return content
