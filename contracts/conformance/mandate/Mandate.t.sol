// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

import {Admission} from "./Admission.sol";
import {Authority} from "./Authority.sol";
import {Budgets} from "./Budgets.sol";
import {Migration} from "./Migration.sol";
import {Prices} from "./Prices.sol";
import {Settlement} from "./Settlement.sol";

/// @notice What any mandate and account must do, judged through the required interfaces alone.
/// @dev One contract, because each one compiles its own copy of the whole deployment.
contract MandateConformance is Admission, Authority, Budgets, Prices, Settlement, Migration {}
