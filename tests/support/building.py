"""The build workstream inside the real loop, on two live nodes, with minds that a test scripts."""

from contextlib import contextmanager

from satsuma_agents.building.builds import Builds
from satsuma_agents.building.documents import RefusedAttempt
from satsuma_agents.loop.council import Council
from satsuma_agents.loop.history import History
from satsuma_agents.loop.proposer import Loop
from satsuma_agents.loop.work import Draft
from satsuma_agents.roles.builder import Delivery
from satsuma_agents.roles.seats import SEATS, Ballot
from satsuma_runtime import Key, Ledger, to_hex
from tests.support.linked_nodes import linked_nodes
from tests.support.minds import scripted_adviser

MAX_BLOCKS = 150
JOB_TIMEOUT_S = 300
PROPOSER = Key.from_uri("//Dave")
DEPLOYER = Key.from_uri("//Eve")
AYE = Ballot(vote="aye", confidence=90, explanation="Sound.")


def delivery(start_from="blueprint", **fields):
    blank = {"summary": "Done.", "gap_report": None, "files": [], "removed": [], "manual": None, "plan": None}
    return Delivery(start_from=start_from, **blank | fields)


class Yard:
    """`scripts` answer for roles by name, and `seats` for the whole council. The rules mind does the rest."""

    def __init__(self, link, charter, folder, seats=lambda brief: AYE, **scripts):
        self.link, self.chain, self.charter, self.folder = link, link.satsuma, charter, folder
        self.scripts = {seat.name: seats for seat in SEATS} | scripts
        self.deployer = DEPLOYER
        self.wanted = []
        self.work = None
        self.restart()

    def restart(self):
        """Keeps only what a new process would find: the chains, the run folder and the cache."""
        chain, remote = self.chain, self.link.tangerine
        self.adviser = scripted_adviser(self.folder, self.scripts)
        self.builds = Builds(chain, remote, self.deployer, self.adviser, History(chain), self.folder)
        self.council = Council(
            chain, remote, [Key.from_uri(f"//{n}") for n in ("Alice", "Bob", "Charlie")], self.adviser
        )
        self.loop = Loop(chain, PROPOSER, self.council, [self])

    def next(self, head):
        self.work = self.builds.next(head)
        if self.wanted and self.chain.ledger.claim(self.wanted[0].calls[0]["provides"][0], head):
            del self.wanted[0]
        return self.wanted[0] if self.wanted else self.work

    def commission(self, name, budget=600):
        component = self.charter.component(name)
        call = Ledger.commission([claim.name for claim in component.provides], component.requires, budget)
        self.wanted.append(Draft(f"commission:{name}", f"Build {name}", component.summary, (call,)))

    def until(self, condition):
        for _ in range(MAX_BLOCKS):
            self.loop.step()
            assert self.adviser.jobs.wait(JOB_TIMEOUT_S)
            if condition():
                return
            self.link.tick()
        report = self.chain.documents[self.chain.registry.loop_report().document]
        raise AssertionError(f"still at {self.work} after {MAX_BLOCKS} blocks: {report}")

    def finish(self):
        """Runs until every commissioned build has ended, and gives their stages."""
        ledger, governor = self.chain.ledger, self.chain.governor
        self.until(lambda: not (self.wanted or ledger.open_builds() or governor.open_proposals()))
        return [build.stage.value for build in ledger.builds().values()]

    def refusals(self, build=0):
        documents = self.chain.ledger.build(build).refusals
        return [RefusedAttempt.decode(self.chain.documents[each]) for each in documents]


@contextmanager
def yard(charter, folder, registry=None, kind=Yard, **scripts):
    setup = [{"Create2": {"init": each.init, "salt": each.salt}} for each in charter.world]
    home = {"Registry": {"charter": to_hex(charter.encode()), **(registry or {})}}
    with linked_nodes({"genesis": home}, {"genesis": {"EVM": {"setup": setup}}}) as link:
        yield kind(link, charter, folder, **scripts)
