// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

import "IIsmp.sol";

contract Echo is IIsmpPostApp, IIsmpGetApp {
    event Heard(bytes32 indexed hook, bytes32 commitment, uint256 gas, address caller, bytes data);

    function post(bytes memory dest, bytes memory body, uint64 timeout, uint256 fee) public returns (bytes32) {
        bytes memory to = abi.encodePacked(this);
        return IIsmpHost(ISMP_HOST).dispatch(DispatchPost(dest, to, body, timeout, fee, address(this)));
    }

    function get(bytes[] memory keys, uint64 height, uint64 timeout) external returns (bytes32) {
        return IIsmpHost(ISMP_HOST).dispatch(DispatchGet("SUBSTRATE-tang", height, keys, timeout, 0, "why", address(0)));
    }

    function onAccept(IncomingPostRequest memory incoming) external {
        PostRequest memory request = incoming.request;
        emit Heard("accept", keccak256(abi.encode(request)), gasleft(), msg.sender, request.body);
        if (bytes4(request.body) == "ping") post(request.source, "pong", 0, 0);
        if (bytes4(request.body) == "fail") { post(request.source, "leak", 0, 0); revert("no"); }
        while (bytes4(request.body) == "spin") {}
    }

    function onPostRequestTimeout(PostRequestTimeout memory incoming) external {
        emit Heard("timeout", keccak256(abi.encode(incoming.request)), gasleft(), msg.sender, incoming.request.body);
    }

    function onGetResponse(IncomingGetResponse memory incoming) external {
        GetResponse memory response = incoming.response;
        emit Heard("response", keccak256(abi.encode(response)), gasleft(), msg.sender, response.values[0].value);
    }

    function onGetTimeout(GetRequestTimeout memory incoming) external {
        emit Heard("get timeout", keccak256(abi.encode(incoming.request)), gasleft(), msg.sender, incoming.request.context);
    }
}
