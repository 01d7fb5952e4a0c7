// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

enum Outcome {
    None,
    Executed,
    PoolTooShallow,
    SwapReverted
}

interface IVault {
    event Settled(Outcome outcome);

    function solvent() external view returns (bool);
}
