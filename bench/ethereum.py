"""Times a node beside anvil: `python -m bench.ethereum [--count N]`.

Both get the same signed transactions over one kept-alive HTTP connection, and neither syncs to disk.
Batched, 1,000 are sent at once and sealed by hand. One a block, the server seals at once, and each receipt
is awaited before the next is sent. Rates are by the wall clock, and in brackets by the server's CPU time.
"""

import argparse
import http.client
import itertools
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson
import psutil
from eth_utils import to_checksum_address

from satsuma_agents.building.solc import compile_sources
from satsuma_pallets.evm import abi
from satsuma_pallets.evm.addresses import create_address
from satsuma_runtime import Call, Chain, Key, Signer
from tests.support.evm import calldata, funded_accounts
from tests.support.foundry import Anvil
from tests.support.nodes import TIMEOUT_S, LiveNode, request

CHAIN_ID = 7287
BATCH = 1000
HOLDERS = [bytes.fromhex(each.address[2:]) for each in funded_accounts()]
TOKEN = create_address(HOLDERS[0], 0)
PAYEE = b"\x51" * 20

RpcCall = tuple[Any, ...]


@dataclass(frozen=True)
class Rate:
    by_wall: float
    by_cpu: float

    def __str__(self) -> str:
        return f"{self.by_wall:,.0f}/s ({self.by_cpu:,.0f})"


class Client:
    def __init__(self, connection: http.client.HTTPConnection, pid: int, seal: RpcCall) -> None:
        self._connection, self._process, self._seal = connection, psutil.Process(pid), seal

    def ask(self, *calls: RpcCall) -> list[Any]:
        body = orjson.dumps([request(*call) for call in calls], default=lambda data: "0x" + data.hex())
        self._connection.request("POST", "/", body, {"Content-Type": "application/json"})
        replies = orjson.loads(self._connection.getresponse().read())
        if failed := [each["error"] for each in replies if "error" in each]:
            raise RuntimeError(failed[0])
        return [each["result"] for each in replies]

    def in_batches(self, calls: Sequence[RpcCall], seal: bool = True) -> list[Any]:
        results = []
        for start in range(0, len(calls), BATCH):
            results += self.ask(*calls[start : start + BATCH])
            if seal:
                self.ask(self._seal)
        return results

    def awaited(self, send: RpcCall) -> None:
        self.confirm(self.ask(send))

    def confirm(self, hashes: Iterable[str]) -> None:
        deadline = time.monotonic() + TIMEOUT_S
        for digest in hashes:
            while not (receipt := self.ask(("eth_getTransactionReceipt", digest))[0]):
                if time.monotonic() > deadline:
                    raise RuntimeError(f"{digest} was not mined")
            if receipt["status"] != "0x1":
                raise RuntimeError(f"{digest} failed")

    def timed(self, count: int, work: Callable[[], Any]) -> tuple[Rate, Any]:
        cpu_before, began = sum(self._process.cpu_times()[:2]), time.perf_counter()
        result = work()
        wall_s, cpu_s = time.perf_counter() - began, sum(self._process.cpu_times()[:2]) - cpu_before
        return Rate(count / wall_s, count / max(cpu_s, 0.01)), result


@contextmanager
def client_of(server: LiveNode | Anvil) -> Iterator[Client]:
    seal = ("evm_mine",) if isinstance(server, Anvil) else ("engine_createBlock", True, True, None)
    with (
        server,
        closing(http.client.HTTPConnection("127.0.0.1", server.port, timeout=TIMEOUT_S)) as connection,
    ):
        yield Client(connection, server.process.pid, seal)


