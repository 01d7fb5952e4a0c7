// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

import {GetRequest, GetResponse, Message, PostRequest} from "@hyperbridge/core/contracts/libraries/Message.sol";
import {StorageValue} from "@polytope-labs/solidity-merkle-trees/src/trie/Node.sol";

/// Hyperbridge's own hashing. The structs are filled by field name, so their order is the library's.
contract Commitments {
    function hashes(bytes[2] memory chains, uint64[3] memory numbers, bytes[3] memory parts, bytes[] memory keys)
        external
        pure
        returns (bytes32, bytes32, bytes32)
    {
        PostRequest memory post;
        GetResponse memory response;
        GetRequest memory get = response.request;
        (post.source, post.dest, get.source, get.dest) = (chains[0], chains[1], chains[0], chains[1]);
        (post.nonce, post.timeoutTimestamp) = (numbers[0], numbers[1]);
        (get.nonce, get.timeoutTimestamp, get.height) = (numbers[0], numbers[1], numbers[2]);
        (post.from, post.to, post.body) = (parts[0], parts[1], parts[2]);
        (get.from, get.context, get.keys) = (parts[0], parts[2], keys);
        response.values = new StorageValue[](keys.length);
        for (uint256 i; i < keys.length; i++) {
            response.values[i].key = keys[i];
            if (i % 2 == 0) response.values[i].value = parts[2];
        }
        return (Message.hash(post), Message.hash(get), Message.hash(response));
    }
}
