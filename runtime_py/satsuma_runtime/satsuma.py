"""The Satsuma chain, with a facade for each of its own pallets."""

from satsuma_runtime.chain import Chain
from satsuma_runtime.pallets.assessments import Assessments
from satsuma_runtime.pallets.governor import Governor
from satsuma_runtime.pallets.issues import Issues
from satsuma_runtime.pallets.kpi import Kpi
from satsuma_runtime.pallets.ledger import Ledger
from satsuma_runtime.pallets.operations import Operations
from satsuma_runtime.pallets.products import Products
from satsuma_runtime.pallets.registry import Registry
from satsuma_runtime.pallets.reviews import Reviews
from satsuma_runtime.pallets.treasury import Treasury


class Satsuma(Chain):
    def __init__(self, url: str, timeout_s: float = 30) -> None:
        super().__init__(url, timeout_s)
        self.registry = Registry(self)
        self.kpi = Kpi(self)
        self.governor = Governor(self)
        self.treasury = Treasury(self)
        self.ledger = Ledger(self)
        self.operations = Operations(self)
        self.products = Products(self)
        self.issues = Issues(self)
        self.assessments = Assessments(self)
        self.reviews = Reviews(self)
