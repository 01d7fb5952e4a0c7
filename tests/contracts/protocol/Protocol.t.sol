// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

import {IRemoteAccount} from "satsuma/interfaces/IMandate.sol";
import {Moves} from "./Moves.sol";

contract Protocol is Moves {
    uint256 private constant MOVES = 200;

    function setUp() public override {
        super.setUp();
        _begin();
    }

    /// forge-config: default.fuzz.runs = 32
    function test_anyHistoryIsSafeAndComesToRest(uint256 seed) public {
        dice = seed;
        for (uint256 i; i < MOVES; ++i) {
            wait(1);
            move();
            assertInvariants();
        }
        _relayAndKeep();
        assertInvariants();
        assertEq(mandate.pendingSeq(), 0, "the swap still pending once relaying has resumed");
        assertFalse(migrating.migrationStalled(), "the migration is still stalled once relaying has resumed");
        if (migrating.migrationComplete()) finalise();

        account.publish();
        noteMessages();
        carryWaiting(host.latest());
        assertInvariants();
        assertBooksMatch();
    }

    function _begin() private withSuccessor {
        (mandates, accounts) = ([mandate, heir], [address(account), address(heirAccount)]);
        (owned[quote], owned[base]) = (POSITION, POSITION);
        // The witness sees the first price arrive, so that it knows when it was taken.
        noteMessages();
        wait(1);
        account.publish();
        noteMessages();
        carryWaiting(host.latest());
    }

    /// @dev One honest relayer and the manual's keepers, with no operator. It ends on a wait, after which an
    /// unfinished migration is stalled.
    function _relayAndKeep() private {
        // A successor that was recovered can never take over, and only a vote ends the retries.
        if (recovered[1]) govern(address(migrating), abi.encodeCall(migrating.abortMigration, ()));
        for (uint256 round; round < 4; ++round) {
            if (migrating.migrationStalled()) migrating.advanceMigration();
            for (uint256 i; i < 2; ++i) {
                if (IRemoteAccount(accounts[i]).publicationDue()) IRemoteAccount(accounts[i]).publish();
            }
            noteMessages();
            for (uint256 id; id < host.nonce(); ++id) {
                if (waiting(id)) carryWaiting(id);
            }
            wait(120);
        }
    }
}