def transactions(count: int) -> tuple[RpcCall, dict[str, list[RpcCall]]]:
    """The token's deployment, and then each workload, from ten senders in turn."""
    nonces = {account: itertools.count() for account in funded_accounts()}
    senders = itertools.cycle(nonces)

    def signed(**terms: Any) -> RpcCall:
        sender = next(senders)
        terms |= {"chainId": CHAIN_ID, "nonce": next(nonces[sender]), "gasPrice": 10**12}
        return "eth_sendRawTransaction", bytes(sender.sign_transaction(terms).raw_transaction)

    sources = {"src/Token.sol": Path(__file__).with_name("Token.sol").read_text()}
    init = compile_sources(sources, sources, ["Token"]).artifact("Token", under="src/Token.sol").init
    deployment = signed(data=init + abi.encode(["address[]"], [HOLDERS]), gas=2_000_000)
    payee, token, pay = (
        *map(to_checksum_address, (PAYEE, TOKEN)),
        calldata("transfer(address,uint256)", PAYEE, 1),
    )
    return deployment, {
        "Value transfers": [signed(to=payee, value=1, gas=21_000) for _ in range(count)],
        "ERC-20 transfers": [signed(to=token, data=pay, gas=60_000) for _ in range(count)],
    }


def batched(
    server: LiveNode | Anvil, deployment: RpcCall, loads: dict[str, list[RpcCall]]
) -> dict[str, Rate]:
    rates = {}
    with client_of(server) as client:
        client.confirm(client.in_batches([deployment]))
        for name, sends in loads.items():
            rates[f"{name}, batched"], hashes = client.timed(len(sends), lambda s=sends: client.in_batches(s))
            client.confirm(hashes[-10:])  # Each sender's last, and so all of them.
        reads = _reads(len(sends))
        rates["`eth_call`, batched"], _ = client.timed(
            len(reads), lambda: client.in_batches(reads, seal=False)
        )
    return rates


def singly(server: LiveNode | Anvil, deployment: RpcCall, loads: dict[str, list[RpcCall]]) -> dict[str, Rate]:
    rates = {}
    with client_of(server) as client:
        client.awaited(deployment)
        for name, sends in loads.items():
            rates[f"{name}, one a block"], _ = client.timed(
                len(sends), lambda s=sends: [*map(client.awaited, s)]
            )
        reads = _reads(len(sends))
        rates["`eth_call`, one at a time"], _ = client.timed(len(reads), lambda: [*map(client.ask, reads)])
    return rates


def balance_transfers(count: int) -> Rate:
    """Substrate's own, with sr25519 signatures. They are signed against one node and sent to its twin."""
    transfer = Call("Balances", "transfer_keep_alive", {"dest": Key.from_uri("//Bob").account, "value": 1})
    sends: list[RpcCall] = []
    with LiveNode() as node, Chain.connect(node.url) as chain:
        signers = [Signer(chain, Key.from_uri(f"//{name}")) for name in ("Alice", "Charlie", "Dave", "Eve")]
        genesis = chain.head()
        while len(sends) < count:
            for signer in itertools.islice(itertools.cycle(signers), min(BATCH, count - len(sends))):
                signer.submit(transfer, genesis)
            sends += [("author_submitExtrinsic", raw) for raw in node.rpc("author_pendingExtrinsics")]
            node.seal()
    with client_of(LiveNode()) as client:
        rate, _ = client.timed(count, lambda: client.in_batches(sends))
        if client.ask(("author_pendingExtrinsics",)) != [[]]:
            raise RuntimeError("some transfers were not sealed")
    return rate


def _reads(count: int) -> list[RpcCall]:
    return [("eth_call", {"to": TOKEN, "data": calldata("balanceOf(address)", PAYEE)}, "latest")] * count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=3000, help="of each kind: at least 10, at most 50,000")
    count = parser.parse_args().count
    work, room = transactions(count), ("--gas-limit", "80000000")

    ours = batched(LiveNode(), *work) | singly(LiveNode(sealing="instant"), *work)
    anvils = batched(Anvil(CHAIN_ID, "--no-mining", *room), *work) | singly(Anvil(CHAIN_ID, *room), *work)
    ours["Substrate balance transfers, batched"] = balance_transfers(count)

    print("| Measure | Node | anvil | Ratio |\n| --- | --- | --- | --- |")
    for name, rate in ours.items():
        peer = anvils.get(name, anvils["Value transfers, batched"])
        ratio = f"{rate.by_wall / peer.by_wall:.2f} ({rate.by_cpu / peer.by_cpu:.2f})"
        print(f"| {name} | {rate} | {peer} | {ratio} |")


if __name__ == "__main__":
    main()
