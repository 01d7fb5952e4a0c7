// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

import {IERC20} from "@openzeppelin/contracts/token/ERC20/IERC20.sol";
import {SafeERC20} from "@openzeppelin/contracts/token/ERC20/utils/SafeERC20.sol";
import {IIsmpHost, ISMP_HOST, IncomingPostRequest, PostRequestTimeout} from "satsuma/interfaces/IIsmp.sol";
import {IRemoteAccount, Outcome} from "satsuma/interfaces/IMandate.sol";
import {IUniswapV2Factory, IUniswapV2Router} from "satsuma/interfaces/IUniswapV2.sol";
import {AccountHandover} from "./AccountHandover.sol";
import {Guards} from "./AccountTrading.sol";
import {Books, Flows} from "./Books.sol";
import {Setup} from "./Endpoint.sol";
import {Oracle, Pool} from "./Oracle.sol";
import {BASE, BPS, QUOTE} from "./Units.sol";
import {Kind, Migrate, Mode, Observation, Receipt, Snapshot, Swap, hashOf} from "./Wire.sol";

/// @notice The keyless account, behind a UUPS proxy on tangerine. It answers every message with a snapshot.
contract RemoteAccount is IRemoteAccount, AccountHandover {
    using Books for Flows;
    using Oracle for Oracle.History;
    using SafeERC20 for IERC20;

    /// @dev Enough for everything but the swap or handover, with every storage slot written for the first time.
    uint256 private constant REPLY_GAS = 1_800_000;
    uint256 private constant SNAPSHOT_TIMEOUT_SECONDS = 600;

    address public treasury;
    bool public publicationDue;
    /// @notice The number of the latest snapshot.
    uint64 public rev;
    /// @notice The highest sequence number run. Lower ones may be missing, as an expired request never arrives.
    uint64 public highSeq;
    Receipt public lastSwap;
    Oracle.History private _history;

    event Traded(uint64 indexed seq, Outcome outcome, uint256 amountOut);
    event Published(uint64 rev);
    event Recovered(address token, uint256 amount);
    event RouterSet(address router);
    event GuardsSet(Guards guards);

    error NotEnoughGas();

    function initialize(
        Setup memory setup,
        address mandate_,
        address treasury_,
        IUniswapV2Router router_,
        Guards memory guards_
    ) external initializer {
        require(mandate_ != address(0) && treasury_ != address(0), BadArgument());
        _configure(setup);
        _peerChain = setup.homeChain;
        _peer = mandate_;
        treasury = treasury_;
        factory = IUniswapV2Factory(router_.factory());
        _setRouter(router_);
        _setGuards(guards_);
        if (setup.predecessor == address(0)) mode = Mode.Active;
    }

    function onAccept(IncomingPostRequest calldata incoming) external onlyHost nonReentrant {
        (Kind kind, bytes calldata payload) = _open(incoming.request, _downChannel(_peer, address(this)));
        require(kind != Kind.Snapshot, UnexpectedKind(kind));
        // Failures below are caught and reported, so without this whoever sets the gas could manufacture them.
        require(gasleft() >= ACTION_GAS + REPLY_GAS, NotEnoughGas());

        (Pool memory pool, Observation memory seen) = _survey();
        if (kind == Kind.Swap) _execute(abi.decode(payload, (Swap)), pool, seen.price);
        if (kind == Kind.Migrate) _migrate(abi.decode(payload, (Migrate)));
        _publish(seen);
        // A migration needs the successor's word too. If this fails, the mandate asks again.
        if (successor != address(0)) try IRemoteAccount(successor).publish() {} catch {}
    }

    /// @dev A lost snapshot is not sent again, which in a long outage would be a storm. Any new one replaces it.
    function onPostRequestTimeout(PostRequestTimeout calldata) external onlyHost {
        publicationDue = true;
    }

    function publish() external nonReentrant {
        (, Observation memory seen) = _survey();
        _publish(seen);
    }

    /// @dev A token that will not move stays in the books and cannot trap the other. Calling again collects it, and
    /// any late deposit.
    function recover() external onlyAdmin nonReentrant {
        (, Observation memory seen) = _survey();
        ++epoch;
        mode = Mode.Retired;
        for (uint256 side = QUOTE; side <= BASE; ++side) {
            uint256 amount = _books[side].balance;
            if (!IERC20(_tokens[side]).trySafeTransfer(treasury, amount)) continue;
            _books[side].moveOut(amount);
            emit Recovered(_tokens[side], amount);
        }
        _publish(seen);
    }

    /// @notice Moves to another router of the same exchange.
    function setRouter(IUniswapV2Router router_) external onlyAdmin {
        _setRouter(router_);
    }

    function setGuards(Guards memory guards_) external onlyAdmin {
        _setGuards(guards_);
    }

    function admin() external view returns (address) {
        return _admin;
    }

    function mandate() external view returns (address) {
        return _peer;
    }

    /// @dev The observation holds for the whole block: the account's own swap cannot move it either.
    function _survey() private returns (Pool memory pool, Observation memory seen) {
        _sync();
        pool = _readPool();
        seen = _history.observe(pool.sums);
    }

    function _execute(Swap memory swap, Pool memory pool, uint256 average) private {
        if (!_takeTurn(swap.seq, swap.deadline)) return;
        (Outcome outcome, uint256 amountOut) = _trade(swap, pool, average);
        uint256 amountIn = outcome == Outcome.Executed ? swap.amountIn : 0;
        lastSwap = Receipt(swap.seq, outcome, hashOf(swap), amountIn, amountOut);
        emit Traded(swap.seq, outcome, amountOut);
    }

    function _migrate(Migrate memory order) private {
        if (_takeTurn(order.seq, order.deadline)) _tryHandOver(order);
    }

    /// @dev An instruction that gets its turn uses it up, and that of every earlier one, whether or not it succeeds.
    function _takeTurn(uint64 seq, uint64 deadline) private returns (bool) {
        if (seq <= highSeq || block.timestamp >= deadline || mode != Mode.Active) return false;
        highSeq = seq;
        return true;
    }

    /// @dev If the host refuses, what was done stays done, and a later snapshot reports it.
    function _publish(Observation memory seen) private {
        Snapshot memory snapshot = Snapshot({
            rev: ++rev,
            epoch: epoch,
            height: uint64(block.number),
            time: uint64(block.timestamp),
            highSeq: highSeq,
            mode: mode,
            lastSwap: lastSwap,
            books: _books,
            observation: seen,
            lastHandover: lastHandover,
            adopted: adopted
        });
        bytes32 channel = _upChannel(_peer, address(this));
        try IIsmpHost(ISMP_HOST)
            .dispatch(_post(Kind.Snapshot, channel, abi.encode(snapshot), SNAPSHOT_TIMEOUT_SECONDS)) {
            publicationDue = false;
            emit Published(snapshot.rev);
        } catch {
            publicationDue = true;
        }
    }

    function _setRouter(IUniswapV2Router router_) private {
        require(router_.factory() == address(factory), BadArgument());
        router = router_;
        emit RouterSet(address(router_));
    }

    function _setGuards(Guards memory guards_) private {
        require(guards_.minDepth > 0 && guards_.maxSizeBps <= BPS && guards_.maxDeviationBps <= BPS, BadArgument());
        guards = guards_;
        emit GuardsSet(guards_);
    }

    function _authorizeUpgrade(address) internal override onlyAdmin {}
}
