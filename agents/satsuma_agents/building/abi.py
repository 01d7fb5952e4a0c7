"""A contract's ABI as solc writes it, and the encoding of a plan's arguments against it."""

import re
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from satsuma_runtime import BadValue, Log, abi, keccak_256

_ARRAY = re.compile(r"(.+)\[(\d*)\]")
_INTEGER = re.compile(r"-?[0-9]{1,78}")
_HEX = re.compile(r"0x([0-9a-fA-F]{2})*")


class Parameter(BaseModel):
    model_config = ConfigDict(frozen=True)

    name: str
    type: str
    components: tuple["Parameter", ...] = Field(default=(), exclude_if=lambda value: not value)
    indexed: bool = Field(default=False, exclude_if=lambda value: not value)

    @property
    def canonical(self) -> str:
        return self.type.replace("tuple", _types(self.components))

    @property
    def declaration(self) -> str:
        kind = self.type.replace("tuple", _declarations(self.components))
        return " ".join(filter(None, (kind, "indexed" if self.indexed else "", self.name)))


class Entry(BaseModel):
    """A function, event, error or constructor."""

    model_config = ConfigDict(frozen=True, populate_by_name=True, serialize_by_alias=True)

    type: str
    name: str = ""
    inputs: tuple[Parameter, ...] = ()
    outputs: tuple[Parameter, ...] = ()
    mutability: str = Field(default="nonpayable", alias="stateMutability")

    @property
    def signature(self) -> str:
        """Such as `balanceOf(address)`."""
        return self.name + _types(self.inputs)

    @property
    def returns(self) -> str:
        """Such as `(uint256)`."""
        return _types(self.outputs)

    @property
    def selector(self) -> bytes:
        return keccak_256(self.signature.encode())[:4]

    @property
    def declaration(self) -> str:
        """Such as `function balanceOf(address owner) view returns (uint256)`."""
        text = f"{self.type} {self.name}".strip() + _declarations(self.inputs)
        if self.mutability != "nonpayable":
            text += f" {self.mutability}"
        return f"{text} returns {_declarations(self.outputs)}" if self.outputs else text

    def read(self, log: Log) -> Mapping[str, Any] | None:
        """The fields of a log, if it is this event."""
        if self.type != "event":
            return None
        inputs = ",".join(f"{each.canonical}{' indexed' * each.indexed} {each.name}" for each in self.inputs)
        try:
            return abi.decode_log(f"{self.name}({inputs})", log)
        except BadValue:
            return None

    def satisfies(self, required: "Entry") -> bool:
        """Whether a caller who knows only `required` can use this. As in Solidity, stricter will do."""
        stricter = {"nonpayable": ("view", "pure"), "view": ("pure",)}.get(required.mutability, ())
        return (
            (self.type, self.signature, self.returns) == (required.type, required.signature, required.returns)
            and [p.indexed for p in self.inputs] == [p.indexed for p in required.inputs]
            and self.mutability in (required.mutability, *stricter)
        )


def unmet(required: Sequence[Entry], offered: Sequence[Entry]) -> list[Entry]:
    """The functions and events of `required` that `offered` lacks."""
    return [
        entry
        for entry in required
        if entry.type in ("function", "event") and not any(own.satisfies(entry) for own in offered)
    ]


def encode_arguments(entry: Entry, arguments: Sequence[str], references: Mapping[str, str]) -> bytes:
    """Encodes a plan's flat list of strings. Raises `ValueError` naming the argument that does not fit."""
    from eth_abi.abi import encode
    from eth_abi.exceptions import EncodingError

    left = deque(arguments)
    try:
        values = list(_values(entry.inputs, left, references))
        if left:
            raise ValueError(f"{len(left)} too many arguments")
        return encode([parameter.canonical for parameter in entry.inputs], values)
    except (ValueError, EncodingError) as error:
        raise ValueError(f"{error}, for {entry.declaration}") from None


def _values(
    parameters: Sequence[Parameter], left: deque[str], references: Mapping[str, str]
) -> Iterator[object]:
    for parameter in parameters:
        label = parameter.declaration
        if array := _ARRAY.fullmatch(parameter.type):
            length = int(array[2]) if array[2] else _integer(_take(left, f"the length of {label}"))
            if not 0 <= length <= len(left):
                raise ValueError(f"{label} needs {length} items, and {len(left)} arguments are left")
            item = parameter.model_copy(update={"type": array[1]})
            yield list(_values([item] * length, left, references))
        elif parameter.type == "tuple":
            yield tuple(_values(parameter.components, left, references))
        else:
            yield _scalar(parameter.type, _take(left, label), references)


def _take(left: deque[str], what: str) -> str:
    if not left:
        raise ValueError(f"no argument is left for {what}")
    return left.popleft()


def _scalar(kind: str, text: str, references: Mapping[str, str]) -> object:
    if kind == "address":
        return _address(text, references)
    if kind == "string":
        return text
    if kind == "bool":
        if text not in ("true", "false"):
            raise ValueError(f"{text!r} is neither true nor false")
        return text == "true"
    if kind.startswith("bytes"):
        if text.startswith("@"):
            return _address(text, references)
        if text.startswith("0x") and not _HEX.fullmatch(text):
            raise ValueError(f"{text!r} is not whole bytes of hex")
        return bytes.fromhex(text[2:]) if text.startswith("0x") else text.encode()
    return _integer(text)


def _integer(text: str) -> int:
    if not _INTEGER.fullmatch(text):
        raise ValueError(f"{text!r} is not a whole number in decimal digits")
    return int(text)


def _address(text: str, references: Mapping[str, str]) -> bytes:
    if text.startswith("@"):
        if text[1:] not in references:
            raise ValueError(f"{text} is not one of {', '.join('@' + name for name in references)}")
        text = references[text[1:]]
    if len(text) != 42 or not _HEX.fullmatch(text):
        raise ValueError(f"{text!r} is neither an address nor a reference")
    return bytes.fromhex(text[2:])


def _types(parameters: Sequence[Parameter]) -> str:
    return f"({','.join(parameter.canonical for parameter in parameters)})"


def _declarations(parameters: Sequence[Parameter]) -> str:
    return f"({', '.join(parameter.declaration for parameter in parameters)})"
