// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

import {IERC20} from "@openzeppelin/contracts/token/ERC20/IERC20.sol";
import {Math} from "@openzeppelin/contracts/utils/math/Math.sol";
import {IUniswapV2Callee, IUniswapV2Pair} from "satsuma/interfaces/IUniswapV2.sol";
import {ExchangeRig} from "satsuma/testing/ExchangeRig.sol";

/// @notice The factory, and a pair against callers who go around the router.
abstract contract Pairs is ExchangeRig, IUniswapV2Callee {
    function test_theFactoryMakesOnePairForTwoTokens() public {
        assertEq(router.factory(), address(factory), "the router's factory()");
        assertEq(router.WETH(), base, "WETH()");
        assertEq(factory.getPair(quote, base), address(0), "getPair() before there is one");
        IUniswapV2Pair made = IUniswapV2Pair(factory.createPair(quote, base));
        assertEq(factory.getPair(base, quote), address(made), "getPair() in the other order");
        assertEq(factory.allPairs(0), address(made), "allPairs(0)");
        assertEq(factory.allPairsLength(), 1, "allPairsLength()");
        assertEq(made.factory(), address(factory), "the pair's factory()");
        assertEq(made.token0(), quote < base ? quote : base, "token0()");
        assertEq(made.token1(), quote < base ? base : quote, "token1()");

        vm.expectRevert();
        factory.createPair(base, quote);
        vm.expectRevert();
        factory.createPair(quote, quote);
        vm.expectRevert();
        factory.createPair(quote, address(0));
    }

    /// forge-config: default.fuzz.runs = 32
    function test_aPairPaysNotOneUnitMoreThanTheFormula(bool zeroForOne, uint256 amountIn) public {
        openPool();
        amountIn = bound(amountIn, 1000, POOL_QUOTE);
        address token = zeroForOne ? pair.token0() : pair.token1();
        uint256 most = router.getAmountsOut(amountIn, path(token, other(token)))[1];
        IERC20(token).transfer(address(pair), amountIn);
        vm.expectRevert();
        pair.swap(zeroForOne ? 0 : most + 1, zeroForOne ? most + 1 : 0, STRANGER, "");
        pair.swap(zeroForOne ? 0 : most, zeroForOne ? most : 0, STRANGER, "");
    }

    function test_nothingComesOfNothing() public {
        openPool();
        vm.expectRevert();
        pair.swap(1, 0, STRANGER, "");
        vm.expectRevert();
        pair.mint(STRANGER);
        IERC20(quote).transfer(address(pair), 1e18);
        vm.expectRevert();
        pair.mint(STRANGER);
        vm.prank(STRANGER);
        vm.expectRevert();
        pair.transferFrom(address(this), STRANGER, 1);
    }

    function test_aFlashSwapMustBeRepaidWithTheFeeAndCannotReenter() public {
        openPool();
        vm.expectRevert();
        pair.swap(997e18, 0, address(this), abi.encode(1000e18 - 1));
        pair.swap(997e18, 0, address(this), abi.encode(1000e18));
    }

    function uniswapV2Call(address sender, uint256, uint256, bytes calldata data) external {
        assertEq(sender, address(this), "the flash swap's sender");
        IERC20(pair.token0()).transfer(address(pair), abi.decode(data, (uint256)));
        bytes[3] memory calls = [
            abi.encodeCall(pair.sync, ()),
            abi.encodeCall(pair.skim, STRANGER),
            abi.encodeCall(pair.swap, (0, 1, STRANGER, ""))
        ];
        for (uint256 i; i < calls.length; ++i) {
            (bool entered,) = address(pair).call(calls[i]);
            assertFalse(entered, "the pair was re-entered during a flash swap");
        }
    }

    function test_aDonationCountsOnlyOnceSynced() public {
        openPool();
        IERC20 token = IERC20(pair.token0());
        (uint256 reserve,,) = pair.getReserves();
        token.transfer(address(pair), 5e18);
        pair.skim(STRANGER);
        assertEq(token.balanceOf(STRANGER), 5e18, "the amount skimmed");
        token.transfer(address(pair), 7e18);
        pair.sync();
        (uint256 synced,,) = pair.getReserves();
        assertEq(synced, reserve + 7e18, "the reserve after sync()");
    }

    function test_reservesBeyond112BitsAreRefused() public {
        openPool();
        vm.deal(address(this), 2 ** 112);
        (bool wrapped,) = base.call{value: 2 ** 112}("");
        assertTrue(wrapped && IERC20(base).transfer(address(pair), 2 ** 112), "the donation failed");
        vm.expectRevert();
        pair.sync();
    }

    function test_accumulatorsWeighOldReservesByTimeAndIgnoreTheCurrentBlock() public {
        // Across the point at which the pair's 32-bit clock wraps.
        vm.warp(2 ** 32 - 4);
        openPool();
        (uint256 reserve0, uint256 reserve1,) = pair.getReserves();
        skip(10);
        sell(base, sell(quote, POOL_QUOTE));

        assertEq(pair.price0CumulativeLast(), (reserve1 << 112) / reserve0 * 10, "price0CumulativeLast()");
        assertEq(pair.price1CumulativeLast(), (reserve0 << 112) / reserve1 * 10, "price1CumulativeLast()");
        uint256 expected = 2 ** 128 / Math.sqrt(reserve0 * reserve1) * 10;
        assertNear(pair.secondsPerLiquidityCumulativeLast(), expected, 1, "secondsPerLiquidityCumulativeLast()");
        (,, uint256 storedAt) = pair.getReserves();
        assertEq(storedAt, 6, "blockTimestampLast");
    }
}
