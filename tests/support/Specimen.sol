// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

/// Does whatever a test of the EVM asks.
contract Specimen {
    enum Way { Call, Static, Delegate }

    uint256 public stored;
    address public immutable creator = msg.sender;
    uint256 public transient marker;

    event Stored(address indexed by, uint256 indexed value, uint256 previous);

    error Custom(uint256 code);

    constructor() payable {}

    receive() external payable {}

    function store(uint256 value) public payable {
        emit Stored(msg.sender, value, stored);
        stored = value;
    }

    function storeThenRevert(uint256 value) external payable {
        store(value);
        revert("no thanks");
    }

    function revertCustom() external pure {
        revert Custom(7);
    }

    function spin() external pure {
        while (true) {}
    }

    function context() external view returns (uint256, uint256, uint256, bytes32) {
        return (block.chainid, block.number, block.timestamp, blockhash(block.number - 1));
    }

    /// Reports the callee's failure instead of passing it on, as try/catch does.
    function attempt(Way way, address target, bytes memory input, uint256 gasLimit)
        public
        payable
        returns (bool, bytes memory)
    {
        if (way == Way.Static) return target.staticcall{gas: gasLimit}(input);
        if (way == Way.Delegate) return target.delegatecall{gas: gasLimit}(input);
        return target.call{gas: gasLimit, value: msg.value}(input);
    }

    function forward(address target, bytes memory input) public returns (bytes memory) {
        (bool ok, bytes memory output) = target.call(input);
        require(ok, "callee failed");
        return output;
    }

    function forwardThenRevert(address target, bytes memory input) external {
        forward(target, input);
        revert("changed my mind");
    }

    function markThenForward(uint256 value, address target, bytes memory input) external returns (bytes memory) {
        marker = value;
        return forward(target, input);
    }

    function markThenRevert(uint256 value) external {
        marker = value;
        revert();
    }

    function markerAfterFailure(uint256 value) external returns (uint256) {
        marker = value;
        try this.markThenRevert(value + 1) {} catch {}
        return marker;
    }

    function spawn() public payable returns (Mayfly) {
        return new Mayfly{value: msg.value, salt: 0}();
    }

    function spawnThenDestroy(address payable heir) external payable returns (Mayfly mayfly) {
        mayfly = spawn();
        mayfly.destroy(heir == address(0) ? payable(address(mayfly)) : heir);
    }
}

contract Mayfly {
    uint256 public stored = 1;

    constructor() payable {}

    function destroy(address payable heir) external {
        selfdestruct(heir);
    }
}
