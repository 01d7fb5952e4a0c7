"""Block zero, from the `genesis` section of a chain spec."""

from collections.abc import Mapping

from satsuma_pallets.frame.builder import Block
from satsuma_pallets.frame.errors import DispatchError
from satsuma_pallets.frame.runtime import Runtime
from satsuma_pallets.frame.state import Backend, State
from satsuma_pallets.primitives.block import Header
from satsuma_pallets.primitives.from_json import JsonError, from_json
from satsuma_pallets.primitives.trie import ordered_root


class GenesisError(ValueError):
    """The message begins with the pallet, and the key where one is at fault."""


def build_genesis(runtime: Runtime, sections: Mapping[str, object], empty: Backend) -> Block:
    """`sections` holds each pallet's `Genesis` as JSON. A pallet that is left out gets its defaults."""
    names = [pallet.name for pallet in runtime.pallets]
    for name in sections:
        if name not in names:
            raise GenesisError(f"{name}: {runtime.name} has no such pallet; it has {', '.join(names)}")
    with runtime.on(State(empty)) as state:
        for pallet in runtime.pallets:
            try:
                section = sections.get(pallet.name, {})
                pallet.on_genesis(from_json(runtime.codecs, pallet.Genesis, section, pallet.name))
            except JsonError as error:
                raise GenesisError(str(error)) from None
            except (ValueError, DispatchError) as error:
                raise GenesisError(f"{pallet.name}: {error}") from error
    state.events.clear()
    update = empty.update(state.main, state.children)
    return Block(Header(bytes(32), 0, update.root, ordered_root([]), []), [], state, update)
