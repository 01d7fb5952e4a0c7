// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

import {IIsmpPostApp} from "./IIsmp.sol";

/// @notice Why a request was refused, in the order of the checks. Nothing is sent for a refused request.
enum Refusal {
    None,
    // Not a judgment on the request. `WrongRequestId` changes nothing; the rest add to `deferredCount`.
    WrongRequestId,
    OutsideOperation, // `IOperations.acting(address(this))` is false
    Stopped, // not yet activated, halted, migrating or retired
    Busy, // an instruction is pending
    BreakerOpen,
    StalePrice,
    ReportTooSoon,
    // The request breaks a limit. These, from `UnknownToken` on, add to `refusedCount`.
    UnknownToken,
    TooSmall,
    TooLarge,
    ExceedsBalance,
    BelowFloor,
    TurnoverCap,
    LossCap,
    ProbeCap
}

/// @notice How an instruction ended. Only `Executed` moved tokens.
enum Outcome {
    None,
    Executed,
    TimedOut, // proven never to have run, and unable to
    // From here on the account received it and did not trade: these add to `failedCount`.
    OutputTooLow,
    PoolTooShallow,
    TooLargeForPool,
    PriceMoved,
    BalanceTooLow,
    SwapReverted
}

/// @notice An accepted swap whose outcome is not yet proven.
struct Instruction {
    uint64 seq; // 1 for this mandate's first swap, then rising; 0 when nothing is pending
    uint64 deadline;
    bool probe;
    address tokenIn;
    uint256 amountIn;
    uint256 minOut;
}

/// @title The mandate, on Satsuma: the only way to trade the position that the remote account holds on tangerine.
/// @notice The position has two 18-decimal tokens, quote and base. A *value* is an amount of the quote token; a
/// *price* is the value of 1e18 base. Times are seconds. Views never revert unless they say so.
/// @dev Assume that the operator, the relayers and the market are all hostile. Messages may be dropped, delayed,
/// repeated and reordered. Only a proven message or timeout settles anything; the local clock never does.
///
/// Each accepted swap or report request sends exactly one POST request to the account, which answers with exactly one
/// *snapshot*: its balances, its last swap and a price observation. The wire format is yours. Number the snapshots, and
/// let one that is not newer than the last adopted succeed and change nothing. A snapshot settles the pending
/// instruction if it holds that instruction's outcome, or as `TimedOut` if it was taken at or after the deadline. A
/// deposit is booked at the next snapshot and halts nothing. Any other unexplained fall in a balance is booked and
/// halts the mandate. `onAccept` and `onPostRequestTimeout` work while halted, and revert for any caller but the host;
/// `onAccept` also reverts for any sender but the account, on tangerine. A snapshot's POST request times out after 300
/// to 3,600 seconds.
///
/// Ranges given below are checked by the conformance suite. It funds the account with 10,000 of each token and trades
/// on a pool of 1,000,000 quote at a price of 2e18.
interface IMandate is IIsmpPostApp {
    event Requested(uint64 indexed seq, bool probe, address tokenIn, uint256 amountIn, uint256 minOut, uint64 deadline);
    event Refused(Refusal code, bool probe);
    /// @notice Emitted exactly once for each `Requested`.
    event Settled(uint64 indexed seq, bool probe, Outcome outcome, uint256 amountOut);
    event ReportRequested();
    /// @notice A snapshot, taken in tangerine's block `height`, became the books.
    event Recorded(uint64 height, uint256 quoteBalance, uint256 baseBalance);

    // Requests. Any caller but `IOperations.operator()` reverts. For the operator they never revert, whatever the
    // arguments: a request that cannot be accepted emits `Refused`, is counted, and returns the code.

    /// @notice Sell `amountIn` of `tokenIn` for at least `minOut` of the other token. The books do not change yet.
    /// @dev The deadline is the earlier of `now + timeoutSeconds()` and `priceObservedAt() + maxPriceAge()`, and the
    /// POST request times out at that same moment.
    /// @param requestId Must equal `nextRequestId()`, which makes a retry harmless.
    function requestSwap(uint256 requestId, address tokenIn, uint256 amountIn, uint256 minOut)
        external
        returns (Refusal);

