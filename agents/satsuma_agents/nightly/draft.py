"""`init`: a first contract, drafted from what the repository holds."""

import json
import re
import tomllib
from importlib import resources
from pathlib import Path
from string import Template

from satsuma_agents.git import GitError
from satsuma_agents.nightly.boundary import ALWAYS_PROTECTED
from satsuma_agents.nightly.contract import CONTRACT, FOLDER, LENSES, Table, matches, parse_contract
from satsuma_agents.nightly.errors import SetupError
from satsuma_agents.nightly.place import Place
from satsuma_agents.nightly.sandbox import WORK

_TESTS = ["test/", "tests/", "__tests__/", "spec/", "test_*.py", "*_test.*", "*.test.*", "*.spec.*"]
_RUNNERS = ["Makefile", "justfile", "noxfile.py", "/.ci/"]
_MIGRATIONS = {"manage.py": "python manage.py migrate", "alembic.ini": "alembic upgrade head"}
_NO_LINTER = """# [linter]
# command = "..."  # Prints a line that begins path:line for each finding.
# fix = "..."  # Applies the safe fixes."""
_NO_SERVICE = """# [[services]]
# name = "db"
# image = "postgres:17"
#
# [[health]]
# name = "db-answers"
# command = "pg_isready -h db\""""


class _Stack(Table):
    signs: list[str]
    manifests: list[str]
    dockerfile: str
    test: str
    setup: tuple[str, ...] = ()
    linter: str = _NO_LINTER


class _Service(Table):
    clients: list[str]
    text: str


class _Known(Table):
    stacks: list[_Stack]
    services: list[_Service]


def write_draft(place: Place) -> list[Path]:
    """Writes `.nightly/` in the working tree, and commits nothing."""
    if (place.root / FOLDER).exists():
        raise SetupError(f"{place.root / FOLDER} exists already: edit it, or remove it to start again")
    template = resources.files(__package__) / "template"
    known = _Known.model_validate(tomllib.loads((template / "stacks.toml").read_text("utf-8")))
    found = (each for each in known.stacks if any(any(place.root.glob(sign)) for sign in each.signs))
    stack = next(found, known.stacks[-1])
    wanted = "".join(
        path.read_text(errors="replace") for name in stack.manifests for path in place.root.glob(name)
    )
    services = [each.text for each in known.services if any(client in wanted for client in each.clients)]
    contract = Template((template / "contract.toml").read_text("utf-8")).substitute(
        trunk=json.dumps(_trunk(place)),
        signers=json.dumps(_signers(place)),
        tests=json.dumps(_TESTS),
        manifests=json.dumps(stack.manifests),
        protected=json.dumps(_RUNNERS),
        setup=json.dumps(stack.setup),
        migrate=json.dumps(
            [command for name, command in _MIGRATIONS.items() if (place.root / name).exists()]
        ),
        services="\n\n".join(services) or _NO_SERVICE,
        test=json.dumps(stack.test),
        linter=stack.linter,
    )
    terms = parse_contract(contract)
    lists = {
        "protected": [*ALWAYS_PROTECTED, *terms.protected],
        "tests": terms.tests,
        "manifests": terms.manifests,
    }
    files = {
        CONTRACT: contract,
        f"{FOLDER}/Dockerfile": Template(stack.dockerfile).safe_substitute(python_path=_python_path(place)),
        f"{FOLDER}/self-model.md": Template((template / "self-model.md").read_text("utf-8")).substitute(
            {name: " ".join(f"`{each}`" for each in patterns) for name, patterns in lists.items()}
        ),
        **{f"{FOLDER}/lenses/{n}.md": (template / "lenses" / f"{n}.md").read_text("utf-8") for n in LENSES},
    }
    for path, content in files.items():
        (place.root / path).parent.mkdir(parents=True, exist_ok=True)
        (place.root / path).write_text(content, encoding="utf-8")
    return [place.root / path for path in files]


def _python_path(place: Place) -> str:
    """The project is not installed, so each folder that holds one of its packages must be named."""
    tracked = place.repository("ls-files")
    folders = {"src", *re.findall(r"^([\w.-]+)/\w+/__init__\.py$", tracked, re.MULTILINE)}
    roots = sorted(each for each in folders if not (place.root / each / "__init__.py").exists())
    return ":".join([WORK, *(f"{WORK}/{each}" for each in roots if not matches(_TESTS, f"{each}/any"))])


def _trunk(place: Place) -> str:
    named = next(
        (name for name in ("main", "master", "trunk") if place.repository.resolve(f"refs/heads/{name}")), None
    )
    return named or place.repository("branch", "--show-current") or "main"


def signing_key(place: Place) -> Path | None:
    """The SSH key with which git is set to sign, if there is one."""
    try:
        path = Path(place.repository("config", "--type=path", "user.signingKey"))
    except GitError:
        return None
    return path if path.is_file() else None


def _signers(place: Place) -> list[str]:
    key = signing_key(place)
    public = key and key.with_name(key.name.removesuffix(".pub") + ".pub")
    return [public.read_text().strip()] if public and public.is_file() else []
