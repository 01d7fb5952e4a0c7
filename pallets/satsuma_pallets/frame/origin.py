"""Who is making a call."""

from dataclasses import dataclass

from satsuma_pallets.frame.errors import BadOrigin


@dataclass(frozen=True, slots=True)
class Origin:
    """Root, an account, or nobody (an unsigned extrinsic)."""

    account: bytes | None = None
    root: bool = False

    def ensure_root(self) -> None:
        if not self.root:
            raise BadOrigin("only root may make this call")

    def ensure_signed(self) -> bytes:
        if self.account is None:
            raise BadOrigin("only an account may make this call")
        return self.account

    def ensure_account(self, account: bytes | None, role: str) -> None:
        if self.ensure_signed() != account:
            raise BadOrigin(f"only the {role} may make this call")

    def ensure_none(self) -> None:
        if self.root or self.account is not None:
            raise BadOrigin("this call is made unsigned")


ROOT = Origin(root=True)
NONE = Origin()


def keyless(name: str) -> bytes:
    """An account that nobody can sign for: `modl`, the name, then zeros."""
    return (b"modl" + name.encode()).ljust(32, b"\x00")
