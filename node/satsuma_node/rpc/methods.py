"""How a module declares its RPC methods.

    methods = Methods()

    @methods.add("documents_get")
    def document(node: Node, digest: Hash) -> bytes | None:
        return node.chain.indexed(b"document:" + digest)

`params` turns the request into arguments. A method returns JSON, in which `bytes` become hex, or raises
`RpcError`. Methods run one at a time, between blocks, so each sees a chain that stands still.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar

from satsuma_node.rpc.params import Parameters

Cancel = Callable[[], None]
Handler = TypeVar("Handler", bound=Callable[..., object])
Starter = TypeVar("Starter", bound=Callable[..., Cancel])


class Sink(Protocol):
    """Where a subscription's notifications go."""

    def send(self, result: object) -> None: ...

    def close(self) -> None:
        """End the subscription from the node's side."""

    def watch_keys(self, count: int) -> None:
        """Count these against the connection's limit until the subscription ends, or raise `RpcError`."""

    def client_follows(self, notification: str) -> bool:
        """Whether the same connection has a subscription of this kind."""


@dataclass(frozen=True)
class Method:
    run: Callable[..., object]
    parameters: Parameters
    unsafe: bool


@dataclass(frozen=True)
class Subscription:
    start: Callable[..., Cancel]
    parameters: Parameters
    notification: str


@dataclass(frozen=True)
class Unsubscription:
    notification: str


Entry = Method | Subscription | Unsubscription


class Methods(dict[str, Entry]):
    def add(self, *names: str, unsafe: bool = False) -> Callable[[Handler], Handler]:
        """Serve `run(node, ...)` under these names. An unsafe method is served on loopback alone."""

        def register(run: Handler) -> Handler:
            self.update(dict.fromkeys(names, Method(run, Parameters(run, skip=1), unsafe)))
            return run

        return register

    def subscription(
        self, *names: str, notification: str, unsubscribe: Sequence[str]
    ) -> Callable[[Starter], Starter]:
        """Serve `start(node, sink, ...)`, which begins sending to the sink and returns how to stop."""

        def register(start: Starter) -> Starter:
            self.update(dict.fromkeys(names, Subscription(start, Parameters(start, skip=2), notification)))
            self.update(dict.fromkeys(unsubscribe, Unsubscription(notification)))
            return start

        return register
