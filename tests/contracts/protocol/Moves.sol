// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

import {IERC20} from "@openzeppelin/contracts/token/ERC20/IERC20.sol";
import {IMandate, IRemoteAccount, Refusal} from "satsuma/interfaces/IMandate.sol";
import {IsmpStandIn} from "satsuma/testing/IsmpStandIn.sol";
import {Witness} from "./Witness.sol";

/// @notice All that the operator, the relayers, the market, strangers and governance can do, chosen by dice.
abstract contract Moves is Witness {
    bytes32 private constant IMPLEMENTATION_SLOT = bytes32(uint256(keccak256("eip1967.proxy.implementation")) - 1);

    uint256 internal dice;
    bool[2] internal recovered;

    function move() internal {
        uint256 choice = roll(1000);
        if (choice < 250) _request();
        else if (choice < 640) _carryRecent();
        else if (choice < 650) _overtake();
        else if (choice < 700) _carryAny(roll(host.nonce()));
        else if (choice < 780) _report();
        else if (choice < 820) _donate();
        else if (choice < 850) sell(_token(), roll(12_000e18) + 1e18);
        else if (choice < 900) wait(roll(4) == 0 ? roll(400) : roll(60));
        else if (choice < 960) _migrate();
        else if (choice < 975) _upgrade();
        else if (choice < 998) _haltOrResume();
        else _recover();
        noteMessages();
    }

    function roll(uint256 sides) internal returns (uint256) {
        dice = uint256(keccak256(abi.encode(dice)));
        return dice % sides;
    }

    /// @notice Delivers a waiting message, or times it out, as the host would.
    function carryWaiting(uint256 id) internal {
        carry(id, host.expired(id) ? abi.encodeCall(host.timeOut, id) : abi.encodeCall(host.deliver, id));
    }

    function waiting(uint256 id) internal view returns (bool) {
        return host.status(id) == IsmpStandIn.Status.Waiting;
    }

    function govern(address target, bytes memory input) internal returns (bool ok) {
        vm.prank(deployed(target == accounts[0] || target == accounts[1] ? "executor" : "timelock"));
        (ok,) = target.call(input);
    }

    /// @dev Mostly a fair request to the right mandate.
    function _request() private {
        IMandate asked = roll(5) == 0 ? mandates[roll(2)] : mandate;
        address token = _token();
        uint256 amount = roll(token == quote ? 1100e18 : 550e18);
        uint256 minOut = asked.floor(token, amount);
        if (roll(5) == 0) minOut = minOut * (80 + roll(40)) / 100;
        uint256 id = asked.nextRequestId();
        vm.prank(OPERATOR);
        if (asked.requestSwap(id, token, amount, minOut) == Refusal.None) noteAccepted(asked);
    }

    /// @dev One of the last few messages, sometimes inside a sandwich or while a token is frozen.
    function _carryRecent() private {
        uint256 id = host.latest();
        for (uint256 back = roll(3) == 0 ? roll(4) : 0; id > 0 && (back > 0 || !waiting(id)); --id) {
            if (back > 0) --back;
            if (id + 8 < host.nonce()) break;
        }
        uint256 trick = roll(10);
        if (trick == 0) vm.mockCallRevert(_token(), abi.encodePacked(IERC20.transfer.selector), "");
        address token = _token();
        uint256 bought = trick > 6 ? dump(token, 1 + roll(trick == 9 ? 1500 : 400)) : 0;
        _carryAny(id);
        vm.clearMockedCalls();
        if (bought > 0) sell(other(token), bought);
    }

    /// @dev Unlike the real host, this repeats deliveries and timeouts, and delivers what has timed out.
    function _carryAny(uint256 id) private {
        if (waiting(id)) {
            carryWaiting(id);
        } else if (host.status(id) == IsmpStandIn.Status.TimedOut && roll(2) == 0) {
            carry(id, abi.encodeCall(host.injectTimeout, host.request(id)));
        } else {
            carry(id, abi.encodeCall(host.inject, (host.request(id), host.CALLBACK_GAS())));
        }
    }

    /// @dev A report is made just before a swap runs, and arrives late but ahead of the swap's receipt.
    function _overtake() private {
        _request();
        noteMessages();
        uint256 swap = host.latest();
        account.publish();
        noteMessages();
        uint256 report = host.latest();
        _carryAny(swap);
        wait(roll(200));
        _carryAny(report);
    }

    function _report() private {
        uint256 kind = roll(4);
        if (kind == 0) askReport();
        else IRemoteAccount(kind == 1 ? accounts[roll(2)] : address(account)).publish();
    }

    function _donate() private {
        (address token, uint256 amount) = (_token(), roll(2000e18));
        IERC20(token).transfer(accounts[roll(2)], amount);
        owned[token] += amount;
        if (roll(3) == 0) govern(accounts[0], abi.encodeWithSignature("sweep()"));
    }

    /// @dev Each call is tried whether or not its time has come.
    function _migrate() private {
        uint256 kind = roll(10);
        if (kind < 3) {
            govern(address(migrating), abi.encodeCall(migrating.migrate, address(heir)));
        } else if (kind < 4) {
            govern(address(migrating), abi.encodeCall(migrating.abortMigration, ()));
        } else if (govern(address(migrating), abi.encodeCall(migrating.finaliseMigration, ()))) {
            assertEq(address(mandate), address(migrating), "a migration was finalised twice");
            (mandate, account) = (heir, heirAccount);
        } else if (migrating.migrationStalled()) {
            migrating.advanceMigration();
        }
    }

    /// @dev To the other generation's copy of the code.
    function _upgrade() private {
        uint256 which = roll(2);
        address[2] memory proxies = roll(2) == 0 ? accounts : [address(mandates[0]), address(mandates[1])];
        bytes32 code = vm.load(proxies[1 - which], IMPLEMENTATION_SLOT);
        bytes memory upgrade = abi.encodeWithSignature("upgradeToAndCall(address,bytes)", code, "");
        assertTrue(govern(proxies[which], upgrade), "an upgrade reverted");
        if (proxies[which] == address(mandate)) assertFalse(mandate.priceUsable(), "a price outlived an upgrade");
    }

    function _haltOrResume() private {
        haltedByVote = roll(4) == 0;
        govern(address(mandate), haltedByVote ? abi.encodeCall(mandate.halt, ()) : abi.encodeCall(mandate.resume, ()));
    }

    function _recover() private {
        uint256 which = roll(2);
        recovered[which] = true;
        assertTrue(govern(accounts[which], abi.encodeCall(account.recover, ())), "a recovery reverted");
    }

    function _token() private returns (address) {
        return roll(2) == 0 ? quote : base;
    }
}
