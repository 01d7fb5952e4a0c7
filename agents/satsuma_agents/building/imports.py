"""Follows imports, so that solc and forge are handed a closed set of files and look for no other."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping

from satsuma_agents.building.toolchain import toolchain

OPENZEPPELIN = "@openzeppelin/contracts/"

_TOKEN = re.compile(
    r"""//[^\n]*|/\*.*?(?:\*/|\Z)|"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?|[\w$]+""", re.DOTALL
)
_PLAIN_PATH = re.compile(r"[\w@][\w.-]*(/[\w-][\w.-]*)*\.sol", re.ASCII)
# Compilers disagree on which of these end a comment, and some reorder the text that a reviewer sees.
_HIDDEN = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


class UnusableSource(ValueError):
    pass


def with_imports(roots: Iterable[str], supplied: Mapping[str, str]) -> dict[str, str]:
    """The `roots` and all that they import, from `supplied` and OpenZeppelin's contracts alone."""
    found: dict[str, str] = {}
    waiting = [(path, supplied[path]) for path in roots]
    while waiting:
        path, content = waiting.pop()
        if path in found:
            continue
        found[path] = content = content.replace("\r\n", "\n")
        if hidden := _HIDDEN.search(content):
            raise UnusableSource(f"{path} holds the control character U+{ord(hidden[0]):04X}")
        for written in _imports(content):
            target = _resolved(path, written)
            if target not in found:
                imported = None if target is None else _read(target, supplied)
                if target is None or imported is None:
                    raise UnusableSource(f'{path} imports "{written[:200]}", which is not a supplied file')
                waiting.append((target, imported))
    return found


def code_only(content: str) -> str:
    """The source with its comments and strings blanked, and its lines where they were."""
    return _TOKEN.sub(lambda t: "\n" * t[0].count("\n") or " " if t[0][0] in "/\"'" else t[0], content)


def _imports(content: str) -> Iterator[str]:
    importing = False
    for token in _TOKEN.findall(content):
        if token == "import":
            importing = True
        elif importing and token[0] in "\"'":
            importing = False
            yield token[1:-1]


def _resolved(importer: str, written: str) -> str | None:
    if written.startswith(("./", "../")) and "\\" not in written:
        written = posixpath.normpath(posixpath.join(posixpath.dirname(importer), written))
    return written if len(written) <= 200 and _PLAIN_PATH.fullmatch(written) else None


def _read(path: str, supplied: Mapping[str, str]) -> str | None:
    if not path.startswith(OPENZEPPELIN):
        return supplied.get(path)
    file = toolchain().package_file(path)
    return file.read_text("utf-8") if file.is_file() else None
