// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

import {IERC20} from "@openzeppelin/contracts/token/ERC20/IERC20.sol";
import {SafeERC20} from "@openzeppelin/contracts/token/ERC20/utils/SafeERC20.sol";
import {ReentrancyGuardTransient} from "@openzeppelin/contracts/utils/ReentrancyGuardTransient.sol";
import {AccountTrading} from "./AccountTrading.sol";
import {Books, Flows} from "./Books.sol";
import {BASE, QUOTE} from "./Units.sol";
import {Handover, Migrate, Mode, termsOf} from "./Wire.sol";

/// @notice The account's part in a migration, as the one that hands over and as the one that takes over.
/// @dev Older code calls `adopt`, so a later build must keep its signature and `termsOf`.
abstract contract AccountHandover is AccountTrading, ReentrancyGuardTransient {
    using Books for Flows;
    using SafeERC20 for IERC20;

    /// @notice Zero until the position has been handed over.
    address public successor;
    Handover public lastHandover;
    /// @notice The terms on which this account took over its predecessor's position; zero if it has not.
    bytes32 public adopted;
    uint256[8] private _handoverGap;

    event HandedOver(uint64 indexed seq, address successor, uint256[2] amounts);
    event HandoverFailed(uint64 indexed seq);
    event Adopted(uint256[2] amounts);
    event Swept(uint256[2] amounts);

    error NoSuccessor();

    /// @notice The handover itself. It is external only so that `_tryHandOver` can undo it and report the failure.
    function handOver(Migrate calldata order) external onlySelf returns (bytes32 terms) {
        (successor, mode) = (order.account, Mode.Retired);
        uint256[2] memory amounts = _forward();
        AccountHandover(order.account).adopt(_lineage(), order.mandate, amounts);
        emit HandedOver(order.seq, order.account, amounts);
        return termsOf(address(this), order.account, amounts);
    }

    /// @notice Called by the predecessor, once it has transferred `amounts`. Anything else here is a deposit.
    function adopt(bytes32 lineage, address mandate, uint256[2] calldata amounts) external nonReentrant {
        _requireAwaited(lineage);
        require(mandate == _peer, NotItsSuccessor());
        for (uint256 side = QUOTE; side <= BASE; ++side) {
            _books[side].moveIn(amounts[side]);
            require(_held(side) >= _books[side].balance, WrongAmountsMoved());
        }
        (adopted, mode) = (termsOf(msg.sender, address(this), amounts), Mode.Active);
        emit Adopted(amounts);
    }

    /// @notice Forwards whatever arrived after the handover. Anyone may call it. The successor books it as a deposit.
    function sweep() external nonReentrant {
        require(successor != address(0), NoSuccessor());
        _sync();
        emit Swept(_forward());
    }

    /// @dev The books must be in sync.
    function _tryHandOver(Migrate memory order) internal {
        try this.handOver{gas: ACTION_GAS}(order) returns (bytes32 terms) {
            lastHandover = Handover(order.seq, terms);
        } catch {
            lastHandover = Handover(order.seq, 0);
            emit HandoverFailed(order.seq);
        }
    }

    function _forward() private returns (uint256[2] memory amounts) {
        for (uint256 side = QUOTE; side <= BASE; ++side) {
            amounts[side] = _books[side].balance;
            _books[side].moveOut(amounts[side]);
            IERC20(_tokens[side]).safeTransfer(successor, amounts[side]);
        }
    }
}
