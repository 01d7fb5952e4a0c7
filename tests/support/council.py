"""Two memory chains with a council on Satsuma, and small contracts for it to govern."""

from functools import cache

from satsuma_agents.building.solc import compile_sources
from satsuma_pallets.evm.addresses import create2_address
from satsuma_pallets.evm.pallet import EVM
from satsuma_pallets.governance.authority import EXECUTOR, TIMELOCK, TREASURY
from satsuma_pallets.governance.claims import Contract
from satsuma_pallets.governance.fingerprint import Code, Fingerprint
from satsuma_pallets.governance.formulas import AddressOf, Apply, Formula, Number, Operator, Read
from satsuma_pallets.governance.ownership import Adoption, Invariant
from satsuma_pallets.governance.proposal import Payload, Stage
from satsuma_pallets.governance.views import AtClaim, Site, View
from satsuma_pallets.governor import Governor
from satsuma_pallets.ledger import Ledger
from satsuma_pallets.primitives.hashing import blake2_256
from satsuma_pallets.products import Products
from satsuma_pallets.registry import Registry
from satsuma_runtime import abi, address_of
from tests.support.linked_chains import LinkedChains
from tests.support.memory_chain import ALICE, BOB, CHARLIE, DAVE, EVE, FERDIE, Key

SEATS = (ALICE, BOB, CHARLIE)
PROPOSER, OPERATOR, GUARDIAN = DAVE, EVE, FERDIE
STRANGER = Key.named("Mallory")
DELAY_S, VOTING_BLOCKS, COMPUTE, MAX_BUDGET = 20, 10, 5_000, 1_000
GOVERNANCE = {Site.Satsuma: address_of(TIMELOCK), Site.Tangerine: address_of(EXECUTOR)}
TREASURY_ADDRESS = address_of(TREASURY)

SOURCE = """// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

interface IOperations {
    function operator() external view returns (address);
    function acting(address mandate) external view returns (bool);
}

contract Dial {
    IOperations constant OPERATIONS = IOperations(address(0x802));
    address public admin;
    uint256 public value;
    uint256 public acts;
    mapping(uint256 => uint256) public tally;

    constructor(address admin_) { admin = admin_; }
    function set(uint256 value_) external { require(msg.sender == admin, "not the admin"); value = value_; }
    function inverse() external view returns (uint256) { return 100 / value; }
    function clock() external view returns (uint256) { return block.timestamp; }
    function endless() external view returns (uint256 n) { while (gasleft() > 0) n++; }
    function mark(uint256 which, uint256 count) external { tally[which] = count; }
    function jam() external pure { revert("jammed"); }
    function act() external {
        require(msg.sender == OPERATIONS.operator(), "not the operator");
        require(OPERATIONS.acting(address(this)), "outside an operation");
        acts++;
    }
}

contract Owned {
    address public owner = address(0xBAD);
}

contract Coin {
    mapping(address => uint256) public balanceOf;

    constructor(address holder) { balanceOf[holder] = 1000; }
    function transfer(address to, uint256 amount) external returns (bool) {
        if (amount > balanceOf[msg.sender]) return false;
        balanceOf[msg.sender] -= amount;
        balanceOf[to] += amount;
        return true;
    }
}
"""


@cache
def init_code(name, *addresses):
    compiled = compile_sources(["Governed.sol"], {"Governed.sol": SOURCE}, {"Dial", "Owned", "Coin"})
    return compiled.artifact(name, "").init + abi.encode(["address"] * len(addresses), addresses)


def view_of(claim, signature):
    return View(AtClaim(claim, "dial"), abi.encode_call(signature))


def reading(claim, signature):
    return [AddressOf(AtClaim(claim, "dial")), Read(abi.encode_call(signature), 0, 0)]


def at_most(claim, limit, signature="value()", name="low"):
    return Invariant(name, Formula([*reading(claim, signature), Number(limit), Apply(Operator.AtMost)]))


