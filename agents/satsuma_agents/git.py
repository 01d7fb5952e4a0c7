"""Git by its plumbing. Files reach a commit through an index alone, so no hook or filter sees them."""

import os
import subprocess
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

TIMEOUT_S = 600
NO_HOOKS = f"core.hooksPath={os.devnull}"

_NAME, _EMAIL = "Satsuma", "satsuma@satsuma.invalid"
_IDENTITY = {
    f"GIT_{who}_{part}": text
    for who in ("AUTHOR", "COMMITTER")
    for part, text in (("NAME", _NAME), ("EMAIL", _EMAIL))
}
# Variables that a caller's own git may have set, as it does for a hook, and that would point elsewhere.
_LOCATIONS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")


class GitError(Exception):
    """git refused, and the message is its own."""


@dataclass(frozen=True)
class Git:
    path: Path

    def output(
        self, *arguments: str, stdin: bytes = b"", environment: Mapping[str, str] | None = None
    ) -> bytes:
        inherited = {name: value for name, value in os.environ.items() if name not in _LOCATIONS}
        settings = ["-c", NO_HOOKS, "-c", "commit.gpgSign=false", "-c", "core.quotePath=false"]
        try:
            done = subprocess.run(
                ["git", "-C", self.path, "--literal-pathspecs", *settings, *arguments],
                input=stdin,
                capture_output=True,
                timeout=TIMEOUT_S,
                env={**inherited, **_IDENTITY, "GIT_TERMINAL_PROMPT": "0", **(environment or {})},
                start_new_session=True,  # Ctrl-C must not cut a merge in half.
                check=False,
            )
        except (OSError, ValueError, subprocess.TimeoutExpired) as error:
            raise GitError(f"git {arguments[0]} did not run: {error}") from None
        if done.returncode:
            raise GitError(f"git {arguments[0]}: {' '.join(done.stderr.decode(errors='replace').split())}")
        return done.stdout

    def __call__(
        self, *arguments: str, stdin: bytes = b"", environment: Mapping[str, str] | None = None
    ) -> str:
        return self.output(*arguments, stdin=stdin, environment=environment).decode(errors="replace").strip()

    def resolve(self, revision: str) -> str | None:
        try:
            return self("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
        except GitError:
            return None

    def contains(self, descendant: str, commit: str) -> bool:
        return not self("rev-list", "--max-count=1", commit, f"^{descendant}")

    def modes(self, commit: str) -> dict[str, str]:
        """Every path in a commit, with its mode."""
        entries = os.fsdecode(self.output("ls-tree", "-r", "-z", commit)).split("\0")[:-1]
        return {entry.partition("\t")[2]: entry[:6] for entry in entries}

    def read(self, commit: str, path: str) -> bytes:
        return self.output("cat-file", "blob", f"{commit}:{path}")

    def diff(self, old: str, new: str, *paths: str) -> bytes:
        """The same bytes for the same change, whatever the user's settings."""
        return self.output(
            "diff-tree", "-r", "-p", "--binary", "--full-index", "--no-renames", old, new, "--", *paths
        )

    def patch_id(self, diff: bytes) -> str:
        """The same for the same change, wherever in the files it falls."""
        return self("patch-id", "--stable", stdin=diff).partition(" ")[0]

    def changes(self, old: str, new: str) -> dict[str, str]:
        """Each path that differs, with git's letter for how: A, M, D or T."""
        fields = os.fsdecode(self.output("diff-tree", "-r", "-z", "--name-status", "--no-renames", old, new))
        parts = fields.split("\0")[:-1]
        return dict(zip(parts[1::2], parts[::2], strict=True))

    def tree(
        self, base: str | None, files: Mapping[str, bytes | None] | None = None, patch: bytes = b""
    ) -> str:
        """`base` with a patch applied and files written. None deletes one. Each is a plain file."""
        with tempfile.TemporaryDirectory() as folder:
            index = {"GIT_INDEX_FILE": str(Path(folder, "index"))}
            modes = self.modes(base) if base and files else {}
            if base:
                self("read-tree", base, environment=index)
            if patch:
                self("apply", "--cached", "--whitespace=nowarn", stdin=patch, environment=index)
            lines = [self._entry(path, content, modes.get(path)) for path, content in (files or {}).items()]
            self("update-index", "-z", "--index-info", stdin=b"".join(lines), environment=index)
            return self("write-tree", environment=index)

    def commit(self, tree: str, parents: list[str], message: str, time_s: int | None = None) -> str:
        dates = (
            {}
            if time_s is None
            else dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"@{time_s} +0000")
        )
        text = message.replace("\0", " ").encode(errors="replace")
        return self("commit-tree", tree, *(f"-p{each}" for each in parents), stdin=text, environment=dates)

    def _entry(self, path: str, content: bytes | None, old_mode: str | None) -> bytes:
        blob = self("hash-object", "-w", "--stdin", stdin=content or b"")
        mode = "0" if content is None else "100755" if old_mode == "100755" else "100644"
        return os.fsencode(f"{mode} {blob}\t{path}\0")
