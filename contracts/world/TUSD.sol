// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

import {ERC20} from "@openzeppelin/contracts/token/ERC20/ERC20.sol";
import {ERC20Permit} from "@openzeppelin/contracts/token/ERC20/extensions/ERC20Permit.sol";

/// @notice tangerine's test dollar. The minter is a keyless address, so nothing is minted after genesis.
/// Like some real dollars, it has an issuer who can turn on a fee.
contract TUSD is ERC20Permit {
    uint256 private constant BPS = 10_000;

    address public immutable minter;
    address public issuer;
    /// @notice The share of each transfer that is burned instead of arriving.
    uint256 public transferFeeBps;

    event IssuerAppointed(address issuer);
    event TransferFeeSet(uint256 bps);

    error NotMinter(address caller);
    error NotIssuer(address caller);
    error FeeTooHigh(uint256 bps);

    constructor(address minter_) ERC20("Test USD", "tUSD") ERC20Permit("Test USD") {
        minter = minter_;
    }

    function mint(address to, uint256 amount) external {
        require(msg.sender == minter, NotMinter(msg.sender));
        _mint(to, amount);
    }

    function appointIssuer(address issuer_) external {
        require(msg.sender == minter, NotMinter(msg.sender));
        issuer = issuer_;
        emit IssuerAppointed(issuer_);
    }

    function setTransferFee(uint256 bps) external {
        require(msg.sender == issuer, NotIssuer(msg.sender));
        require(bps <= BPS, FeeTooHigh(bps));
        transferFeeBps = bps;
        emit TransferFeeSet(bps);
    }

    function _update(address from, address to, uint256 amount) internal override {
        uint256 fee = from == address(0) ? 0 : amount * transferFeeBps / BPS;
        if (fee != 0) super._update(from, address(0), fee);
        super._update(from, to, amount - fee);
    }
}
