"""What a pallet implements to take part in ISMP."""

from typing import ClassVar

from satsuma_pallets.frame.errors import DispatchError, OtherFailure
from satsuma_pallets.frame.pallet import Pallet
from satsuma_pallets.ismp.types import GetRequest, GetResponse, PostRequest


class IsmpModule(Pallet):
    """A pallet that sends or takes requests. It sends with `Ismp.dispatch_post` or `Ismp.dispatch_get`.

    A callback refuses by raising `DispatchError`. Its effects are undone, the rest of the batch goes
    on, and the request can be tried again. Any chain with a light client here can write to any module,
    so `on_accept` must check `post.source` and `post.from_`.
    """

    module_id: ClassVar[bytes]
    """Eight bytes, the same on every chain that holds the pallet."""

    def callback_weight(self, request: PostRequest | GetRequest) -> int:
        """The most that a callback about this request may cost, in gas. It must not fail."""
        return 20_000

    def on_accept(self, post: PostRequest) -> None:
        """A proven request from another chain. A module that only sends refuses it."""
        raise DispatchError("Ismp.NotAccepted", OtherFailure(), f"{self.name} takes no requests")

    def on_timeout(self, post: PostRequest) -> None:
        """This module's request was never delivered, and never will be."""

    def on_response(self, response: GetResponse) -> None:
        """The proven answer to this module's GET."""

    def on_get_timeout(self, get: GetRequest) -> None:
        """This module's GET was never answered, and never will be."""
