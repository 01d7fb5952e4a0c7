"""Writes a forge test in which a stranger makes random calls, and the manifest's invariants must survive.

Only selectors, numbers and names that their records have validated go into the text.
"""

from collections.abc import Iterator, Mapping, Sequence
from string import Template

from satsuma_agents.building.abi import Entry, Parameter
from satsuma_agents.building.sources import Source
from satsuma_agents.charter import Charter
from satsuma_agents.ownership.formulas import Compiled, Known
from satsuma_runtime.pallets.formulas import AddressOf, Apply, Number, Operator, Read

CALLS_A_RUN = 48

_OPERATORS = {
    Operator.PLUS: "({} + {})",
    Operator.TIMES: "({} * {})",
    Operator.AT_LEAST: "({} >= {} ? 1 : 0)",
    Operator.AT_MOST: "({} <= {} ? 1 : 0)",
    Operator.EQUALS: "({} == {} ? 1 : 0)",
}
# One byte stands for each argument's type, as `_encode` reads it. A number's is its size in bytes.
_KINDS = {f"uint{8 * size}": size for size in range(1, 33)}
_KINDS |= {"bytes32": 32, "bool": 33, "address": 34, "address[]": 35, "bytes": 36}
_DYNAMIC = ("address[]", "bytes")

_TEMPLATE = Template("""\
// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

import {$base} from "$path";

contract InvariantFuzzing is $base {
    uint256 private _seed;

    function setUp() public $override{
        $setup
    }

    function testFuzz_noStrangerBreachesAnInvariant(uint256 seed) public {
        _seed = seed;
        for (uint256 count; count < $calls_a_run; count++) {
            (address target, bytes memory data, string memory called) = _anyCall(_draw() % $call_count);
            (bool ok,) = target.call{gas: 3_000_000}(data);
            if (!ok) continue;
            $checks
        }
    }

    $formulas

    function _anyCall(uint256 choice) private returns (address, bytes memory, string memory) {
        $calls
        revert("no such call");
    }

    /// @dev An unreadable invariant is no breach.
    function _check(
        function() external view returns (uint256) formula,
        string memory name,
        string memory called
    ) private view {
        try formula() returns (uint256 value) {
            require(value != 0, string.concat(name, " is breached after a stranger calls ", called));
        } catch {}
    }

    function _read(uint256 target, bytes memory data, uint256 index) private view returns (uint256 word) {
        (bool ok, bytes memory output) = address(uint160(target)).staticcall(data);
        require(ok && output.length >= 32 * index + 32);
        assembly ("memory-safe") {
            word := mload(add(output, mul(32, add(index, 1))))
        }
    }

    function _draw() private returns (uint256) {
        return _seed = uint256(keccak256(abi.encode(_seed)));
    }

    function _anyNumber() private returns (uint256) {
        uint256[5] memory sizes = [0, 1 + _draw() % 9, _draw() % 1e18, _draw() % 1e22, type(uint256).max];
        return sizes[_draw() % 5];
    }

    function _anyAddress() private returns (uint256) {
        address[$address_count] memory known = [address(this), $addresses];
        return uint160(known[_draw() % known.length]);
    }

    /// @dev A list gets two addresses, and bytes are empty.
    function _encode(bytes4 selector, bytes memory kinds) private returns (bytes memory head) {
        bytes memory tail;
        for (uint256 index; index < kinds.length; index++) {
            uint256 kind = uint8(kinds[index]);
            uint256 word = 32 * kinds.length + tail.length;
            if (kind <= 32) word = _anyNumber() & (type(uint256).max >> (256 - 8 * kind));
            else if (kind == 33) word = _draw() % 2;
            else if (kind == 34) word = _anyAddress();
            else if (kind == 35) tail = abi.encodePacked(tail, uint256(2), _anyAddress(), _anyAddress());
            else tail = abi.encodePacked(tail, uint256(0));
            head = abi.encodePacked(head, word);
        }
        return abi.encodePacked(selector, head, tail);
    }
}
""")


def fuzzing_suite(
    charter: Charter,
    component: str,
    abis: Mapping[str, Sequence[Entry]],
    scope: Sequence[Known],
    invariants: Mapping[str, Compiled],
) -> list[Source]:
    """Empty if there is nothing to call or to check. It starts from a bare deployment, unless the library
    has `testing/<Component>Rig.sol`, whose `start()` then brings the product to life.
    """
    calls = [call for name, abi in abis.items() for entry in abi if (call := _call(name, entry))]
    if not calls or not invariants:
        return []
    rig = f"{component.title()}Rig"
    rigged = any(each.path == f"satsuma/testing/{rig}.sol" for each in charter.library)
    text = _TEMPLATE.substitute(
        base=rig if rigged else "Deployment",
        path=f"satsuma/testing/{rig}.sol" if rigged else "satsuma/Deployment.sol",
        override="override " * rigged,
        setup="super.setUp();\n        start();" if rigged else "deployAll();",
        calls_a_run=CALLS_A_RUN,
        call_count=len(calls),
        calls="\n        ".join(f"if (choice == {index}) return {call};" for index, call in enumerate(calls)),
        checks="\n            ".join(
            f'_check(this.formula{n}, "{name}", called);' for n, name in enumerate(invariants)
        ),
        formulas="\n\n    ".join(
            f"function formula{n}() external view returns (uint256) {{ return {_solidity(each)}; }}"
            for n, each in enumerate(invariants.values())
        ),
        address_count=len(scope) + 1,
        addresses=", ".join(map(_deployed, scope)),
    )
    return [Source(path="fuzzing/InvariantFuzzing.t.sol", content=text)]


def _call(contract: str, entry: Entry) -> str | None:
    """None for what changes nothing, or takes a type that cannot be drawn."""
    if entry.type != "function" or entry.mutability in ("view", "pure") or not entry.name.isidentifier():
        return None
    kinds = list(_kinds(entry.inputs, nested=False))
    if None in kinds:
        return None
    data = f'_encode(0x{entry.selector.hex()}, hex"{bytes(filter(None, kinds)).hex()}")'
    return f'(deployed("{contract}"), {data}, "{contract}.{entry.name}")'


def _kinds(parameters: Sequence[Parameter], nested: bool) -> Iterator[int | None]:
    """A struct of fixed size is encoded as its fields are."""
    for each in parameters:
        if each.type == "tuple":
            yield from _kinds(each.components, nested=True)
        else:
            yield None if nested and each.type in _DYNAMIC else _KINDS.get(each.type)


def _solidity(compiled: Compiled) -> str:
    stack: list[str] = []
    for term in compiled.formula.terms:
        match term:
            case Number(value):
                stack.append(f"uint256({value})")
            case AddressOf():
                stack.append(f"uint256(uint160({_deployed(compiled.known(term))}))")
            case Apply(operator):
                stack[-2:] = [_OPERATORS[operator].format(*stack[-2:])]
            case Read(selector, count, word):
                contract, *arguments = stack[-count - 1 :]
                data = ", ".join([f'hex"{selector.hex()}"', *arguments])
                stack[-count - 1 :] = [f"_read({contract}, abi.encodePacked({data}), {word})"]
    return stack[0]


def _deployed(known: Known) -> str:
    return f'deployed("{known.name}")' if known.claim else f'deployed("world.{known.name}")'
