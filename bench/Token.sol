// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

import {ERC20} from "@openzeppelin/contracts/token/ERC20/ERC20.sol";

contract Token is ERC20("Token", "TKN") {
    constructor(address[] memory holders) {
        for (uint256 i; i < holders.length; i++) _mint(holders[i], 1e24);
    }
}
