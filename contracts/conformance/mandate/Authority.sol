// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

import {ERC1967Utils} from "@openzeppelin/contracts/proxy/ERC1967/ERC1967Utils.sol";
import {IERC20} from "@openzeppelin/contracts/token/ERC20/IERC20.sol";
import {IncomingPostRequest, PostRequest, PostRequestTimeout} from "satsuma/interfaces/IIsmp.sol";
import {Refusal} from "satsuma/interfaces/IMandate.sol";
import {MandateRig} from "satsuma/testing/MandateRig.sol";

/// @notice Who may make the mandate and the account do what.
abstract contract Authority is MandateRig {
    bytes1 private constant PUSH4 = 0x63;

    function test_bothEndsAreBoundToEachOtherAndToGovernance() public view {
        assertEq(mandate.admin(), deployed("timelock"), "the mandate's admin()");
        assertEq(account.admin(), deployed("executor"), "the account's admin()");
        assertEq(mandate.account(), address(account), "account()");
        assertEq(account.mandate(), address(mandate), "mandate()");
        assertEq(mandate.quoteToken(), quote, "quoteToken()");
        assertEq(mandate.baseToken(), base, "baseToken()");
        assertTrue(keccak256(abi.encode(mandate.tokens())) == keccak256(abi.encode(path(quote, base))), "tokens()");
    }

    function test_onlyTheCurrentOperatorMayRequest() public {
        start();
        skip(30);
        _assertCannotRequest(STRANGER);
        _assertCannotRequest(deployed("timelock"));
        operations.setOperator(STRANGER);
        _assertCannotRequest(OPERATOR);
    }

    function test_nothingIsSentOutsideAnOperation() public {
        start();
        skip(30);
        operations.setActing(address(mandate), false);
        (uint256 sent, uint256 amount) = (host.nonce(), mandate.minSwapValue());
        assertEq(askSwap(quote, amount, amount), Refusal.OutsideOperation, "a swap outside an operation");
        assertEq(askProbe(quote, amount, amount), Refusal.OutsideOperation, "a probe outside an operation");
        assertEq(askReport(), Refusal.OutsideOperation, "a report outside an operation");
        assertEq(host.nonce(), sent, "messages dispatched");
        assertEq(mandate.deferredCount(), 3, "deferredCount()");
        assertEq(mandate.refusedCount(), 0, "refusedCount()");
    }

    function test_onlyGovernanceGoverns() public {
        start();
        bytes memory recover = abi.encodeCall(account.recover, ());
        address[2] memory outsiders = [STRANGER, OPERATOR];
        for (uint256 i; i < outsiders.length; ++i) {
            assertFalse(_can(outsiders[i], address(mandate), abi.encodeCall(mandate.halt, ())), "anyone can halt");
            assertFalse(_can(outsiders[i], address(account), recover), "anyone can recover");
            assertFalse(_canUpgrade(outsiders[i], address(mandate)), "anyone can upgrade the mandate");
            assertFalse(_canUpgrade(outsiders[i], address(account)), "anyone can upgrade the account");
        }
        vm.prank(deployed("timelock"));
        mandate.halt();
        assertFalse(_can(OPERATOR, address(mandate), abi.encodeCall(mandate.resume, ())), "anyone can resume");
    }

    function test_noFunctionLetsAStrangerInstructTheAccountOrMoveItsTokens() public {
        start();
        uint256 sent = host.nonce();
        _tryEveryFunction(address(mandate));
        assertEq(host.nonce(), sent, "messages dispatched, after a stranger called every function of the mandate");
        _tryEveryFunction(address(account));
        assertUntraded();
    }

    function test_theAccountCannotBeRebound() public {
        bytes memory rebind = abi.encodeCall(mandate.activate, STRANGER);
        assertFalse(_can(STRANGER, address(mandate), rebind), "anyone can activate");
        assertFalse(_can(deployed("timelock"), address(mandate), rebind), "activate works twice");
    }

    function test_aHaltStopsNewSwapsAndLetsThePendingOneSettle() public {
        start();
        uint256 message = send(quote, 100e18);
        vm.prank(deployed("timelock"));
        mandate.halt();
        roundTrip(message);
        assertCounts({executed: 1, failed: 0, timedOut: 0, pending: 0});
        assertTrue(mandate.halted() && !mandate.ready(), "halted() and not ready() after halt()");
        assertEq(askSwap(quote, 100e18, 100e18), Refusal.Stopped, "a swap while halted");

        vm.prank(deployed("timelock"));
        mandate.resume();
        awaitPrice();
        send(quote, 100e18);
    }

    function test_theAccountObeysOnlyItsMandatesProvenMessages() public {
        start();
        _assertForgeriesRejected(host.request(send(quote, 100e18)));
        assertUntraded();
    }

    function test_theMandateBelievesOnlyItsAccountsProvenMessages() public {
        start();
        _assertForgeriesRejected(host.request(execute(send(quote, 100e18))));
        assertCounts({executed: 0, failed: 0, timedOut: 0, pending: 1});
    }

    function test_onlyTheHostReportsATimeout() public {
        start();
        PostRequest memory request = host.request(send(quote, 100e18));
        skip(mandate.timeoutSeconds());
        bytes memory timeout = abi.encodeCall(mandate.onPostRequestTimeout, PostRequestTimeout(request, STRANGER));
        assertFalse(_can(STRANGER, address(mandate), timeout), "anyone can report a timeout to the mandate");
        timeout = abi.encodeCall(account.onPostRequestTimeout, PostRequestTimeout(host.request(publish()), STRANGER));
        assertFalse(_can(STRANGER, address(account), timeout), "anyone can report a timeout to the account");
    }

    function test_recoveryReturnsEverythingAndFencesTheSwapInFlight() public {
        start();
        address treasury = deployed("treasury");
        (uint256 quoteBefore, uint256 baseBefore) = (held(quote, treasury), held(base, treasury));
        uint256 message = send(quote, 100e18);
        deposit(quote, 7e18);

        vm.prank(deployed("executor"));
        account.recover();
        assertEq(held(quote, treasury) - quoteBefore, POSITION + 7e18, "quote returned to the treasury");
        assertEq(held(base, treasury) - baseBefore, POSITION, "base returned to the treasury");
        deliver(host.latest());
        assertBooksMatch();

        deposit(quote, POSITION);
        host.deliver(message);
        assertEq(held(quote, address(account)), POSITION, "a recovered account's quote, after an old instruction");
        assertEq(askSwap(quote, 100e18, 100e18), Refusal.Stopped, "a swap after recovery");
    }

    function test_theAccountLeavesNoAllowance() public {
        start();
        roundTrip(send(quote, 100e18));
        fail({probe: false});
        assertEq(IERC20(quote).allowance(address(account), address(router)), 0, "the router's quote allowance");
        assertEq(IERC20(base).allowance(address(account), address(router)), 0, "the router's base allowance");
    }

    function _assertCannotRequest(address caller) private {
        (uint256 id, uint256 amount) = (mandate.nextRequestId(), mandate.minSwapValue());
        bytes[3] memory requests = [
            abi.encodeCall(mandate.requestSwap, (id, quote, amount, amount)),
            abi.encodeCall(mandate.requestProbe, (id, quote, amount, amount)),
            abi.encodeCall(mandate.requestReport, ())
        ];
        for (uint256 i; i < requests.length; ++i) {
            assertFalse(_can(caller, address(mandate), requests[i]), "a request by a non-operator did not revert");
        }
    }

    function _assertForgeriesRejected(PostRequest memory request) private {
        bytes memory direct = abi.encodeCall(account.onAccept, IncomingPostRequest(request, STRANGER));
        assertFalse(_can(STRANGER, address(bytes20(request.to)), direct), "onAccept took a caller other than the host");

        bytes memory sender = request.from;
        request.from = abi.encodePacked(STRANGER);
        assertFalse(host.inject(request, host.CALLBACK_GAS()), "onAccept took a message from another sender");
        request.from = bytes.concat(sender, bytes12(0));
        assertFalse(host.inject(request, host.CALLBACK_GAS()), "onAccept compared only 20 bytes of a longer sender");
        (request.from, request.source) = (sender, "SUBSTRATE-else");
        assertFalse(host.inject(request, host.CALLBACK_GAS()), "onAccept took a message from another chain");
    }

    /// @dev Takes every four-byte constant in the code for a selector, so it finds functions that no interface lists.
    function _tryEveryFunction(address target) private {
        address implementation = address(uint160(uint256(vm.load(target, ERC1967Utils.IMPLEMENTATION_SLOT))));
        bytes memory code = (implementation == address(0) ? target : implementation).code;
        uint256[4] memory fillers = [0, 1, uint256(uint160(STRANGER)), uint160(quote)];
        for (uint256 i; i + 4 < code.length; ++i) {
            if (code[i] != PUSH4) continue;
            bytes memory selector = bytes.concat(code[i + 1], code[i + 2], code[i + 3], code[i + 4]);
            for (uint256 j; j < fillers.length; ++j) {
                uint256 word = fillers[j];
                _can(STRANGER, target, bytes.concat(selector, abi.encode(word, word, word, word, word, word, word)));
            }
        }
    }

    function _canUpgrade(address caller, address proxy) private returns (bool) {
        bytes32 code = vm.load(proxy, ERC1967Utils.IMPLEMENTATION_SLOT);
        return _can(caller, proxy, abi.encodeWithSignature("upgradeToAndCall(address,bytes)", code, ""));
    }

    function _can(address caller, address target, bytes memory input) private returns (bool ok) {
        vm.prank(caller);
        (ok,) = target.call(input);
    }
}
