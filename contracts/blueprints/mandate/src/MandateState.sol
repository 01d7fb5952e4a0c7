// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

import {Math} from "@openzeppelin/contracts/utils/math/Math.sol";
import {IIsmpHost, ISMP_HOST} from "satsuma/interfaces/IIsmp.sol";
import {IMandate, Instruction, Outcome, Refusal} from "satsuma/interfaces/IMandate.sol";
import {Anchor} from "./Anchor.sol";
import {Flows} from "./Books.sol";
import {Budget} from "./Budget.sol";
import {Endpoint} from "./Endpoint.sol";
import {Limits, MIN_DELIVERY_SECONDS} from "./Limits.sol";
import {BASE, BPS, PRICE_UNIT, QUOTE, valueAt} from "./Units.sol";
import {Kind} from "./Wire.sol";

/// @notice All of the mandate's storage, and the views that only read it.
abstract contract MandateState is IMandate, Endpoint {
    struct Pending {
        Instruction instruction;
        bytes32 requestHash;
        uint256 price; // what it was accepted on, and its loss is measured against
        uint256 value; // reserved from the turnover cap
        uint256 worstLoss; // reserved from the loss cap
    }

    struct Migration {
        address successor;
        uint64 seq; // of the attempt whose outcome is not yet proven; 0 if there is none
        bool abandoned;
        address account; // the successor's
        uint64 deadline;
        uint256 stalledAt;
        bytes32 terms; // of the proven handover
    }

    uint8 internal constant HALTED_BY_ADMIN = 1;
    uint8 internal constant HALTED_BY_MISMATCH = 2;
    uint8 internal constant HALTED_BY_LOSS = 4;

    /// @notice A set of the `HALTED_BY` bits.
    uint8 public haltCauses;
    Outcome public lastOutcome;
    Refusal public lastRefusal;
    bool public priceValid;
    Limits internal _limits;
    Pending internal _pending;

    uint256 public lastRev;
    uint256 public recordedHeight;
    Flows[2] internal _books;

    uint256 public price;
    uint256 public priceObservedAt;
    uint256 public priceDepth;
    uint256 internal _newestObservationAt; // valid or not
    Anchor public anchor;

    Budget internal _turnover;
    Budget internal _loss;
    Budget internal _probes;
    uint256 internal _breakerClosesAt;
    uint256 internal _nextReportAt;

    uint256 public nextRequestId;
    uint256 public acceptedCount;
    uint256 public executedCount;
    uint256 public failedCount;
    uint256 public failedProbeCount;
    uint256 public timedOutCount;
    uint256 public refusedCount;
    uint256 public deferredCount;
    uint256 public reconciledCount;
    uint256 public consecutiveFailures;
    uint256 internal _reconcilableAt; // a snapshot from before this says nothing about the last proven timeout

    uint64 internal _lastSeq;
    Migration internal _migration;
    /// @notice The terms on which the account is proven to have taken over its predecessor's position.
    bytes32 public adopted;

    event HaltCausesChanged(uint8 causes);

    error NothingToValue();

    function admin() external view returns (address) {
        return _admin;
    }

    function account() external view returns (address) {
        return _peer;
    }

    function halted() external view returns (bool) {
        return haltCauses != 0;
    }

    function tokens() external view returns (address[] memory list) {
        list = new address[](2);
        (list[QUOTE], list[BASE]) = (_tokens[QUOTE], _tokens[BASE]);
    }

    function quoteToken() external view returns (address) {
        return _tokens[QUOTE];
    }

    function baseToken() external view returns (address) {
        return _tokens[BASE];
    }

    function recorded(address token) external view returns (uint256) {
        (bool known, uint256 side) = _sideOf(token);
        return known ? _books[side].balance : 0;
    }

    /// @notice The quote token's books, then the base token's, with the totals that explain each balance.
    function books() external view returns (Flows[2] memory) {
        return _books;
    }

    function quoteShareBps() external view returns (uint256) {
        uint256 total = _books[QUOTE].balance + valueAt(price, BASE, _books[BASE].balance);
        require(price > 0 && total > 0, NothingToValue());
        return _books[QUOTE].balance * BPS / total;
    }

    function priceAge() external view returns (uint256) {
        return Math.saturatingSub(block.timestamp, priceObservedAt);
    }

    function priceUsable() public view returns (bool) {
        return priceValid && block.timestamp + MIN_DELIVERY_SECONDS <= priceObservedAt + _limits.maxPriceAge;
    }

    function valueOf(address token, uint256 amount) external view returns (uint256) {
        (bool known, uint256 side) = _sideOf(token);
        return known ? valueAt(price, side, amount) : 0;
    }

    function floor(address tokenIn, uint256 amountIn) public view returns (uint256) {
        (bool known, uint256 side) = _sideOf(tokenIn);
        if (!known || price == 0) return 0;
        (uint256 times, uint256 over) = side == QUOTE ? (PRICE_UNIT, price) : (price, PRICE_UNIT);
        return Math.ceilDiv(amountIn * times * _limits.floorBps, over * BPS);
    }

    function pending() external view returns (Instruction memory) {
        return _pending.instruction;
    }

    function pendingSeq() public view returns (uint256) {
        return _pending.instruction.seq;
    }

    function overdue() public view returns (bool) {
        return pendingSeq() != 0 && block.timestamp >= _pending.instruction.deadline;
    }

    function breakerOpen() public view returns (bool) {
        return block.timestamp < _breakerClosesAt;
    }

    function turnoverLeft() public view returns (uint256) {
        return Math.saturatingSub(_limits.turnoverCap, _turnover.spent(_limits.budgetWindow) + _pending.value);
    }

    function lossLeft() public view returns (uint256) {
        return Math.saturatingSub(_limits.lossCap, _loss.spent(_limits.budgetWindow) + _pending.worstLoss);
    }

    function probesLeft() public view returns (uint256) {
        return Math.saturatingSub(_limits.probeCap, _probes.spent(_limits.budgetWindow));
    }

    // The views from here to `limits` are for the manual's invariants. No donation or market move can disturb them.

    function countsAddUp() external view returns (bool) {
        return acceptedCount == executedCount + failedCount + timedOutCount + (pendingSeq() == 0 ? 0 : 1);
    }

    /// @notice False from a snapshot that cannot be true, or that shows a loss, until governance resumes.
    function auditClean() external view returns (bool) {
        return haltCauses & (HALTED_BY_MISMATCH | HALTED_BY_LOSS) == 0;
    }

    function valueInFlight() external view returns (uint256) {
        return _pending.value;
    }

    /// @notice The most that the pending swap can lose, at the price that it was accepted on.
    function lossInFlight() external view returns (uint256) {
        return _pending.worstLoss;
    }

    function limits() external view returns (Limits memory) {
        return _limits;
    }

    function maxSwapValue() external view returns (uint256) {
        return _limits.maxSwapValue;
    }

    function minSwapValue() external view returns (uint256) {
        return _limits.minSwapValue;
    }

    function maxProbeValue() external view returns (uint256) {
        return _limits.maxProbeValue;
    }

    function floorBps() external view returns (uint256) {
        return _limits.floorBps;
    }

    function timeoutSeconds() external view returns (uint256) {
        return _limits.timeoutSeconds;
    }

    function maxPriceAge() external view returns (uint256) {
        return _limits.maxPriceAge;
    }

    function breakerThreshold() external view returns (uint256) {
        return _limits.breakerThreshold;
    }

    function budgetWindow() external view returns (uint256) {
        return _limits.budgetWindow;
    }

    function turnoverCap() external view returns (uint256) {
        return _limits.turnoverCap;
    }

    function lossCap() external view returns (uint256) {
        return _limits.lossCap;
    }

    function probeCap() external view returns (uint256) {
        return _limits.probeCap;
    }

    function _send(Kind kind, bytes memory payload, uint256 timeout) internal {
        IIsmpHost(ISMP_HOST).dispatch(_post(kind, _downChannel(address(this), _peer), payload, timeout));
    }

    function _setHaltCauses(uint8 causes) internal {
        haltCauses = causes;
        emit HaltCausesChanged(causes);
    }

    /// @dev How far `amountOut` falls short of `value`, at `price_`. A gain counts as no loss.
    function _shortfall(uint256 value, uint256 price_, uint256 sideOut, uint256 amountOut)
        internal
        pure
        returns (uint256)
    {
        // A probe may ask for any output at all. No pair can pay more than this, and valuing it cannot overflow.
        return Math.saturatingSub(value, valueAt(price_, sideOut, Math.min(amountOut, type(uint112).max)));
    }
}