class Council(LinkedChains):
    def __init__(self):
        roles = {"proposer": PROPOSER.hex, "operator": OPERATOR.hex, "guardian": GUARDIAN.hex}
        super().__init__(
            {
                "Registry": {"objective": "Last.", "roles": {"seats": [s.hex for s in SEATS], **roles}},
                "Treasury": {"compute": COMPUTE, "limits": {"max_budget": MAX_BUDGET, "caps": []}},
                "Governor": {"procedure": {"voting_blocks": VOTING_BLOCKS, "delay_s": DELAY_S}},
            }
        )
        self.dispatch, self.call = self.satsuma.dispatch, self.satsuma.call
        self.document = self.publish(b"A reason.")

    def __getitem__(self, pallet):
        return self.satsuma[pallet]

    def on(self, site):
        return self.satsuma if site is Site.Satsuma else self.tangerine

    def publish(self, content):
        self.dispatch(PROPOSER, Registry.publish, content)
        return blake2_256(content)

    def proposal(self, index):
        return self[Governor].proposals[index]

    def propose(self, *calls, follow_up=(), completion=None, subject=None):
        index, payload = (
            self[Governor].proposal_count.get(),
            Payload(list(calls), list(follow_up), completion),
        )
        self.dispatch(PROPOSER, Governor.propose, subject or f"matter:{index}", self.document, payload)
        return index

    def vote(self, index, *seats, aye=True):
        for seat in seats:
            self.dispatch(
                seat, Governor.vote, index, self.proposal(index).payload_hash, aye, 90, self.document
            )

    def execute(self, *calls, **terms):
        """Propose, pass, wait out the delay and execute once. Nothing is relayed."""
        index = self.propose(*calls, **terms)
        self.vote(index, ALICE, BOB)
        self.seal(DELAY_S * 1000)
        self.dispatch(STRANGER, Governor.execute, index)
        return index

    def enact(self, *calls, **terms):
        """The same, then relayed and finalised. Returns the proposal as it then stands."""
        index = self.execute(*calls, **terms)
        if self.proposal(index).stage is Stage.Landing:
            self.relay()
        if self.proposal(index).stage is Stage.Landing:
            self.dispatch(STRANGER, Governor.finalise, index)
        return self.proposal(index)

    def refusal(self, *calls, **terms):
        """The name of the error that stops a passed proposal."""
        proposal = self.enact(*calls, **terms)
        assert proposal.stage is not Stage.Executed
        return proposal.setback.error

    def deploy(self, site, name, *addresses, salt=b""):
        init, salt = init_code(name, *addresses), blake2_256(salt)
        self.on(site).dispatch(STRANGER, EVM.create2, init, salt, 3_000_000)
        return create2_address(init, salt)

    def read(self, site, address, signature, *arguments):
        outcome = self.on(site)[EVM].view(address, abi.encode_call(signature, *arguments), 100_000)
        assert outcome.ok
        return int.from_bytes(outcome.output)

    def contract_call(self, site, address, signature, *arguments):
        calldata = abi.encode_call(signature, *arguments)
        if site is Site.Satsuma:
            return self.call(EVM.call, address, calldata, 0, 200_000)
        return self.call(Governor.remote, address, calldata, 200_000)

    def commission(self, claim, requires=(), budget=600):
        """Returns the build."""
        proposal = self.enact(self.call(Ledger.commission, [claim], list(requires), budget))
        assert proposal.stage is Stage.Executed, proposal.setback
        return self[Ledger].claims[claim].build

    def designed(self, claim, requires=()):
        build = self.commission(claim, requires)
        self.enact(self.call(Ledger.publish_interface, build, self.document))
        return build

    def attestation(self, build, claim, site, address, governed=True, code_hash=None, implementation=None):
        code = Code(address, code_hash or self.on(site)[EVM].code_hash(address))
        contract = Contract(claim, "dial", site, Fingerprint(code, implementation, governed), custody=True)
        return self.call(Ledger.attest, build, self.document, [contract])

    def deployed(self, claim, site, adopted=True, again=b""):
        """A claim whose one contract, `dial`, is governed and holds custody. Returns its address."""
        address = self.deploy(site, "Dial", GOVERNANCE[site], salt=claim.encode() + again)
        build = self.designed(claim)
        manifest = Adoption(self.document, [at_most(claim, 2**255)], [])
        adoption = [self.call(Products.adopt, claim, build, manifest)] * adopted
        proposal = self.enact(self.attestation(build, claim, site, address), follow_up=adoption)
        assert proposal.stage is Stage.Executed, proposal.setback
        return address
