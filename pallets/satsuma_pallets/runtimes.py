"""The two runtimes. An index is part of the wire format, and hooks run in list order."""

from collections.abc import Callable

from satsuma_pallets.assessments import Assessments
from satsuma_pallets.aura import Aura
from satsuma_pallets.balances import Balances
from satsuma_pallets.ethereum import Ethereum
from satsuma_pallets.evm.pallet import EVM
from satsuma_pallets.frame.pallet import Pallet
from satsuma_pallets.frame.runtime import Runtime
from satsuma_pallets.governor import Governor
from satsuma_pallets.grandpa import Grandpa
from satsuma_pallets.ismp.host import IsmpHost
from satsuma_pallets.ismp.light_client import IsmpGrandpa
from satsuma_pallets.ismp.pallet import Ismp
from satsuma_pallets.issues import Issues
from satsuma_pallets.kpi import Kpi
from satsuma_pallets.ledger import Ledger
from satsuma_pallets.operations import Operations
from satsuma_pallets.products import Products
from satsuma_pallets.registry import Registry
from satsuma_pallets.remote_executor import RemoteExecutor
from satsuma_pallets.reviews import Reviews
from satsuma_pallets.session import Session
from satsuma_pallets.sudo import Sudo
from satsuma_pallets.system import System
from satsuma_pallets.timestamp import Timestamp
from satsuma_pallets.transaction_payment import TransactionPayment
from satsuma_pallets.treasury import Treasury
from satsuma_pallets.upgrade import Upgrade
from satsuma_pallets.utility import Utility

Pallets = list[tuple[int, type[Pallet]]]

BASE: Pallets = [
    (0, System),
    (5, Upgrade),  # Its migrations come before any other hook.
    (1, Timestamp),
    (2, Session),
    (3, Aura),
    (4, Grandpa),
    (10, Balances),
    (11, TransactionPayment),
    (12, Sudo),
    (13, Utility),
]

# Last, since other pallets send in `on_finalize` and the header must commit to what they sent.
BRIDGE: Pallets = [
    (33, IsmpHost),
    (31, IsmpGrandpa),
    (30, Ismp),
]

SATSUMA: Pallets = [
    *BASE,
    (20, EVM),
    (21, Ethereum),
    (40, Registry),
    (41, Treasury),
    (42, Governor),
    (43, Ledger),
    (44, Operations),
    (45, Reviews),
    (32, Kpi),
    (46, Products),
    (47, Issues),
    (48, Assessments),
    *BRIDGE,
]

TANGERINE: Pallets = [
    *BASE,
    (20, EVM),
    (21, Ethereum),
    (50, RemoteExecutor),
    (32, Kpi),
    *BRIDGE,
]


def satsuma() -> Runtime:
    """The chain that holds the objective, the council and the books."""
    return Runtime("satsuma", SATSUMA)


def tangerine() -> Runtime:
    """The chain on which Satsuma acts."""
    return Runtime("tangerine", TANGERINE)


RUNTIMES: dict[str, Callable[[], Runtime]] = {"satsuma": satsuma, "tangerine": tangerine}
