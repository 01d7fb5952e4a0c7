// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

import {Math} from "@openzeppelin/contracts/utils/math/Math.sol";
import {ExchangeRig} from "satsuma/testing/ExchangeRig.sol";

/// @notice Providers get out what they put in, and only they can take it.
abstract contract Liquidity is ExchangeRig {
    struct Permit {
        uint8 v;
        bytes32 r;
        bytes32 s;
    }

    uint256 private constant PROVIDER_KEY = 0xa11ce;
    uint256 private constant SHARES = 1000e18;

    function test_theFirstDepositCreatesThePairAndLocksTheMinimum() public {
        openPool();
        uint256 supply = Math.sqrt(POOL_QUOTE * POOL_BASE);
        assertEq(pair.MINIMUM_LIQUIDITY(), 1000, "MINIMUM_LIQUIDITY()");
        assertEq(pair.totalSupply(), supply, "totalSupply()");
        assertEq(pair.balanceOf(address(this)), supply - 1000, "the first provider's shares");
        assertEq(spotPrice(), 2e18, "the opening price");
    }

    function test_laterDepositsKeepTheRatio() public {
        openPool();
        uint256 supply = pair.totalSupply();
        (uint256 paidQuote, uint256 paidBase, uint256 shares) =
            router.addLiquidity(quote, base, 1000e18, 9000e18, 0, 0, STRANGER, NO_DEADLINE);
        assertEq(paidQuote, 1000e18, "quote paid");
        assertEq(paidBase, 500e18, "base paid");
        assertEq(shares, supply / 1000, "shares issued");
        assertEq(pair.balanceOf(STRANGER), shares, "the recipient's shares");

        (paidQuote,,) = router.addLiquidity(quote, base, 9000e18, 500e18, 0, 0, STRANGER, NO_DEADLINE);
        assertEq(paidQuote, 1000e18, "quote paid when base is the scarcer");
    }

    function test_aWithdrawalChangesDepthAndLeavesThePrice() public {
        openPool();
        drain(9990);
        assertNear(held(quote, address(pair)), POOL_QUOTE / 1000, 1, "the quote left");
        assertNear(spotPrice(), 2e18, 1, "the price");
    }

    function test_feesGoToProviders() public {
        openPool();
        sell(base, sell(quote, 100_000e18));
        (uint256 quoteOut, uint256 baseOut) =
            router.removeLiquidity(quote, base, pair.balanceOf(address(this)), 0, 0, STRANGER, NO_DEADLINE);
        assertEq(held(quote, STRANGER), quoteOut, "quote received");
        assertNear(baseOut, POOL_BASE, 1, "base returned");
        assertGe(quoteOut, POOL_QUOTE + 500e18, "quote returned, with the fees");
    }

    function test_providersMinimumsAndDeadlinesHold() public {
        openPool();
        uint256 past = vm.getBlockTimestamp() - 1;
        vm.expectRevert();
        router.addLiquidity(quote, base, 1000e18, 9000e18, 0, 501e18, STRANGER, NO_DEADLINE);
        vm.expectRevert();
        router.addLiquidity(quote, base, 9000e18, 500e18, 1001e18, 0, STRANGER, NO_DEADLINE);
        vm.expectRevert();
        router.addLiquidity(quote, base, 1000e18, 500e18, 0, 0, STRANGER, past);
        vm.expectRevert();
        router.removeLiquidity(quote, base, SHARES, 1415e18, 0, STRANGER, NO_DEADLINE);
        vm.expectRevert();
        router.removeLiquidity(quote, base, SHARES, 0, 708e18, STRANGER, NO_DEADLINE);
        vm.expectRevert();
        router.removeLiquidity(quote, base, SHARES, 0, 0, STRANGER, past);
        router.removeLiquidity(quote, base, SHARES, 1414e18, 707e18, STRANGER, past + 1);
    }

    function test_theCoinGoesInAndOutAndTheExcessIsRefunded() public {
        openPool();
        uint256 before = address(this).balance;
        (, uint256 paid, uint256 shares) =
            router.addLiquidityETH{value: 900e18}(quote, 1000e18, 0, 0, address(this), NO_DEADLINE);
        assertEq(paid, 500e18, "coin paid");
        assertEq(before - address(this).balance, paid, "coin spent after the refund");

        (uint256 quoteOut, uint256 coinOut) = router.removeLiquidityETH(quote, shares, 0, 0, STRANGER, NO_DEADLINE);
        assertBetween(coinOut, paid - 10, paid, "coin returned");
        assertEq(STRANGER.balance, coinOut, "coin received");
        assertEq(held(quote, STRANGER), quoteOut, "quote received");
    }

    function test_aPermitWithdrawsWithoutAnApproval() public {
        (address provider, Permit memory permit) = _sign(type(uint256).max);
        vm.prank(provider);
        router.removeLiquidityWithPermit(
            quote, base, SHARES, 0, 0, provider, NO_DEADLINE, true, permit.v, permit.r, permit.s
        );
        assertEq(pair.balanceOf(provider), 0, "the provider's shares");
    }

    function test_aFrontRunPermitStillWithdraws() public {
        (address provider, Permit memory permit) = _frontRun();
        vm.prank(provider);
        router.removeLiquidityWithPermit(
            quote, base, SHARES, 0, 0, provider, NO_DEADLINE, false, permit.v, permit.r, permit.s
        );
        assertGe(held(base, provider), 707e18, "base received");
    }

    function test_aFrontRunPermitStillWithdrawsTheCoin() public {
        (address provider, Permit memory permit) = _frontRun();
        vm.prank(provider);
        router.removeLiquidityETHWithPermit(
            quote, SHARES, 0, 0, provider, NO_DEADLINE, false, permit.v, permit.r, permit.s
        );
        assertGe(provider.balance, 707e18, "coin received");
    }

    function test_aPermitServesOnlyItsSignerAndOnlyOnce() public {
        (address provider, Permit memory permit) = _frontRun();
        vm.expectRevert();
        pair.permit(provider, address(router), SHARES, NO_DEADLINE, permit.v, permit.r, permit.s);
        vm.expectRevert();
        pair.permit(provider, STRANGER, SHARES, NO_DEADLINE, permit.v, permit.r, permit.s);
        vm.prank(STRANGER);
        vm.expectRevert();
        router.removeLiquidityWithPermit(
            quote, base, SHARES, 0, 0, STRANGER, NO_DEADLINE, false, permit.v, permit.r, permit.s
        );
    }

    function _frontRun() private returns (address provider, Permit memory permit) {
        (provider, permit) = _sign(SHARES);
        vm.prank(STRANGER);
        pair.permit(provider, address(router), SHARES, NO_DEADLINE, permit.v, permit.r, permit.s);
    }

    function _sign(uint256 allowance) private returns (address provider, Permit memory permit) {
        openPool();
        provider = vm.addr(PROVIDER_KEY);
        pair.transfer(provider, SHARES);
        bytes32 kind = keccak256("Permit(address owner,address spender,uint256 value,uint256 nonce,uint256 deadline)");
        bytes32 content = keccak256(abi.encode(kind, provider, router, allowance, 0, NO_DEADLINE));
        (permit.v, permit.r, permit.s) =
            vm.sign(PROVIDER_KEY, keccak256(abi.encodePacked(hex"1901", pair.DOMAIN_SEPARATOR(), content)));
    }
}
