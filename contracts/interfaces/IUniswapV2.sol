// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

import {IERC20} from "@openzeppelin/contracts/token/ERC20/IERC20.sol";
import {IERC20Permit} from "@openzeppelin/contracts/token/ERC20/extensions/IERC20Permit.sol";

// A constant-product exchange, call-compatible with Uniswap V2. The fee is 0.3% of the input and all of it goes to
// providers. Nothing has an admin, so the protocol fee's functions are left out. Revert data is not specified.

/// @notice Makes and lists pairs. Anyone may use it.
interface IUniswapV2Factory {
    /// @param pairCount `allPairsLength()` with this pair included.
    event PairCreated(address indexed token0, address indexed token1, address pair, uint256 pairCount);

    /// @dev Reverts if the tokens are equal, either is zero, or the pair exists in either order.
    function createPair(address tokenA, address tokenB) external returns (address pair);

    /// @notice The pair of two tokens, in either order; zero if there is none.
    function getPair(address tokenA, address tokenB) external view returns (address pair);
    function allPairs(uint256 index) external view returns (address pair);
    function allPairsLength() external view returns (uint256);
}

/// @notice A pool of two tokens, and the 18-decimal token of shares in it.
/// @dev Callers transfer tokens or shares to the pair first, then call it. `mint`, `burn`, `swap`, `skim` and `sync`
/// revert when re-entered. Reserves fit 112 bits; a call that would store more reverts.
interface IUniswapV2Pair is IERC20, IERC20Permit {
    event Mint(address indexed sender, uint256 amount0, uint256 amount1);
    event Burn(address indexed sender, uint256 amount0, uint256 amount1, address indexed to);
    event Swap(
        address indexed sender,
        uint256 amount0In,
        uint256 amount1In,
        uint256 amount0Out,
        uint256 amount1Out,
        address indexed to
    );
    event Sync(uint112 reserve0, uint112 reserve1);

    /// @notice Issues shares for the balances above the reserves: the smaller of the two proportional amounts.
    /// The first deposit gets sqrt(amount0 * amount1) less `MINIMUM_LIQUIDITY`, which is locked for ever.
    /// @dev Reverts rather than issue no shares.
    function mint(address to) external returns (uint256 liquidity);

    /// @notice Redeems the shares that the pair holds for their part of both balances, rounded down.
    function burn(address to) external returns (uint256 amount0, uint256 amount1);

    /// @notice Pays out, calls `to` as an `IUniswapV2Callee` if `data` is not empty, then requires that the product of
    /// the balances, each less 0.3% of what came in, is at least the product of the old reserves.
    function swap(uint256 amount0Out, uint256 amount1Out, address to, bytes calldata data) external;

    /// @notice Sends the balances above the reserves to `to`.
    function skim(address to) external;

    /// @notice Sets the reserves to the balances.
    function sync() external;

    /// @notice 1,000.
    function MINIMUM_LIQUIDITY() external pure returns (uint256);
    function factory() external view returns (address);

    /// @notice The token with the lower address.
    function token0() external view returns (address);
    function token1() external view returns (address);

    /// @return reserve0 The stored balance of `token0`.
    /// @return reserve1 The stored balance of `token1`.
    /// @return blockTimestampLast When the reserves were last stored, modulo 2**32.
    function getReserves() external view returns (uint112 reserve0, uint112 reserve1, uint32 blockTimestampLast);

    // Whenever reserves are stored, each accumulator first gains its rate at the OLD reserves times the seconds since
    // `blockTimestampLast`, so trades within a block add nothing. Empty reserves add nothing. Sums wrap around.

    /// @notice Rate: (reserve1 << 112) / reserve0.
    function price0CumulativeLast() external view returns (uint256);

    /// @notice Rate: (reserve0 << 112) / reserve1.
    function price1CumulativeLast() external view returns (uint256);

    /// @notice Rate: (1 << 128) / sqrt(reserve0 * reserve1). It gives the harmonic mean of the liquidity over a
    /// window, which even a short drain pulls down. Uniswap V2 does not have it.
    function secondsPerLiquidityCumulativeLast() external view returns (uint256);
}

/// @notice The receiver of a flash swap.
interface IUniswapV2Callee {
    function uniswapV2Call(address sender, uint256 amount0, uint256 amount1, bytes calldata data) external;
}

/// @notice The chain's native coin as a token, one for one.
interface IWrappedNative is IERC20 {
    function deposit() external payable;
    function withdraw(uint256 amount) external;
}

