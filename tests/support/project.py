"""A small git repository under the nightly loop, and minds for it that a test writes."""

import os
import subprocess
from datetime import UTC, datetime

from satsuma_agents.minds import MindSettings
from satsuma_agents.nightly import brief
from satsuma_agents.nightly.draft import write_draft
from satsuma_agents.nightly.ledger import Ledger
from satsuma_agents.nightly.night import run_night
from satsuma_agents.nightly.place import Place
from satsuma_agents.nightly.records import Candidate
from tests.support.docker_engine import BASE_IMAGE
from tests.support.minds import ScriptedMind
from tests.support.nodes import SATSUMA

PERSON = {
    f"GIT_{who}_{part}": "person@example.org" for who in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")
}
CONTRACT = """format = 1
trunk = "main"
land = "{land}"
budget_usd = 1
tests = ["test/", "tests/", "__tests__/", "spec/", "test_*.py", "*_test.*", "*.test.*", "*.spec.*"]
manifests = ["pyproject.toml", "setup.py", "setup.cfg", "requirements*.txt", "*.lock"]
protected = ["Makefile", "justfile", "noxfile.py", "/.ci/"]
{top}
lanes = {{ repair = 3, lint = 1, review = 3 }}

[container]
{container}
{tables}
"""
SUITE = '[[suites]]\nname = "unit"\ncommand = "python3 -m unittest discover -s tests -t ."'
FILES = {
    "requirements.txt": "",
    "Makefile": "test:\n",
    "shop.py": "def total(prices):\n    return sum(prices)\n",
    "tests/__init__.py": "",
    "tests/test_shop.py": "import unittest, shop\n\nclass T(unittest.TestCase):\n"
    "    def test_total(self):\n        self.assertEqual(shop.total([1, 2]), 3)\n",
}
DEFECT = {"mean.py": "def mean(values):\n    return sum(values) // len(values)\n"}
FIX = {
    "mean.py": "def mean(values):\n    return sum(values) / len(values)\n",
    "tests/test_mean.py": "import unittest, mean\n\nclass T(unittest.TestCase):\n"
    "    def test_half(self):\n        self.assertEqual(mean.mean([1, 2]), 1.5)\n",
}
APPROVE = {"explanation": "Sound.", "decision": "approve"}


def hypothesis(title="Keep the fraction in a mean", measure="reproduced-defects", gain=1):
    return {
        "title": title,
        "rationale": "It is wrong.",
        "measure": measure,
        "gain": gain,
        "paths": ["mean.py"],
    }


def writing(files):
    write = [{"path": path, "content": text} for path, text in files.items() if text is not None]
    delete = [path for path, text in files.items() if text is None]
    return {"summary": "Done.", "approach": "write files", "write": write, "delete": delete}


def proposing(*changes):
    """Minds that find, implement and approve each (hypothesis, files)."""
    by_title = {found["title"]: files for found, files in changes}
    return {
        "reader": lambda _: {"hypotheses": [found for found, _ in changes]},
        "implementer": lambda brief: writing(by_title[brief.title]),
        "gate": lambda _: APPROVE,
    }


class Project:
    def __init__(
        self, root, files=FILES, land="branch", top="", container=f'image = "{BASE_IMAGE}"', tables=SUITE
    ):
        self.root = root
        root.mkdir()
        self.git("init", "--quiet", "--initial-branch=main")
        self.write(files)
        self.place = Place(root)
        write_draft(self.place)
        contract = CONTRACT.format(land=land, top=top, container=container, tables=tables)
        self.commit("Begin", {".nightly/contract.toml": contract})

    def git(self, *arguments):
        return subprocess.check_output(
            ["git", "-C", self.root, *arguments], text=True, env=os.environ | PERSON
        ).strip()

    def write(self, files):
        for path, text in files.items():
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            (self.root / path).write_text(text)

    def commit(self, message, files):
        self.write(files)
        self.git("add", "--all")
        self.git("commit", "--quiet", "--message", message)
        return self.git("rev-parse", "HEAD")

    def night(self, scripts=None, minds=None):
        """Returns the candidates of the run, which must finish."""
        given = {role: ScriptedMind(script) for role, script in (scripts or {}).items()} | (minds or {})
        self.end = run_night(self.place, MindSettings(), given)
        assert self.end.outcome != "failed", self.end.reason
        entries = self.ledger.entries(Candidate)
        return [each.record for each in entries if each.run == self.runs]

    def command(self, name, *arguments, **options):
        line = [*SATSUMA, "nightly", name, self.root, *arguments]
        return subprocess.run(line, capture_output=True, text=True, check=False, **options)

    def brief(self, now=None):
        return brief.render(self.ledger, now or datetime.now(UTC))

    @property
    def ledger(self):
        return Ledger(self.place.folder)

    @property
    def runs(self):
        return len(list((self.place.folder / "runs").iterdir()))

    @property
    def branches(self):
        return self.git("for-each-ref", "--format=%(refname:short)", "refs/heads/nightly").split()


def outcomes(candidates):
    return [each.verdict.outcome for each in candidates]
