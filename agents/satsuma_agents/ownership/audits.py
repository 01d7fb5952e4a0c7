"""The workstream that reviews a product's deployed code, file by file, and files what it finds."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from satsuma_agents.building.errors import ToolchainError
from satsuma_agents.building.ground import read_ground
from satsuma_agents.building.imports import with_imports
from satsuma_agents.building.release import TAKEOVER
from satsuma_agents.building.sources import by_path
from satsuma_agents.loop.work import Blocked, Busy, Submit, Work
from satsuma_agents.minds import Answered, Unanswered
from satsuma_agents.ownership.documents import CodeReview, IssueReport, Reviewed
from satsuma_agents.ownership.evidence import Evidence, gather
from satsuma_agents.ownership.filing import LEAST_CONFIDENCE, filing
from satsuma_agents.ownership.portfolio import Owned, Portfolio, ProductWork
from satsuma_agents.roles.builder import File
from satsuma_agents.roles.code_assessor import CODE_ASSESSOR, Clue, CodeBrief, FileReview
from satsuma_runtime import Assessments, Audit, Head, Issue, Issues, Severity, blake2_256, from_hex, to_hex

RETRY_S = 60
ALL_FILES = "src/"

_Answers = dict[str, Answered[FileReview]]


@dataclass(frozen=True)
class _Setback:
    until_s: int
    blocked: Blocked


class Audits(ProductWork):
    """A request stays on chain until its review is recorded, whatever goes wrong meanwhile."""

    def __init__(self, portfolio: Portfolio) -> None:
        super().__init__(portfolio)
        self._setbacks: dict[str, _Setback] = {}

    def attend(self, owned: Owned, head: Head) -> Work:
        audit = self._home.assessments.audit(owned.name, head)
        if audit.wanted:
            return self._review(owned, head)
        issues = self._home.issues.open(head).items()
        breaches = [(n, each) for n, each in issues if each.product == owned.name and not each.document]
        if audit.build == owned.record.build:
            return self._describe(owned, audit, *breaches[0], head) if breaches else None
        # Code that no gate has judged waits only for its invariants, which the fuzzer needs.
        unjudged = owned.release.builder == TAKEOVER and owned.manifest is not None
        return Submit(Assessments.request_review(owned.name)) if breaches or unjudged else None

    def _review(self, owned: Owned, head: Head) -> Work:
        evidence = self._evidence(owned, head)
        if not isinstance(evidence, Evidence):
            return evidence
        answers = self._answers(owned, evidence, head)
        if not isinstance(answers, dict):
            return answers
        findings = list(_findings(owned, evidence, answers))
        for each in findings:
            if each.outcome == "filed" and (
                submit := filing(self._home, each.report, from_hex(each.key), head)
            ):
                return submit
        document = CodeReview(
            product=owned.name,
            release=owned.release_hash,
            reviewer=", ".join(sorted({each.mind for each in answers.values()})),
            tools=evidence.notes,
            files={path: each.answer.summary for path, each in answers.items()},
            findings=findings,
        ).encode()
        return Submit(
            Assessments.record_review(owned.name, owned.record.build, blake2_256(document)), (document,)
        )

    def _evidence(self, owned: Owned, head: Head) -> Evidence | Busy | Blocked:
        if (setback := self._setbacks.get(owned.name)) and head.time_s < setback.until_s:
            return setback.blocked
        charter = self._portfolio.charter(head)
        component = charter.provider(owned.name)
        try:
            ground = read_ground(self._home, charter, component, head) if component else None
            if ground is None:
                raise ToolchainError("the charter, or a product that it stands on, no longer accounts for it")
            key = ("evidence", owned.release_hash, owned.record.manifest)
            evidence = self._adviser.jobs.run(key, partial(gather, ground, owned), head.time_s)
        except (ToolchainError, ValueError) as error:
            blocked = Blocked(f"The review of {owned.name} waits: {error}")
            self._setbacks[owned.name] = _Setback(head.time_s + RETRY_S, blocked)
            return blocked
        return evidence or Busy(f"The tools are examining {owned.name}.")

    def _answers(self, owned: Owned, evidence: Evidence, head: Head) -> _Answers | Busy | Blocked:
        product, charter = owned.release.product, self._portfolio.charter(head)
        own = by_path(each for each in product.sources if each.path.startswith(ALL_FILES))
        tests = [each for each in evidence.clues if each.tool != "slither"]

        def brief(path: str | None, context: set[str], clues: list[Clue]) -> CodeBrief:
            return CodeBrief(
                product=owned.name,
                specification=owned.specification(charter),
                manual=product.manual,
                plan=product.plan,
                file=File(path=path, content=own[path]) if path else None,
                context=[
                    File(path=each, content=own[each]) for each in own if each in context and each != path
                ],
                clues=clues,
            )

        supplied = by_path(charter.library) | own
        briefs = {
            path: brief(path, set(with_imports([path], supplied)), tests + _slither_in(path, evidence))
            for path in own
        }
        answers = self._ask(owned, briefs, head)
        if not isinstance(answers, dict):
            return answers
        flaws = [flaw for each in answers.values() for flaw in each.answer.flaws]
        explained = {name for flaw in flaws if flaw.confidence >= LEAST_CONFIDENCE for name in flaw.clues}
        unexplained = [each for each in tests if each.name not in explained]
        last = self._ask(owned, {ALL_FILES: brief(None, set(own), unexplained)} if unexplained else {}, head)
        return answers | last if isinstance(last, dict) else last

    def _ask(self, owned: Owned, briefs: dict[str, CodeBrief], head: Head) -> _Answers | Busy | Blocked:
        results = {path: self._adviser.ask(CODE_ASSESSOR, each, head.time_s) for path, each in briefs.items()}
        if None in results.values():
            return Busy(f"The assessor is reviewing the code of {owned.name}.")
        for path, result in results.items():
            if isinstance(result, Unanswered):
                return Blocked(f"The review of {owned.name} waits, at {path}: {result.reason}")
        return {path: result for path, result in results.items() if isinstance(result, Answered)}

    def _describe(self, owned: Owned, audit: Audit, index: int, breach: Issue, head: Head) -> Submit:
        """The chain knows only which invariant failed. The likeliest cause is the gravest finding."""
        adoption = self._home.products.adoption(owned.name, head)
        names = [
            each.name for each in (adoption.invariants if adoption else ()) if breach.is_breach_of(each.name)
        ]
        properties = [
            each for each in (owned.manifest.invariants if owned.manifest else []) if each.name in names
        ]
        suspect = min(
            (each.report for each in self._recorded(audit) if each.outcome == "filed"),
            key=lambda report: (report.impact, -report.confidence),
            default=None,
        )
        account = f"The likeliest cause: {suspect.title}.\n\n{suspect.description}" if suspect else ""
        document = IssueReport(
            product=owned.name,
            release=owned.release_hash,
            title=f"The invariant {names[0]} was breached" if names else "A former invariant was breached",
            impact=Severity.S1,
            confidence=100,
            found_by="the chain",
            contract=suspect.contract if suspect else None,
            file=suspect.file if suspect else None,
            description=account or "A review of the code found no cause.",
            evidence=[f"This was false: {each.formula}. {each.because}" for each in properties],
            reproducer=suspect.reproducer if suspect else None,
        ).encode()
        return Submit(Issues.describe(index, blake2_256(document)), (document,))

    def _recorded(self, audit: Audit) -> list[Reviewed]:
        """Whoever holds the proposer's key can record anything as a review."""
        try:
            return CodeReview.decode(self._home.documents[audit.report]).findings if audit.report else []
        except ValueError:
            return []


