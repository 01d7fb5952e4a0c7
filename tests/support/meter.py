"""Two live nodes on which the meter is a deployed claim, ready to be operated."""

import json
from contextlib import contextmanager
from pathlib import Path

from satsuma_agents.building.sources import Source
from satsuma_agents.building.world import WorldStep, compile_world
from satsuma_agents.charter import Charter, Component
from satsuma_agents.policy.document import PolicyDocument
from satsuma_runtime import (
    Adoption,
    AtClaim,
    Bounds,
    Code,
    Contract,
    Evm,
    Fingerprint,
    Formula,
    Governor,
    Invariant,
    Key,
    Ledger,
    Measure,
    Operations,
    Payload,
    Products,
    Registry,
    ReviewOutcome,
    Reviews,
    Signer,
    Site,
    Stage,
    Terms,
    View,
    abi,
    batch_all,
    blake2_256,
    from_hex,
    sudo,
)
from satsuma_runtime.pallets.formulas import Apply, Number, Operator
from tests.support.charter import ACCOUNTS, claim
from tests.support.linked_nodes import linked_nodes

SOURCE = Path(__file__).parents[1] / "agents" / "meter" / "Meter.sol"
ALICE, BOB, CHARLIE, PROPOSER, OPERATOR, GUARDIAN = (
    Key.from_uri(f"//{name}") for name in ("Alice", "Bob", "Charlie", "Dave", "Eve", "Ferdie")
)
TERMS = Terms("Fill", ("tank",), ("level",), "tank", "meter", review_period_s=10)


class Plant:
    def __init__(self, link, charter):
        self.link, self.satsuma, self.tangerine = link, link.satsuma, link.tangerine
        self.meter, self.gauge = (from_hex(each.address) for each in charter.world)

    def send(self, key, call, chain=None):
        chain = chain or self.satsuma
        submission = Signer(chain, key).submit(call)
        receipt = submission.poll(chain.seal())
        assert receipt.ok, receipt.error

    def vote(self, *calls, documents=(), subject="test", aye=True):
        """Put calls to two seats, and execute them if they pass."""
        governor, payload, case = self.satsuma.governor, Payload(calls, ()), b"Too bold."
        index = governor.proposal_count()
        publish = map(Registry.publish, (*documents, case))
        propose = batch_all([*publish, Governor.propose(subject, blake2_256(case), payload)])
        Signer(self.satsuma, PROPOSER).submit(propose)
        ballot = Governor.vote(index, governor.payload_hash(payload), aye, 90, blake2_256(case))
        Signer(self.satsuma, ALICE).submit(ballot)
        self.send(BOB, ballot)
        if aye:
            while self.satsuma.head().time_s + 2 < governor.proposal(index).due_s:
                self.satsuma.seal()
            self.send(PROPOSER, Governor.execute(index))
            assert governor.proposal(index).stage is Stage.EXECUTED, governor.proposal(index).setback

    def open(self, policy, budget=20):
        content, on_chain = published(policy)
        self.vote(Operations.open(TERMS, on_chain, budget), documents=[content])
        return max(self.satsuma.operations.live())

    def disturb(self, level=0, busy=False, jammed=False, remote=False):
        contract, chain = (self.gauge, self.tangerine) if remote else (self.meter, self.satsuma)
        self.send(CHARLIE, Evm.call(contract, "disturb(uint256,bool,bool)", level, busy, jammed), chain)

    def reset(self):
        reviews = self.satsuma.reviews
        for index, operation in self.satsuma.operations.live().items():
            if operation.closed and reviews.period(index).undecided is None:
                self.send(PROPOSER, Reviews.open(index))
            if operation.closed:
                review = reviews.period(index).undecided
                self.vote(Reviews.conclude(review, ReviewOutcome.RETIRE, operation.closed))
            else:
                self.vote(Operations.retire(index))
        self.disturb()

    @property
    def level(self):
        return self.satsuma.evm.view(self.meter, "level()(uint256)")

    def document(self, digest):
        return json.loads(self.satsuma.documents[digest])


def published(policy):
    content = PolicyDocument(mind="test", policy=policy).encode()
    return content, policy.on_chain(blake2_256(content))


@contextmanager
def plant():
    charter = _charter()
    genesis = [
        {"EVM": {"setup": [{"Create2": {"init": each.init, "salt": each.salt}}]}} for each in charter.world
    ]
    genesis[0]["Registry"] = {"charter": "0x" + charter.encode().hex()}
    with linked_nodes(*({"genesis": each} for each in genesis)) as link:
        made = Plant(link, charter)
        level = Measure(
            "level", "Litres.", View(AtClaim("tank", "meter"), abi.encode_call("level()")), Bounds(10)
        )
        made.send(ALICE, sudo(Registry.set_objective("Fill the tank.", [level])))
        made.vote(Ledger.commission(["tank"], [], link.satsuma.ledger.attempt_cost()))
        code = Code(made.meter, link.satsuma.evm.code_hash(made.meter))
        meter = Contract(
            "tank", "meter", Site.SATSUMA, Fingerprint(code, None, governed=False), custody=False
        )
        release = blake2_256(b"By hand.")
        made.vote(
            Ledger.publish_interface(0, release), Ledger.attest(0, release, [meter]), documents=[b"By hand."]
        )
        sound = Formula((*Formula.of(level.view).terms, Number(2**255), Apply(Operator.AT_MOST)))
        made.vote(Products.adopt("tank", 0, Adoption(release, (Invariant("sound", sound),), ())))
        yield made


def _charter():
    library = [
        Source(path=f"satsuma/{folder}/Meter.sol", content=SOURCE.read_text())
        for folder in ("world", "interfaces")
    ]
    world = [
        WorldStep("meter", "satsuma", "Meter", "The mandate."),
        WorldStep("gauge", "tangerine", "Meter", "Far away."),
    ]
    tank = Component(
        name="tank",
        summary="A tank.",
        provides=[claim("tank", ("meter", "satsuma", "Meter"))],
        interface_file="Meter.sol",
        requires=[],
        conformance=[],
    )
    world = compile_world(world, library, ACCOUNTS)
    return Charter(brief="Fill it.", accounts=ACCOUNTS, world=world, library=library, components=[tank])
