"""The ways in which a night ends early."""


class SetupError(Exception):
    """Something that a person must put right. The message names the cause and the remedy."""


class Stopped(Exception):
    """The kill switch is set."""
