// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

import {Liquidity} from "./Liquidity.sol";
import {Pairs} from "./Pairs.sol";
import {Swaps} from "./Swaps.sol";

/// @notice What any exchange must do, judged through `IUniswapV2.sol` alone.
/// @dev One contract, because each one compiles its own copy of the whole deployment.
contract ExchangeConformance is Liquidity, Pairs, Swaps {}