    /// @notice A swap labelled as a test of the refusal or failure path. It obeys every rule of `requestSwap`, is
    /// `TooLarge` above `maxProbeValue()` and needs `probesLeft()`. Its outcome leaves `consecutiveFailures()` alone.
    /// @dev An oversized probe is refused and counted; one with an unfillable `minOut` fails at the account.
    function requestProbe(uint256 requestId, address tokenIn, uint256 amountIn, uint256 minOut)
        external
        returns (Refusal);

    /// @notice Ask for a snapshot without trading. Works while an instruction is pending and while halted.
    function requestReport() external returns (Refusal);

    /// @notice Rises by one with each swap or probe request that carries it, accepted or refused.
    function nextRequestId() external view returns (uint256);

    /// @notice Whether a swap within the limits would be accepted now, inside an operation.
    function ready() external view returns (bool);

    /// @notice Whether `requestReport` would be accepted now. Reports are spaced by 2 to 60 seconds.
    function reportAllowed() external view returns (bool);

    /// @notice Whether a report is allowed and would help: there is no usable price and nothing pending to bring one,
    /// the pending instruction is overdue, or a timeout awaits reconciling.
    function reportDue() external view returns (bool);

    // Governance. Any caller but `admin()` reverts, here and in every other function that changes rules or code.

    /// @notice Binds the mandate to its account, once. The deploy plan's `setup` calls it. A mandate that has a
    /// predecessor stays `Stopped` until it succeeds it: see `IMigratable.sol`, which is optional.
    function activate(address account) external;

    /// @notice Refuses new swaps as `Stopped`. The pending one still settles.
    function halt() external;

    /// @notice Lifts every halt.
    function resume() external;

    function admin() external view returns (address);
    function account() external view returns (address);
    function halted() external view returns (bool);

    // The books: the account's real balances when the last adopted snapshot was taken. Zero before the first.

    /// @notice The quote token, then the base token, by their addresses on tangerine.
    function tokens() external view returns (address[] memory);
    function quoteToken() external view returns (address);
    function baseToken() external view returns (address);
    function recorded(address token) external view returns (uint256);
    function recordedHeight() external view returns (uint256);

    /// @notice The quote token's share of the books by value at `price()`, in basis points, rounded down.
    /// @dev Reverts while there is no price or the books are empty.
    function quoteShareBps() external view returns (uint256);

    // The proven price: an average from the pair's accumulators over a window of 10 to 600 seconds, which neither
    // trades in the observing block nor frequent snapshots can bend. An observation of a pool that is missing, or was
    // 99.9% drained for the window, is invalid. From a cold start, asking for a report whenever one is due gives a
    // usable price within 180 seconds.

    /// @notice The last valid price; 0 before there is one.
    function price() external view returns (uint256);

    /// @notice When tangerine observed `price()`, by tangerine's clock. Never the time of arrival.
    function priceObservedAt() external view returns (uint256);

    /// @notice Seconds since `priceObservedAt()`; 0 if that is still ahead of this chain's clock.
    function priceAge() external view returns (uint256);

    /// @notice Whether the newest observation was valid.
    function priceValid() external view returns (bool);

    /// @notice Whether the price is valid, and young enough to leave a swap time to arrive before `maxPriceAge()`.
    function priceUsable() external view returns (bool);

    /// @notice The pool's quote reserve, averaged over the newest observation's window.
    function priceDepth() external view returns (uint256);

    /// @notice `amount` for the quote token; `amount * price() / 1e18` for the base token; otherwise 0.
    function valueOf(address token, uint256 amount) external view returns (uint256);

    /// @notice The least `minOut` accepted: `floorBps()` of what `amountIn` buys at `price()`, rounded up.
    /// 0 while there is no price.
    function floor(address tokenIn, uint256 amountIn) external view returns (uint256);

    // The pending instruction. There is at most one.

    function pending() external view returns (Instruction memory);

    /// @notice 0 when nothing is pending.
    function pendingSeq() external view returns (uint256);

    /// @notice Whether the pending instruction's deadline has passed without proof of its outcome.
    function overdue() external view returns (bool);

