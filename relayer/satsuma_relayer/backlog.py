"""One chain's unsettled requests to another, and how far each has got."""

from dataclasses import dataclass

from satsuma_runtime.ismp import Ismp, Outstanding, Progress, Status


@dataclass(frozen=True, slots=True)
class Entry:
    request: Outstanding
    progress: Progress


class Backlog:
    """Reads again only when a child root has changed: each root fixes all that its chain would answer."""

    def __init__(self, source: Ismp, dest: Ismp) -> None:
        self._source, self._dest = source, dest
        self._source_root = self._dest_root = b""
        self._requests: list[Outstanding] = []
        self._entries: list[Entry] = []

    def between(self, source: Status, dest: Status) -> list[Entry]:
        """Oldest first, as of these two blocks."""
        if (source.child_root, dest.child_root) != (self._source_root, self._dest_root):
            requests = self._requests
            if source.child_root != self._source_root:
                requests = self._source.outstanding(dest.host, at=source)
            progress = self._dest.progress([each.commitment for each in requests], at=dest)
            self._entries = [Entry(*pair) for pair in zip(requests, progress, strict=True)]
            self._requests, self._source_root, self._dest_root = requests, source.child_root, dest.child_root
        return self._entries
