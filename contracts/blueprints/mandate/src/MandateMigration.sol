// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

import {IMigratable} from "satsuma/interfaces/IMigratable.sol";
import {MandateState} from "./MandateState.sol";
import {Kind, Migrate, Mode, Snapshot} from "./Wire.sol";

/// @notice What a successor inherits. Books, sequence numbers and the price belong to one account, and stay behind.
struct Legacy {
    uint256 nextRequestId;
    uint256 accepted;
    uint256 executed;
    uint256 failed;
    uint256 failedProbes;
    uint256 timedOut;
    uint256 refused;
    uint256 deferred;
    uint256 reconciled;
    uint256 consecutiveFailures;
    uint256 breakerClosesAt;
    uint256 turnoverSpent;
    uint256 lossSpent;
    uint256 probesSpent;
    uint8 haltCauses;
}

/// @notice The mandate's part in a migration, as the one that hands over and as the one that takes over.
/// @dev Older code calls `awaitingAccount`, `adopted` and `inherit`, so a later build must keep their signatures.
abstract contract MandateMigration is IMigratable, MandateState {
    uint256 private constant STALL_SECONDS = 30;

    error MigrationIncomplete();
    error NotStalled();
    error AlreadyHandedOver();

    function migrate(address successor_) external onlyAdmin {
        _requireMode(Mode.Active);
        mode = Mode.Migrating;
        _migration.successor = successor_;
        _migration.account = MandateMigration(successor_).awaitingAccount(_lineage());
        emit MigrationStarted(successor_);
        _advance();
    }

    function advanceMigration() external {
        require(migrationStalled(), NotStalled());
        _advance();
    }

    /// @dev If it had to find no attempt in flight, anyone could forestall the vote with a retry.
    function abortMigration() external onlyAdmin {
        _requireMode(Mode.Migrating);
        require(_migration.terms == 0, AlreadyHandedOver());
        _migration.abandoned = true;
        if (_migration.seq == 0) _settleHandover(0);
    }

    /// @dev The snapshot that proved the handover also settled the last swap, so these figures are final.
    function finaliseMigration() external onlyAdmin {
        require(migrationComplete(), MigrationIncomplete());
        mode = Mode.Retired;
        emit MigrationFinalised(_migration.successor);
        uint256 window = _limits.budgetWindow;
        Legacy memory legacy = Legacy({
            nextRequestId: nextRequestId,
            accepted: acceptedCount,
            executed: executedCount,
            failed: failedCount,
            failedProbes: failedProbeCount,
            timedOut: timedOutCount,
            refused: refusedCount,
            deferred: deferredCount,
            reconciled: reconciledCount,
            consecutiveFailures: consecutiveFailures,
            breakerClosesAt: _breakerClosesAt,
            turnoverSpent: _turnover.spent(window),
            lossSpent: _loss.spent(window),
            probesSpent: _probes.spent(window),
            haltCauses: haltCauses
        });
        MandateMigration(_migration.successor).inherit(legacy);
    }

    /// @notice Answers only the predecessor, and only if this mandate is ready to succeed it.
    function awaitingAccount(bytes32 lineage) external view returns (address) {
        _requireAwaited(lineage);
        require(_peer != address(0), NotItsSuccessor());
        return _peer;
    }

    /// @notice Called once, by the predecessor as it retires. What it had spent counts as spent now.
    function inherit(Legacy calldata legacy) external {
        require(msg.sender == _predecessor, NotItsSuccessor());
        nextRequestId = legacy.nextRequestId;
        acceptedCount = legacy.accepted;
        executedCount = legacy.executed;
        failedCount = legacy.failed;
        failedProbeCount = legacy.failedProbes;
        timedOutCount = legacy.timedOut;
        refusedCount = legacy.refused;
        deferredCount = legacy.deferred;
        reconciledCount = legacy.reconciled;
        consecutiveFailures = legacy.consecutiveFailures;
        _breakerClosesAt = legacy.breakerClosesAt;
        uint256 window = _limits.budgetWindow;
        _turnover.spend(window, legacy.turnoverSpent);
        _loss.spend(window, legacy.lossSpent);
        _probes.spend(window, legacy.probesSpent);
        _setHaltCauses(haltCauses | legacy.haltCauses);
        priceValid = false;
        // A mandate whose account has been recovered meanwhile stays retired.
        if (mode == Mode.Dormant) mode = Mode.Active;
    }

    function migrationStalled() public view returns (bool) {
        return mode == Mode.Migrating && block.timestamp >= _migration.stalledAt && !migrationComplete();
    }

    function migrationComplete() public view returns (bool) {
        bytes32 terms = _migration.terms;
        return mode == Mode.Migrating && terms != 0 && terms == MandateMigration(_migration.successor).adopted();
    }

    function successor() external view returns (address) {
        return _migration.successor;
    }

    function predecessor() external view returns (address) {
        return _predecessor;
    }

    function _followHandover(Snapshot memory snapshot) internal {
        adopted = snapshot.adopted;
        if (_reportsHandover(snapshot)) _settleHandover(snapshot.lastHandover.terms);
        else if (_fences(snapshot, _migration.seq, _migration.deadline)) _settleHandover(0);
    }

    /// @param terms Zero if the attempt failed, or never ran and never can.
    function _settleHandover(bytes32 terms) internal {
        (_migration.seq, _migration.terms) = (0, terms);
        if (terms != 0 || !_migration.abandoned) return;
        emit MigrationAborted(_migration.successor);
        delete _migration;
        mode = Mode.Active;
    }

    function _reportsHandover(Snapshot memory snapshot) internal view returns (bool) {
        return _migration.seq != 0 && snapshot.lastHandover.seq == _migration.seq;
    }

    /// @dev Whether there is an instruction that the account, not having run it, no longer can.
    function _fences(Snapshot memory snapshot, uint256 seq, uint256 deadline) internal view returns (bool) {
        return seq != 0 && (snapshot.time >= deadline || snapshot.highSeq > seq || snapshot.epoch > epoch);
    }

    /// @dev Silence never permits another attempt: the last one may have run.
    function _advance() private {
        uint256 timeout = _limits.timeoutSeconds;
        _migration.stalledAt = block.timestamp + STALL_SECONDS;
        if (_migration.seq != 0 || _migration.terms != 0) return _send(Kind.Ping, "", timeout);

        Migrate memory order =
            Migrate(++_lastSeq, uint64(block.timestamp + timeout), _migration.successor, _migration.account);
        (_migration.seq, _migration.deadline) = (order.seq, order.deadline);
        _send(Kind.Migrate, abi.encode(order), timeout);
    }
}
