"""A run in one file.

The run must be stopped. Two chains copied at different moments could each have believed a block that the
other's copy lacks, and no relayer could join them again.
"""

import os
import tarfile
import zlib
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory

from satsuma_lab.commands import Mistake
from satsuma_lab.genesis import CHAINS
from satsuma_lab.run_folder import RunFolder
from satsuma_node.database import Access, Database
from satsuma_node.errors import SetupError

_TOP = "run"
_CHUNK = 1 << 20


def back_up(folder: RunFolder, file: Path) -> None:
    """The file holds the keys, so only its owner can read it."""
    folder.load()
    if file.exists() or file.resolve().is_relative_to(folder.path.resolve()):
        raise Mistake(f"{file} exists already, or is inside the run: name a new file elsewhere")
    try:
        with ExitStack() as held, TemporaryDirectory(dir=file.parent) as scratch:
            held.enter_context(folder.alone())
            for chain in CHAINS:  # Its lock shows that no node is writing.
                held.enter_context(closing(Database(folder.database(chain), Access.READ_ONLY)))
            partial = Path(scratch, "backup")
            with partial.open("xb") as output:
                partial.chmod(0o600)
                with tarfile.open(fileobj=output, mode="w:gz", compresslevel=3) as archive:
                    archive.add(folder.path.resolve(), _TOP)
                output.flush()
                os.fsync(output.fileno())
            partial.rename(file)
    except SetupError as error:
        raise Mistake(str(error)) from None
    except OSError as error:
        raise Mistake(f"cannot write {file}: {error.strerror}") from None


def restore(file: Path, folder: RunFolder) -> None:
    """The folder appears whole, or not at all."""
    folder.ensure_unused()
    try:
        folder.path.absolute().parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder.path.absolute().parent) as scratch:
            with tarfile.open(file, "r:gz") as archive:
                archive.extractall(scratch, filter="data")
                while archive.fileobj and archive.fileobj.read(
                    _CHUNK
                ):  # gzip checks its sum at the very end.
                    pass
            unpacked = RunFolder(Path(scratch, _TOP))
            unpacked.load()
            unpacked.keys.path.chmod(0o700)
            unpacked.path.rename(folder.path)
    except (OSError, EOFError, zlib.error, tarfile.TarError) as error:
        raise Mistake(f"cannot restore {file}: {error}") from None
