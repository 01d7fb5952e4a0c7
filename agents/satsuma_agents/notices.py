"""Tells a person something, through a command or a webhook of their choosing."""

import json
import subprocess
import urllib.request
from collections.abc import Mapping, Sequence
from http.client import HTTPException

TIMEOUT_S = 30


class NoticeError(Exception):
    """The notice did not get through."""


def notify(notice: Mapping[str, object], command: Sequence[str] | None, webhook: str | None) -> None:
    """The notice goes as JSON, on standard input or in a POST, so nothing in it is ever an argument."""
    content, failures = json.dumps(notice).encode(), []
    if command:
        try:
            subprocess.run(command, input=content, stdout=subprocess.DEVNULL, timeout=TIMEOUT_S, check=True)
        except (OSError, subprocess.SubprocessError) as error:
            failures.append(f"the command {command[0]} failed ({type(error).__name__})")
    if webhook:
        try:
            request = urllib.request.Request(webhook, content, {"Content-Type": "application/json"})
            urllib.request.urlopen(request, timeout=TIMEOUT_S).close()
        except (
            OSError,
            ValueError,
            HTTPException,
        ) as error:  # Its address may be a secret, so it is not shown.
            failures.append(f"the webhook failed ({getattr(error, 'reason', type(error).__name__)})")
    if failures:
        raise NoticeError(" and ".join(failures))
