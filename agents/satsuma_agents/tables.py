"""Says what is wrong with a TOML file that a person wrote."""

from pydantic import ValidationError

_CAUSES = {"extra_forbidden": "there is no such key", "missing": "this key is missing"}


def first_problem(error: Exception) -> str:
    """The key at fault and the cause, for an error from `tomllib` or pydantic."""
    if not isinstance(error, ValidationError):
        return f"it is not TOML: {error}"
    # A misspelt key is also a missing one, and the misspelling is the cause.
    problem = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
    cause = _CAUSES.get(problem["type"], problem["msg"].removeprefix("Value error, "))
    return ": ".join(filter(None, (".".join(map(str, problem["loc"])), cause)))
