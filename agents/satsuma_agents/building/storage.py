"""Whether new code reads a proxy's storage as the old code left it.

The compiler reports only declared variables, so slots that a contract reaches by assembly are not seen.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from satsuma_agents.building.solc import Artifact, Compilation

_Json = Mapping[str, Any]


def read_layout(compilation: Compilation, artifact: Artifact) -> dict[str, str]:
    """Where each value lies and what it is, by a name such as `books[address].sold`."""
    layout = compilation.output["contracts"][artifact.path][artifact.name]["storageLayout"]
    enums = {
        f"t_enum({node['name']}){node['id']}": [member["name"] for member in node["members"]]
        for source in compilation.output["sources"].values()
        for outer in source["ast"]["nodes"]
        for node in (outer, *outer.get("nodes", ()))
        if node["nodeType"] == "EnumDefinition"
    }

    def values(name: str, place: str, kind: str, within: tuple[str, ...]) -> Iterator[tuple[str, str]]:
        if kind in within:  # A struct may hold a mapping to its own type.
            return
        type_, within = layout["types"][kind], (*within, kind)
        if "members" in type_:
            for member in type_["members"]:
                inner = f"{place}, then {_place(member)}"
                yield from values(f"{name}.{member['label']}", inner, member["type"], within)
        elif "key" in type_:
            yield from values(
                f"{name}[{_label(layout['types'][type_['key']])}]", place, type_["value"], within
            )
        elif "base" in type_:
            length, size = type_["label"].rpartition("[")[2], layout["types"][type_["base"]]["numberOfBytes"]
            yield from values(f"{name}[{length}", f"{place}, in items of {size} bytes", type_["base"], within)
        elif kind in enums:
            yield from ((f"{name}.{each}", f"value {n} at {place}") for n, each in enumerate(enums[kind]))
        else:
            yield name, f"{_label(type_)} at {place}"

    found: dict[str, str] = {}
    for variable in layout["storage"]:
        if not _is_gap(variable):
            for name, meaning in values(variable["label"], _place(variable), variable["type"], ()):
                # Private variables of two base contracts may share a name.
                found[f"{name} ({_place(variable)})" if name in found else name] = meaning
    return found


def clashes(old: Mapping[str, str], new: Mapping[str, str]) -> list[str]:
    """If every old value stays as it was, new ones can lie only in a gap or at an end."""
    return [
        f"{name} was {meaning}, and is {new.get(name, 'gone')}."
        for name, meaning in old.items()
        if new.get(name) != meaning
    ]


def _place(variable: _Json) -> str:
    return f"slot {variable['slot']} byte {variable['offset']}"


def _label(type_: _Json) -> str:
    label: str = type_["label"]
    return "address" if label.startswith(("contract ", "address")) else label


def _is_gap(variable: _Json) -> bool:
    name, kind = variable["label"], variable["type"]
    return bool(name.endswith(("_gap", "Gap")) and kind.startswith("t_array(t_uint256)"))
