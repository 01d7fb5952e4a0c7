// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

import {
    DispatchPost,
    IIsmpPostApp,
    IncomingPostRequest,
    PostRequest,
    PostRequestTimeout
} from "satsuma/interfaces/IIsmp.sol";

bytes constant SATSUMA = "SUBSTRATE-sats";
bytes constant TANGERINE = "SUBSTRATE-tang";

/// @notice Both chains' ISMP hosts in one contract, with the test as the relayer. POST requests only.
/// @dev A dispatched request waits, numbered from 0, until the test acts on it. To delay it, act later; to drop it,
/// never act. `deliver` and `timeOut` keep the real host's rules; `inject` and `injectTimeout` keep none, and so can
/// repeat or forge a message. Each returns whether the application accepted the call.
contract IsmpStandIn {
    enum Status {
        Waiting,
        Delivered,
        TimedOut
    }

    uint256 public constant CALLBACK_GAS = 3_000_000;

    PostRequest[] private _requests;
    mapping(uint256 id => Status) public status;

    function dispatch(DispatchPost memory post) external payable returns (bytes32 commitment) {
        bool toSatsuma = keccak256(post.dest) == keccak256(SATSUMA);
        require(toSatsuma || keccak256(post.dest) == keccak256(TANGERINE), "ISMP: unknown destination chain");
        require(post.fee == 0 && msg.value == 0, "ISMP: the fee must be 0");
        PostRequest memory sent = PostRequest({
            source: toSatsuma ? TANGERINE : SATSUMA,
            dest: post.dest,
            nonce: uint64(_requests.length),
            from: abi.encodePacked(msg.sender),
            to: post.to,
            timeoutTimestamp: post.timeout == 0 ? 0 : uint64(block.timestamp) + post.timeout,
            body: post.body
        });
        _requests.push(sent);
        return keccak256(abi.encode(sent));
    }

    function deliver(uint256 id) external returns (bool accepted) {
        require(status[id] == Status.Waiting && !expired(id), "ISMP: not deliverable");
        accepted = inject(_requests[id], CALLBACK_GAS);
        if (accepted) status[id] = Status.Delivered;
    }

    function timeOut(uint256 id) external returns (bool accepted) {
        require(status[id] == Status.Waiting && expired(id), "ISMP: cannot time out");
        accepted = injectTimeout(_requests[id]);
        if (accepted) status[id] = Status.TimedOut;
    }

    function inject(PostRequest memory post, uint256 gasLimit) public returns (bool accepted) {
        bytes memory input = abi.encodeCall(IIsmpPostApp.onAccept, IncomingPostRequest(post, msg.sender));
        (accepted,) = _application(post.to).call{gas: gasLimit}(input);
    }

    function injectTimeout(PostRequest memory post) public returns (bool accepted) {
        bytes memory input = abi.encodeCall(IIsmpPostApp.onPostRequestTimeout, PostRequestTimeout(post, msg.sender));
        (accepted,) = _application(post.from).call{gas: CALLBACK_GAS}(input);
    }

    /// @notice How many requests have been dispatched.
    function nonce() external view returns (uint256) {
        return _requests.length;
    }

    /// @notice The number of the newest request.
    function latest() external view returns (uint256) {
        require(_requests.length > 0, "ISMP: nothing was dispatched");
        return _requests.length - 1;
    }

    function request(uint256 id) external view returns (PostRequest memory) {
        return _requests[id];
    }

    function expired(uint256 id) public view returns (bool) {
        uint64 timeout = _requests[id].timeoutTimestamp;
        return timeout != 0 && block.timestamp >= timeout;
    }

    function _application(bytes memory moduleId) private view returns (address application) {
        application = address(bytes20(moduleId));
        require(moduleId.length == 20 && application.code.length > 0, "ISMP: no contract has that module id");
    }
}
