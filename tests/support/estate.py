"""The loop on two live nodes, owning a feed and a flawed vault that it has taken over."""

from contextlib import contextmanager
from pathlib import Path

from satsuma_agents.building.builds import Builds
from satsuma_agents.charter import Charter, load_component, load_library, load_product
from satsuma_agents.loop.council import Council
from satsuma_agents.loop.history import History
from satsuma_agents.loop.proposer import Loop
from satsuma_agents.loop.records import field_of
from satsuma_agents.ownership.takeover import Takeovers
from satsuma_agents.ownership.workstreams import ownership
from satsuma_runtime import (
    AtClaim,
    Bounds,
    Evm,
    Governor,
    Measure,
    Payload,
    Registry,
    Signer,
    Stage,
    View,
    abi,
    batch_all,
    blake2_256,
    sudo,
    to_hex,
)
from tests.support.building import DEPLOYER, JOB_TIMEOUT_S, MAX_BLOCKS
from tests.support.charter import ACCOUNTS, claim
from tests.support.linked_nodes import linked_nodes
from tests.support.meter import ALICE, BOB, CHARLIE, PROPOSER
from tests.support.minds import scripted_adviser

FOLDER = Path(__file__).parents[1] / "ownership" / "vault"


class NoResearch:
    def next(self, head):
        return None


class Estate:
    def __init__(self, link, folder):
        self.link, self.home, self.remote, self.folder = link, link.satsuma, link.tangerine, folder
        self.events = []
        self.restart()

    def restart(self, building=True, **scripts):
        """Keeps only the chains and the journal. `scripts` answer for roles by name."""
        home, remote = self.home, self.remote
        self.adviser = adviser = scripted_adviser(self.folder, scripts)
        workstreams = [
            *ownership(home, remote, DEPLOYER, adviser),
            *[Builds(home, remote, DEPLOYER, adviser, History(home), self.folder)] * building,
            Takeovers(home, NoResearch()),
        ]
        self.loop = Loop(home, PROPOSER, Council(home, remote, [ALICE, BOB, CHARLIE], adviser), workstreams)

    def tick(self, blocks=1):
        for _ in range(blocks):
            self.loop.step()
            assert self.adviser.jobs.wait(JOB_TIMEOUT_S)
            self.link.tick()
            self.events += self.home.events()

    def until(self, condition):
        for _ in range(MAX_BLOCKS):
            if found := condition():
                return found
            self.tick()
        raise AssertionError(f"it did not happen in {MAX_BLOCKS} blocks; the loop says: {self.report()}")

    def report(self):
        return field_of(self.home, self.home.registry.loop_report().document, "reason")

    def address(self, name):
        return self.home.ledger.contract(name, name).address

    def poke(self, signature, *arguments):
        """A stranger calls the vault."""
        Signer(self.remote, ALICE).submit(Evm.call(self.address("vault"), signature, *arguments))
        self.tick()

    def enact(self, *calls, documents=()):
        """Two seats pass calls that the loop did not draft, and it executes them."""
        self.until(lambda: not self.home.governor.open_proposals() and Signer(self.home, PROPOSER).idle())
        governor, payload, case = self.home.governor, Payload(calls), b"By hand."
        index, digest = governor.proposal_count(), blake2_256(case)
        publish = map(Registry.publish, (*documents, case))
        Signer(self.home, PROPOSER).submit(batch_all([*publish, Governor.propose("hand", digest, payload)]))
        for seat in (ALICE, BOB):
            Signer(self.home, seat).submit(
                Governor.vote(index, governor.payload_hash(payload), True, 90, digest)
            )
        self.link.tick()
        self.until(lambda: not governor.proposal(index).stage.open)
        assert governor.proposal(index).stage is Stage.EXECUTED, governor.proposal(index).setback


def _component(name, requires):
    provides, interface = [claim(name, (name, "tangerine", f"I{name.title()}"))], f"I{name.title()}.sol"
    component = load_component(
        FOLDER, name, summary=name, provides=provides, requires=requires, interface_file=interface
    )
    return component.model_copy(update={"existing": load_product(FOLDER / "existing" / name)})


@contextmanager
def estate(folder):
    components = [_component("feed", []), _component("vault", ["feed"])]
    charter = Charter(
        brief="Keep it.", accounts=ACCOUNTS, world=[], library=load_library(FOLDER), components=components
    )
    registry = {"charter": to_hex(charter.encode())}
    with linked_nodes({"genesis": {"Registry": registry}}) as link:
        level = Measure(
            "level", "High.", View(AtClaim("feed", "feed"), abi.encode_call("level()")), Bounds(1)
        )
        Signer(link.satsuma, ALICE).submit(sudo(Registry.set_objective("Raise the level.", [level])))
        link.tick()
        yield Estate(link, folder)
