"""Checks a stored chain from its spec alone: every block is executed again, and nothing stored is trusted."""

from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from satsuma_node.chain import Chain, UnknownBlock, write_genesis
from satsuma_node.database import Access, Database, Table
from satsuma_node.errors import SetupError
from satsuma_node.spec import ChainSpec
from satsuma_pallets.aura import AURA_ENGINE, Aura
from satsuma_pallets.frame.executive import Block, Executive, InvalidBlock, WrongRuntime
from satsuma_pallets.frame.genesis import GenesisError, build_genesis
from satsuma_pallets.grandpa import Grandpa
from satsuma_pallets.primitives.block import Header, Seal
from satsuma_pallets.primitives.codec import DecodeError
from satsuma_pallets.primitives.justification import Authority, InvalidJustification, Justification, verify
from satsuma_pallets.primitives.scale import decode
from satsuma_pallets.primitives.signatures import Sr25519
from satsuma_pallets.primitives.trie import StateTrie, Trie
from satsuma_pallets.runtimes import RUNTIMES


class Unsound(Exception):
    """The message names the first block or document that does not hold."""


def audit(spec: ChainSpec, folder: Path) -> int:
    """Returns the number of blocks. The states are built again in a temporary database."""
    with (
        closing(Database(folder, Access.READ_ONLY)) as database,
        TemporaryDirectory(prefix="satsuma-") as scratch,
        closing(Database(Path(scratch), Access.THROWAWAY)) as fresh,
    ):
        executive, number = Executive(RUNTIMES[spec.runtime]()), 0
        try:
            stored = Chain(database, executive)
            genesis = build_genesis(executive.runtime, spec.genesis, StateTrie(Trie(fresh.trie_node)))
            _require(genesis.header == stored.header(0), "it is not the genesis of the chain spec")
            write_genesis(fresh, genesis, None, {})
            rebuilt, latest = Chain(fresh, executive), dict(genesis.state.indexed)
            _check_stored(stored, genesis, genesis.header)
            for number in range(1, stored.head.number + 1):
                latest |= _replay(stored, rebuilt, number).state.indexed
        except WrongRuntime as error:
            raise SetupError(
                f"block {number} cannot be checked: {error}: use a release that has it"
            ) from None
        except (
            Unsound,
            InvalidBlock,
            InvalidJustification,
            DecodeError,
            GenesisError,
            UnknownBlock,
        ) as error:
            raise Unsound(f"block {number} of {spec.runtime} does not hold: {error}") from None
        _check_index(stored, latest, spec.runtime)
        return stored.head.number


def _replay(stored: Chain, rebuilt: Chain, number: int) -> Block:
    header, justification = stored.header(number), stored.justification(number) or b""
    with rebuilt.reading(number - 1):
        runtime = rebuilt.executive.runtime
        author, set_id = runtime[Aura].author(number), runtime[Grandpa].current_set_id.get()
        voters = [Authority(*each) for each in runtime[Grandpa].authorities.get()]
    _require(author is not None and _sealed_by(header, author), "its seal is not its author's")
    votes = decode(Justification, justification)
    _require(
        (votes.target_hash, votes.target_number) == (header.hash, number), "its justification is another's"
    )
    verify(votes, voters, set_id)
    block = rebuilt.executive.execute(header, stored.body(number), rebuilt.head, rebuilt.head_state)
    rebuilt.append(block, header, justification)
    _check_stored(stored, block, header)
    return block


def _sealed_by(header: Header, author: bytes) -> bool:
    match header.digest:
        case [*_, Seal(engine, signature)] if engine == AURA_ENGINE:
            return Sr25519(signature).verify(header.unsealed().hash, author)
    return False


def _check_stored(stored: Chain, block: Block, header: Header) -> None:
    """A node serves its stored state without hashing it again, so it must be the computed one."""
    _require(stored.number_of(header.hash) == header.number, "its hash leads to another block")
    for digest, node in block.update.created.items():
        kept = stored.database.get(Table.TRIE, digest)
        _require(
            kept == node or (kept is None and stored.oldest_state > 0), "its stored state has been changed"
        )


def _check_index(stored: Chain, computed: Mapping[bytes, bytes], chain: str) -> None:
    for key, value in computed.items():
        if stored.indexed(key) != value:
            kind, _, name = key.partition(b":")
            raise Unsound(
                f"the {kind.decode(errors='replace')} 0x{name.hex()} on {chain} is not as it was published"
            )


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise Unsound(otherwise)
