// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

contract Origin {
    address public immutable founder;

    constructor(address founder_) {
        founder = founder_;
    }
}
