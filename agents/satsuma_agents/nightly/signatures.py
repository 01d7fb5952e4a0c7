"""A person's SSH signature on one exact diff, as git makes them."""

import subprocess
import tempfile
from pathlib import Path

from satsuma_agents.files import write_whole
from satsuma_agents.nightly.errors import SetupError
from satsuma_agents.nightly.ledger import digest
from satsuma_agents.nightly.place import Place

NAMESPACE = "satsuma-nightly"
TIMEOUT_S = 300  # A passphrase or a touch may be asked for.


def sign(place: Place, diff: bytes, key: Path, signers: list[str]) -> None:
    made = _ssh_keygen(["sign", "-f", str(key), "-n", NAMESPACE], diff)
    if made.returncode:
        raise SetupError(f"cannot sign with {key}: {made.stderr.decode(errors='replace').strip()}")
    if not _verifies(diff, made.stdout, signers):
        raise SetupError(
            f"{key} is not among the contract's `signers` on the trunk: add its public key there"
        )
    _path(place, diff).parent.mkdir(exist_ok=True)
    write_whole(_path(place, diff), made.stdout)


def is_signed(place: Place, diff: bytes, signers: list[str]) -> bool:
    path = _path(place, diff)
    return path.exists() and _verifies(diff, path.read_bytes(), signers)


def _path(place: Place, diff: bytes) -> Path:
    return place.folder / "signatures" / f"{digest(diff)}.sig"


def _verifies(diff: bytes, signature: bytes, signers: list[str]) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        allowed, made = Path(folder, "signers"), Path(folder, "signature")
        allowed.write_text("".join(f"signer {' '.join(key.split())}\n" for key in signers))
        made.write_bytes(signature)
        arguments = ["verify", "-f", str(allowed), "-I", "signer", "-n", NAMESPACE, "-s", str(made)]
        return _ssh_keygen(arguments, diff).returncode == 0


def _ssh_keygen(arguments: list[str], content: bytes) -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(
            ["ssh-keygen", "-Y", *arguments],
            input=content,
            capture_output=True,
            timeout=TIMEOUT_S,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise SetupError(f"ssh-keygen did not run ({error}): install OpenSSH 8.2 or later") from None
