// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

import {IERC20} from "@openzeppelin/contracts/token/ERC20/IERC20.sol";
import {SafeERC20} from "@openzeppelin/contracts/token/ERC20/utils/SafeERC20.sol";
import {IUniswapV2Factory, IUniswapV2Pair} from "satsuma/interfaces/IUniswapV2.sol";
import {Curve} from "./Curve.sol";
import {RouterBase} from "./RouterBase.sol";

/// @notice The half of the router that providers use.
abstract contract RouterLiquidity is RouterBase {
    using SafeERC20 for IERC20;

    function addLiquidity(
        address tokenA,
        address tokenB,
        uint256 amountADesired,
        uint256 amountBDesired,
        uint256 amountAMin,
        uint256 amountBMin,
        address to,
        uint256 deadline
    ) external by(deadline) returns (uint256 amountA, uint256 amountB, uint256 liquidity) {
        _ensurePair(tokenA, tokenB);
        (amountA, amountB) = _balanced(tokenA, tokenB, amountADesired, amountBDesired);
        _requireAtLeast(amountA, amountAMin);
        _requireAtLeast(amountB, amountBMin);
        liquidity = _provide(tokenA, tokenB, amountA, amountB, to);
    }

    function addLiquidityETH(
        address token,
        uint256 amountTokenDesired,
        uint256 amountTokenMin,
        uint256 amountETHMin,
        address to,
        uint256 deadline
    ) external payable by(deadline) returns (uint256 amountToken, uint256 amountETH, uint256 liquidity) {
        address pair = _ensurePair(token, WETH);
        (amountToken, amountETH) = _balanced(token, WETH, amountTokenDesired, msg.value);
        _requireAtLeast(amountToken, amountTokenMin);
        _requireAtLeast(amountETH, amountETHMin);
        IERC20(token).safeTransferFrom(msg.sender, pair, amountToken);
        _wrapTo(pair, amountETH);
        liquidity = IUniswapV2Pair(pair).mint(to);
        _refundAbove(amountETH);
    }

    function removeLiquidity(
        address tokenA,
        address tokenB,
        uint256 liquidity,
        uint256 amountAMin,
        uint256 amountBMin,
        address to,
        uint256 deadline
    ) public by(deadline) returns (uint256 amountA, uint256 amountB) {
        address pair = _pair(tokenA, tokenB);
        IERC20(pair).safeTransferFrom(msg.sender, pair, liquidity);
        (amountA, amountB) = IUniswapV2Pair(pair).burn(to);
        if (tokenB < tokenA) (amountA, amountB) = (amountB, amountA);
        _requireAtLeast(amountA, amountAMin);
        _requireAtLeast(amountB, amountBMin);
    }

    function removeLiquidityETH(
        address token,
        uint256 liquidity,
        uint256 amountTokenMin,
        uint256 amountETHMin,
        address to,
        uint256 deadline
    ) public returns (uint256 amountToken, uint256 amountETH) {
        (amountToken, amountETH) = removeLiquidity(
            token, WETH, liquidity, amountTokenMin, amountETHMin, address(this), deadline
        );
        IERC20(token).safeTransfer(to, amountToken);
        _unwrapTo(to, amountETH);
    }

    function removeLiquidityWithPermit(
        address tokenA,
        address tokenB,
        uint256 liquidity,
        uint256 amountAMin,
        uint256 amountBMin,
        address to,
        uint256 deadline,
        bool approveMax,
        uint8 v,
        bytes32 r,
        bytes32 s
    ) external returns (uint256, uint256) {
        _tryPermit(_pair(tokenA, tokenB), approveMax ? type(uint256).max : liquidity, deadline, v, r, s);
        return removeLiquidity(tokenA, tokenB, liquidity, amountAMin, amountBMin, to, deadline);
    }

    function removeLiquidityETHWithPermit(
        address token,
        uint256 liquidity,
        uint256 amountTokenMin,
        uint256 amountETHMin,
        address to,
        uint256 deadline,
        bool approveMax,
        uint8 v,
        bytes32 r,
        bytes32 s
    ) external returns (uint256, uint256) {
        _tryPermit(_pair(token, WETH), approveMax ? type(uint256).max : liquidity, deadline, v, r, s);
        return removeLiquidityETH(token, liquidity, amountTokenMin, amountETHMin, to, deadline);
    }

    /// @dev Whoever sees a permit in the pool can submit it first and so make it fail here. That leaves the allowance
    /// in place, so the transfer that follows is left to decide.
    function _tryPermit(address pair, uint256 allowance, uint256 deadline, uint8 v, bytes32 r, bytes32 s) private {
        try IUniswapV2Pair(pair).permit(msg.sender, address(this), allowance, deadline, v, r, s) {} catch {}
    }

    function _provide(address tokenA, address tokenB, uint256 amountA, uint256 amountB, address to)
        private
        returns (uint256 liquidity)
    {
        address pair = _pair(tokenA, tokenB);
        IERC20(tokenA).safeTransferFrom(msg.sender, pair, amountA);
        IERC20(tokenB).safeTransferFrom(msg.sender, pair, amountB);
        return IUniswapV2Pair(pair).mint(to);
    }

    function _ensurePair(address tokenA, address tokenB) private returns (address pair) {
        pair = IUniswapV2Factory(factory).getPair(tokenA, tokenB);
        if (pair == address(0)) pair = IUniswapV2Factory(factory).createPair(tokenA, tokenB);
    }

    /// @dev The largest deposit at the pool's ratio within both desired amounts. The first deposit sets the ratio.
    function _balanced(address tokenA, address tokenB, uint256 desiredA, uint256 desiredB)
        private
        view
        returns (uint256, uint256)
    {
        (uint256 reserveA, uint256 reserveB) = _reserves(tokenA, tokenB);
        // Shares decide, not reserves: anyone can give an unused pair a reserve by a donation and `sync`.
        if (IERC20(_pair(tokenA, tokenB)).totalSupply() == 0) return (desiredA, desiredB);
        uint256 matchingB = Curve.matching(desiredA, reserveA, reserveB);
        if (matchingB <= desiredB) return (desiredA, matchingB);
        return (Curve.matching(desiredB, reserveB, reserveA), desiredB);
    }
}
