// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

import {IERC20} from "@openzeppelin/contracts/token/ERC20/IERC20.sol";
import {IUniswapV2Pair} from "satsuma/interfaces/IUniswapV2.sol";
import {ExchangeRig} from "satsuma/testing/ExchangeRig.sol";
import {Factory} from "../src/Factory.sol";

contract ExchangeTest is ExchangeRig {
    function test_noSequenceOfCallsDilutesAShare(uint96[8] memory moves) public {
        openPool();
        for (uint256 i; i < moves.length; ++i) {
            (uint256 backing, uint256 supply) = (_product(), pair.totalSupply());
            uint256 amount = bound(moves[i], 1e6, 100_000e18);
            uint256 kind = moves[i] % 4;
            if (kind < 2) sell(kind == 0 ? quote : base, amount);
            else if (kind == 2) router.addLiquidity(quote, base, amount, amount, 0, 0, address(this), NO_DEADLINE);
            else drain(bound(amount, 1, 5000));
            assertGe(
                _product() / pair.totalSupply() * 1e18 / pair.totalSupply(), backing / supply * 1e18 / supply, "backing"
            );
            assertTrue(_backed(), "isBacked()");
        }
    }

    function test_aPairIsBackedUntilTokensLeaveItUnpaidFor() public {
        assertTrue(_backed(), "isBacked() before there is a pair");
        openPool();
        IERC20(quote).transfer(address(pair), 1);
        drain(9990);
        assertTrue(_backed(), "isBacked() after a donation and a withdrawal");
        vm.prank(address(pair));
        IERC20(quote).transfer(STRANGER, 1e18);
        assertFalse(_backed(), "isBacked() after a theft");
        pair.sync();
        assertFalse(_backed(), "isBacked() once the reserves show the theft");
    }

    function test_aDonationCannotBlockTheFirstDeposit() public {
        IUniswapV2Pair unused = IUniswapV2Pair(factory.createPair(quote, base));
        IERC20(quote).transfer(address(unused), 1);
        unused.sync();
        openPool();
        assertNear(spotPrice(), 2e18, 1, "the opening price");
    }

    function test_aFirstDepositWithinTheLockedMinimumIsRefused() public {
        vm.expectRevert(bytes4(keccak256("NothingMinted()")));
        router.addLiquidity(quote, base, 1000, 1000, 0, 0, address(this), NO_DEADLINE);
    }

    function test_aPoolCanBeEmptiedAndUsedAgain() public {
        openPool();
        drain(10_000);
        assertEq(pair.totalSupply(), 1000, "the shares left");
        openPool();
        assertGe(sell(quote, 100e18), 49e18, "the output");
    }

    function test_errorsNameTheAmountsAtFault() public {
        openPool();
        address[] memory buy = path(quote, base);
        uint256 output = router.getAmountsOut(100e18, buy)[1];
        vm.expectRevert(abi.encodeWithSignature("BelowMinimum(uint256,uint256)", output, output + 1));
        router.swapExactTokensForTokens(100e18, output + 1, buy, address(this), NO_DEADLINE);
        vm.expectRevert(abi.encodeWithSignature("NoPair(address,address)", quote, STRANGER));
        router.getAmountsOut(1, path(quote, STRANGER));
    }

    function test_theRouterRefusesStrayCoin() public {
        (bool accepted,) = address(router).call{value: 1}("");
        assertFalse(accepted, "the router took coin that it could never return");
    }

    function _backed() private view returns (bool) {
        return Factory(address(factory)).isBacked(quote, base);
    }

    function _product() private view returns (uint256) {
        return held(quote, address(pair)) * held(base, address(pair));
    }
}
