// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

import {IMandate, IRemoteAccount} from "satsuma/interfaces/IMandate.sol";
import {IMigratable} from "satsuma/interfaces/IMigratable.sol";
import {IsmpStandIn} from "./IsmpStandIn.sol";
import {MandateRig} from "./MandateRig.sol";

/// @notice Adds a successor, built from the same plan, and plays governance and the keeper through a migration.
abstract contract MigrationRig is MandateRig {
    IMigratable internal migrating;
    IMandate internal heir;
    IRemoteAccount internal heirAccount;

    /// @notice Runs the test after `start()`, with a successor waiting. A plan that names no predecessor offers no
    /// migration, and the test does not apply to it.
    modifier withSuccessor() {
        if (_startWithSuccessor()) _;
    }

    /// @notice Starts the migration, and returns its undelivered message.
    function migrate() internal returns (uint256 message) {
        vm.prank(deployed("timelock"));
        migrating.migrate(address(heir));
        return host.latest();
    }

    /// @notice Delivers or times out every waiting message, and those that they cause.
    function relay() internal {
        for (uint256 id; id < host.nonce(); ++id) {
            if (host.status(id) != IsmpStandIn.Status.Waiting) continue;
            if (host.expired(id)) host.timeOut(id);
            else host.deliver(id);
        }
    }

    /// @notice Does only what a relayer and a keeper can, until the migration is complete.
    function completeMigration() internal {
        uint256 giveUpAt = vm.getBlockTimestamp() + 600;
        for (relay(); !migrating.migrationComplete(); relay()) {
            assertTrue(vm.getBlockTimestamp() < giveUpAt, "the migration is incomplete after 600 seconds");
            skip(10);
            if (migrating.migrationStalled()) migrating.advanceMigration();
        }
    }

    /// @notice Finalises the migration. From here on `mandate` and `account` are the successors.
    function finalise() internal {
        vm.prank(deployed("timelock"));
        migrating.finaliseMigration();
        (mandate, account) = (heir, heirAccount);
    }

    function _startWithSuccessor() private returns (bool) {
        start();
        if (!deploySuccessor()) return false;
        migrating = IMigratable(address(mandate));
        heir = IMandate(deployed("successor.mandate"));
        heirAccount = IRemoteAccount(deployed("successor.account"));
        operations.setActing(address(heir), true);
        return true;
    }
}
