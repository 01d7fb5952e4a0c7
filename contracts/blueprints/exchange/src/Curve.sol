// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

/// @notice The arithmetic of a constant product with a 0.3% fee. Every rounding favours the pool.
library Curve {
    uint256 internal constant SCALE = 1000;
    uint256 private constant FEE = 3;

    error ZeroAmount();
    error NotEnoughLiquidity();

    /// @notice The amount of B that matches `amountA` at the pool's ratio.
    function matching(uint256 amountA, uint256 reserveA, uint256 reserveB) internal pure returns (uint256) {
        _requireTradable(amountA, reserveA, reserveB);
        return amountA * reserveB / reserveA;
    }

    function outputFor(uint256 amountIn, uint256 reserveIn, uint256 reserveOut) internal pure returns (uint256) {
        _requireTradable(amountIn, reserveIn, reserveOut);
        uint256 net = netOfFee(amountIn, amountIn);
        return net * reserveOut / (reserveIn * SCALE + net);
    }

    function inputFor(uint256 amountOut, uint256 reserveIn, uint256 reserveOut) internal pure returns (uint256) {
        _requireTradable(amountOut, reserveIn, reserveOut);
        require(amountOut < reserveOut, NotEnoughLiquidity());
        return reserveIn * amountOut * SCALE / ((reserveOut - amountOut) * (SCALE - FEE)) + 1;
    }

    /// @notice `balance` less the fee on `amountIn`, times `SCALE`.
    function netOfFee(uint256 balance, uint256 amountIn) internal pure returns (uint256) {
        return balance * SCALE - amountIn * FEE;
    }

    function _requireTradable(uint256 amount, uint256 reserveA, uint256 reserveB) private pure {
        require(amount > 0, ZeroAmount());
        require(reserveA > 0 && reserveB > 0, NotEnoughLiquidity());
    }
}
