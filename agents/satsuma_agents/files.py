"""Writing a file so that a crash cannot tear it."""

import os
from pathlib import Path


def write_whole(path: Path, content: bytes) -> None:
    """A reader, or a crash, finds either the old content or the new."""
    partial = path.with_suffix(".partial")
    with partial.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)
