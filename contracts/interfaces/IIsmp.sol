// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

/// @dev The ISMP host: a precompile at the same address on both chains.
address constant ISMP_HOST = 0x0000000000000000000000000000000000000801;

/// @notice A message to send to a contract or pallet on another chain.
struct DispatchPost {
    bytes dest; // the chain's name as text: "SUBSTRATE-sats" or "SUBSTRATE-tang"
    bytes to; // a contract is its 20 address bytes: abi.encodePacked(target)
    bytes body;
    uint64 timeout; // seconds from now; 0 means never
    uint256 fee; // pass 0
    address payer; // pass address(this)
}

/// @notice A read of another chain's storage, to be answered with a proof.
struct DispatchGet {
    bytes dest;
    uint64 height;
    bytes[] keys;
    uint64 timeout;
    uint256 fee;
    bytes context; // comes back untouched with the response
    address payer;
}

/// @notice A message as the host committed to it. The host fills in `source` and `from`, so neither can be forged.
struct PostRequest {
    bytes source;
    bytes dest;
    uint64 nonce;
    bytes from;
    bytes to;
    uint64 timeoutTimestamp; // deliverable only while the destination's clock is below this; 0 means never
    bytes body;
}

struct GetRequest {
    bytes source;
    bytes dest;
    uint64 nonce;
    bytes from;
    uint64 timeoutTimestamp;
    bytes[] keys;
    uint64 height;
    bytes context;
}

/// @notice One proven storage entry. An absent key has an empty value.
struct StorageValue {
    bytes key;
    bytes value;
}

struct GetResponse {
    GetRequest request;
    StorageValue[] values;
}

struct IncomingPostRequest {
    PostRequest request;
    address relayer;
}

struct IncomingGetResponse {
    GetResponse response;
    address relayer;
}

struct PostRequestTimeout {
    PostRequest request;
    address relayer;
}

struct GetRequestTimeout {
    GetRequest request;
    address relayer;
}

/// @notice Sends cross-chain messages. ABI-compatible with `IDispatcher` of Hyperbridge core 2.3.1.
interface IIsmpHost {
    /// @return commitment keccak256(abi.encode(request)) of the resulting `PostRequest`.
    function dispatch(DispatchPost memory request) external payable returns (bytes32 commitment);

    /// @return commitment keccak256(abi.encode(request)) of the resulting `GetRequest`.
    function dispatch(DispatchGet memory request) external payable returns (bytes32 commitment);

    /// @notice This chain's name.
    /// @dev Forge tests run both chains in one EVM and cannot answer this: take chain names as arguments instead.
    function host() external view returns (bytes memory);

    /// @notice The nonce that the chain's next request will carry.
    function nonce() external view returns (uint256);
}

/// @notice What a contract that sends or receives POST requests implements.
/// @dev The host calls with 3,000,000 gas, after checking the proof. Anyone can call these functions and anyone on the
/// other chain can send a message, so check `msg.sender == ISMP_HOST`, `request.source` and `request.from`.
/// Relayers may delay, reorder or drop messages. A call that reverts leaves no record and may be tried again.
interface IIsmpPostApp {
    function onAccept(IncomingPostRequest memory incoming) external;

    /// @notice Called on the sender, with proof that the request expired undelivered and so can never arrive.
    function onPostRequestTimeout(PostRequestTimeout memory incoming) external;
}

/// @notice What a contract that sends GET requests implements. The same checks apply.
interface IIsmpGetApp {
    function onGetResponse(IncomingGetResponse memory incoming) external;

    function onGetTimeout(GetRequestTimeout memory incoming) external;
}
