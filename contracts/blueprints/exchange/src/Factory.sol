// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

import {IERC20} from "@openzeppelin/contracts/token/ERC20/IERC20.sol";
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

    /// @notice Whether the pair, if there is one, holds its reserves and has a unit of liquidity for every share.
    /// @dev Trades, withdrawals and donations all keep this true, so it serves as an invariant.
    function isBacked(address tokenA, address tokenB) external view returns (bool) {
        Pair pair = Pair(getPair[tokenA][tokenB]);
        if (address(pair) == address(0)) return true;
        (uint256 reserve0, uint256 reserve1,) = pair.getReserves();
        return IERC20(pair.token0()).balanceOf(address(pair)) >= reserve0
            && IERC20(pair.token1()).balanceOf(address(pair)) >= reserve1
            && reserve0 * reserve1 >= pair.totalSupply() ** 2;
    }
}
