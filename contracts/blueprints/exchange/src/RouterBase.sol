// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

import {IERC20} from "@openzeppelin/contracts/token/ERC20/IERC20.sol";
import {SafeERC20} from "@openzeppelin/contracts/token/ERC20/utils/SafeERC20.sol";
import {Address} from "@openzeppelin/contracts/utils/Address.sol";
import {IUniswapV2Factory, IUniswapV2Pair, IUniswapV2Router, IWrappedNative} from "satsuma/interfaces/IUniswapV2.sol";
import {Curve} from "./Curve.sol";

/// @notice What both halves of the router stand on: finding pairs, quoting paths and handling the native coin.
abstract contract RouterBase is IUniswapV2Router {
    using SafeERC20 for IERC20;

    address public immutable factory;
    address public immutable WETH;

    error Expired(uint256 deadline);
    error NoPair(address tokenA, address tokenB);
    error BadPath();
    error BelowMinimum(uint256 amount, uint256 minimum);
    error AboveMaximum(uint256 amount, uint256 maximum);
    error UnexpectedCoin();

    modifier by(uint256 deadline) {
        require(block.timestamp <= deadline, Expired(deadline));
        _;
    }

    constructor(address factory_, address wrapped) {
        factory = factory_;
        WETH = wrapped;
    }

    receive() external payable {
        require(msg.sender == WETH, UnexpectedCoin());
    }

    function quote(uint256 amountA, uint256 reserveA, uint256 reserveB) external pure returns (uint256) {
        return Curve.matching(amountA, reserveA, reserveB);
    }

    function getAmountOut(uint256 amountIn, uint256 reserveIn, uint256 reserveOut) external pure returns (uint256) {
        return Curve.outputFor(amountIn, reserveIn, reserveOut);
    }

    function getAmountIn(uint256 amountOut, uint256 reserveIn, uint256 reserveOut) external pure returns (uint256) {
        return Curve.inputFor(amountOut, reserveIn, reserveOut);
    }

    function getAmountsOut(uint256 amountIn, address[] calldata path) public view returns (uint256[] memory amounts) {
        require(path.length >= 2, BadPath());
        amounts = new uint256[](path.length);
        amounts[0] = amountIn;
        for (uint256 i = 1; i < path.length; ++i) {
            (uint256 reserveIn, uint256 reserveOut) = _reserves(path[i - 1], path[i]);
            amounts[i] = Curve.outputFor(amounts[i - 1], reserveIn, reserveOut);
        }
    }

    function getAmountsIn(uint256 amountOut, address[] calldata path) public view returns (uint256[] memory amounts) {
        require(path.length >= 2, BadPath());
        amounts = new uint256[](path.length);
        amounts[path.length - 1] = amountOut;
        for (uint256 i = path.length - 1; i > 0; --i) {
            (uint256 reserveIn, uint256 reserveOut) = _reserves(path[i - 1], path[i]);
            amounts[i - 1] = Curve.inputFor(amounts[i], reserveIn, reserveOut);
        }
    }

    /// @dev Wraps the coin sent with the call and pays `amount` of it to `pair`. `_refundAbove` returns the rest.
    function _wrapTo(address pair, uint256 amount) internal {
        IWrappedNative(WETH).deposit{value: msg.value}();
        IERC20(WETH).safeTransfer(pair, amount);
    }

    function _unwrapTo(address to, uint256 amount) internal {
        IWrappedNative(WETH).withdraw(amount);
        Address.sendValue(payable(to), amount);
    }

    /// @dev Hands control to the caller, so it comes last.
    function _refundAbove(uint256 spent) internal {
        if (msg.value > spent) _unwrapTo(msg.sender, msg.value - spent);
    }

    function _pair(address tokenA, address tokenB) internal view returns (address pair) {
        pair = IUniswapV2Factory(factory).getPair(tokenA, tokenB);
        require(pair != address(0), NoPair(tokenA, tokenB));
    }

    function _reserves(address tokenA, address tokenB) internal view returns (uint256 reserveA, uint256 reserveB) {
        (uint256 reserve0, uint256 reserve1,) = IUniswapV2Pair(_pair(tokenA, tokenB)).getReserves();
        return tokenA < tokenB ? (reserve0, reserve1) : (reserve1, reserve0);
    }

    function _requireAtLeast(uint256 amount, uint256 minimum) internal pure {
        require(amount >= minimum, BelowMinimum(amount, minimum));
    }
}
