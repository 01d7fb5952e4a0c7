// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

import {IERC20} from "@openzeppelin/contracts/token/ERC20/IERC20.sol";
import {SafeERC20} from "@openzeppelin/contracts/token/ERC20/utils/SafeERC20.sol";
import {Outcome} from "satsuma/interfaces/IMandate.sol";
import {IUniswapV2Factory, IUniswapV2Pair, IUniswapV2Router} from "satsuma/interfaces/IUniswapV2.sol";
import {Books, Flows} from "./Books.sol";
import {Endpoint} from "./Endpoint.sol";
import {Oracle, Pool} from "./Oracle.sol";
import {BASE, BPS, PRICE_UNIT, QUOTE, opposite, within} from "./Units.sol";
import {Swap} from "./Wire.sol";

/// @notice What the pool must look like when a swap executes. Whoever pulls liquidity does so after the request, so
/// only the account can check in time.
struct Guards {
    uint96 minDepth; // of the quote reserve
    uint16 maxSizeBps; // of the input's reserve
    uint16 maxDeviationBps; // of the spot price from its average
}

/// @notice The account's dealings with the tokens and the exchange.
abstract contract AccountTrading is Endpoint {
    using Books for Flows;
    using SafeERC20 for IERC20;

    /// @dev For a swap or a handover.
    uint256 internal constant ACTION_GAS = 600_000;

    IUniswapV2Factory public factory;
    IUniswapV2Router public router;
    IUniswapV2Pair private _pair;
    Guards public guards;
    Flows[2] internal _books;
    uint256[8] private _tradingGap;

    error NotSelf(address caller);
    error WrongAmountsMoved();

    modifier onlySelf() {
        require(msg.sender == address(this), NotSelf(msg.sender));
        _;
    }

    /// @notice Whether the tokens that the books show are really here. A donation can only add to them.
    function solvent() external view returns (bool) {
        return _held(QUOTE) >= _books[QUOTE].balance && _held(BASE) >= _books[BASE].balance;
    }

    /// @notice Whether the router can spend nothing, as it must be between calls.
    function allowancesCleared() external view returns (bool) {
        return IERC20(_tokens[QUOTE]).allowance(address(this), address(router)) == 0
            && IERC20(_tokens[BASE]).allowance(address(this), address(router)) == 0;
    }

    /// @notice The swap itself. It is external only so that `_trade` can undo it and go on to report the failure.
    function fill(Swap calldata swap, uint256 side, uint256[2] calldata reserves)
        external
        onlySelf
        returns (Outcome, uint256 amountOut)
    {
        uint256 other = opposite(side);
        if (router.getAmountOut(swap.amountIn, reserves[side], reserves[other]) < swap.minOut) {
            return (Outcome.OutputTooLow, 0);
        }

        address[] memory path = new address[](2);
        (path[0], path[1]) = (_tokens[side], _tokens[other]);
        IERC20(path[0]).forceApprove(address(router), swap.amountIn);
        router.swapExactTokensForTokens(swap.amountIn, swap.minOut, path, address(this), swap.deadline);
        IERC20(path[0]).forceApprove(address(router), 0);

        // What the router says it did is not evidence; the balances are.
        amountOut = _held(other) - _books[other].balance;
        _books[side].sell(swap.amountIn);
        _books[other].buy(amountOut);
        require(_held(side) == _books[side].balance && amountOut >= swap.minOut, WrongAmountsMoved());
        return (Outcome.Executed, amountOut);
    }

    /// @dev The books must be in sync.
    function _trade(Swap memory swap, Pool memory pool, uint256 average) internal returns (Outcome, uint256) {
        (bool known, uint256 side) = _sideOf(swap.tokenIn);
        uint256[2] memory reserves = pool.reserves;
        if (!known || swap.amountIn > _books[side].balance) return (Outcome.BalanceTooLow, 0);
        if (reserves[QUOTE] < guards.minDepth) return (Outcome.PoolTooShallow, 0);
        if (swap.amountIn > reserves[side] * guards.maxSizeBps / BPS) return (Outcome.TooLargeForPool, 0);
        uint256 spot = reserves[QUOTE] * PRICE_UNIT / reserves[BASE];
        if (!within(spot, average, guards.maxDeviationBps)) return (Outcome.PriceMoved, 0);

        // The revert data is never copied, so its size cannot exhaust the gas kept for the reply.
        try this.fill{gas: ACTION_GAS}(swap, side, reserves) returns (Outcome outcome, uint256 amountOut) {
            return (outcome, amountOut);
        } catch {
            return (Outcome.SwapReverted, 0);
        }
    }

    function _sync() internal {
        _books[QUOTE].sync(_held(QUOTE));
        _books[BASE].sync(_held(BASE));
    }

    /// @dev The first provider creates the pair, which may be long after this contract is deployed.
    function _readPool() internal returns (Pool memory) {
        if (address(_pair) == address(0)) _pair = IUniswapV2Pair(factory.getPair(_tokens[QUOTE], _tokens[BASE]));
        return Oracle.read(_pair, _tokens[BASE] < _tokens[QUOTE]);
    }

    function _held(uint256 side) internal view returns (uint256) {
        return IERC20(_tokens[side]).balanceOf(address(this));
    }
}
