// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

import {IOperations} from "satsuma/interfaces/IOperations.sol";

/// @notice The Operations precompile, answering whatever the test has set.
contract OperationsStandIn is IOperations {
    address public operator;
    mapping(address mandate => bool) public acting;

    function setOperator(address operator_) external {
        operator = operator_;
    }

    function setActing(address mandate, bool acting_) external {
        acting[mandate] = acting_;
    }
}
