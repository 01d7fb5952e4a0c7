// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

import {IERC20} from "@openzeppelin/contracts/token/ERC20/IERC20.sol";
import {ISMP_HOST} from "satsuma/interfaces/IIsmp.sol";
import {IMandate, IRemoteAccount, Outcome, Refusal} from "satsuma/interfaces/IMandate.sol";
import {OPERATIONS} from "satsuma/interfaces/IOperations.sol";
import {ExchangeRig} from "./ExchangeRig.sol";
import {IsmpStandIn} from "./IsmpStandIn.sol";
import {OperationsStandIn} from "./OperationsStandIn.sol";

/// @notice Deploys a mandate and its account, and plays operator and relayer. It knows only `IMandate.sol`.
/// @dev Most tests begin with `start()`. Messages wait in `host` until they are delivered.
abstract contract MandateRig is ExchangeRig {
    uint256 internal constant POSITION = 10_000e18;
    uint256 internal constant BLOCK_SECONDS = 2;
    address internal constant OPERATOR = address(0x09e);

    IsmpStandIn internal constant host = IsmpStandIn(ISMP_HOST);
    OperationsStandIn internal constant operations = OperationsStandIn(OPERATIONS);

    IMandate internal mandate;
    IRemoteAccount internal account;

    function setUp() public virtual override {
        vm.etch(ISMP_HOST, type(IsmpStandIn).runtimeCode);
        vm.etch(OPERATIONS, type(OperationsStandIn).runtimeCode);
        super.setUp();
        mandate = IMandate(deployed("mandate"));
        account = IRemoteAccount(deployed("account"));
        operations.setOperator(OPERATOR);
        operations.setActing(address(mandate), true);
    }

    /// @notice Opens the pool, funds the account and gets a price.
    function start() internal override {
        openPool();
        deposit(quote, POSITION);
        deposit(base, POSITION);
        awaitPrice();
    }

    function deposit(address token, uint256 amount) internal {
        IERC20(token).transfer(address(account), amount);
    }

    function askSwap(address tokenIn, uint256 amountIn, uint256 minOut) internal returns (Refusal) {
        uint256 id = mandate.nextRequestId();
        vm.prank(OPERATOR);
        return mandate.requestSwap(id, tokenIn, amountIn, minOut);
    }

    function askProbe(address tokenIn, uint256 amountIn, uint256 minOut) internal returns (Refusal) {
        uint256 id = mandate.nextRequestId();
        vm.prank(OPERATOR);
        return mandate.requestProbe(id, tokenIn, amountIn, minOut);
    }

    function askReport() internal returns (Refusal) {
        vm.prank(OPERATOR);
        return mandate.requestReport();
    }

    /// @notice Has a swap accepted at the floor, and returns its undelivered message.
    function send(address tokenIn, uint256 amountIn) internal returns (uint256 message) {
        assertEq(askSwap(tokenIn, amountIn, mandate.floor(tokenIn, amountIn)), Refusal.None, "a swap at the floor");
        return host.latest();
    }

    /// @notice Has a swap accepted that no pool can fill, and settles it.
    function fail(bool probe) internal {
        awaitPrice();
        uint256 amount = mandate.minSwapValue();
        Refusal refusal = probe ? askProbe(quote, amount, 100 * amount) : askSwap(quote, amount, 100 * amount);
        assertEq(refusal, Refusal.None, "a swap with an unfillable minimum");
        roundTrip(host.latest());
    }

    /// @notice Delivers a message one block later.
    function deliver(uint256 message) internal {
        skip(BLOCK_SECONDS);
        assertTrue(host.deliver(message), "a genuine message was rejected");
    }

    /// @notice Delivers a message to the account, and returns the undelivered snapshot that answers it.
    function execute(uint256 message) internal returns (uint256 snapshot) {
        snapshot = host.nonce();
        deliver(message);
        assertEq(host.nonce(), snapshot + 1, "messages dispatched, after the account's answer");
    }

    function roundTrip(uint256 message) internal {
        deliver(execute(message));
    }

    /// @notice Has a stranger take a snapshot now, and returns it undelivered.
    function publish() internal returns (uint256 snapshot) {
        snapshot = host.nonce();
        vm.prank(STRANGER);
        account.publish();
        assertEq(host.nonce(), snapshot + 1, "messages dispatched, after publish()");
    }

    /// @notice Asks for reports as they fall due until the price is usable.
    function awaitPrice() internal {
        uint256 giveUpAt = vm.getBlockTimestamp() + 180;
        while (!mandate.priceUsable()) {
            assertTrue(vm.getBlockTimestamp() < giveUpAt, "no usable price after 180 seconds of reports");
            if (mandate.reportDue()) {
                assertEq(askReport(), Refusal.None, "a report that is due");
                roundTrip(host.latest());
            }
            skip(BLOCK_SECONDS);
        }
    }

    function assertBooksMatch() internal view {
        assertEq(mandate.recorded(quote), held(quote, address(account)), "recorded(quote) against the real balance");
        assertEq(mandate.recorded(base), held(base, address(account)), "recorded(base) against the real balance");
    }

    function assertUntraded() internal view {
        assertEq(held(quote, address(account)), POSITION, "the account's quote, when nothing should have moved");
        assertEq(held(base, address(account)), POSITION, "the account's base, when nothing should have moved");
    }

    function assertCounts(uint256 executed, uint256 failed, uint256 timedOut, uint256 pending) internal view {
        assertEq(mandate.executedCount(), executed, "executedCount()");
        assertEq(mandate.failedCount(), failed, "failedCount()");
        assertEq(mandate.timedOutCount(), timedOut, "timedOutCount()");
        assertEq(mandate.pendingSeq() == 0 ? 0 : 1, pending, "instructions pending");
        assertEq(mandate.acceptedCount(), executed + failed + timedOut + pending, "acceptedCount()");
    }

    function assertEq(Refusal actual, Refusal expected, string memory what) internal pure {
        assertEq(uint256(actual), uint256(expected), string.concat("the Refusal code for ", what));
    }

    function assertEq(Outcome actual, Outcome expected, string memory what) internal pure {
        assertEq(uint256(actual), uint256(expected), string.concat("the Outcome code for ", what));
    }
}
