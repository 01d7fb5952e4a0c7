"""A node as a process: it listens, seals, and stops when it is told to."""

import asyncio
import errno
import gc
import signal
import socket
from collections.abc import Callable, Collection
from dataclasses import dataclass

import uvloop

from satsuma_node.errors import SetupError
from satsuma_node.node import Node, Settings, open_node
from satsuma_node.rpc.dispatch import Dispatcher
from satsuma_node.rpc.modules import served_methods
from satsuma_node.rpc.server import RpcServer

GC_THRESHOLD = 50_000
"""A block allocates many short-lived objects and almost no cycles, so the default collects for nothing."""


@dataclass(frozen=True)
class RpcSettings:
    port: int
    """0 takes any free one."""
    external: bool = False
    origins: Collection[str] = ()


def run(settings: Settings, rpc: RpcSettings, announce: Callable[[Node, str], None]) -> None:
    """Serve until SIGINT or SIGTERM. `announce` is given the node's address once it answers."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Until the loop takes over, unwind alike.
    with _bind(rpc) as listener, open_node(settings) as node:
        gc.freeze()
        gc.set_threshold(GC_THRESHOLD)
        uvloop.run(_serve(node, rpc, listener, announce))


def _bind(rpc: RpcSettings) -> socket.socket:
    try:
        return socket.create_server(("0.0.0.0" if rpc.external else "127.0.0.1", rpc.port))
    except OSError as error:
        cause = "it is in use" if error.errno == errno.EADDRINUSE else error.strerror
        raise SetupError(f"cannot listen on port {rpc.port} ({cause}): choose another --rpc-port") from None


async def _serve(
    node: Node, rpc: RpcSettings, listener: socket.socket, announce: Callable[[Node, str], None]
) -> None:
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    dispatcher = Dispatcher(node, served_methods(node), allow_unsafe=not rpc.external)
    address = f"ws://127.0.0.1:{listener.getsockname()[1]}"
    async with RpcServer(node, dispatcher, rpc.external, rpc.origins).listening(listener):
        tasks: list[asyncio.Task[object]] = [asyncio.create_task(stop.wait())]
        if node.sealing and node.author:
            tasks.append(asyncio.create_task(node.sealing.run(node.author)))
        announce(node, address)
        done, running = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        for task in running:
            task.cancel()
        for task in done:
            task.result()  # A node that cannot seal must not go on looking healthy.
