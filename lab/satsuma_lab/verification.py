"""Checks a finished run from its files alone: both chains, the deployed code, and the result."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import JsonValue, ValidationError

from satsuma_agents.building.documents import release_of
from satsuma_agents.building.errors import ToolchainError
from satsuma_agents.building.ground import read_ground
from satsuma_agents.building.release import Release
from satsuma_agents.git import Git, GitError
from satsuma_agents.loop.situation import read_charter
from satsuma_agents.repositories.local import MAIN
from satsuma_agents.repositories.pages import product_files
from satsuma_agents.repositories.workstream import FOLDER as REPOSITORIES
from satsuma_lab.commands import Mistake
from satsuma_lab.genesis import CHAINS
from satsuma_lab.keys import KeyFolder
from satsuma_lab.mission import load_mission
from satsuma_lab.paces import BLOCK_S
from satsuma_lab.processes import Chains, start_nodes
from satsuma_lab.referee import Ending
from satsuma_lab.result import Result, read_result
from satsuma_lab.run_folder import RunFolder
from satsuma_lab.scenarios import scenario_named
from satsuma_lab.world import World
from satsuma_node.audit import Unsound, audit
from satsuma_node.spec import ChainSpec
from satsuma_pallets.governance.fingerprint import IMPLEMENTATION_SLOT
from satsuma_runtime import BadValue, Head, Key, Site, Standing, address_of, from_ss58

_NOT_ON_CHAIN = {"mind", "reason", "mind_calls", "cost_usd", "spending", "wall_seconds", "paced_wall_seconds"}


class _Watched(Key):
    """An account whose secret is not here."""

    def __init__(self, ss58: str) -> None:
        self.ss58, self.account = ss58, from_ss58(ss58)
        self.address = address_of(self.account)


@dataclass(frozen=True)
class _Accounts(KeyFolder):
    """A run is shared without its keys, and reading a result needs only their accounts."""

    def __getitem__(self, name: str) -> Key:
        try:
            return _Watched(json.loads(self.path.read_bytes())[name])
        except (OSError, ValueError, LookupError, TypeError):
            raise Unsound(f"{self.path} does not give the account of {name}") from None


def verify_run(folder: RunFolder) -> Iterator[str]:
    """Yields a line for each thing that holds, and raises `Unsound` at the first that does not."""
    folder.load()
    claimed = _claimed(folder)
    for chain in CHAINS:
        blocks = audit(ChainSpec.load(folder.spec(chain)), folder.database(chain))
        yield f"{chain}: {blocks} blocks execute to their roots and are final, and its documents match"
    flags = {chain: ["--read-only", "--rpc-port", 0] for chain in CHAINS}
    with TemporaryDirectory() as logs, start_nodes(folder, flags, Path(logs)) as latest:
        try:
            heads = (
                latest.home.head_at(claimed.blocks["satsuma"]),
                latest.remote.head_at(claimed.blocks["tangerine"]),
            )
        except (BadValue, KeyError):
            raise Unsound("blocks in result.json are not blocks of the two chains") from None
        chains = replace(latest, pinned=heads)
        for product in chains.home.products.products(heads[0]):
            _check_repository(folder.path / REPOSITORIES / product, _checked_release(chains, product, *heads))
            yield f"{product}: the main of its repository compiles to the deployed code"
        _check_result(folder, chains, claimed, heads[0])
        yield "result.json: every figure that comes from the chains is as they have it"


def _claimed(folder: RunFolder) -> Result:
    if not folder.result.exists():
        raise Mistake(f"{folder.path} has no result yet: finish it with `satsuma run --resume`")
    try:
        return Result.model_validate_json(folder.result.read_bytes(), strict=True)
    except ValidationError as error:
        where = ".".join(map(str, error.errors()[0]["loc"])) or "it"
        raise Unsound(f"result.json is not a result: {where}: {error.errors()[0]['msg']}") from None


def _checked_release(chains: Chains, product: str, head: Head, remote_head: Head) -> Release:
    home, charter = chains.home, read_charter(chains.home, head)
    try:
        component, release = charter.provider(product), release_of(home, product, head)
        ground = component and read_ground(home, charter, component, head)
        if not (component and release and ground):
            raise Unsound(f"{product} has no release that can be compiled")
        built = ground.rebuild(release)[1]
    except (ValueError, ToolchainError) as error:
        raise Unsound(f"the release of {product} does not hold: {error}") from None
    claims = filter(None, (home.ledger.claim(each.name, head) for each in component.provides))
    for contract in (each for claim in claims for each in claim.contracts):
        chain, at = (home, head) if contract.site is Site.SATSUMA else (chains.remote, remote_head)
        logic = contract.fingerprint.implementation
        expected = [((logic or contract.fingerprint.code).address, built.artifact(contract.name))]
        expected += [(contract.address, built.proxy)] if logic and built.proxy else []
        points_at = chain.evm.storage_at(contract.address, IMPLEMENTATION_SLOT, at)
        if points_at != int.from_bytes(logic.address if logic else b"") or not all(
            artifact.matches(chain.evm.code(address, at)) for address, artifact in expected
        ):
            raise Unsound(f"the code of {contract.claim}.{contract.name} is not what its sources compile to")
    return release


def _check_repository(folder: Path, release: Release) -> None:
    """Both its main and its working tree, since a reader may open either."""
    expected = {path: text.encode(errors="replace") for path, text in product_files(release.product).items()}
    git, main = Git(folder), f"refs/heads/{MAIN}"
    try:
        if not (folder / ".git").is_dir():
            raise GitError("it is not a git repository")
        paths = [path for path in git.modes(main) if path in expected or path.startswith(("src/", "test/"))]
        committed = {path: git.read(main, path) for path in paths}
    except GitError as error:
        raise Unsound(f"{folder} does not hold: {error}") from None
    found = [*folder.glob("src/**/*.sol"), *(folder / path for path in expected)]
    on_disk = {path.relative_to(folder).as_posix(): path.read_bytes() for path in found if path.is_file()}
    for files in (committed, on_disk):
        if differing := sorted(
            path for path in files.keys() | expected if files.get(path) != expected.get(path)
        ):
            raise Unsound(f"{folder / differing[0]} is not the deployed release's")


def _check_result(folder: RunFolder, chains: Chains, claimed: Result, head: Head) -> None:
    record, accounts, home = folder.load(), _Accounts(folder.accounts), chains.home
    first = home.head_at(0)
    roles = home.registry.roles(first)
    people = (home.query("Sudo", "Key", at=first), roles and roles.guardian)
    if (accounts["root"].account, accounts["guardian"].account) != people:
        raise Unsound(f"{folder.accounts} does not name the root and the guardian of the genesis")
    scenario, report = scenario_named(record.scenario), home.registry.loop_report(head)
    world = World(
        chains, scenario.adapt(load_mission(folder.mission)), accounts, record.seed, scenario.drills
    )
    rest = Standing.BLOCKED if scenario.stopping_passes else Standing.IDLE
    settled = report is not None and report.standing is rest and not record.minds.daily
    scene, ending = world.scene(), Ending(settled, "")
    actual = read_result(record, scene, world.reports(scene), ending, BLOCK_S)
    said, found = (each.model_dump(mode="json", exclude=_NOT_ON_CHAIN) for each in (claimed, actual))
    for name in sorted(found, key=lambda name: name == "passed"):  # The cause comes before the verdict.
        for where, was, is_ in _differences(name, said[name], found[name]):
            raise Unsound(
                f"{where} in result.json is {json.dumps(was)}, and the chains give {json.dumps(is_)}"
            )


def _differences(where: str, said: JsonValue, found: JsonValue) -> Iterator[tuple[str, JsonValue, JsonValue]]:
    if isinstance(said, dict) and isinstance(found, dict) and said.keys() == found.keys():
        for name in found:
            yield from _differences(f"{where}.{name}", said[name], found[name])
    elif isinstance(said, list) and isinstance(found, list) and len(said) == len(found):
        for index, pair in enumerate(zip(said, found, strict=True)):
            yield from _differences(f"{where}[{index}]", *pair)
    elif said != found:
        yield where, said, found
