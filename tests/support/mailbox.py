"""A small ISMP application, and two memory chains that hold it."""

from satsuma_pallets.ethereum import Ethereum
from satsuma_pallets.evm.pallet import EVM
from satsuma_pallets.frame.errors import Error
from satsuma_pallets.frame.runtime import Runtime
from satsuma_pallets.frame.storage import Value
from satsuma_pallets.ismp.module import IsmpModule
from satsuma_pallets.ismp.pallet import Ismp
from satsuma_pallets.ismp.types import StorageValue, Substrate
from satsuma_pallets.runtimes import BASE, BRIDGE
from tests.support.linked_chains import LinkedChains, sent, trusting

SATSUMA, TANGERINE = Substrate(b"sats"), Substrate(b"tang")


class Mailbox(IsmpModule):
    """Keeps what it is told. It refuses while closed, and the body `poison` always, each after writing."""

    module_id = b"mailbox!"

    closed = Value[bool]("Whether every callback refuses.", default=False)
    received = Value[list[bytes]]("The bodies delivered.", default=[])
    timed_out = Value[list[bytes]]("The bodies and contexts of expired requests.", default=[])
    answers = Value[list[StorageValue]]("The values read.", default=[])

    Refused = Error("The mailbox will not take this.")

    def callback_weight(self, request):
        return 20_000_000 if getattr(request, "body", b"").startswith(b"heavy") else 20_000

    def on_accept(self, post):
        self._keep(self.received, post.body)
        if post.body == b"poison":
            raise self.Refused("poison")

    def on_timeout(self, post):
        self._keep(self.timed_out, post.body)

    def on_response(self, response):
        self._keep(self.answers, *response.values)

    def on_get_timeout(self, get):
        self._keep(self.timed_out, get.context)

    def _keep(self, item, *values):
        item.put([*item.get(), *values])
        if self.closed.get():
            raise self.Refused("closed")


def mailbox_runtime(name):
    return Runtime(name, [*BASE, (20, EVM), (21, Ethereum), (100, Mailbox), *BRIDGE])


def linked_mailboxes(**terms):
    """`terms` are those on which tangerine trusts Satsuma."""
    runtimes = mailbox_runtime("satsuma"), mailbox_runtime("tangerine")
    return LinkedChains(tangerine_genesis=trusting("satsuma", **terms), runtimes=runtimes)


def post(chain, body=b"hello", timeout_s=0, to=Mailbox.module_id, dest=TANGERINE):
    commitment = chain[Ismp].dispatch_post(
        from_=Mailbox.module_id, dest=dest, to=to, body=body, timeout_s=timeout_s
    )
    return sent(chain, commitment)


def get(chain, keys, height, timeout_s=0):
    commitment = chain[Ismp].dispatch_get(
        from_=Mailbox.module_id, dest=TANGERINE, keys=keys, height=height, timeout_s=timeout_s, context=b"why"
    )
    return sent(chain, commitment)
