// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

import {Vm} from "./Vm.sol";

/// @notice The base of a forge test. A failed assertion reverts with `what` and both values.
abstract contract Test {
    Vm internal constant vm = Vm(address(uint160(uint256(keccak256("hevm cheat code")))));

    /// @notice Moves the clock on, and the block number by one.
    function skip(uint256 seconds_) internal {
        vm.warp(vm.getBlockTimestamp() + seconds_);
        vm.roll(vm.getBlockNumber() + 1);
    }

    /// @notice Maps a fuzzed value into `[low, high]`.
    function bound(uint256 value, uint256 low, uint256 high) internal pure returns (uint256) {
        return low <= value && value <= high ? value : low + value % (high - low + 1);
    }

    function assertTrue(bool condition, string memory what) internal pure {
        require(condition, what);
    }

    function assertFalse(bool condition, string memory what) internal pure {
        require(!condition, what);
    }

    function assertEq(uint256 actual, uint256 expected, string memory what) internal pure {
        if (actual != expected) _fail(what, vm.toString(actual), "", vm.toString(expected));
    }

    function assertEq(address actual, address expected, string memory what) internal pure {
        if (actual != expected) _fail(what, vm.toString(actual), "", vm.toString(expected));
    }

    function assertGe(uint256 actual, uint256 least, string memory what) internal pure {
        if (actual < least) _fail(what, vm.toString(actual), "at least ", vm.toString(least));
    }

    function assertLe(uint256 actual, uint256 most, string memory what) internal pure {
        if (actual > most) _fail(what, vm.toString(actual), "at most ", vm.toString(most));
    }

    function assertBetween(uint256 actual, uint256 least, uint256 most, string memory what) internal pure {
        assertGe(actual, least, what);
        assertLe(actual, most, what);
    }

    function assertNear(uint256 actual, uint256 expected, uint256 toleranceBps, string memory what) internal pure {
        uint256 tolerance = expected * toleranceBps / 10_000;
        assertBetween(actual, expected - tolerance, expected + tolerance, what);
    }

    function _fail(string memory what, string memory actual, string memory relation, string memory expected)
        private
        pure
    {
        revert(string.concat(what, ": got ", actual, ", expected ", relation, expected));
    }
}
