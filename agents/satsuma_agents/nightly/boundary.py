"""What no candidate may do. This is code, and no mind is asked."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

from satsuma_agents.nightly.contract import (
    CONTRACT,
    FOLDER,
    LENS_FOLDER,
    SELF_MODEL,
    Contract,
    matches,
    parse_contract,
)
from satsuma_agents.nightly.errors import SetupError

ALWAYS_PROTECTED = (
    f"/{FOLDER}/",
    # These steer git, or run on a machine with secrets.
    *(".gitattributes", ".gitmodules", ".github/", ".gitlab-ci.yml", ".githooks/", ".husky/", ".envrc"),
    ".pre-commit-config.yaml",
    # These decide what counts as passing.
    *("conftest.py", "pytest.ini", "tox.ini", "sitecustomize.py", "usercustomize.py", "*.pth"),
    *(".pytest.ini", "pytest.toml", ".pytest.toml", ".mocharc*", ".ignore"),
    # These would be imported in place of the runner.
    *("pytest.py", "pytest/", "_pytest/", "pluggy.py", "pluggy/", "unittest.py", "unittest/"),
    *("jest.config.*", "vitest.config.*", "ruff.toml", ".ruff.toml", ".eslintrc*", "eslint.config.*"),
)


@dataclass(frozen=True)
class Ruling:
    """`free` goes on to its proof. `later` is held back, and may be tried on another night."""

    kind: Literal["free", "signature", "later", "refused"]
    clause: str = ""


def is_lens_or_model(path: str) -> bool:
    return path == SELF_MODEL or (path.startswith(LENS_FOLDER) and path.endswith(".md"))


def rule(
    contract: Contract,
    changes: Mapping[str, str],
    read: Callable[[str], tuple[bytes, bytes]],
    understood: bool,
) -> Ruling:
    """`changes` gives git's letter for each path, and `read` a changed file's content before and after.

    `understood` is whether the comprehension test has been passed within the week.
    """
    rulings = [_rule_on(contract, path, how, read, understood) for path, how in sorted(changes.items())]
    severity = ("free", "signature", "later", "refused")
    return max(rulings, key=lambda each: severity.index(each.kind), default=Ruling("free"))


def _rule_on(
    contract: Contract, path: str, how: str, read: Callable[[str], tuple[bytes, bytes]], understood: bool
) -> Ruling:
    if path == CONTRACT and how == "M" and _only_the_budget(*read(path)):
        return Ruling("signature", "it changes the budget")
    own_words = is_lens_or_model(path) and how == "M"
    protected = [*contract.protected, *filter(None, [contract.container.dockerfile])]
    # The delivery command runs on the host.
    delivers = path.rpartition("/")[2] in re.split(r"[\s/'\"]+", " ".join(contract.deliver.command or ()))
    if delivers or matches(protected, path) or (matches(ALWAYS_PROTECTED, path) and not own_words):
        return Ruling("refused", f"{path} is protected")
    if how != "A" and matches(contract.tests, path):
        return Ruling("refused", f"{path} is an existing test, and a test may only be added")
    if not understood and (own_words or matches(contract.itself, path)):
        return Ruling("later", f"{path} is part of the loop itself, and the comprehension test is overdue")
    if matches(contract.manifests, path):
        return Ruling("signature", f"it changes the dependencies in {path}")
    return Ruling("free")


def _only_the_budget(old: bytes, new: bytes) -> bool:
    try:
        before, after = (parse_contract(each.decode("utf-8-sig")) for each in (old, new))
    except (SetupError, UnicodeDecodeError):
        return False
    return after != before and after.model_copy(update={"budget_usd": before.budget_usd}) == before
