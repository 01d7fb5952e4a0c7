// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

import {IERC20} from "@openzeppelin/contracts/token/ERC20/IERC20.sol";
import {Deployment} from "satsuma/Deployment.sol";
import {IUniswapV2Factory, IUniswapV2Pair, IUniswapV2Router, IWrappedNative} from "satsuma/interfaces/IUniswapV2.sol";
import {Test} from "./Test.sol";

interface IMintable {
    function mint(address to, uint256 amount) external;
}

/// @notice Deploys the plan under test, and plays the market on its exchange. The test contract is the trader.
abstract contract ExchangeRig is Test, Deployment {
    uint256 internal constant POOL_QUOTE = 1_000_000e18;
    uint256 internal constant POOL_BASE = 500_000e18;
    uint256 internal constant NO_DEADLINE = type(uint256).max;
    address internal constant STRANGER = address(0x57a);

    address internal quote;
    address internal base;
    IUniswapV2Factory internal factory;
    IUniswapV2Router internal router;
    /// @dev Set by `openPool`.
    IUniswapV2Pair internal pair;

    receive() external payable {}

    function setUp() public virtual {
        vm.warp(1_800_000_000);
        deployAll();
        (quote, base) = (deployed("world.tUSD"), deployed("world.WTANG"));
        factory = IUniswapV2Factory(deployed("amm-dex.factory"));
        router = IUniswapV2Router(deployed("amm-dex.router"));

        vm.prank(deployed("minter"));
        IMintable(quote).mint(address(this), 100 * POOL_QUOTE);
        vm.deal(address(this), 200 * POOL_BASE);
        IWrappedNative(base).deposit{value: 100 * POOL_BASE}();
        IERC20(quote).approve(address(router), type(uint256).max);
        IERC20(base).approve(address(router), type(uint256).max);
    }

    /// @notice Brings the plan under test to life. Invariant fuzzing begins from here.
    function start() internal virtual {
        openPool();
    }

    function openPool() internal {
        router.addLiquidity(quote, base, POOL_QUOTE, POOL_BASE, 0, 0, address(this), NO_DEADLINE);
        pair = IUniswapV2Pair(factory.getPair(quote, base));
        pair.approve(address(router), type(uint256).max);
    }

    /// @notice Withdraws that part of the pool.
    function drain(uint256 bps) internal {
        uint256 shares = pair.balanceOf(address(this)) * bps / 10_000;
        router.removeLiquidity(quote, base, shares, 0, 0, address(this), NO_DEADLINE);
    }

    function sell(address token, uint256 amount) internal returns (uint256 amountOut) {
        return router.swapExactTokensForTokens(amount, 0, path(token, other(token)), address(this), NO_DEADLINE)[1];
    }

    /// @notice Sells enough of `token` to make the other dearer by about `bps`.
    /// @return amountOut Selling this back undoes it, apart from the fees.
    function dump(address token, uint256 bps) internal returns (uint256 amountOut) {
        return sell(token, held(token, address(pair)) * bps / 20_000);
    }

    function spotPrice() internal view returns (uint256) {
        return held(quote, address(pair)) * 1e18 / held(base, address(pair));
    }

    function held(address token, address owner) internal view returns (uint256) {
        return IERC20(token).balanceOf(owner);
    }

    function other(address token) internal view returns (address) {
        return token == quote ? base : quote;
    }

    function path(address from, address to) internal pure returns (address[] memory tokens) {
        tokens = new address[](2);
        (tokens[0], tokens[1]) = (from, to);
    }
}
