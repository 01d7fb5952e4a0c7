"""The person's repository, and the loop's own folder inside its git directory, where no commit reaches."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import BaseModel

from satsuma_agents.git import Git, GitError
from satsuma_agents.nightly.contract import CONTRACT, FOLDER, Contract, parse_contract
from satsuma_agents.nightly.errors import SetupError, Stopped

MAX_TERMS_BYTES = 4 << 20


class Terms(BaseModel):
    """The files of `.nightly/` as they stood before a run. `committed` is false until the trunk has them."""

    files: dict[str, str]
    committed: bool

    @property
    def contract(self) -> Contract:
        return parse_contract(self.files[CONTRACT])


class Place:
    def __init__(self, path: Path) -> None:
        try:
            git = Git(path)
            self.root = Path(git("rev-parse", "--show-toplevel"))
            self.folder = (
                Path(git("rev-parse", "--path-format=absolute", "--git-common-dir")) / "satsuma-nightly"
            )
        except GitError:
            raise SetupError(f"{path} is not in a git repository's working tree: name one") from None
        self.repository = Git(self.root)
        self.clone = Git(self.folder / "clone")
        self.switch = self.folder / "STOP"
        self.label = hashlib.sha256(bytes(self.folder)).hexdigest()[:16]

    def heed_switch(self) -> None:
        if self.switch.exists():
            raise Stopped("the loop is stopped: `satsuma nightly stop --clear` lets it run again")

    @contextmanager
    def held(self) -> Iterator[None]:
        self.folder.mkdir(exist_ok=True)
        try:
            lock = FileLock(self.folder / "lock").acquire(blocking=False)
        except Timeout:
            raise SetupError(
                f"another run holds {self.root}: wait for it, or `satsuma nightly stop` it"
            ) from None
        with lock:
            self.repository("init", "--quiet", "--bare", "--template=", str(self.clone.path))
            yield

    def fetch(self, trunk: str) -> str:
        """Bring the trunk into the loop's clone, and return where it stands."""
        if self.repository.resolve(f"refs/heads/{trunk}") is None:
            raise SetupError(f"the branch {trunk} has no commit: make one, or correct `trunk` in {CONTRACT}")
        source = f"+refs/heads/{trunk}:refs/trunk"
        self.clone(
            "fetch", "--quiet", "--no-tags", "--update-shallow", "--no-auto-gc", str(self.root), source
        )
        return self.clone("rev-parse", "refs/trunk")

    def terms(self, known_trunk: str | None = None) -> Terms:
        """From the trunk. Until the trunk has a contract, the working tree's is used, as only a person
        writes there. The working tree also names the trunk, unless a run has already used one.
        """
        local = self.root / CONTRACT
        if known_trunk is None and not local.is_file():
            raise SetupError(f"{self.root} has no {CONTRACT}: write one with `satsuma nightly init`")
        trunk = known_trunk or parse_contract(_text(CONTRACT, local.read_bytes())).trunk
        commit = self.repository.resolve(f"refs/heads/{trunk}")
        paths = (
            [path for path in self.repository.modes(commit) if path.startswith(f"{FOLDER}/")]
            if commit
            else []
        )
        if commit and CONTRACT in paths:
            return _terms({path: self.repository.read(commit, path) for path in paths}, committed=True)
        if not local.is_file():
            return self.terms()
        found = [path for path in sorted((self.root / FOLDER).rglob("*")) if path.is_file()]
        return _terms(
            {path.relative_to(self.root).as_posix(): path.read_bytes() for path in found}, committed=False
        )


def _terms(files: dict[str, bytes], committed: bool) -> Terms:
    if sum(map(len, files.values())) > MAX_TERMS_BYTES:
        raise SetupError(
            f"{FOLDER}/ is over the limit of {MAX_TERMS_BYTES >> 20} MiB: shorten the replay cases"
        )
    known = {path: content for path, content in files.items() if not Path(path).name.startswith(".")}
    return Terms(files={path: _text(path, content) for path, content in known.items()}, committed=committed)


def _text(path: str, content: bytes) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise SetupError(f"{path} is not UTF-8: save it as UTF-8") from None
