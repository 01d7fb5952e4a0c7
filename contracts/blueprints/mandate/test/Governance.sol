// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

import {ERC1967Utils} from "@openzeppelin/contracts/proxy/ERC1967/ERC1967Utils.sol";
import {Initializable} from "@openzeppelin/contracts/proxy/utils/Initializable.sol";
import {IERC20} from "@openzeppelin/contracts/token/ERC20/IERC20.sol";
import {Outcome, Refusal} from "satsuma/interfaces/IMandate.sol";
import {MandateRig} from "satsuma/testing/MandateRig.sol";
import {AccountTrading, Guards} from "../src/AccountTrading.sol";
import {Endpoint, Setup} from "../src/Endpoint.sol";
import {Limits} from "../src/Limits.sol";
import {Mandate} from "../src/Mandate.sol";
import {RemoteAccount} from "../src/RemoteAccount.sol";
import {Swap} from "../src/Wire.sol";

/// @notice What governance can do beyond the required interface, and that nobody else can.
abstract contract Governance is MandateRig {
    function test_settingsAreGovernancesAlone() public {
        Limits memory limits = _home().limits();
        vm.expectPartialRevert(Endpoint.NotAdmin.selector);
        _home().setLimits(limits);
        vm.expectPartialRevert(Endpoint.NotAdmin.selector);
        _home().setAnchor(1);
        vm.expectPartialRevert(Endpoint.NotAdmin.selector);
        _home().resetBreaker();
        vm.expectPartialRevert(Endpoint.NotAdmin.selector);
        _remote().setGuards(Guards(1, 1, 1));
        vm.expectPartialRevert(Endpoint.NotAdmin.selector);
        _remote().setRouter(router);
        vm.expectPartialRevert(AccountTrading.NotSelf.selector);
        _remote().fill(Swap(1, 0, quote, 1, 0), 0, [uint256(1), 1]);
    }

    function test_neitherProxyNorImplementationCanBeInitialisedAgain() public {
        Setup memory setup = Setup(STRANGER, address(0), "a", "b", quote, base);
        Limits memory limits = _home().limits();
        address[2] memory homes = [address(mandate), _codeOf(address(mandate))];
        address[2] memory remotes = [address(account), _codeOf(address(account))];
        for (uint256 i; i < 2; ++i) {
            vm.expectRevert(Initializable.InvalidInitialization.selector);
            Mandate(homes[i]).initialize(setup, 1, limits);
            vm.expectRevert(Initializable.InvalidInitialization.selector);
            RemoteAccount(remotes[i]).initialize(setup, STRANGER, STRANGER, router, Guards(1, 1, 1));
        }
    }

    function test_newLimitsKeepWhatWasSpentAndMustBeCoherent() public {
        start();
        roundTrip(send(quote, 1000e18));
        Limits memory limits = _home().limits();
        (limits.turnoverCap, limits.budgetWindow) = (1200e18, 7200);
        vm.startPrank(deployed("timelock"));
        _home().setLimits(limits);
        assertEq(mandate.turnoverLeft(), 200e18, "turnoverLeft()");
        limits.minSwapValue = limits.maxSwapValue + 1;
        vm.expectRevert(Endpoint.BadArgument.selector);
        _home().setLimits(limits);
    }

    function test_anUpgradeKeepsTheSwapInFlightAndDropsThePrice() public {
        start();
        deploySuccessor();
        // To the successor's copy of the code and back, which shows that an upgrade leaves the way open for the next.
        address[2] memory homes = [_codeOf(deployed("successor.mandate")), _codeOf(address(mandate))];
        address[2] memory remotes = [_codeOf(deployed("successor.account")), _codeOf(address(account))];
        for (uint256 i; i < 2; ++i) {
            uint256 message = send(quote, 100e18);
            uint256 turnoverLeft = mandate.turnoverLeft();
            _upgrade(address(account), deployed("executor"), remotes[i]);
            _upgrade(address(mandate), deployed("timelock"), homes[i]);
            assertFalse(mandate.priceValid(), "priceValid()");
            roundTrip(message);
            assertCounts({executed: i + 1, failed: 0, timedOut: 0, pending: 0});
            assertEq(mandate.turnoverLeft(), turnoverLeft, "turnoverLeft()");
            assertBooksMatch();
        }
    }

    function test_theBreakerWaitsLongerEachTimeUntilItIsReset() public {
        start();
        for (uint256 i; i < 3; ++i) {
            fail({probe: false});
        }
        skip(300);
        fail({probe: false});
        skip(599);
        assertTrue(mandate.breakerOpen(), "breakerOpen() after a failed retry");
        vm.prank(deployed("timelock"));
        _home().resetBreaker();
        assertFalse(mandate.breakerOpen(), "breakerOpen() after a reset");
    }

    function test_anAnchorMovedByVoteAdmitsAPriceOutsideTheOldBand() public {
        start();
        dump(quote, 5000);
        skip(250);
        deliver(publish());
        assertEq(askSwap(quote, 100e18, 100e18), Refusal.StalePrice, "a price outside the band");
        vm.prank(deployed("timelock"));
        _home().setAnchor(3e18);
        awaitPrice();
        assertNear(mandate.price(), spotPrice(), 100, "price()");
    }

    function test_theAccountRefusesASwapTooLargeForThePool() public {
        start();
        vm.prank(deployed("executor"));
        _remote().setGuards(Guards(50_000e18, 5, 500));
        roundTrip(send(quote, 501e18));
        assertEq(mandate.lastOutcome(), Outcome.TooLargeForPool, "a swap above 0.05% of the reserve");
    }

    function test_aFrozenTokenDoesNotTrapTheOther() public {
        start();
        vm.mockCallRevert(quote, abi.encodePacked(IERC20.transfer.selector), "");
        vm.startPrank(deployed("executor"));
        account.recover();
        assertEq(held(base, address(account)), 0, "the account's base");
        vm.clearMockedCalls();
        account.recover();
        vm.stopPrank();
        deliver(host.latest());
        assertEq(mandate.recorded(quote) + mandate.recorded(base), 0, "the books");
        assertFalse(mandate.halted(), "halted()");
    }

    function test_recoverySettlesASwapWhoseReceiptWasLost() public {
        start();
        execute(send(quote, 100e18));
        vm.prank(deployed("executor"));
        account.recover();
        deliver(host.latest());
        assertCounts({executed: 1, failed: 0, timedOut: 0, pending: 0});
        assertBooksMatch();
    }

    function _upgrade(address proxy, address admin, address code) private {
        vm.prank(admin);
        Endpoint(proxy).upgradeToAndCall(code, "");
        assertEq(_codeOf(proxy), code, "the implementation");
    }

    function _codeOf(address proxy) private view returns (address) {
        return address(uint160(uint256(vm.load(proxy, ERC1967Utils.IMPLEMENTATION_SLOT))));
    }

    function _home() private view returns (Mandate) {
        return Mandate(address(mandate));
    }

    function _remote() private view returns (RemoteAccount) {
        return RemoteAccount(address(account));
    }
}
