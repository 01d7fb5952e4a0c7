// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

import {IERC20} from "@openzeppelin/contracts/token/ERC20/IERC20.sol";
import {ISMP_HOST, PostRequest} from "satsuma/interfaces/IIsmp.sol";
import {Outcome} from "satsuma/interfaces/IMandate.sol";
import {IsmpStandIn} from "satsuma/testing/IsmpStandIn.sol";
import {MandateRig} from "satsuma/testing/MandateRig.sol";
import {Mandate} from "../src/Mandate.sol";
import {RemoteAccount} from "../src/RemoteAccount.sol";
import {BASE, QUOTE} from "../src/Units.sol";
import {Header, Kind, Snapshot} from "../src/Wire.sol";

/// @notice The mandate against an account that has gone wrong, and both against a host or router that has.
abstract contract Audit is MandateRig {
    uint256 private constant LIES = 9;

    function test_aSnapshotThatCannotBeTrueHaltsAndIsNotAdopted() public {
        start();
        PostRequest memory receipt = host.request(execute(send(quote, 100e18)));
        for (uint256 lie; lie < LIES; ++lie) {
            uint256 saved = vm.snapshotState();
            (Header memory header, Snapshot memory snapshot) = abi.decode(receipt.body, (Header, Snapshot));
            _tell(lie, snapshot);
            assertTrue(_inject(receipt, abi.encode(header, snapshot)), "the evidence was reverted");
            assertTrue(mandate.halted(), string.concat("not halted by lie ", vm.toString(lie)));
            assertEq(mandate.recorded(quote), POSITION, "the books");
            assertCounts({executed: 0, failed: 0, timedOut: 0, pending: 1});
            vm.revertToState(saved);
        }
    }

    function test_aSwapThatRanAfterItWasWrittenOffHalts() public {
        start();
        uint256 message = send(quote, 100e18);
        uint256 receipt = execute(message);
        host.injectTimeout(host.request(message));
        deliver(receipt);
        assertTrue(mandate.halted(), "halted()");
    }

    function test_theInvariantsSurviveADonationAndAPulledPoolButNotALoss() public {
        (Mandate home, RemoteAccount remote) = (Mandate(address(mandate)), RemoteAccount(address(account)));
        start();
        uint256 message = send(quote, 1000e18);
        assertEq(home.valueInFlight(), 1000e18, "valueInFlight()");
        assertNear(home.lossInFlight(), 50e18, 1, "lossInFlight()");
        assertTrue(home.countsAddUp(), "countsAddUp() with a swap pending");
        deposit(base, 1e18);
        drain(9990);
        roundTrip(message);
        assertTrue(home.countsAddUp() && home.auditClean(), "the mandate's invariants");
        assertTrue(remote.solvent() && remote.allowancesCleared(), "the account's invariants");

        vm.startPrank(address(account));
        IERC20(quote).transfer(STRANGER, 1);
        IERC20(base).approve(address(router), 1);
        vm.stopPrank();
        assertFalse(remote.solvent() || remote.allowancesCleared(), "the account's invariants, after a theft");
        deliver(publish());
        assertFalse(home.auditClean(), "auditClean() after a theft");
    }

    function test_theHeaderIsCheckedAndAppendedFieldsAreIgnored() public {
        start();
        PostRequest memory receipt = host.request(execute(send(quote, 100e18)));
        (Header memory header, Snapshot memory snapshot) = abi.decode(receipt.body, (Header, Snapshot));
        assertFalse(_inject(receipt, abi.encode(Header(2, header.kind, header.channel), snapshot)), "another version");
        assertFalse(_inject(receipt, abi.encode(Header(1, Kind.Swap, header.channel), snapshot)), "another kind");
        assertFalse(_inject(receipt, abi.encode(Header(1, header.kind, 0), snapshot)), "another channel");
        assertFalse(_inject(receipt, abi.encode(header)), "no payload");
        assertTrue(_inject(receipt, abi.encode(header, snapshot, 7)), "an appended field");
        assertCounts({executed: 1, failed: 0, timedOut: 0, pending: 0});
    }

    function test_anOutcomeSurvivesAHostThatRefusesTheReply() public {
        start();
        uint256 message = send(quote, 100e18);
        bytes4 dispatch = bytes4(keccak256("dispatch((bytes,bytes,bytes,uint64,uint256,address))"));
        vm.mockCallRevert(ISMP_HOST, abi.encodePacked(dispatch), "");
        deliver(message);
        assertTrue(account.publicationDue(), "publicationDue()");
        vm.clearMockedCalls();
        deliver(publish());
        assertCounts({executed: 1, failed: 0, timedOut: 0, pending: 0});
    }

    function test_aRouterThatRevertsIsAFailureNotALostMessage() public {
        start();
        vm.mockCallRevert(address(router), abi.encodePacked(router.swapExactTokensForTokens.selector), new bytes(9999));
        roundTrip(send(quote, 100e18));
        assertEq(mandate.lastOutcome(), Outcome.SwapReverted, "a reverting router");
        assertUntraded();
    }

    function test_aDeliveryWithoutGasForTheWorstCaseIsRejected() public {
        start();
        assertFalse(host.inject(host.request(send(quote, 100e18)), 2_000_000), "a delivery short of its allowance");
        assertUntraded();
    }

    /// forge-config: default.fuzz.runs = 24
    function test_anyRelayingEndsWithTrueBooksAndNoHalt(uint256 seed) public {
        start();
        for (uint256 i; i < 40; ++i) {
            _act(uint256(keccak256(abi.encode(seed, i))));
        }
        skip(mandate.timeoutSeconds());
        deliver(publish());
        assertFalse(mandate.halted(), "halted()");
        assertBooksMatch();
        assertCounts(mandate.executedCount(), mandate.failedCount(), mandate.timedOutCount(), 0);
        assertEq(mandate.reconciledCount(), mandate.failedCount() + mandate.timedOutCount(), "reconciledCount()");
    }

    function _act(uint256 dice) private {
        uint256 action = dice % 8;
        dice /= 8;
        skip(1);
        uint256 message = host.latest() - (dice % 4 == 0 ? dice / 4 % host.nonce() : 0);
        if (action < 2) {
            address token = action == 0 ? quote : base;
            askSwap(token, 100e18, mandate.floor(token, 100e18) * (dice % 5 == 0 ? 2 : 1));
        } else if (action == 2) {
            deposit(base, dice % 1e18);
            publish();
        } else if (action == 3) {
            skip(dice % 100);
        } else if (!host.expired(message)) {
            // Unlike the real host, this may repeat a message.
            if (host.status(message) == IsmpStandIn.Status.Waiting) host.deliver(message);
            else host.inject(host.request(message), host.CALLBACK_GAS());
        } else if (host.status(message) == IsmpStandIn.Status.Waiting) {
            host.timeOut(message);
        }
    }

    function _tell(uint256 lie, Snapshot memory snapshot) private pure {
        if (lie == 0) snapshot.books[BASE].balance += 1;
        if (lie == 1) snapshot.lastSwap.requestHash = 0;
        if (lie == 2) snapshot.lastSwap.amountIn += 1;
        if (lie == 3) snapshot.lastSwap.outcome = Outcome.OutputTooLow;
        if (lie == 4) snapshot.lastSwap.outcome = Outcome.TimedOut;
        if (lie == 5) snapshot.highSeq += 1;
        // The rest add up, and are still false.
        if (lie == 6) {
            snapshot.books[QUOTE].sold += 1;
            snapshot.books[QUOTE].balance -= 1;
        }
        if (lie == 7) {
            snapshot.books[QUOTE].deposited -= 1;
            snapshot.books[QUOTE].balance -= 1;
        }
        if (lie == 8) {
            snapshot.lastSwap.amountOut -= 10e18;
            snapshot.books[BASE].bought -= 10e18;
            snapshot.books[BASE].balance -= 10e18;
        }
    }

    function _inject(PostRequest memory genuine, bytes memory body) private returns (bool) {
        PostRequest memory altered = abi.decode(abi.encode(genuine), (PostRequest));
        altered.body = body;
        return host.inject(altered, host.CALLBACK_GAS());
    }
}
