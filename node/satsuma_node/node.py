"""A node's parts, put together from its settings."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from satsuma_node.author import Author
from satsuma_node.chain import Chain, write_genesis
from satsuma_node.database import Access, Database, Table
from satsuma_node.errors import SetupError
from satsuma_node.keys import DEV_NAMES, AuthorityKeys
from satsuma_node.metrics import Metrics
from satsuma_node.pool import Pool
from satsuma_node.releases import remember_runtime
from satsuma_node.sealing import Sealing
from satsuma_node.spec import ChainSpec
from satsuma_pallets.frame.api import RuntimeApi
from satsuma_pallets.frame.executive import Executive
from satsuma_pallets.frame.genesis import GenesisError, build_genesis
from satsuma_pallets.frame.runtime import Runtime
from satsuma_pallets.primitives.trie import StateTrie, Trie
from satsuma_pallets.runtimes import RUNTIMES
from satsuma_pallets.upgrade import MigrationFailed, Upgrade


@dataclass(frozen=True)
class Settings:
    spec: ChainSpec
    base_path: Path | None
    """Without one, the chain lives in a temporary folder and is not synced to disk."""
    sealing: Sealing | None
    """Without one, the node is read-only."""
    key_files: Sequence[Path] = ()
    pruning: int | None = None
    """How many of the newest states to keep. A new database without it keeps them all."""


@dataclass(frozen=True)
class Node:
    """Everything that an RPC method can reach."""

    spec: ChainSpec
    runtime: Runtime
    chain: Chain
    pool: Pool
    sealing: Sealing | None
    author: Author | None
    metrics: Metrics


@contextmanager
def open_node(settings: Settings) -> Iterator[Node]:
    spec = settings.spec
    if spec.runtime not in RUNTIMES:
        raise SetupError(f"{spec.id} names the runtime {spec.runtime!r}: give one of {', '.join(RUNTIMES)}")
    runtime = RUNTIMES[spec.runtime]()
    executive = Executive(runtime)
    with _open_database(settings) as database:
        if database.last(Table.HEADERS) is None and not database.read_only:
            _write_genesis(database, settings, runtime)
        _check_spec(database, spec)
        chain = Chain(database, executive, settings.pruning)
        pool = Pool(chain)
        metrics = Metrics(chain, pool)
        author = Author(chain, pool, _keyring(settings), metrics) if settings.sealing else None
        if author is not None:
            _take_over(author)
        yield Node(spec, runtime, chain, pool, settings.sealing, author, metrics)


@contextmanager
def _open_database(settings: Settings) -> Iterator[Database]:
    with ExitStack() as opened:
        if settings.base_path is None:
            folder, access = (
                Path(opened.enter_context(TemporaryDirectory(prefix="satsuma-"))),
                Access.THROWAWAY,
            )
        else:
            folder, access = settings.base_path, Access.DURABLE if settings.sealing else Access.READ_ONLY
        database = Database(folder, access)
        opened.callback(database.close)
        yield database


def _write_genesis(database: Database, settings: Settings, runtime: Runtime) -> None:
    spec = settings.spec
    try:
        block = build_genesis(runtime, spec.genesis, StateTrie(Trie(database.trie_node)))
    except GenesisError as error:
        raise SetupError(f"the genesis of {spec.id} is wrong ({error}): correct the chain spec") from None
    meta = {b"chain": spec.id.encode(), b"spec": spec.fingerprint()}
    write_genesis(database, block, settings.pruning, {Table.META: meta})


def _check_spec(database: Database, spec: ChainSpec) -> None:
    if database.get(Table.META, b"spec") != spec.fingerprint():
        held = (database.get(Table.META, b"chain") or b"no chain").decode()
        raise SetupError(
            f"{database.folder} holds {held}, whose genesis is not that of this {spec.id} spec: "
            "give the spec that it was made from, or another --base-path"
        )


def _take_over(author: Author) -> None:
    """If the chain has just moved to this runtime, migrate its state before any client reads it."""
    chain = author.chain
    with chain.reading(chain.head.number):
        due = chain.executive.runtime[Upgrade].migration_due()
    if due:
        try:
            author.seal(chain.executive.time_ms(chain.head_state) + 1, create_empty=True)
        except MigrationFailed as error:
            raise SetupError(f"this release cannot migrate {error}: use one that can") from None
    remember_runtime(chain.database, RuntimeApi.of(chain.executive))


def _keyring(settings: Settings) -> list[AuthorityKeys]:
    """A development chain's keys are well known, so it needs no file."""
    well_known = DEV_NAMES if settings.spec.chain_type == "Development" else ()
    return [
        *map(AuthorityKeys.load, settings.key_files),
        *(AuthorityKeys.from_uri(f"//{n}") for n in well_known),
    ]
