"""The boundary, the ledger and the contract, which need no engine."""

from datetime import UTC, datetime

import pytest

from satsuma_agents.nightly import boundary, brief, causes
from satsuma_agents.nightly.contract import parse_contract
from satsuma_agents.nightly.errors import SetupError
from satsuma_agents.nightly.ledger import Ledger, LedgerError
from satsuma_agents.nightly.records import Check, Start
from satsuma_agents.roles.nightly.implementer import File, Implementation, ImplementationBrief, check
from tests.support.project import CONTRACT, SUITE, Project

TEXT = CONTRACT.format(
    land="branch", top='itself = ["/loop/"]', container='dockerfile = "ops/Image"', tables=SUITE
)
TEXT += '[deliver]\ncommand = ["sh", "-c", "./tools/mail-me --now"]\n'


def ruling(path, how="M", after=TEXT, understood=True):
    return boundary.rule(
        parse_contract(TEXT), {path: how}, lambda _: (TEXT.encode(), after.encode()), understood
    ).kind


@pytest.mark.parametrize(
    ("path", "how", "kind"),
    [
        ("src/shop.py", "M", "free"),
        ("tests/test_new.py", "A", "free"),
        (".nightly/lenses/review.md", "M", "free"),
        ("tests/test_shop.py", "M", "refused"),
        ("tests/data/expected.json", "D", "refused"),
        ("tests/conftest.py", "A", "refused"),
        ("pytest.py", "A", "refused"),
        ("tools/mail-me", "M", "refused"),
        ("MAKEFILE", "A", "refused"),
        ("ops/Image", "M", "refused"),
        (".nightly/contract.toml", "D", "refused"),
        (".nightly/replay/case.toml", "M", "refused"),
        (".nightly/lenses/review.md", "D", "refused"),
        (".github/workflows/ci.yml", "A", "refused"),
        ("sub/.gitattributes", "A", "refused"),
        ("requirements-dev.txt", "A", "signature"),
    ],
)
def test_the_boundary_goes_by_the_path_and_by_what_is_done_to_it(path, how, kind):
    assert ruling(path, how) == kind


def test_of_the_contract_only_the_budget_can_be_signed_for():
    larger = TEXT.replace("budget_usd = 1", "budget_usd = 2")
    assert ruling(".nightly/contract.toml", after=larger) == "signature"
    for after in (larger.replace('"branch"', '"trunk"'), "nonsense", TEXT + "# Only a comment."):
        assert ruling(".nightly/contract.toml", after=after) == "refused"


def test_the_loop_does_not_change_itself_while_it_is_not_understood():
    paths = ("loop/run.py", ".nightly/self-model.md", "shop.py")
    assert [ruling(path, understood=False) for path in paths] == ["later", "later", "free"]


@pytest.mark.parametrize(
    "path", ["../out", "/etc/passwd", ".git/hooks/x", "a/.GIT/config", "git~1/x", "a//b", "a\nb", "Makefile."]
)
def test_a_path_that_is_not_plainly_inside_the_repository_is_no_answer(path):
    answer = Implementation(
        summary="x", approach="write files", write=[File(path=path, content="")], delete=[]
    )
    with pytest.raises(ValueError, match="inside the repository"):
        check(ImplementationBrief.model_construct(tool_patch=None), answer)


def test_failures_are_grouped_by_their_first_error_and_not_their_loudest():
    def red(name, first):
        return Check(
            name=name,
            state="red",
            excerpt=causes.excerpt(f"ERROR: test_{name}\n{first}\nAssertionError: {name}\nFAILED"),
        )

    checks = [red("a", "KeyError: 'x'"), red("b", 'db.Undefined: no "t1"'), red("c", 'db.Undefined: no "t2"')]
    assert [[each.name for each in cause.checks] for cause in causes.group(checks)] == [["b", "c"], ["a"]]


@pytest.fixture
def folder(tmp_path):
    ledger = Ledger(tmp_path)
    for run in (1, 2, 3):
        terms = ledger.store(b"terms")
        ledger.append(run, "", Start(trunk="main", base=f"base{run}", terms=terms, lanes={}, budget_usd=1))
    return tmp_path


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda lines: [lines[0].replace(b"base1", b"base9"), *lines[1:]], "entry 2"),
        (lambda lines: [lines[0], lines[2]], "entry 2"),
        (lambda lines: [*lines[:2], lines[2].replace(b"base3", b"base9")], "last entries"),
        (lambda lines: lines[:2], "last entries"),
        (lambda lines: [lines[0].replace(b'"format":1', b'"format":7'), *lines[1:]], "format 7"),
    ],
)
def test_a_ledger_that_was_changed_does_not_open(folder, change, words):
    path = folder / "ledger.jsonl"
    path.write_bytes(b"".join(change(path.read_bytes().splitlines(keepends=True))))
    with pytest.raises(LedgerError, match=words):
        Ledger(folder)


def test_a_changed_document_is_found(folder):
    assert Ledger(folder).verify_documents() == 1
    next((folder / "documents").iterdir()).write_bytes(b"other terms")
    with pytest.raises(LedgerError, match="does not match its hash"):
        Ledger(folder).verify_documents()


def test_a_comprehension_test_that_never_ran_is_reported(folder):
    assert "Comprehension test: not run." in brief.render(Ledger(folder), datetime.now(UTC))


def test_a_minds_text_stays_text_in_the_brief():
    assert brief.text("x\n# Kept\n[a](b) @all <i>\x1b") == r"x \# Kept \[a\](b) \@all \<i\>"


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("budget_usd", "budget", "budget: there is no such key"),
        ('"branch"', '"pull-request"', "give `github"),
        ('dockerfile = "ops/Image"', "", "either `image` or `dockerfile`"),
        ('"unit"', '"red-suites"', "used twice"),
    ],
)
def test_a_mistake_in_the_contract_names_its_key(old, new, words):
    with pytest.raises(SetupError, match=words):
        parse_contract(TEXT.replace(old, new))


@pytest.mark.parametrize(
    ("files", "command", "services"),
    [
        ({"requirements.txt": "psycopg\n", "manage.py": ""}, "python -m pytest -q", ["postgres"]),
        ({"package.json": '{"dependencies": {"redis": "4"}}'}, "npm test", ["redis"]),
        ({"main.c": ""}, "make test", []),
    ],
)
def test_init_drafts_the_commands_and_services_in_a_repository_with_no_commit(
    tmp_path, files, command, services
):
    project = Project.__new__(Project)
    project.root = tmp_path
    project.git("init", "--quiet")
    project.write(files)
    assert project.command("init").returncode == 0
    contract = parse_contract((tmp_path / ".nightly/contract.toml").read_text())
    assert ([each.command for each in contract.suites], [each.name for each in contract.services]) == (
        [command],
        services,
    )
    assert bool(contract.container.migrate) == ("manage.py" in files)
    assert "exists already" in project.command("init").stderr
