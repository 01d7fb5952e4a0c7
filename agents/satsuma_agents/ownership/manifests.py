"""The workstream that gives each deployed build a manifest, and its product a reserve."""

from functools import partial

from satsuma_agents.building.records import Record
from satsuma_agents.loop.situation import pinned
from satsuma_agents.loop.work import Blocked, Busy, Draft, Work
from satsuma_agents.minds import Answered, Unanswered
from satsuma_agents.ownership.documents import Manifest
from satsuma_agents.ownership.formulas import Compiled
from satsuma_agents.ownership.portfolio import Owned, ProductWork, chain_of
from satsuma_agents.ownership.probing import probe, profile
from satsuma_agents.roles.assessor import ASSESSOR, ContractFacts, ManifestAnswer, ManifestBrief
from satsuma_agents.roles.builder import HandedIn
from satsuma_runtime import (
    Adoption,
    Chain,
    Declared,
    FixPath,
    Head,
    Invariant,
    Products,
    Reverted,
    blake2_256,
)

MAX_DRAFTS = 3
"""In a row whose invariants do not hold on the chains."""
RETRIAL_S = 600
"""An invariant that failed its trial may have done so for a reason that passes."""
RESERVE_SHARE = 4
"""A reserve takes at most one part in this many of the treasury's free compute."""


class _Trial(Record):
    faults: list[str]


class Manifests(ProductWork):
    def attend(self, owned: Owned, head: Head) -> Work:
        subject = f"manifest:{owned.record.build}"
        if not self._portfolio.manifest_is_due(owned, head) or self._history.is_open(subject, head):
            return None
        journal = self._adviser.journal
        first = pinned(
            journal, f"{subject}:{owned.release_hash}", ManifestBrief, lambda: self._brief(owned, head)
        )
        refusals = [each.reason for each in self._history.refusals(subject, head)]
        for _ in range(MAX_DRAFTS):
            brief = first.model_copy(update={"refusals": list(refusals)})
            result = self._adviser.ask(ASSESSOR, brief, head.time_s)
            if result is None:
                return Busy(f"The assessor is drafting a manifest for {owned.name}.")
            if isinstance(result, Unanswered):
                return Blocked(f"The product {owned.name} has no manifest: {result.reason}")
            asked = blake2_256(brief.model_dump_json().encode()).hex()
            key = f"{subject}:trial:{asked}:{head.time_s // RETRIAL_S}"
            trial = pinned(journal, key, _Trial, partial(self._try, result.answer, brief, head))
            if not trial.faults:
                return self._draft(subject, owned, brief, result, head)
            refusals.append(" ".join(trial.faults))
        return Blocked(
            f"{MAX_DRAFTS} manifests for {owned.name} failed their trial. The last: {refusals[-1]}"
        )

    def unreadable(self, fault: Blocked) -> Work:
        return fault

    def _brief(self, owned: Owned, head: Head) -> ManifestBrief:
        charter, product = self._portfolio.charter(head), owned.release.product
        found = {}
        for name, contract in owned.contracts.items():
            chain, at = self._portfolio.at(chain_of(contract), head)
            found[name] = probe(chain, contract, at)
        # One contract leads a migration, and takes the other governed ones with it.
        led = {FixPath.MIGRATE} & set().union(*found.values())
        component = charter.provider(owned.name)
        deployed = [each for each in product.sources if each.path.startswith("src/")]
        needed = charter.prerequisites(component) if component else []
        return ManifestBrief(
            product=owned.name,
            specification=owned.specification(charter),
            build=HandedIn.of(product.model_copy(update={"sources": deployed})),
            contracts=[
                ContractFacts(
                    name=name,
                    custody=contract.custody,
                    real_paths=sorted(found[name] | led) if contract.fingerprint.governed else [],
                    events=[each.declaration for each in owned.abi(name) if each.type == "event"],
                )
                for name, contract in owned.contracts.items()
            ],
            scope=owned.scope(charter),
            dependencies=[
                f"{c.name}.{each.name}" for n in needed for c in n.provides for each in c.contracts
            ],
            refusals=[],
        )

    def _try(self, answer: ManifestAnswer, brief: ManifestBrief, head: Head) -> _Trial:
        """The chain tries only its own invariants at adoption, and a false one from tangerine would halt."""
        faults = []
        for invariant in answer.invariants:
            compiled = Compiled(invariant.formula, brief.scope)
            chain, at = self._portfolio.at(compiled.chain, head)
            try:
                if not compiled.holds(partial(_read, chain, at)):
                    faults.append(f"The invariant {invariant.name} does not hold now.")
            except Reverted as revert:
                faults.append(f"The invariant {invariant.name} cannot be read now: {revert}.")
        return _Trial(faults=faults)

    def _draft(
        self, subject: str, owned: Owned, brief: ManifestBrief, result: Answered[ManifestAnswer], head: Head
    ) -> Draft:
        answer, real = result.answer, {each.name: each.real_paths for each in brief.contracts}
        profiles = [profile(c.name, c.holds_funds, c.change_paths, real[c.name]) for c in answer.contracts]
        document = Manifest(
            product=owned.name,
            release=owned.release_hash,
            assessor=result.mind,
            contracts=profiles,
            **answer.model_dump(exclude={"contracts"}),
        ).encode()
        adoption = Adoption(
            blake2_256(document),
            tuple(
                Invariant(each.name, Compiled(each.formula, brief.scope).formula)
                for each in answer.invariants
            ),
            tuple(Declared(each.name, tuple(each.paths)) for each in profiles),
        )
        calls, amount = (
            [Products.adopt(owned.name, owned.record.build, adoption)],
            self._shortfall(owned, head),
        )
        lines = [answer.summary, *(f"Correction: {note}" for each in profiles for note in each.corrections)]
        if amount > 0:
            calls.append(Products.top_up(owned.name, amount))
            lines.append(f"It adds {amount} compute units to the reserve that pays for fixes.")
        description = "\n\n".join([*lines, f"Assessor: {result.mind}"])
        return Draft(
            subject, f"Adopt a manifest for {owned.name}", description, tuple(calls), documents=(document,)
        )

    def _shortfall(self, owned: Owned, head: Head) -> int:
        """A full reserve pays all that one issue may cost."""
        home = self._home
        full = min(home.issues.allowance(head), home.treasury.limits(head).max_budget)
        return min(full - home.products.reserve(owned.name, head), home.treasury.free(head) // RESERVE_SHARE)


def _read(chain: Chain, at: Head, _: int, contract: bytes, data: bytes, word: int) -> int:
    return int.from_bytes(chain.evm.view_raw(contract, data, at=at)[32 * word : 32 * word + 32])
