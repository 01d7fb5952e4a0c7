"""A council that owns products, each of one dial."""

from satsuma_pallets.governance.ownership import Adoption, Declared, IssueKind, Severity
from satsuma_pallets.governance.proposal import Stage
from satsuma_pallets.issues import Issues
from satsuma_pallets.primitives.hashing import blake2_256
from satsuma_pallets.products import Products
from tests.support.council import PROPOSER, Council, at_most

RESERVE = 800


class Owner(Council):
    def deployed(self, claim, site, **terms):
        return super().deployed(claim, site, adopted=False, **terms)

    def passes(self, *calls, **terms):
        proposal = self.enact(*calls, **terms)
        assert proposal.stage is Stage.Executed, proposal.setback

    def product(self, name):
        return self[Products].products[name]

    def issue(self, index):
        return self[Issues].issues[index]

    def health(self, name):
        return {each.invariant: each.health for each in self[Products].checkups.get(name)}

    def adoption(self, name, *invariants, paths=()):
        manifest = Adoption(self.document, list(invariants), [Declared("dial", list(paths))])
        return self.call(Products.adopt, name, self.product(name).build, manifest)

    def own(self, name, *invariants, paths=()):
        """Adopts a manifest, by default that the dial stays at most 100, with a reserve."""
        adoption = self.adoption(name, *invariants or [at_most(name, 100)], paths=paths)
        self.passes(adoption, self.call(Products.top_up, name, RESERVE))

    def file(self, name, impact=Severity.S3, confidence=90, key="a defect", kind=IssueKind.Finding):
        """Returns the issue."""
        key = blake2_256(key.encode())
        self.dispatch(PROPOSER, Issues.file, name, kind, key, impact, confidence, self.document)
        return self[Issues].latest[name, key]
