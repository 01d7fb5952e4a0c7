// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

import {IUniswapV2Factory} from "satsuma/interfaces/IUniswapV2.sol";
import {Pair} from "./Pair.sol";

/// @notice Makes one pair for any two tokens, at an address that depends on nothing else.
contract Factory is IUniswapV2Factory {
    mapping(address tokenA => mapping(address tokenB => address pair)) public getPair;
    address[] public allPairs;

    error SameToken();
    error ZeroToken();
    error PairExists(address pair);

    function createPair(address tokenA, address tokenB) external returns (address pair) {
        require(tokenA != tokenB, SameToken());
        (address token0, address token1) = tokenA < tokenB ? (tokenA, tokenB) : (tokenB, tokenA);
        require(token0 != address(0), ZeroToken());
        require(getPair[token0][token1] == address(0), PairExists(getPair[token0][token1]));

        pair = address(new Pair{salt: 0}(token0, token1));
        getPair[token0][token1] = pair;
        getPair[token1][token0] = pair;
        allPairs.push(pair);
        emit PairCreated(token0, token1, pair, allPairs.length);
    }

    function allPairsLength() external view returns (uint256) {
        return allPairs.length;
    }
}
