"""What the facades share."""

from collections.abc import Iterable
from typing import Any, TypeVar

from satsuma_runtime.chain import Chain
from satsuma_runtime.values import Call, Head

K = TypeVar("K")
R = TypeVar("R")


class Facade:
    """Stands for the pallet of its class's name. Calls are built by classmethods, which need no chain."""

    def __init__(self, chain: Chain) -> None:
        self._chain = chain
        self._pallet = type(self).__name__

    @classmethod
    def _call(cls, call: str, /, **arguments: Any) -> Call:
        return Call(cls.__name__, call, arguments)

    def _value(self, kind: type[R], item: str, *key: Any, at: Head | None) -> R:
        """An item that has a default."""
        value: R = self._chain.query(self._pallet, item, *key, into=kind, at=at)
        return value

    def _optional(self, kind: type[R], item: str, *key: Any, at: Head | None) -> R | None:
        return self._value(kind, item, *key, at=at)

    def _each(self, kind: type[R], item: str, keys: Iterable[K], at: Head) -> dict[K, R]:
        """The entries of a map that exist among `keys`, in their order."""
        keys = list(keys)
        values = self._chain.query_many(self._pallet, item, keys, into=kind, at=at)
        return {key: value for key, value in zip(keys, values, strict=True) if value is not None}

    def _listed(self, kind: type[R], item: str, listing: str, at: Head | None) -> dict[Any, R]:
        """The entries of a map whose keys another item lists."""
        at = at or self._chain.head()
        return self._each(kind, item, self._chain.query(self._pallet, listing, at=at), at)

    def _numbered(self, kind: type[R], item: str, counter: str, at: Head | None) -> dict[int, R]:
        """Every entry of a map that is numbered from 0."""
        at = at or self._chain.head()
        return self._each(kind, item, range(self._value(int, counter, at=at)), at)

    def _constant(self, name: str, at: Head | None) -> int:
        return int(self._chain.constant(self._pallet, name, at))
