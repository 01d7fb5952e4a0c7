"""`python -m tests.support.next_release ...`: the `satsuma` command as its next release might be.

Its tangerine runtime is one version on. Sudo's storage has a new layout, and the Notices pallet is new.
"""

from satsuma_lab.cli import main
from satsuma_pallets import runtimes, sudo
from satsuma_pallets.frame.pallet import Pallet
from satsuma_pallets.frame.runtime import Runtime
from satsuma_pallets.frame.storage import Value
from satsuma_pallets.frame.version import SPEC_VERSION
from satsuma_pallets.primitives.types import AccountId


class Sudo(Pallet):
    """Where there was one key, there is a list."""

    Genesis = sudo.Sudo.Genesis
    storage_version = 1

    key = Value[list[AccountId]]("The accounts that may act as root.", default=[])

    def migrate_to(self, version):
        self.key.put([self.runtime.state.get(self.key.prefix)])


class Notices(Pallet):
    greeting = Value[str]("Set as the pallet joins the chain.", default="")

    def on_genesis(self, genesis):
        self.greeting.put("hello")


if __name__ == "__main__":
    pallets = [(index, Sudo if kind is sudo.Sudo else kind) for index, kind in runtimes.TANGERINE]
    runtimes.RUNTIMES["tangerine"] = lambda: Runtime("tangerine", [*pallets, (99, Notices)], SPEC_VERSION + 1)
    main()
