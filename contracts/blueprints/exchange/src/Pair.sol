// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

import {ERC20} from "@openzeppelin/contracts/token/ERC20/ERC20.sol";
import {IERC20} from "@openzeppelin/contracts/token/ERC20/IERC20.sol";
import {ERC20Permit} from "@openzeppelin/contracts/token/ERC20/extensions/ERC20Permit.sol";
import {IERC20Permit} from "@openzeppelin/contracts/token/ERC20/extensions/IERC20Permit.sol";
import {SafeERC20} from "@openzeppelin/contracts/token/ERC20/utils/SafeERC20.sol";
import {ReentrancyGuardTransient} from "@openzeppelin/contracts/utils/ReentrancyGuardTransient.sol";
import {Math} from "@openzeppelin/contracts/utils/math/Math.sol";
import {SafeCast} from "@openzeppelin/contracts/utils/math/SafeCast.sol";
import {IUniswapV2Callee, IUniswapV2Pair} from "satsuma/interfaces/IUniswapV2.sol";
import {Curve} from "./Curve.sol";

/// @notice A constant-product pool. One invariant guards it: no call lowers the reserves' product per share squared.
contract Pair is IUniswapV2Pair, ERC20Permit, ReentrancyGuardTransient {
    using SafeERC20 for IERC20;

    uint256 public constant MINIMUM_LIQUIDITY = 1000;
    /// @dev Holds the first shares for ever, which makes it ruinous to inflate the price of one share by donation.
    address private constant LOCK = address(0xdead);

    address public immutable factory = msg.sender;
    address public immutable token0;
    address public immutable token1;

    uint112 private _reserve0;
    uint112 private _reserve1;
    uint32 private _storedAt;

    uint256 public price0CumulativeLast;
    uint256 public price1CumulativeLast;
    uint256 public secondsPerLiquidityCumulativeLast;

    error NothingMinted();
    error NothingRedeemed();
    error NoOutput();
    error OutputExceedsReserve();
    error RecipientIsToken();
    error ProductFell();

    constructor(address token0_, address token1_) ERC20("Satsuma Pool Share", "SPS") ERC20Permit("Satsuma Pool Share") {
        token0 = token0_;
        token1 = token1_;
    }

    function mint(address to) external nonReentrant returns (uint256 liquidity) {
        (uint256 balance0, uint256 balance1) = _balances();
        (uint256 amount0, uint256 amount1) = (balance0 - _reserve0, balance1 - _reserve1);
        uint256 supply = totalSupply();
        if (supply == 0) {
            liquidity = Math.saturatingSub(Math.sqrt(amount0 * amount1), MINIMUM_LIQUIDITY);
            _mint(LOCK, MINIMUM_LIQUIDITY);
        } else {
            liquidity = Math.min(amount0 * supply / _reserve0, amount1 * supply / _reserve1);
        }
        require(liquidity > 0, NothingMinted());
        _mint(to, liquidity);
        _store(balance0, balance1);
        emit Mint(msg.sender, amount0, amount1);
    }

    function burn(address to) external nonReentrant returns (uint256 amount0, uint256 amount1) {
        (uint256 balance0, uint256 balance1) = _balances();
        uint256 liquidity = balanceOf(address(this));
        amount0 = liquidity * balance0 / totalSupply();
        amount1 = liquidity * balance1 / totalSupply();
        require(amount0 > 0 && amount1 > 0, NothingRedeemed());
        _burn(address(this), liquidity);
        _pay(to, amount0, amount1);
        (balance0, balance1) = _balances();
        _store(balance0, balance1);
        emit Burn(msg.sender, amount0, amount1, to);
    }

    function swap(uint256 amount0Out, uint256 amount1Out, address to, bytes calldata data) external nonReentrant {
        require(amount0Out > 0 || amount1Out > 0, NoOutput());
        require(amount0Out < _reserve0 && amount1Out < _reserve1, OutputExceedsReserve());
        require(to != token0 && to != token1, RecipientIsToken());
        _pay(to, amount0Out, amount1Out);
        if (data.length > 0) IUniswapV2Callee(to).uniswapV2Call(msg.sender, amount0Out, amount1Out, data);
        (uint256 amount0In, uint256 amount1In) = _collect(amount0Out, amount1Out);
        emit Swap(msg.sender, amount0In, amount1In, amount0Out, amount1Out, to);
    }

    function skim(address to) external nonReentrant {
        (uint256 balance0, uint256 balance1) = _balances();
        _pay(to, balance0 - _reserve0, balance1 - _reserve1);
    }

    function sync() external nonReentrant {
        (uint256 balance0, uint256 balance1) = _balances();
        _store(balance0, balance1);
    }

    function getReserves() external view returns (uint112, uint112, uint32) {
        return (_reserve0, _reserve1, _storedAt);
    }

    function nonces(address owner) public view override(ERC20Permit, IERC20Permit) returns (uint256) {
        return super.nonces(owner);
    }

    /// @dev Works out what a swap paid in, and reverts unless that covers the outputs and the fee.
    function _collect(uint256 amount0Out, uint256 amount1Out) private returns (uint256 amount0In, uint256 amount1In) {
        (uint256 reserve0, uint256 reserve1) = (_reserve0, _reserve1);
        (uint256 balance0, uint256 balance1) = _balances();
        amount0In = Math.saturatingSub(balance0, reserve0 - amount0Out);
        amount1In = Math.saturatingSub(balance1, reserve1 - amount1Out);
        uint256 product = Curve.netOfFee(balance0, amount0In) * Curve.netOfFee(balance1, amount1In);
        require(product >= reserve0 * reserve1 * Curve.SCALE ** 2, ProductFell());
        _store(balance0, balance1);
    }

    function _store(uint256 balance0, uint256 balance1) private {
        (uint256 reserve0, uint256 reserve1) = (_reserve0, _reserve1);
        // Clock and sums are meant to wrap: readers only ever take differences.
        unchecked {
            uint32 elapsed = uint32(block.timestamp) - _storedAt;
            if (elapsed > 0 && reserve0 > 0 && reserve1 > 0) {
                price0CumulativeLast += (reserve1 << 112) / reserve0 * elapsed;
                price1CumulativeLast += (reserve0 << 112) / reserve1 * elapsed;
                secondsPerLiquidityCumulativeLast += 2 ** 128 / Math.sqrt(reserve0 * reserve1) * elapsed;
            }
        }
        (uint112 stored0, uint112 stored1) = (SafeCast.toUint112(balance0), SafeCast.toUint112(balance1));
        (_reserve0, _reserve1, _storedAt) = (stored0, stored1, uint32(block.timestamp));
        emit Sync(stored0, stored1);
    }

    function _pay(address to, uint256 amount0, uint256 amount1) private {
        if (amount0 > 0) IERC20(token0).safeTransfer(to, amount0);
        if (amount1 > 0) IERC20(token1).safeTransfer(to, amount1);
    }

    function _balances() private view returns (uint256, uint256) {
        return (IERC20(token0).balanceOf(address(this)), IERC20(token1).balanceOf(address(this)));
    }
}