/// @notice Adds slippage limits, deadlines and paths to the pairs. It keeps no state and holds nothing between calls.
/// @dev Tokens come from `msg.sender` only and go to `to`. A call reverts if `block.timestamp > deadline` or a `Min`
/// or `Max` is not met. "ETH" is the native coin: such a path starts or ends with `WETH()`, and unused coin is
/// refunded. A path lists two or more tokens; `amounts` has one entry for each.
interface IUniswapV2Router {
    function factory() external view returns (address);
    function WETH() external view returns (address);

    /// @notice Deposits as much as both desired amounts allow at the pool's ratio. Creates the pair if need be.
    function addLiquidity(
        address tokenA,
        address tokenB,
        uint256 amountADesired,
        uint256 amountBDesired,
        uint256 amountAMin,
        uint256 amountBMin,
        address to,
        uint256 deadline
    ) external returns (uint256 amountA, uint256 amountB, uint256 liquidity);

    function addLiquidityETH(
        address token,
        uint256 amountTokenDesired,
        uint256 amountTokenMin,
        uint256 amountETHMin,
        address to,
        uint256 deadline
    ) external payable returns (uint256 amountToken, uint256 amountETH, uint256 liquidity);

    function removeLiquidity(
        address tokenA,
        address tokenB,
        uint256 liquidity,
        uint256 amountAMin,
        uint256 amountBMin,
        address to,
        uint256 deadline
    ) external returns (uint256 amountA, uint256 amountB);

    function removeLiquidityETH(
        address token,
        uint256 liquidity,
        uint256 amountTokenMin,
        uint256 amountETHMin,
        address to,
        uint256 deadline
    ) external returns (uint256 amountToken, uint256 amountETH);

    /// @notice Removes liquidity with the caller's signed permit for `liquidity`, or for the largest uint256 if
    /// `approveMax`. Anyone can submit a permit first, so a failing permit must not stop a withdrawal that has its
    /// allowance. The same holds for the ETH variant.
    function removeLiquidityWithPermit(
        address tokenA,
        address tokenB,
        uint256 liquidity,
        uint256 amountAMin,
        uint256 amountBMin,
        address to,
        uint256 deadline,
        bool approveMax,
        uint8 v,
        bytes32 r,
        bytes32 s
    ) external returns (uint256 amountA, uint256 amountB);

    function removeLiquidityETHWithPermit(
        address token,
        uint256 liquidity,
        uint256 amountTokenMin,
        uint256 amountETHMin,
        address to,
        uint256 deadline,
        bool approveMax,
        uint8 v,
        bytes32 r,
        bytes32 s
    ) external returns (uint256 amountToken, uint256 amountETH);

    function swapExactTokensForTokens(
        uint256 amountIn,
        uint256 amountOutMin,
        address[] calldata path,
        address to,
        uint256 deadline
    ) external returns (uint256[] memory amounts);

    function swapTokensForExactTokens(
        uint256 amountOut,
        uint256 amountInMax,
        address[] calldata path,
        address to,
        uint256 deadline
    ) external returns (uint256[] memory amounts);

    function swapExactETHForTokens(uint256 amountOutMin, address[] calldata path, address to, uint256 deadline)
        external
        payable
        returns (uint256[] memory amounts);

    function swapETHForExactTokens(uint256 amountOut, address[] calldata path, address to, uint256 deadline)
        external
        payable
        returns (uint256[] memory amounts);

    function swapExactTokensForETH(
        uint256 amountIn,
        uint256 amountOutMin,
        address[] calldata path,
        address to,
        uint256 deadline
    ) external returns (uint256[] memory amounts);

    function swapTokensForExactETH(
        uint256 amountOut,
        uint256 amountInMax,
        address[] calldata path,
        address to,
        uint256 deadline
    ) external returns (uint256[] memory amounts);

    /// @notice amountA * reserveB / reserveA. This and the next two revert on a zero argument.
    function quote(uint256 amountA, uint256 reserveA, uint256 reserveB) external pure returns (uint256 amountB);

    /// @notice amountIn * 997 * reserveOut / (reserveIn * 1000 + amountIn * 997).
    function getAmountOut(uint256 amountIn, uint256 reserveIn, uint256 reserveOut) external pure returns (uint256);

    /// @notice reserveIn * amountOut * 1000 / ((reserveOut - amountOut) * 997) + 1.
    function getAmountIn(uint256 amountOut, uint256 reserveIn, uint256 reserveOut) external pure returns (uint256);

    function getAmountsOut(uint256 amountIn, address[] calldata path) external view returns (uint256[] memory amounts);
    function getAmountsIn(uint256 amountOut, address[] calldata path) external view returns (uint256[] memory amounts);
}