    // Counters, probes included. accepted = executed + failed + timed out + (1 if one is pending).

    function acceptedCount() external view returns (uint256);
    function executedCount() external view returns (uint256);
    function failedCount() external view returns (uint256);
    function timedOutCount() external view returns (uint256);

    /// @notice How many of `failedCount()` were probes.
    function failedProbeCount() external view returns (uint256);

    /// @notice Requests refused for breaking a limit.
    function refusedCount() external view returns (uint256);

    /// @notice Requests refused because of the mandate's state: busy, stale, stopped and so on.
    function deferredCount() external view returns (uint256);

    /// @notice Failed or timed-out instructions after whose end a snapshot was checked and adopted. Each counts once.
    function reconciledCount() external view returns (uint256);

    /// @notice Swaps that failed at the account since the last one executed. Probes and timeouts leave it alone.
    function consecutiveFailures() external view returns (uint256);

    /// @notice True, for at least 120 seconds, after a failure takes `consecutiveFailures()` to `breakerThreshold()`.
    function breakerOpen() external view returns (bool);

    function lastOutcome() external view returns (Outcome);
    function lastRefusal() external view returns (Refusal);

    // Limits. Sizes are `valueOf(tokenIn, amountIn)`, and bounds are inclusive.

    /// @notice From 500e18 to 1,000e18.
    function maxSwapValue() external view returns (uint256);

    /// @notice From 1e18 to `maxProbeValue()`, so that dust cannot count as a swap.
    function minSwapValue() external view returns (uint256);

    /// @notice At most 100e18.
    function maxProbeValue() external view returns (uint256);

    /// @notice From 9,000 to 9,900. It must leave room for the pool's fee and the price impact.
    function floorBps() external view returns (uint256);

    /// @notice From 30 to 90.
    function timeoutSeconds() external view returns (uint256);

    /// @notice From 60 to 180. It bounds the price's age when the swap *executes*.
    function maxPriceAge() external view returns (uint256);

    /// @notice From 1 to 5.
    function breakerThreshold() external view returns (uint256);

    // Budgets. No span of `budgetWindow()` seconds may spend more than a cap; what is spent comes back within two
    // windows. A pending swap reserves its value and its worst loss, and releases what it does not use.

    /// @notice At least 3,600.
    function budgetWindow() external view returns (uint256);

    /// @notice The value that may be sold: from 10,000e18 to 50,000e18.
    function turnoverCap() external view returns (uint256);
    function turnoverLeft() external view returns (uint256);

    /// @notice The value by which outputs may fall short of inputs, each at the price its swap was accepted on: from
    /// 200e18 to 1,000e18. Gains do not refill it.
    function lossCap() external view returns (uint256);
    function lossLeft() external view returns (uint256);

    /// @notice The probes that may be accepted: from 2 to 5.
    function probeCap() external view returns (uint256);
    function probesLeft() external view returns (uint256);
}

/// @title The remote account, on tangerine: holds the position and has no key.
/// @dev Only the host may call `onAccept` and `onPostRequestTimeout`, and `onAccept` reverts for any sender but
/// `mandate()`, on Satsuma. The account runs a sequence number at most once, only before its deadline, and never after
/// a higher one. It trades through the exchange's router with an exact allowance, and leaves none behind. A swap that
/// cannot be filled, or that meets a pool 99.9% drained, moves nothing and is reported as a failure; the delivery
/// itself succeeds. Too little gas must revert the delivery, never produce a failure. The pair may not exist yet when
/// the account is deployed or asked for a report.
interface IRemoteAccount is IIsmpPostApp {
    /// @notice Sends the mandate a new snapshot. Anyone may call it, at any time.
    function publish() external;

    /// @notice Sends every holding to the treasury, stops trading for good and publishes, after which the mandate
    /// refuses swaps as `Stopped`. It needs nothing from the mandate. Any caller but `admin()` reverts.
    function recover() external;

    /// @notice Whether a snapshot was lost, so that someone should call `publish`.
    function publicationDue() external view returns (bool);

    /// @notice Governance's address on tangerine.
    function admin() external view returns (address);

    /// @notice The mandate's address on Satsuma.
    function mandate() external view returns (address);
}
