"""The base of every record that a build stores, publishes or takes from a model."""

from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, StringConstraints

Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z][A-Za-z0-9_-]*$", max_length=32)]
Identifier = Annotated[str, StringConstraints(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$", max_length=64)]
Hex = Annotated[str, StringConstraints(pattern=r"^0x([0-9a-fA-F]{2})*$", to_lower=True)]
Address = Annotated[str, StringConstraints(pattern=r"^0x[0-9a-fA-F]{40}$", to_lower=True)]
ChainName = Literal["satsuma", "tangerine"]

FORMAT = 1


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class _Versioned(BaseModel):
    format: int


class Document(Record):
    """A record that is published on chain as JSON. Equal records give equal bytes."""

    format: int = FORMAT

    def encode(self) -> bytes:
        return self.model_dump_json().encode()

    @classmethod
    def decode(cls, content: bytes) -> Self:
        found = _Versioned.model_validate_json(content).format
        if found != FORMAT:
            raise ValueError(f"this {cls.__name__} has format {found}; this release reads format {FORMAT}")
        return cls.model_validate_json(content)


def require_distinct(what: str, names: Iterable[str]) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"more than one {what} is named {', '.join(repeated)}")
