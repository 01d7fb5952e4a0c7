// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

import {Audit} from "./Audit.sol";
import {Governance} from "./Governance.sol";
import {Market} from "./Market.sol";
import {Succession} from "./Succession.sol";

/// @dev One contract, because each one compiles its own copy of the whole deployment.
contract MandateTest is Audit, Governance, Market, Succession {}
