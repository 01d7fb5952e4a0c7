// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

import {IERC20} from "@openzeppelin/contracts/token/ERC20/IERC20.sol";
import {SafeERC20} from "@openzeppelin/contracts/token/ERC20/utils/SafeERC20.sol";
import {IUniswapV2Pair} from "satsuma/interfaces/IUniswapV2.sol";
import {RouterBase} from "./RouterBase.sol";
import {RouterLiquidity} from "./RouterLiquidity.sol";

/// @notice The exchange's front door. It has no storage and no admin, so a new one can replace it at any time.
/// @dev Each swap quotes its path, pays the first pair, and lets each pair pay the next.
contract Router is RouterLiquidity {
    using SafeERC20 for IERC20;

    constructor(address factory_, address wrapped) RouterBase(factory_, wrapped) {}

    function swapExactTokensForTokens(
        uint256 amountIn,
        uint256 amountOutMin,
        address[] calldata path,
        address to,
        uint256 deadline
    ) external by(deadline) returns (uint256[] memory amounts) {
        amounts = _exactInput(amountIn, amountOutMin, path);
        _tradeTokens(amounts, path, to);
    }

    function swapTokensForExactTokens(
        uint256 amountOut,
        uint256 amountInMax,
        address[] calldata path,
        address to,
        uint256 deadline
    ) external by(deadline) returns (uint256[] memory amounts) {
        amounts = _exactOutput(amountOut, amountInMax, path);
        _tradeTokens(amounts, path, to);
    }

    function swapExactETHForTokens(uint256 amountOutMin, address[] calldata path, address to, uint256 deadline)
        external
        payable
        by(deadline)
        returns (uint256[] memory amounts)
    {
        amounts = _exactInput(msg.value, amountOutMin, path);
        _tradeFromCoin(amounts, path, to);
    }

    function swapETHForExactTokens(uint256 amountOut, address[] calldata path, address to, uint256 deadline)
        external
        payable
        by(deadline)
        returns (uint256[] memory amounts)
    {
        amounts = _exactOutput(amountOut, msg.value, path);
        _tradeFromCoin(amounts, path, to);
    }

    function swapExactTokensForETH(
        uint256 amountIn,
        uint256 amountOutMin,
        address[] calldata path,
        address to,
        uint256 deadline
    ) external by(deadline) returns (uint256[] memory amounts) {
        amounts = _exactInput(amountIn, amountOutMin, path);
        _tradeToCoin(amounts, path, to);
    }

    function swapTokensForExactETH(
        uint256 amountOut,
        uint256 amountInMax,
        address[] calldata path,
        address to,
        uint256 deadline
    ) external by(deadline) returns (uint256[] memory amounts) {
        amounts = _exactOutput(amountOut, amountInMax, path);
        _tradeToCoin(amounts, path, to);
    }

    function _tradeTokens(uint256[] memory amounts, address[] calldata path, address to) private {
        address pair = _pair(path[0], path[1]);
        IERC20(path[0]).safeTransferFrom(msg.sender, pair, amounts[0]);
        _hop(pair, amounts, path, to);
    }

    function _tradeFromCoin(uint256[] memory amounts, address[] calldata path, address to) private {
        require(path[0] == WETH, BadPath());
        address pair = _pair(path[0], path[1]);
        _wrapTo(pair, amounts[0]);
        _hop(pair, amounts, path, to);
        _refundAbove(amounts[0]);
    }

    function _tradeToCoin(uint256[] memory amounts, address[] calldata path, address to) private {
        require(path[path.length - 1] == WETH, BadPath());
        _tradeTokens(amounts, path, address(this));
        _unwrapTo(to, amounts[path.length - 1]);
    }

    /// @dev Walks the path, starting at `pair`, which has been paid.
    function _hop(address pair, uint256[] memory amounts, address[] calldata path, address to) private {
        for (uint256 i = 1; i < path.length; ++i) {
            address next = i + 1 < path.length ? _pair(path[i], path[i + 1]) : to;
            if (path[i] < path[i - 1]) IUniswapV2Pair(pair).swap(amounts[i], 0, next, "");
            else IUniswapV2Pair(pair).swap(0, amounts[i], next, "");
            pair = next;
        }
    }

    function _exactInput(uint256 amountIn, uint256 amountOutMin, address[] calldata path)
        private
        view
        returns (uint256[] memory amounts)
    {
        amounts = getAmountsOut(amountIn, path);
        _requireAtLeast(amounts[path.length - 1], amountOutMin);
    }

    function _exactOutput(uint256 amountOut, uint256 amountInMax, address[] calldata path)
        private
        view
        returns (uint256[] memory amounts)
    {
        amounts = getAmountsIn(amountOut, path);
        require(amounts[0] <= amountInMax, AboveMaximum(amounts[0], amountInMax));
    }
}
