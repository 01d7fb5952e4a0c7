"""A swap's trail: from the vote and the policy, through the decision, to the receipt."""

from dataclasses import dataclass
from functools import cached_property

from satsuma_explorer import mandate
from satsuma_explorer.contracts import Decoded
from satsuma_explorer.index import Entry
from satsuma_explorer.messages import Message, cause_of, read_message
from satsuma_explorer.site import Site
from satsuma_runtime import Address, Reverted


@dataclass(frozen=True)
class Swap:
    """A request that a mandate accepted or refused. They are numbered from 1, over all mandates."""

    site: Site
    number: int
    request: Entry

    @cached_property
    def asked(self) -> Decoded:
        return _log(self.request)

    @cached_property
    def settlement(self) -> Entry | None:
        if self.asked.name == "Refused":
            return None
        return self.site.index.first(f"settled {self.mandate.hex()} {self.asked.arguments['seq']}")

    @cached_property
    def ended(self) -> Decoded:
        """The latest that the mandate has said of it."""
        return _log(self.settlement) if self.settlement else self.asked

    @property
    def mandate(self) -> Address:
        return bytes(self.request.event["address"])

    @property
    def result(self) -> str:
        return mandate.result_of(self.ended) or "pending"

    @property
    def cause(self) -> str | None:
        """Why it was refused, or why it failed."""
        return mandate.cause_of(self.ended) if self.result in ("failed", "refused", "deferred") else None

    @property
    def token_out(self) -> Address | None:
        try:
            tokens = self.site.home.evm.view(self.mandate, "tokens()(address[])", at=self.site.at)
        except Reverted:
            return None
        return next((each for each in tokens if each != self.asked.arguments["tokenIn"]), None)

    @cached_property
    def decision(self) -> Entry | None:
        """None if the operator's key called the mandate outside an operation."""
        return self.site.index.following(self.request, ["Operations.Decided"])

    @cached_property
    def instruction(self) -> Message | None:
        if self.asked.name == "Refused":
            return None
        sent = [each for each in self.site.index.beside(self.request) if each.event.label == "Ismp.Request"]
        nearest = min(sent, key=lambda each: (abs(each.id - self.request.id), -each.id), default=None)
        return read_message(self.site.index, nearest.event["commitment"]) if nearest else None

    @cached_property
    def receipt(self) -> Message | None:
        """The proven message that settled it: a snapshot, or the instruction's own timeout."""
        return cause_of(self.site.index, self.settlement) if self.settlement else None


def read_swap(site: Site, number: int) -> Swap | None:
    request = site.index.first(f"swap {number}")
    return Swap(site, number, request) if request else None


def read_swaps(site: Site, numbers: range) -> list[Swap]:
    return [swap for number in numbers if (swap := read_swap(site, number))]


def _log(entry: Entry) -> Decoded:
    log = mandate.read_log(entry.event)
    assert log is not None, "only a mandate's own logs are filed as swaps"
    return log
