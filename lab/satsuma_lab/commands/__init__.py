"""One file a command. Each imports what it needs when it runs, so that `--help` is instant."""


class Mistake(Exception):
    """Bad input or set-up. The message is one line that names the cause and the remedy."""


class Unmet(Exception):
    """The command had to stop short of its goal. The message is one line that says why."""
