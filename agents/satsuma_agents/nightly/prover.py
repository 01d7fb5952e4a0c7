"""Runs the contract's commands on an exact commit."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal

from satsuma_agents.git import Git
from satsuma_agents.nightly.causes import excerpt, first_error
from satsuma_agents.nightly.contract import LINT_FINDINGS, REPLAY_FOLDER, Command, matches
from satsuma_agents.nightly.errors import SetupError
from satsuma_agents.nightly.place import Terms
from satsuma_agents.nightly.records import Check, Wall
from satsuma_agents.nightly.sandbox import Engine, Ran, Sandbox

RERUNS = 2
HEALTH_PATIENCE_S = 120
HEALTH_PAUSE_S = 0.3

_NUMBER = re.compile(r"-?\d{1,30}(?:\.\d{1,30})?")
_FINDING = re.compile(r"^\S+:\d+", re.MULTILINE)


class Unhealthy(SetupError):
    """A health check keeps failing."""


class Prover:
    def __init__(self, engine: Engine, clone: Git, terms: Terms, heed: Callable[[], None]) -> None:
        self._engine, self._clone, self._terms, self._heed = engine, clone, terms, heed
        self._contract = terms.contract
        self.manifests_from: str | None = None
        """A commit whose manifests a person has vouched for. The image is built from no others."""

    def wall(self, commit: str) -> Wall:
        contract = self._contract
        linter = [Command(name=LINT_FINDINGS, command=contract.linter.command)] if contract.linter else []
        checks = [*contract.suites, *contract.invariants]
        ran = self._run(commit, [*checks, *contract.measures, *linter])
        settled = self._settled(commit, checks, ran)
        numbers = {
            each.name: _NUMBER.findall(ran[each.name].output)
            for each in contract.measures
            if ran[each.name].ok
        }
        measures = {name: Decimal(found[-1]) for name, found in numbers.items() if found}
        if linter and ((count := len(_FINDING.findall(ran[LINT_FINDINGS].output))) or ran[LINT_FINDINGS].ok):
            measures[LINT_FINDINGS] = Decimal(count)
        suites = len(contract.suites)
        return Wall(commit=commit, suites=settled[:suites], invariants=settled[suites:], measures=measures)

    def probe(self, commit: str, name: str) -> str | None:
        """The output of one check on an earlier commit of the trunk. None if it passes, or cannot be run."""
        checks = [each for each in (*self._contract.suites, *self._contract.invariants) if each.name == name]
        present, self.manifests_from = self.manifests_from, commit
        try:
            ran = self._run(commit, checks)[name]
        except SetupError:
            return None
        finally:
            self.manifests_from = present
        return None if ran.ok else ran.output

    def linted(self, commit: str) -> dict[str, bytes]:
        """The plain files of a commit after the linter's own fixes."""
        assert self._contract.linter is not None
        with self._prepared(commit) as (sandbox, failure):
            if failure:
                return {}
            sandbox.run(self._contract.linter.fix)
            return sandbox.export(self._clone.modes(commit))

    def _settled(self, commit: str, checks: list[Command], first: dict[str, Ran]) -> list[Check]:
        """What fails is run again in fresh containers. If it ever passes, it is flaky."""
        failing = [each for each in checks if not first[each.name].ok]
        for _ in range(RERUNS):
            again = self._run(commit, failing)
            failing = [each for each in failing if not again[each.name].ok]
        return [
            Check(name=each.name, state="green")
            if first[each.name].ok
            else Check(
                name=each.name,
                state="red" if each in failing else "flaky",
                excerpt=excerpt(first[each.name].output),
            )
            for each in checks
        ]

    def _run(self, commit: str, commands: Sequence[Command]) -> dict[str, Ran]:
        ran: dict[str, Ran] = {}
        while len(ran) < len(commands):
            with self._prepared(commit) as (sandbox, failure):
                for each in commands[len(ran) :]:
                    ran[each.name] = failure or sandbox.run(each.command)
                    if not (sandbox.alive or failure):
                        break
        return ran

    @contextmanager
    def _prepared(self, commit: str) -> Iterator[tuple[Sandbox, Ran | None]]:
        """Healthy, set up and migrated. Or else with the failure, which is then that of every command."""
        self._heed()
        settings = self._contract.container
        with self._engine.sandbox(self._contract, self._image(), self._source(commit)) as sandbox:
            self._await_health(sandbox)
            steps = (sandbox.run(each) for each in (*settings.setup, *settings.migrate))
            yield sandbox, next((each for each in steps if not each.ok), None)

    def _await_health(self, sandbox: Sandbox) -> None:
        deadline_s = time.monotonic() + min(
            HEALTH_PATIENCE_S, float(self._contract.container.timeout_minutes * 60)
        )
        for check in self._contract.health:
            while not (ran := sandbox.run(check.command)).ok:
                if time.monotonic() > deadline_s or not sandbox.alive:
                    raise Unhealthy(
                        f"the health check {check.name} fails: {first_error(ran.output) or 'no output'}"
                    )
                time.sleep(HEALTH_PAUSE_S)

    def _source(self, commit: str) -> bytes:
        # The repository's own attributes could drop or rewrite files. Only the replay set is hidden.
        attributes = self._clone.path / "info" / "attributes"
        attributes.parent.mkdir(exist_ok=True)
        attributes.write_text(
            f"* -export-ignore -export-subst -filter -text -ident\n{REPLAY_FOLDER}** export-ignore\n"
        )
        return self._clone.output("archive", "--format=tar", commit)

    def _image(self) -> str:
        settings, commit = self._contract.container, self.manifests_from
        if settings.dockerfile is None:
            assert settings.image is not None
            return self._engine.pulled(settings.image)
        assert commit is not None
        wanted = [
            path
            for path in self._clone.modes(commit)
            if path == settings.dockerfile or matches(self._contract.manifests, path)
        ]
        context = {path: self._clone.read(commit, path) for path in wanted}
        if settings.dockerfile in self._terms.files:
            context[settings.dockerfile] = self._terms.files[settings.dockerfile].encode()
        if settings.dockerfile not in context:
            raise SetupError(
                f"the trunk has no {settings.dockerfile}: commit it, or name another `dockerfile`"
            )
        return self._engine.built(settings.dockerfile, context, settings.build_network)
