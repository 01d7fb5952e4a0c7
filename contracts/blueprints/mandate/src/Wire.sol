// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

import {Outcome} from "satsuma/interfaces/IMandate.sol";
import {Flows} from "./Books.sol";

// A message is the ABI encoding of a `Header`, then that of its payload. Every struct here has a fixed size and
// readers ignore trailing bytes, so a field added at the end of a payload breaks no older reader.

uint8 constant WIRE_VERSION = 1;

enum Kind {
    Snapshot, // the only message from the account
    Ping, // asks for a snapshot; no payload
    Swap,
    Migrate
}

enum Mode {
    Dormant, // waiting to be activated, or to succeed a predecessor
    Active,
    Migrating, // the mandate only: the account hands over in one transaction
    Retired
}

struct Header {
    uint8 version;
    Kind kind;
    bytes32 channel;
}

/// @dev It names no recipient or route: the account fixes both.
struct Swap {
    uint64 seq;
    uint64 deadline;
    address tokenIn;
    uint256 amountIn;
    uint256 minOut;
}

/// @dev The account keeps only its latest. That is enough, as the mandate sends no swap until the last has settled.
struct Receipt {
    uint64 seq;
    Outcome outcome;
    bytes32 requestHash;
    uint256 amountIn;
    uint256 amountOut;
}

/// @dev It takes its number from the same sequence as swaps, so on arrival it fences off any that it has overtaken.
struct Migrate {
    uint64 seq;
    uint64 deadline;
    address mandate;
    address account;
}

/// @dev The outcome of the latest `Migrate` that the account ran.
struct Handover {
    uint64 seq;
    bytes32 terms; // zero if it failed
}

struct Observation {
    uint256 price; // the average from `windowStart` to `observedAt`; 0 if there is no window yet
    uint256 depth;
    uint64 windowStart;
    uint64 observedAt;
    bool valid;
}

/// @dev The account's whole state, so any snapshot stands in for every earlier one that was lost.
struct Snapshot {
    uint64 rev;
    uint64 epoch;
    uint64 height;
    uint64 time;
    uint64 highSeq;
    Mode mode;
    Receipt lastSwap;
    Flows[2] books;
    Observation observation;
    Handover lastHandover;
    bytes32 adopted; // the terms on which it took over its predecessor's position; zero if it has not
}

/// @notice Names one handover. Each account works it out for itself, and a migration is complete when the two agree.
function termsOf(address from, address to, uint256[2] memory amounts) pure returns (bytes32) {
    return keccak256(abi.encode(from, to, amounts));
}

function hashOf(Swap memory swap) pure returns (bytes32) {
    return keccak256(abi.encode(swap));
}
