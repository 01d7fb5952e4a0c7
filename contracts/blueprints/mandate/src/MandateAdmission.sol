// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

import {Math} from "@openzeppelin/contracts/utils/math/Math.sol";
import {Instruction, Refusal} from "satsuma/interfaces/IMandate.sol";
import {IOperations, OPERATIONS} from "satsuma/interfaces/IOperations.sol";
import {MandateState} from "./MandateState.sol";
import {opposite, valueAt} from "./Units.sol";
import {Kind, Mode, Swap, hashOf} from "./Wire.sol";

/// @notice The way out: decides which of the operator's requests are sent to the account.
/// @dev A refusal returns rather than reverts, since a revert would take its count with it.
abstract contract MandateAdmission is MandateState {
    /// @dev A little over the shortest window that the account averages, so that a second report brings a price.
    uint256 private constant REPORT_SPACING_SECONDS = 24;

    error NotOperator(address caller);

    modifier onlyOperator() {
        require(msg.sender == IOperations(OPERATIONS).operator(), NotOperator(msg.sender));
        _;
    }

    function requestSwap(uint256 requestId, address tokenIn, uint256 amountIn, uint256 minOut)
        external
        returns (Refusal)
    {
        return _request(requestId, Instruction(0, 0, false, tokenIn, amountIn, minOut));
    }

    function requestProbe(uint256 requestId, address tokenIn, uint256 amountIn, uint256 minOut)
        external
        returns (Refusal)
    {
        return _request(requestId, Instruction(0, 0, true, tokenIn, amountIn, minOut));
    }

    function requestReport() external onlyOperator returns (Refusal) {
        if (!_inOperation()) return _refuse(Refusal.OutsideOperation, false);
        if (mode == Mode.Dormant) return _refuse(Refusal.Stopped, false);
        if (!reportAllowed()) return _refuse(Refusal.ReportTooSoon, false);
        _nextReportAt = block.timestamp + REPORT_SPACING_SECONDS;
        emit ReportRequested();
        _send(Kind.Ping, "", _limits.timeoutSeconds);
        return Refusal.None;
    }

    function ready() external view returns (bool) {
        return _obstacle() == Refusal.None;
    }

    function reportAllowed() public view returns (bool) {
        return mode != Mode.Dormant && block.timestamp >= _nextReportAt;
    }

    function reportDue() external view returns (bool) {
        if (mode != Mode.Active || !reportAllowed()) return false;
        if (pendingSeq() != 0) return overdue();
        return !priceUsable() || reconciledCount < failedCount + timedOutCount;
    }

    /// @param order The request, with its sequence number and deadline still to be filled in.
    function _request(uint256 requestId, Instruction memory order) private onlyOperator returns (Refusal refusal) {
        if (requestId != nextRequestId) {
            emit Refused(Refusal.WrongRequestId, order.probe);
            return Refusal.WrongRequestId;
        }
        ++nextRequestId;

        refusal = _inOperation() ? _obstacle() : Refusal.OutsideOperation;
        if (refusal == Refusal.None) refusal = _brokenLimit(order);
        if (refusal == Refusal.None) _accept(order);
        else _refuse(refusal, order.probe);
    }

    function _obstacle() private view returns (Refusal) {
        if (mode != Mode.Active || haltCauses != 0) return Refusal.Stopped;
        if (pendingSeq() != 0) return Refusal.Busy;
        if (breakerOpen()) return Refusal.BreakerOpen;
        if (!priceUsable()) return Refusal.StalePrice;
        return Refusal.None;
    }

    function _brokenLimit(Instruction memory order) private view returns (Refusal) {
        (bool known, uint256 side) = _sideOf(order.tokenIn);
        if (!known) return Refusal.UnknownToken;
        // More than any pair can hold. Refused first, so that no amount can overflow what follows.
        if (order.amountIn > type(uint112).max) return Refusal.TooLarge;

        (uint256 value, uint256 worstLoss) = _exposure(order);
        if (value < _limits.minSwapValue) return Refusal.TooSmall;
        if (value > (order.probe ? _limits.maxProbeValue : _limits.maxSwapValue)) return Refusal.TooLarge;
        if (order.amountIn > _books[side].balance) return Refusal.ExceedsBalance;
        if (order.minOut < floor(order.tokenIn, order.amountIn)) return Refusal.BelowFloor;
        if (value > turnoverLeft()) return Refusal.TurnoverCap;
        if (worstLoss > lossLeft()) return Refusal.LossCap;
        if (order.probe && probesLeft() == 0) return Refusal.ProbeCap;
        return Refusal.None;
    }

    function _accept(Instruction memory order) private {
        ++acceptedCount;
        order.seq = ++_lastSeq;
        // The account checks this on the clock that stamped the price, so skew cannot stretch the price's age.
        order.deadline =
            uint64(Math.min(block.timestamp + _limits.timeoutSeconds, priceObservedAt + _limits.maxPriceAge));
        Swap memory swap = Swap(order.seq, order.deadline, order.tokenIn, order.amountIn, order.minOut);

        (uint256 value, uint256 worstLoss) = _exposure(order);
        _pending = Pending(order, hashOf(swap), price, value, worstLoss);
        if (order.probe) _probes.spend(_limits.budgetWindow, 1);
        emit Requested(order.seq, order.probe, order.tokenIn, order.amountIn, order.minOut, order.deadline);
        _send(Kind.Swap, abi.encode(swap), order.deadline - block.timestamp);
    }

    function _refuse(Refusal refusal, bool probe) private returns (Refusal) {
        if (refusal >= Refusal.UnknownToken) ++refusedCount;
        else ++deferredCount;
        lastRefusal = refusal;
        emit Refused(refusal, probe);
        return refusal;
    }

    function _exposure(Instruction memory order) private view returns (uint256 value, uint256 worstLoss) {
        (, uint256 side) = _sideOf(order.tokenIn);
        value = valueAt(price, side, order.amountIn);
        worstLoss = _shortfall(value, price, opposite(side), order.minOut);
    }

    function _inOperation() private view returns (bool) {
        return IOperations(OPERATIONS).acting(address(this));
    }
}
