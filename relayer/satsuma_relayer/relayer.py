"""The reconciler between two chains."""

from satsuma_relayer.backlog import Backlog
from satsuma_relayer.lane import Lane, Reading, Shipment
from satsuma_runtime import Chain
from satsuma_runtime.ismp import Ismp, Status


class Relayer:
    """Holds no key and is trusted with nothing. All that it remembers is a cache of the two chains, so
    it may be restarted at any moment, and any number may run at once.

    `label` is up to 32 bytes, recorded with each delivery.
    """

    def __init__(self, a: Chain, b: Chain, label: bytes = b"") -> None:
        if len(label) > 32:
            raise ValueError(f"a relayer's label holds at most 32 bytes, not {len(label)}")
        self._a, self._b = Ismp(a), Ismp(b)
        self._host_a, self._host_b = self._a.status().host, self._b.status().host
        if self._host_a == self._host_b:
            raise ValueError(f"both nodes serve {self._host_a}: a relayer needs two different chains")
        a_to_b, b_to_a = Backlog(self._a, self._b), Backlog(self._b, self._a)
        self._into_a = Lane(self._a, self._b, inbound=b_to_a, outbound=a_to_b, label=label)
        self._into_b = Lane(self._b, self._a, inbound=a_to_b, outbound=b_to_a, label=label)
        self._heads = self._read_heads()

    def step(self) -> list[Shipment]:
        """Submit at most one batch to each chain, without waiting for it. Idle, it makes two calls."""
        a, b = self._heads = self._read_heads()
        shipments = self._into_b.step(b, a), self._into_a.step(a, b)
        return [shipment for shipment in shipments if shipment is not None]

    def readings(self) -> list[Reading]:
        """Of each chain, as the latest step found it."""
        a, b = self._heads
        return [self._into_a.reading(a, b), self._into_b.reading(b, a)]

    def _read_heads(self) -> tuple[Status, Status]:
        return self._a.status(self._host_b), self._b.status(self._host_a)
