// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

/// @dev The Operations pallet's precompile. It exists on Satsuma only.
address constant OPERATIONS = 0x0000000000000000000000000000000000000802;

/// @notice Tells a mandate who may ask it to act, and when.
interface IOperations {
    /// @notice The operator key's address. Root can replace it, so read it on every call.
    function operator() external view returns (address);

    /// @notice True only while the pallet is passing `mandate` a call that it has checked against an Active
    /// operation's policy and charged to its budget. False when the operator calls the mandate directly.
    function acting(address mandate) external view returns (bool);
}
