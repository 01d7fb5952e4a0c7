// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

import {ERC20} from "@openzeppelin/contracts/token/ERC20/ERC20.sol";
import {ExchangeRig} from "satsuma/testing/ExchangeRig.sol";

contract ThirdToken is ERC20("Third", "THIRD") {
    constructor() {
        _mint(msg.sender, 1e30);
    }
}

/// @notice The router pays what the formula says, or nothing.
abstract contract Swaps is ExchangeRig {
    /// forge-config: default.fuzz.runs = 32
    function test_anExactInputBuysWhatTheFormulaSays(bool sellQuote, uint256 amountIn) public {
        openPool();
        amountIn = bound(amountIn, 1000, 10 * POOL_QUOTE);
        address token = sellQuote ? quote : base;
        (uint256 reserveIn, uint256 reserveOut) = (held(token, address(pair)), held(other(token), address(pair)));
        uint256 expected = amountIn * 997 * reserveOut / (reserveIn * 1000 + amountIn * 997);
        assertEq(router.getAmountOut(amountIn, reserveIn, reserveOut), expected, "getAmountOut()");

        router.swapExactTokensForTokens(amountIn, expected, path(token, other(token)), STRANGER, NO_DEADLINE);
        assertEq(held(other(token), STRANGER), expected, "the output");
        assertEq(held(token, address(pair)), reserveIn + amountIn, "the pool's input token");
    }

    /// forge-config: default.fuzz.runs = 32
    function test_anExactOutputCostsWhatTheFormulaSays(uint256 amountOut) public {
        openPool();
        amountOut = bound(amountOut, 1, POOL_BASE / 2);
        uint256 expected = POOL_QUOTE * amountOut * 1000 / ((POOL_BASE - amountOut) * 997) + 1;
        assertEq(router.getAmountIn(amountOut, POOL_QUOTE, POOL_BASE), expected, "getAmountIn()");

        uint256 before = held(quote, address(this));
        router.swapTokensForExactTokens(amountOut, expected, path(quote, base), STRANGER, NO_DEADLINE);
        assertEq(held(base, STRANGER), amountOut, "the output");
        assertEq(before - held(quote, address(this)), expected, "the cost");
    }

    function test_aSwapOutsideItsLimitsReverts() public {
        openPool();
        (address[] memory buy, address[] memory back) = (path(quote, base), path(base, quote));
        uint256 past = vm.getBlockTimestamp() - 1;
        vm.expectRevert();
        router.swapExactTokensForTokens(100e18, 50e18, buy, STRANGER, NO_DEADLINE);
        vm.expectRevert();
        router.swapTokensForExactTokens(50e18, 100e18, buy, STRANGER, NO_DEADLINE);
        vm.expectRevert();
        router.swapExactTokensForETH(100e18, 50e18, buy, STRANGER, NO_DEADLINE);
        vm.expectRevert();
        router.swapTokensForExactETH(50e18, 100e18, buy, STRANGER, NO_DEADLINE);
        vm.expectRevert();
        router.swapExactETHForTokens{value: 50e18}(100e18, back, STRANGER, NO_DEADLINE);
        vm.expectRevert();
        router.swapETHForExactTokens{value: 50e18}(100e18, back, STRANGER, NO_DEADLINE);
        vm.expectRevert();
        router.swapExactTokensForTokens(100e18, 0, buy, STRANGER, past);
        vm.expectRevert();
        router.swapTokensForExactTokens(1e18, 100e18, buy, STRANGER, past);
    }

    function test_aBadPathOrAmountReverts() public {
        openPool();
        vm.expectRevert();
        router.getAmountsOut(1e18, new address[](1));
        vm.expectRevert();
        router.getAmountsOut(1e18, path(quote, STRANGER));
        vm.expectRevert();
        router.getAmountsIn(POOL_BASE, path(quote, base));
        vm.expectRevert();
        router.getAmountOut(0, 1, 1);
        vm.expectRevert();
        router.quote(1, 0, 1);
        vm.expectRevert();
        router.swapExactETHForTokens{value: 1e18}(0, path(quote, base), STRANGER, NO_DEADLINE);
        vm.expectRevert();
        router.swapExactTokensForETH(1e18, 0, path(base, quote), STRANGER, NO_DEADLINE);
        assertEq(router.quote(3, 2, 10), 15, "quote()");
    }

    function test_aPathCrossesSeveralPairs() public {
        openPool();
        ThirdToken third = new ThirdToken();
        third.approve(address(router), type(uint256).max);
        router.addLiquidity(base, address(third), 1000e18, 7000e18, 0, 0, address(this), NO_DEADLINE);
        address[] memory tokens = new address[](3);
        (tokens[0], tokens[1], tokens[2]) = (quote, base, address(third));

        uint256 middle = router.getAmountOut(100e18, POOL_QUOTE, POOL_BASE);
        uint256[] memory amounts = router.swapExactTokensForTokens(100e18, 0, tokens, STRANGER, NO_DEADLINE);
        assertEq(amounts[1], middle, "the amount between the pairs");
        assertEq(third.balanceOf(STRANGER), router.getAmountOut(middle, 1000e18, 7000e18), "the output");
        router.swapTokensForExactTokens(5e18, 100e18, tokens, STRANGER, NO_DEADLINE);
        assertEq(third.balanceOf(STRANGER), amounts[2] + 5e18, "the exact output");
    }

    function test_theCoinTradesBothWaysAndTheRouterKeepsNothing() public {
        openPool();
        (address[] memory buy, address[] memory back) = (path(quote, base), path(base, quote));
        uint256 before = address(this).balance;
        uint256 bought = router.swapExactETHForTokens{value: 5e18}(0, back, STRANGER, NO_DEADLINE)[1];
        uint256 paid = router.swapETHForExactTokens{value: 9e18}(4e18, back, STRANGER, NO_DEADLINE)[0];
        assertEq(held(quote, STRANGER), bought + 4e18, "quote bought with the coin");
        assertEq(before - address(this).balance, 5e18 + paid, "coin spent after the refund");

        bought = router.swapExactTokensForETH(10e18, 0, buy, STRANGER, NO_DEADLINE)[1];
        router.swapTokensForExactETH(3e18, 10e18, buy, STRANGER, NO_DEADLINE);
        assertEq(STRANGER.balance, bought + 3e18, "coin bought");
        uint256 kept = address(router).balance + held(quote, address(router)) + held(base, address(router));
        assertEq(kept, 0, "what the router kept");
    }
}
