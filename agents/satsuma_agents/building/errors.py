"""The two ways in which a build stops: the builder's fault, or not."""

MAX_REASON_CHARACTERS = 6_000


class Refused(Exception):
    """A gate turned an attempt down. The reason is written for the builder of the next attempt."""

    def __init__(self, gate: str, reason: str) -> None:
        self.gate = gate
        self.reason = clipped(reason, MAX_REASON_CHARACTERS)
        super().__init__(f"{gate}: {self.reason}")


class ToolchainError(Exception):
    """A tool is missing or broken. No builder could mend that, so it costs no attempt."""


def clipped(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[:limit]}\n[{len(text) - limit} more characters left out]"
