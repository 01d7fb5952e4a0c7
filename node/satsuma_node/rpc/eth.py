"""Ethereum's RPC methods for reading state and trying calls."""

from collections.abc import Iterator
from dataclasses import replace

from satsuma_node.deadline import Overtime, time_limit
from satsuma_node.node import Node
from satsuma_node.rpc.errors import RpcError
from satsuma_node.rpc.eth_params import (
    EXECUTION_REVERTED,
    LATEST,
    SERVER_ERROR,
    Address,
    Block,
    Call,
    CallRequest,
    Word,
)
from satsuma_node.rpc.methods import Methods
from satsuma_pallets.ethereum import Ethereum
from satsuma_pallets.evm.pallet import EVM
from satsuma_pallets.evm.types import Outcome, Status

methods = Methods()

MAX_CALL_S = 2
"""Of CPU time, for one call or for all that one estimate tries."""

_FAILURES = {
    Status.OutOfGas: "out of gas",
    Status.Trapped: "execution halted: an invalid instruction, jump, stack use or write",
    Status.Occupied: "contract address collision",
    Status.InsufficientBalance: "insufficient funds for transfer",
}


def _chain_id(node: Node) -> int:
    with node.chain.reading(node.chain.head.number):
        return node.runtime[EVM].chain_id.get()


@methods.add("eth_chainId")
def chain_id(node: Node) -> str:
    return hex(_chain_id(node))


@methods.add("net_version")
def net_version(node: Node) -> str:
    return str(_chain_id(node))


@methods.add("web3_clientVersion")
def client_version(node: Node) -> str:
    return f"satsuma/{node.runtime.name}"


@methods.add("net_listening")
def listening(node: Node) -> bool:
    return True


@methods.add("eth_syncing")
def syncing(node: Node) -> bool:
    return False


@methods.add("eth_accounts")
def accounts(node: Node) -> list[bytes]:
    """The node signs for nobody."""
    return []


@methods.add("eth_blockNumber")
def block_number(node: Node) -> str:
    return hex(node.chain.head.number)


@methods.add("eth_gasPrice")
def gas_price(node: Node) -> str:
    return hex(node.runtime[EVM].base_fee.value)


@methods.add("eth_maxPriorityFeePerGas")
def max_priority_fee(node: Node) -> str:
    """The pool keeps arrival order, so a tip buys nothing."""
    return hex(0)


@methods.add("eth_getBalance")
def balance(node: Node, address: Address, block: Block = LATEST) -> str:
    with node.chain.reading(block.resolve(node)):
        return hex(node.runtime[EVM].balance_of(address))


@methods.add("eth_getCode")
def code(node: Node, address: Address, block: Block = LATEST) -> bytes:
    with node.chain.reading(block.resolve(node)):
        return node.runtime[EVM].code_at(address)


@methods.add("eth_getStorageAt")
def storage(node: Node, address: Address, slot: Word, block: Block = LATEST) -> bytes:
    with node.chain.reading(block.resolve(node)):
        return node.runtime[EVM].storage_at(address, slot).to_bytes(32)


@methods.add("eth_getTransactionCount")
def transaction_count(node: Node, address: Address, block: Block = LATEST) -> str:
    evm = node.runtime[EVM]
    with node.chain.reading(block.resolve(node)):
        account, nonce = evm.account_of(address), evm.nonce_of(address)
    return hex(node.pool.next_nonce(account) if block.pending else nonce)


@methods.add("eth_call")
def call(node: Node, request: Call, block: Block = LATEST) -> bytes:
    with time_limit(MAX_CALL_S, "eth_call"):
        return _ensure_ok(_simulate(node, request, block.resolve(node))).output


@methods.add("eth_estimateGas")
def estimate_gas(node: Node, request: Call, block: Block = LATEST) -> str:
    """The least gas with which the call succeeds, or at most a sixty-fourth more.

    That can exceed the gas used, since a call holds back a sixty-fourth of its gas from each callee.
    If time runs out first, it is the least that was found to be enough.
    """
    found: list[int] = []
    try:
        with time_limit(MAX_CALL_S, "eth_estimateGas"):
            for limit in _sufficient_limits(node, request, block.resolve(node)):
                found.append(limit)
    except Overtime:
        if not found:
            raise
    return hex(found[-1])


def _sufficient_limits(node: Node, request: CallRequest, block: int) -> Iterator[int]:
    """Ever lower gas limits with which the call succeeds. The search starts at what it uses."""
    used = _ensure_ok(_simulate(node, request, block)).gas_used
    too_little, enough, guess = used - 1, request.intent.gas_limit, used
    yield enough
    while enough - too_little > enough // 64:
        if _simulate(node, replace(request, intent=replace(request.intent, gas_limit=guess)), block).ok:
            enough = guess
            yield enough
        else:
            too_little = guess
        guess = min((too_little + enough) // 2, too_little + max(too_little - used, used // 16) * 2)


def _simulate(node: Node, request: CallRequest, block: int) -> Outcome:
    with node.chain.reading(block):
        deploys = request.intent.to is None
        nonce = node.runtime[EVM].nonce_of(request.sender) if deploys else 0
        return node.runtime[Ethereum].run(request.intent, request.sender, nonce, request.gas_price)


def _ensure_ok(outcome: Outcome) -> Outcome:
    if outcome.status is Status.Reverted:
        from satsuma_pallets.evm.abi import revert_reason

        reason = revert_reason(outcome.output)
        message = f"execution reverted: {reason}" if reason else "execution reverted"
        raise RpcError(EXECUTION_REVERTED, message, outcome.output)
    if not outcome.ok:
        raise RpcError(SERVER_ERROR, _FAILURES[outcome.status])
    return outcome
