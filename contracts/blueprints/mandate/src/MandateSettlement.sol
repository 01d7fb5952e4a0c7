// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

import {Math} from "@openzeppelin/contracts/utils/math/Math.sol";
import {IncomingPostRequest, PostRequestTimeout} from "satsuma/interfaces/IIsmp.sol";
import {Instruction, Outcome} from "satsuma/interfaces/IMandate.sol";
import {Books, Flows} from "./Books.sol";
import {MandateMigration} from "./MandateMigration.sol";
import {BASE, QUOTE, opposite, within} from "./Units.sol";
import {Header, Kind, Mode, Observation, Receipt, Snapshot} from "./Wire.sol";

/// @notice The way back: turns proven snapshots and timeouts into outcomes, books and a price.
/// @dev It works in every mode, halted or not, because a swap in flight cannot be recalled.
abstract contract MandateSettlement is MandateMigration {
    using Books for Flows;

    uint256 private constant BREAKER_SECONDS = 300;
    uint256 private constant BREAKER_MAX_DOUBLINGS = 4;

    /// @notice The evidence for a halt: the account said something that cannot be true.
    event Mismatch(bytes snapshot);

    function onAccept(IncomingPostRequest calldata incoming) external onlyHost {
        (Kind kind, bytes calldata payload) = _open(incoming.request, _upChannel(address(this), _peer));
        require(kind == Kind.Snapshot, UnexpectedKind(kind));
        Snapshot memory snapshot = abi.decode(payload, (Snapshot));
        if (snapshot.rev <= lastRev) return;

        if (!_credible(snapshot)) {
            // A revert would erase the evidence and leave the mandate trading.
            emit Mismatch(payload);
            return _setHaltCauses(haltCauses | HALTED_BY_MISMATCH);
        }
        if (_reportsPending(snapshot)) _settle(snapshot.lastSwap.outcome, snapshot.lastSwap.amountOut);
        else if (_fences(snapshot, pendingSeq(), _pending.instruction.deadline)) _settle(Outcome.TimedOut, 0);
        _adoptBooks(snapshot);
        _adoptPrice(snapshot.observation);
        _followHandover(snapshot);
        if (snapshot.epoch > epoch) {
            // The account was recovered. If the position had already left it, the migration must still be finalised.
            epoch = snapshot.epoch;
            if (_migration.terms == 0) mode = Mode.Retired;
        }
    }

    function onPostRequestTimeout(PostRequestTimeout calldata timeout) external onlyHost {
        (Header memory header, bytes calldata payload) = _split(timeout.request.body);
        if (header.kind == Kind.Ping) return;
        uint64 seq = abi.decode(payload, (uint64)); // Every other payload starts with it.
        if (seq == _migration.seq) _settleHandover(0);
        if (seq != pendingSeq()) return;
        _reconcilableAt = Math.max(_reconcilableAt, _pending.instruction.deadline);
        _settle(Outcome.TimedOut, 0);
    }

    /// @dev The books' totals of sold and bought grow only by instructions that this contract settles, so a trade
    /// that it never sent, or had written off as timed out, shows up here.
    function _credible(Snapshot memory snapshot) private view returns (bool) {
        if (snapshot.highSeq > _lastSeq || snapshot.lastSwap.seq > snapshot.highSeq) return false;
        if (snapshot.lastHandover.terms != _migration.terms && !_reportsHandover(snapshot)) return false;
        (uint256 side, uint256 sold, uint256 bought) = (QUOTE, 0, 0);
        if (_reportsPending(snapshot)) {
            Receipt memory receipt = snapshot.lastSwap;
            Instruction storage order = _pending.instruction;
            if (receipt.requestHash != _pending.requestHash) return false;
            if (receipt.outcome == Outcome.None || receipt.outcome == Outcome.TimedOut) return false;
            if (receipt.outcome == Outcome.Executed) {
                if (receipt.amountIn != order.amountIn || receipt.amountOut < order.minOut) return false;
                (, side) = _sideOf(order.tokenIn);
                (sold, bought) = (receipt.amountIn, receipt.amountOut);
            }
        }
        return _books[side].leadsTo(snapshot.books[side], sold, 0)
            && _books[opposite(side)].leadsTo(snapshot.books[opposite(side)], 0, bought);
    }

    function _reportsPending(Snapshot memory snapshot) private view returns (bool) {
        return pendingSeq() != 0 && snapshot.lastSwap.seq == pendingSeq();
    }

    function _settle(Outcome outcome, uint256 amountOut) private {
        Instruction storage order = _pending.instruction;
        if (outcome == Outcome.Executed) {
            ++executedCount;
            _charge(amountOut);
            if (!order.probe) consecutiveFailures = 0;
        } else if (outcome == Outcome.TimedOut) {
            ++timedOutCount;
        } else {
            ++failedCount;
            if (order.probe) ++failedProbeCount;
            else _advanceBreaker();
        }
        lastOutcome = outcome;
        emit Settled(order.seq, order.probe, outcome, amountOut);
        delete _pending;
    }

    function _charge(uint256 amountOut) private {
        (, uint256 side) = _sideOf(_pending.instruction.tokenIn);
        _turnover.spend(_limits.budgetWindow, _pending.value);
        _loss.spend(_limits.budgetWindow, _shortfall(_pending.value, _pending.price, opposite(side), amountOut));
    }

    /// @dev The breaker closes by itself to let one swap try, and stays open twice as long each time that fails.
    function _advanceBreaker() private {
        if (++consecutiveFailures < _limits.breakerThreshold) return;
        uint256 doublings = Math.min(consecutiveFailures - _limits.breakerThreshold, BREAKER_MAX_DOUBLINGS);
        _breakerClosesAt = block.timestamp + BREAKER_SECONDS * 2 ** doublings;
    }

    function _adoptBooks(Snapshot memory snapshot) private {
        if (snapshot.books[QUOTE].lost > _books[QUOTE].lost || snapshot.books[BASE].lost > _books[BASE].lost) {
            _setHaltCauses(haltCauses | HALTED_BY_LOSS);
        }
        _books[QUOTE] = snapshot.books[QUOTE];
        _books[BASE] = snapshot.books[BASE];
        lastRev = snapshot.rev;
        recordedHeight = snapshot.height;
        if (snapshot.time >= _reconcilableAt) reconciledCount = failedCount + timedOutCount;
        emit Recorded(snapshot.height, snapshot.books[QUOTE].balance, snapshot.books[BASE].balance);
    }

    function _adoptPrice(Observation memory seen) private {
        if (seen.observedAt <= _newestObservationAt) return;
        _newestObservationAt = seen.observedAt;
        priceDepth = seen.depth;
        priceValid =
            seen.valid && seen.depth >= _limits.minDepth && within(seen.price, anchor.price, _limits.anchorBandBps);
        if (!priceValid) return;
        price = seen.price;
        priceObservedAt = seen.observedAt;
        anchor.follow(seen.price, seen.observedAt, _limits.anchorDriftBps);
    }
}
