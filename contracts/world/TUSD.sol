// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

import {ERC20} from "@openzeppelin/contracts/token/ERC20/ERC20.sol";
import {ERC20Permit} from "@openzeppelin/contracts/token/ERC20/extensions/ERC20Permit.sol";

/// @notice tangerine's test dollar. The minter is a keyless address, so the supply is fixed at genesis.
contract TUSD is ERC20Permit {
    address public immutable minter;

    error NotMinter(address caller);

    constructor(address minter_) ERC20("Test USD", "tUSD") ERC20Permit("Test USD") {
        minter = minter_;
    }

    function mint(address to, uint256 amount) external {
        require(msg.sender == minter, NotMinter(msg.sender));
        _mint(to, amount);
    }
}
