"""Tells a person of each concern once, when it arises."""

import logging
import shlex
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass

from satsuma_agents.notices import NoticeError, notify
from satsuma_lab.care.concerns import Concern
from satsuma_lab.commands import Mistake

RETRY_S = 60

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Bell:
    command: list[str] | None
    webhook: str | None

    @classmethod
    def of(cls, command: str | None, webhook: str | None) -> "Bell | None":
        if webhook and not webhook.startswith(("http://", "https://")):
            raise Mistake("--notify-webhook is not an address: begin it with https://")
        try:
            return cls(shlex.split(command or ""), webhook) if command or webhook else None
        except ValueError as error:
            raise Mistake(f"--notify-command cannot be split into words: {error}") from None


class Alarm:
    """A notice that does not get through is tried again for as long as its concern stands."""

    def __init__(self, read: Callable[[], list[Concern]], bell: Bell) -> None:
        self._read, self._bell = read, bell
        self._told: set[str] = set()
        self._retry_at_s = 0.0

    def step(self) -> None:
        concerns = {each.subject: each for each in self._read()}
        self._told &= concerns.keys()
        for subject, concern in concerns.items():
            if subject not in self._told and time.monotonic() >= self._retry_at_s:
                self.tell(concern)

    def tell(self, concern: Concern) -> None:
        notice = {**asdict(concern), "text": f"{concern.subject}: {concern.cause} {concern.remedy}"}
        try:
            notify(notice, self._bell.command, self._bell.webhook)
            self._told.add(concern.subject)
        except NoticeError as error:
            log.warning("could not tell of the %s: %s", concern.subject, error)
            self._retry_at_s = time.monotonic() + RETRY_S
