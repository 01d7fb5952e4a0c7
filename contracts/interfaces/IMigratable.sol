// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

/// @title A product that can hand all that it holds to a successor.
/// @notice One governed contract on Satsuma implements this for the whole product. The successor is the same step of a
/// later build, whose plan passes it the contracts that it replaces through `previous` references: the zero address in
/// a first build. A build with a predecessor does nothing until the migration is finalised, so at most one of them acts.
/// @dev One proposal makes the successor's setup calls, calls `migrate`, stays Landing until `migrationComplete()`, and
/// then calls `finaliseMigration` and moves the claims.
interface IMigratable {
    event MigrationStarted(address successor);
    event MigrationFinalised(address successor);
    event MigrationAborted(address successor);

    // Governance. Any caller but `admin()` reverts.

    /// @notice Stops new work and starts the handover, whatever is in flight and whether or not halted.
    /// @dev Reverts unless `successor_` is waiting to succeed this contract, under the same admin and with the same
    /// assets.
    function migrate(address successor_) external;

    /// @notice Passes on the final counters, spent budgets and halts, retires this contract and starts the successor.
    /// @dev Reverts unless `migrationComplete()`.
    function finaliseMigration() external;

    /// @notice Ends the retries. Work resumes once the latest attempt is proven not to have happened; if it did
    /// happen, the migration can only be finalised.
    function abortMigration() external;

    // Anyone.

    /// @notice Retries an attempt that is proven to have failed, or else asks again for the proofs that are missing.
    /// With a relayer, these calls alone bring a sound migration to completion.
    /// @dev Reverts unless `migrationStalled()`.
    function advanceMigration() external;

    /// @notice Whether an incomplete migration has waited long enough for `advanceMigration`: at most 120 seconds.
    function migrationStalled() external view returns (bool);

    /// @notice Whether the successor is proven to hold all that was handed over, and only finalising remains.
    function migrationComplete() external view returns (bool);

    /// @notice Zero until `migrate`, and again once an abort has taken effect.
    function successor() external view returns (address);

    /// @notice Zero in a first build.
    function predecessor() external view returns (address);
}