def _slither_in(path: str, evidence: Evidence) -> list[Clue]:
    """Each finding goes to the first of the product's files that it names."""
    return [
        each
        for each in evidence.clues
        if each.tool == "slither" and re.findall(r"src/[\w/-]+\.sol", each.detail)[:1] == [path]
    ]


def _findings(owned: Owned, evidence: Evidence, answers: _Answers) -> Iterator[Reviewed]:
    """Gravest first, so that of two which share a failing test or a place, the graver is filed."""
    flaws = [(path, each.mind, flaw) for path, each in answers.items() for flaw in each.answer.flaws]
    taken: set[str] = set()
    for path, mind, flaw in sorted(flaws, key=lambda each: (each[2].impact, -each[2].confidence)):
        cited = [each for each in evidence.clues if each.name in flaw.clues]
        reproducer = evidence.reproducer(cited)
        marks = reproducer.tests if reproducer else [f"{path}:{flaw.function or flaw.title}"]
        report = IssueReport(
            product=owned.name,
            release=owned.release_hash,
            title=flaw.title,
            impact=flaw.impact,
            confidence=flaw.confidence,
            found_by=" and ".join([*sorted({each.tool for each in cited}), f"a review by {mind}"]),
            contract=flaw.contract,
            file=None if path == ALL_FILES else path,
            description=flaw.description,
            evidence=[f"{each.tool}: {each.name}: {each.detail}" for each in cited],
            reproducer=reproducer,
        )
        key = to_hex(blake2_256("\n".join(marks).encode()))
        if flaw.confidence < LEAST_CONFIDENCE:
            yield Reviewed(report=report, key=key, outcome="too doubtful")
        else:
            yield Reviewed(
                report=report, key=key, outcome="same as another" if taken >= set(marks) else "filed"
            )
            taken.update(marks)
