"""Why a node does not start, or cannot go on."""


class SetupError(Exception):
    """Something for the user to put right, in one line that names the cause and the remedy."""
