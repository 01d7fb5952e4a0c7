// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

import {Initializable} from "@openzeppelin/contracts/proxy/utils/Initializable.sol";
import {UUPSUpgradeable} from "@openzeppelin/contracts/proxy/utils/UUPSUpgradeable.sol";
import {DispatchPost, ISMP_HOST, PostRequest} from "satsuma/interfaces/IIsmp.sol";
import {BASE, QUOTE} from "./Units.sol";
import {Header, Kind, Mode, WIRE_VERSION} from "./Wire.sol";

/// @notice What both ends are initialised with. The admin and the predecessor differ between them.
struct Setup {
    address admin;
    address predecessor; // zero in a first build
    bytes homeChain;
    bytes remoteChain;
    address quote;
    address base;
}

/// @notice What the mandate and its account have in common: an admin, two tokens, and a channel to each other.
/// @dev Both sit behind proxies. New storage goes at the very end, or takes slots from the gap of its contract.
abstract contract Endpoint is Initializable, UUPSUpgradeable {
    uint256 private constant HEADER_BYTES = 96;

    address internal _admin;
    Mode public mode;
    /// @notice Rises when the account is recovered, which fences off every earlier instruction.
    uint64 public epoch;
    address internal _peer;
    bytes internal _peerChain;
    bytes32 private _chains;
    address[2] internal _tokens;
    address internal _predecessor;
    uint256[8] private _endpointGap;

    error NotAdmin(address caller);
    error NotHost(address caller);
    error NotPeer();
    error WrongChannel();
    error UnknownVersion(uint8 version);
    error UnexpectedKind(Kind kind);
    error BadArgument();
    error WrongMode(Mode mode);
    error NotItsSuccessor();

    modifier onlyAdmin() {
        require(msg.sender == _admin, NotAdmin(msg.sender));
        _;
    }

    modifier onlyHost() {
        require(msg.sender == ISMP_HOST, NotHost(msg.sender));
        _;
    }

    constructor() {
        _disableInitializers();
    }

    function _configure(Setup memory setup) internal {
        require(setup.admin != address(0) && setup.quote != setup.base, BadArgument());
        _admin = setup.admin;
        _predecessor = setup.predecessor;
        _chains = keccak256(abi.encode(setup.homeChain, setup.remoteChain));
        _tokens = [setup.quote, setup.base];
    }

    /// @dev What a successor must share with its predecessor, or the position would change hands or be stranded.
    function _lineage() internal view returns (bytes32) {
        return keccak256(abi.encode(_admin, _chains, _tokens[QUOTE], _tokens[BASE]));
    }

    function _requireAwaited(bytes32 lineage) internal view {
        require(msg.sender == _predecessor && lineage == _lineage(), NotItsSuccessor());
        _requireMode(Mode.Dormant);
    }

    function _requireMode(Mode required) internal view {
        require(mode == required, WrongMode(mode));
    }

    function _post(Kind kind, bytes32 channel, bytes memory payload, uint256 timeoutSeconds)
        internal
        view
        returns (DispatchPost memory)
    {
        return DispatchPost({
            dest: _peerChain,
            to: abi.encodePacked(_peer),
            body: bytes.concat(abi.encode(Header(WIRE_VERSION, kind, channel)), payload),
            timeout: uint64(timeoutSeconds),
            fee: 0,
            payer: address(this)
        });
    }

    /// @dev The host proves only who sent a message. Anyone may send one, so the rest is checked here.
    function _open(PostRequest calldata request, bytes32 channel) internal view returns (Kind, bytes calldata) {
        require(keccak256(request.source) == keccak256(_peerChain), NotPeer());
        require(keccak256(request.from) == keccak256(abi.encodePacked(_peer)), NotPeer());
        (Header memory header, bytes calldata payload) = _split(request.body);
        require(header.version == WIRE_VERSION, UnknownVersion(header.version));
        require(header.channel == channel, WrongChannel());
        return (header.kind, payload);
    }

    function _split(bytes calldata body) internal pure returns (Header memory, bytes calldata payload) {
        return (abi.decode(body, (Header)), body[HEADER_BYTES:]);
    }

    /// @dev Snapshots use a channel without the epoch: they are how the mandate learns of a new one.
    function _upChannel(address mandate, address account) internal view returns (bytes32) {
        return keccak256(abi.encode(_chains, mandate, account));
    }

    function _downChannel(address mandate, address account) internal view returns (bytes32) {
        return keccak256(abi.encode(_chains, mandate, account, epoch));
    }

    function _sideOf(address token) internal view returns (bool known, uint256 side) {
        return token == _tokens[QUOTE] ? (true, QUOTE) : (token == _tokens[BASE], BASE);
    }
}
