// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

import {Anchor} from "./Anchor.sol";
import {Setup} from "./Endpoint.sol";
import {Limits, coherent} from "./Limits.sol";
import {MandateAdmission} from "./MandateAdmission.sol";
import {MandateSettlement} from "./MandateSettlement.sol";
import {Mode} from "./Wire.sol";

/// @notice The mandate, behind a UUPS proxy on Satsuma. This file holds what governance can do, but for migrating.
contract Mandate is MandateAdmission, MandateSettlement {
    event Activated(address account);
    event LimitsSet(Limits limits);
    event AnchorSet(uint256 price);
    event BreakerReset();

    error AlreadyActivated();

    function initialize(Setup memory setup, uint128 anchorPrice, Limits memory limits_) external initializer {
        _configure(setup);
        _peerChain = setup.remoteChain;
        _setAnchor(anchorPrice);
        _setLimits(limits_);
    }

    /// @dev A step of its own, because the account's address is derived from this contract's.
    function activate(address account_) external onlyAdmin {
        require(_peer == address(0), AlreadyActivated());
        require(account_ != address(0), BadArgument());
        _peer = account_;
        if (_predecessor == address(0)) mode = Mode.Active;
        emit Activated(account_);
    }

    function halt() external onlyAdmin {
        _setHaltCauses(haltCauses | HALTED_BY_ADMIN);
    }

    function resume() external onlyAdmin {
        _setHaltCauses(0);
    }

    function resetBreaker() external onlyAdmin {
        (consecutiveFailures, _breakerClosesAt) = (0, 0);
        emit BreakerReset();
    }

    /// @notice What has been spent or reserved counts against the new caps.
    function setLimits(Limits memory limits_) external onlyAdmin {
        _setLimits(limits_);
    }

    /// @notice For when the market has truly moved out of the band.
    function setAnchor(uint128 anchorPrice) external onlyAdmin {
        _setAnchor(anchorPrice);
    }

    // A price was judged under the limits, anchor and code of its day. Each of these three makes it wait for a new one.

    function _setLimits(Limits memory limits_) private {
        require(coherent(limits_), BadArgument());
        _limits = limits_;
        priceValid = false;
        emit LimitsSet(limits_);
    }

    function _setAnchor(uint128 anchorPrice) private {
        require(anchorPrice > 0, BadArgument());
        anchor = Anchor(anchorPrice, 0);
        priceValid = false;
        emit AnchorSet(anchorPrice);
    }

    function _authorizeUpgrade(address) internal override onlyAdmin {
        priceValid = false;
    }
}
