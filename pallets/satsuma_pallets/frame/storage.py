"""Constants and storage items, declared as class attributes of a pallet.

    total = Value[U128]("The sum of all balances.", default=0)
    owners = Map[H256, AccountId]("Who owns each item.")

A read decodes a fresh value, so a change lasts only once it is `put` back. Runtime code cannot
iterate a map: keep a bounded list of its keys where that is needed.
"""

from collections.abc import Callable
from copy import copy
from enum import Enum
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar, get_args

from satsuma_pallets.primitives.codec import Codec
from satsuma_pallets.primitives.hashing import blake2_128, twox_64, twox_128

if TYPE_CHECKING:
    from satsuma_pallets.frame.runtime import Runtime

K = TypeVar("K")
V = TypeVar("V")


class Hasher(Enum):
    """How a map spreads its keys. The value is the hasher's index in metadata."""

    BLAKE2_128_CONCAT = 2
    TWOX_64_CONCAT = 5  # Only for keys that no user chooses.
    IDENTITY = 6  # Only for keys that are hashes.


_HASH: dict[Hasher, Callable[[bytes], bytes]] = {
    Hasher.BLAKE2_128_CONCAT: lambda key: blake2_128(key) + key,
    Hasher.TWOX_64_CONCAT: lambda key: twox_64(key) + key,
    Hasher.IDENTITY: lambda key: key,
}


class Declaration:
    """Declared once on a pallet's class, then copied into each runtime that holds the pallet."""

    __orig_class__: Any  # Set by `typing` on `Value[U32](...)`.
    codec: Codec[Any]

    def __init__(self, docs: str, name: str = "") -> None:
        self.docs = docs
        self.name = name

    def bind(self, runtime: "Runtime", pallet_name: str, attribute: str) -> Self:
        bound = copy(self)
        bound.name = self.name or attribute.title().replace("_", "")
        bound.codec = runtime.codecs.of(get_args(self.__orig_class__)[-1])
        bound._attach(runtime, pallet_name)
        return bound

    def _attach(self, runtime: "Runtime", pallet_name: str) -> None:
        pass


class Constant(Declaration, Generic[V]):
    """A value fixed by the runtime's code and published in metadata."""

    def __init__(self, docs: str, value: V, name: str = "") -> None:
        super().__init__(docs, name)
        self.value = value


class Item(Declaration):
    """What values and maps share. `encoded_default` is None where an absent entry reads as None."""

    encoded_default: bytes | None = None
    _default: Any = None

    def _attach(self, runtime: "Runtime", pallet_name: str) -> None:
        self._runtime = runtime
        self.prefix = twox_128(pallet_name.encode()) + twox_128(self.name.encode())
        if self._default is not None:
            self.encoded_default = self.codec.encode(self._default)

    def _load(self, key: bytes) -> Any:
        raw = self._runtime.state.get(key)
        if raw is None:
            raw = self.encoded_default
        return None if raw is None else self.codec.read(raw, 0)[0]


class _Single(Item, Generic[V]):
    def put(self, value: V) -> None:
        self._runtime.state.put(self.prefix, self.codec.encode(value))

    def remove(self) -> None:
        self._runtime.state.put(self.prefix, None)


class OptionalValue(_Single[V]):
    def get(self) -> V | None:
        value: V | None = self._load(self.prefix)
        return value


class Value(_Single[V]):
    def __init__(self, docs: str, default: V, name: str = "") -> None:
        super().__init__(docs, name)
        self._default = default

    def get(self) -> V:
        value: V = self._load(self.prefix)
        return value


class Keyed(Item, Generic[K, V]):
    """A map. With several hashers, `K` is a tuple and clients can list entries by its first parts."""

    def __init__(self, docs: str, *hashers: Hasher, name: str = "") -> None:
        super().__init__(docs, name)
        self.hashers = hashers or (Hasher.BLAKE2_128_CONCAT,)

    def _attach(self, runtime: "Runtime", pallet_name: str) -> None:
        super()._attach(runtime, pallet_name)
        hint = get_args(self.__orig_class__)[0]
        self.key_codec = runtime.codecs.of(hint)
        parts = get_args(hint) if len(self.hashers) > 1 else [hint]
        self._parts = [
            (_HASH[hasher], runtime.codecs.of(part).encode)
            for hasher, part in zip(self.hashers, parts, strict=True)
        ]

    def storage_key(self, key: K) -> bytes:
        if len(self._parts) == 1:
            hashed, encode = self._parts[0]
            return self.prefix + hashed(encode(key))
        parts: Any = key
        pairs = zip(self._parts, parts, strict=True)
        return self.prefix + b"".join([hashed(encode(part)) for (hashed, encode), part in pairs])

    def put(self, key: K, value: V) -> None:
        self._runtime.state.put(self.storage_key(key), self.codec.encode(value))

    def remove(self, key: K) -> None:
        self._runtime.state.put(self.storage_key(key), None)

    def __contains__(self, key: K) -> bool:
        return self._runtime.state.get(self.storage_key(key)) is not None


class Map(Keyed[K, V]):
    def get(self, key: K) -> V | None:
        value: V | None = self._load(self.storage_key(key))
        return value

    def __getitem__(self, key: K) -> V:
        """An entry that the pallet knows to exist. Its absence is a bug, not a user's mistake."""
        value = self.get(key)
        if value is None:
            raise KeyError(f"{self.name} has no entry {key!r}")
        return value


class DefaultMap(Keyed[K, V]):
    def __init__(self, docs: str, *hashers: Hasher, default: V, name: str = "") -> None:
        super().__init__(docs, *hashers, name=name)
        self._default = default

    def get(self, key: K) -> V:
        value: V = self._load(self.storage_key(key))
        return value
