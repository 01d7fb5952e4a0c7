// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

import {PostRequest} from "satsuma/interfaces/IIsmp.sol";
import {Refusal} from "satsuma/interfaces/IMandate.sol";
import {MigrationRig} from "satsuma/testing/MigrationRig.sol";
import {AccountHandover} from "../src/AccountHandover.sol";
import {AccountTrading} from "../src/AccountTrading.sol";
import {Flows} from "../src/Books.sol";
import {Endpoint} from "../src/Endpoint.sol";
import {Mandate} from "../src/Mandate.sol";
import {Legacy, MandateMigration} from "../src/MandateMigration.sol";
import {QUOTE} from "../src/Units.sol";
import {Header, Migrate, Snapshot} from "../src/Wire.sol";

/// @notice Migration beyond the required interface: sweeping, recovery on either side, and the calls between builds.
abstract contract Succession is MigrationRig {
    function test_aLateDepositIsSweptToTheSuccessorAsADeposit() public withSuccessor {
        AccountHandover old = AccountHandover(address(account));
        vm.expectRevert(AccountHandover.NoSuccessor.selector);
        old.sweep();
        migrate();
        completeMigration();
        deposit(quote, 7e18);
        finalise();
        vm.prank(STRANGER);
        old.sweep();
        deliver(publish());
        Flows memory books = Mandate(address(mandate)).books()[QUOTE];
        assertEq(books.movedIn, POSITION, "movedIn");
        assertEq(books.deposited, 7e18, "deposited");
        assertEq(held(quote, address(old)), 0, "the old account's quote");
    }

    function test_onlyThePredecessorHandsAnythingOn() public withSuccessor {
        Legacy memory legacy;
        vm.expectRevert(Endpoint.NotItsSuccessor.selector);
        Mandate(address(heir)).inherit(legacy);
        vm.expectRevert(Endpoint.NotItsSuccessor.selector);
        AccountHandover(address(heirAccount)).adopt(0, address(heir), [uint256(0), 0]);
        vm.expectPartialRevert(AccountTrading.NotSelf.selector);
        AccountHandover(address(account)).handOver(Migrate(1, 0, STRANGER, STRANGER));
    }

    function test_aSuccessorWithOtherTokensOrAdminIsRefused() public withSuccessor {
        vm.prank(address(mandate));
        vm.expectRevert(Endpoint.NotItsSuccessor.selector);
        Mandate(address(heir)).awaitingAccount(keccak256("another lineage"));
    }

    function test_advancingIsSpaced() public withSuccessor {
        migrate();
        skip(30);
        migrating.advanceMigration();
        vm.expectRevert(MandateMigration.NotStalled.selector);
        migrating.advanceMigration();
    }

    function test_aRecoveryBeforeTheHandoverEndsTheMigration() public withSuccessor {
        migrate();
        _recover(address(account));
        relay();
        skip(600);
        assertFalse(migrating.migrationStalled() || migrating.migrationComplete(), "the migration goes on");
        assertEq(held(quote, address(heirAccount)), 0, "the successor's quote");
    }

    function test_aRecoveryAfterTheHandoverLeavesItToBeFinalised() public withSuccessor {
        deliver(migrate());
        _recover(address(account));
        deliver(host.latest());
        completeMigration();
        finalise();
        assertUntraded();
    }

    function test_aRecoveredSuccessorIsNeverStarted() public withSuccessor {
        deliver(migrate());
        _recover(address(heirAccount));
        completeMigration();
        finalise();
        assertEq(askSwap(quote, 100e18, 100e18), Refusal.Stopped, "a swap on a recovered successor");
    }

    function test_aHandoverThatWasNeverOrderedHalts() public {
        start();
        PostRequest memory report = host.request(publish());
        (Header memory header, Snapshot memory snapshot) = abi.decode(report.body, (Header, Snapshot));
        snapshot.lastHandover.terms = keccak256("terms");
        report.body = abi.encode(header, snapshot);
        host.inject(report, host.CALLBACK_GAS());
        assertFalse(Mandate(address(mandate)).auditClean(), "auditClean()");
    }

    function _recover(address which) private {
        vm.prank(deployed("executor"));
        (bool recovered,) = which.call(abi.encodeCall(account.recover, ()));
        assertTrue(recovered, "recover() reverted");
    }
}
