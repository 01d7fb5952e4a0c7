// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

import {Math} from "@openzeppelin/contracts/utils/math/Math.sol";
import {IMandate, Instruction, Outcome} from "satsuma/interfaces/IMandate.sol";
import {MigrationRig} from "satsuma/testing/MigrationRig.sol";
import {Vm} from "satsuma/testing/Vm.sol";

/// @notice Keeps its own record of what really happened, from token balances and the clock, and holds the contracts
/// to it. It reads no message and believes no book.
abstract contract Witness is MigrationRig {
    struct Trade {
        Instruction order;
        uint256 price;
        uint256 priceTakenAt;
        uint256 ranAt;
        uint256 amountOut;
        Outcome outcome;
    }

    /// @dev How things stood when a message was sent.
    struct Moment {
        uint256 time;
        uint256[2] held;
        uint256 trade; // one more than its index, if the message is a swap
    }

    IMandate[2] internal mandates;
    address[2] internal accounts;
    /// @dev What both accounts and the treasury should hold between them.
    mapping(address token => uint256) internal owned;
    bool internal haltedByVote;

    Trade[] private _trades;
    Moment[] private _moments;
    mapping(address mandate => uint256) private _adopted;
    mapping(address mandate => uint256) private _priceTakenAt;
    uint256 private _executed;
    uint256 private _timedOut;
    uint256 private _failed;
    uint256 private _lowestPrice = type(uint256).max;
    uint256 private _highestPrice;

    /// @notice Lets time pass, which is all that gives the pool's price any weight.
    function wait(uint256 seconds_) internal {
        (_lowestPrice, _highestPrice) = (Math.min(_lowestPrice, spotPrice()), Math.max(_highestPrice, spotPrice()));
        skip(seconds_);
    }

    /// @notice Must follow any call that may send a message, before tokens move again.
    function noteMessages() internal {
        for (uint256 id = _moments.length; id < host.nonce(); ++id) {
            _moments.push(Moment(vm.getBlockTimestamp(), _holdings(address(bytes20(host.request(id).from))), 0));
        }
    }

    function noteAccepted(IMandate by) internal {
        assertEq(address(by), address(mandate), "the mandate that accepted a swap");
        assertEq(migrating.successor(), by == heir ? address(heir) : address(0), "successor(), as a swap is accepted");
        assertFalse(haltedByVote, "a swap was accepted during a halt");
        noteMessages();
        _trades.push(Trade(by.pending(), by.price(), _priceTakenAt[address(by)], 0, 0, Outcome.None));
        _moments[host.latest()].trade = _trades.length;
    }

    /// @notice Makes a call to the host about `message`, and judges what came of it.
    function carry(uint256 message, bytes memory input) internal {
        address receiver = address(bytes20(host.request(message).to));
        uint256[2] memory before = _holdings(receiver);
        bool toMandate = receiver == address(mandates[0]) || receiver == address(mandates[1]);
        uint256 observedAt = toMandate ? IMandate(receiver).priceObservedAt() : 0;
        vm.recordLogs();
        (bool ok,) = address(host).call(input);
        assertTrue(ok, "the test broke a rule of the host");
        Vm.Log[] memory logs = vm.getRecordedLogs();
        noteMessages();

        uint256 trade = _moments[message].trade;
        if (trade != 0) _judgeDelivery(_trades[trade - 1], before, _holdings(receiver));
        if (toMandate && IMandate(receiver).priceObservedAt() != observedAt) _judgePrice(IMandate(receiver), message);
        for (uint256 i; i < logs.length; ++i) {
            if (logs[i].topics[0] == IMandate.Settled.selector) _judgeSettlement(logs[i]);
            if (logs[i].topics[0] == IMandate.Recorded.selector) _judgeBooks(IMandate(receiver), message);
        }
    }

    function assertInvariants() internal view {
        assertFalse(mandates[0].ready() && mandates[1].ready(), "two mandates are ready");
        assertTrue(mandate.halted() == haltedByVote, "halted() is not what governance made it");
        assertCounts(_executed, _failed, _timedOut, _trades.length - _executed - _failed - _timedOut);
        for (uint256 side; side < 2; ++side) {
            address token = side == 0 ? quote : base;
            uint256 total = held(token, accounts[0]) + held(token, accounts[1]) + held(token, deployed("treasury"));
            assertEq(total, owned[token], "tokens conserved");
        }
    }

    function _judgeDelivery(Trade storage trade, uint256[2] memory before, uint256[2] memory afterwards) private {
        if (before[0] == afterwards[0] && before[1] == afterwards[1]) return;
        assertEq(trade.ranAt, 0, "a swap ran twice; first at");
        assertEq(trade.outcome, Outcome.None, "a swap ran after it was settled");
        Instruction memory order = trade.order;
        uint256 side = order.tokenIn == quote ? 0 : 1;
        assertEq(before[side] - afterwards[side], order.amountIn, "the amount sold");
        (trade.ranAt, trade.amountOut) = (vm.getBlockTimestamp(), afterwards[1 - side] - before[1 - side]);
        owned[order.tokenIn] -= order.amountIn;
        owned[other(order.tokenIn)] += trade.amountOut;

        (uint256 sold, uint256 bought) = _values(trade);
        assertGe(bought + 1, sold * mandate.floorBps() / 10_000, "the value bought, against the floor");
        assertLe(trade.ranAt - trade.priceTakenAt, mandate.maxPriceAge(), "the true age of a swap's price");
        _judgeBudgets();
    }

    function _judgeBudgets() private view {
        (uint256 turnover, uint256 loss) = (0, 0);
        uint256 since = vm.getBlockTimestamp() - mandate.budgetWindow();
        for (uint256 i; i < _trades.length; ++i) {
            if (_trades[i].ranAt <= since) continue;
            (uint256 sold, uint256 bought) = _values(_trades[i]);
            turnover += sold;
            loss += Math.saturatingSub(sold, bought);
        }
        assertLe(turnover, mandate.turnoverCap(), "turnover in one window");
        assertLe(loss, mandate.lossCap(), "loss in one window");
    }

    function _judgePrice(IMandate receiver, uint256 message) private {
        _priceTakenAt[address(receiver)] = _moments[message].time;
        assertBetween(receiver.price(), _lowestPrice - 1, _highestPrice + 1, "price(), against prices that lasted");
    }

    /// @dev Only the newest swap can be pending.
    function _judgeSettlement(Vm.Log memory log) private {
        Trade storage trade = _trades[_trades.length - 1];
        assertEq(uint256(log.topics[1]), trade.order.seq, "the swap that was settled");
        assertEq(trade.outcome, Outcome.None, "a swap was settled twice");
        (, Outcome outcome, uint256 amountOut) = abi.decode(log.data, (bool, Outcome, uint256));
        assertTrue((outcome == Outcome.Executed) == (trade.ranAt != 0), "a swap's outcome is not what happened");
        assertEq(amountOut, trade.amountOut, "a settled swap's output");
        trade.outcome = outcome;
        if (outcome == Outcome.Executed) ++_executed;
        else if (outcome == Outcome.TimedOut) ++_timedOut;
        else ++_failed;
    }

    function _judgeBooks(IMandate receiver, uint256 message) private {
        assertGe(message, _adopted[address(receiver)], "the snapshot adopted, against the last");
        _adopted[address(receiver)] = message + 1;
        assertEq(receiver.recorded(quote), _moments[message].held[0], "recorded(quote), against the snapshot's moment");
        assertEq(receiver.recorded(base), _moments[message].held[1], "recorded(base), against the snapshot's moment");
    }

    function _values(Trade storage trade) private view returns (uint256 sold, uint256 bought) {
        (sold, bought) = (trade.order.amountIn, trade.amountOut);
        if (trade.order.tokenIn == quote) bought = bought * trade.price / 1e18;
        else sold = sold * trade.price / 1e18;
    }

    function _holdings(address owner) private view returns (uint256[2] memory) {
        return [held(quote, owner), held(base, owner)];
    }
}
