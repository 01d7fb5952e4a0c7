"""A small service with a PostgreSQL database, whose wall goes red for want of one migration."""

import json

import pytest

from satsuma_agents.nightly.records import Findings, Wall
from tests.support.docker_engine import BASE_IMAGE
from tests.support.project import APPROVE, Project, outcomes, writing

pytestmark = pytest.mark.usefixtures("engine")

DESKS = [f"desk{n}" for n in range(22)]
PSQL = "psql -q -h db -U postgres -v ON_ERROR_STOP=1"
SERVER = "cd /usr/lib/postgresql/*/bin && ./initdb -N -A trust /tmp/db && ./postgres -F -D /tmp/db -k /tmp"
CONTAINER = f"""image = "{BASE_IMAGE}"
migrate = ["cat schema/*.sql | {PSQL}", "cat data/*.sql | {PSQL}"]"""
TABLES = f"""
[[services]]
name = "db"
image = "{BASE_IMAGE}"
user = "postgres"
command = {json.dumps(["sh", "-c", SERVER])}

[[health]]
name = "db-answers"
command = "pg_isready -h db"

[[suites]]
name = "arithmetic"
command = "test 2 = 2"
""" + "".join(f'\n[[suites]]\nname = "{desk}"\ncommand = "python3 -m tests.book {desk}"\n' for desk in DESKS)
BANK = """import psycopg2

def book(desk, amount):
    with psycopg2.connect(host="db", user="postgres") as db, db.cursor() as cursor:
        entry = "INSERT INTO entries SELECT %s, %s, code FROM currencies RETURNING amount"
        cursor.execute(entry, (desk, amount))
        booked = cursor.fetchone()[0]
        # more
        return booked
"""
FILES = {
    "requirements.txt": "",
    "bank.py": BANK,
    "schema/1.sql": "CREATE TABLE currencies (code text);\n"
    "CREATE TABLE entries (desk text, amount int, code text);\n",
    "data/1.sql": "INSERT INTO currencies VALUES ('EUR');\n",
    "tests/book.py": "import sys, bank\nassert bank.book(sys.argv[1], 5) == 5\n",
}
AUDITED = BANK.replace("# more", 'cursor.execute(f"INSERT INTO audit.{desk} VALUES (%s)", (amount,))')
MIGRATION = "CREATE SCHEMA audit;\n" + "".join(f"CREATE TABLE audit.{desk} (amount int);\n" for desk in DESKS)


@pytest.fixture
def bank(tmp_path):
    project = Project(tmp_path / "bank", FILES, land="trunk", container=CONTAINER, tables=TABLES)
    project.commit("Audit each desk", {"bank.py": AUDITED})
    project.commit("Write a note", {"notes.md": "Unrelated."})
    return project


def walls(project):
    return [len(each.record.named("red")) for each in project.ledger.entries(Wall)]


def test_one_missing_migration_yields_one_hypothesis_and_the_wall_goes_green_with_one_change(bank):
    briefs = []
    diagnosis = {"title": "Add the audit schema", "rationale": "The code needs it.", "paths": ["bank.py"]}
    candidates = bank.night(
        {
            "diagnostician": lambda brief: briefs.append(brief) or diagnosis,
            "implementer": lambda _: writing({"schema/2.sql": MIGRATION}),
            "gate": lambda _: APPROVE,
        }
    )
    (brief,) = briefs
    assert (brief.red, brief.culprit.message) == (DESKS, "Audit each desk")
    assert 'relation "audit.desk0" does not exist' in brief.first_error
    assert sum(len(each.record.hypotheses) for each in bank.ledger.entries(Findings)) == 1
    assert (outcomes(candidates), walls(bank)[0], walls(bank)[-1]) == (["kept"], 22, 0)
    assert bank.git("diff", "--name-only", "main^", "main") == "schema/2.sql"
    assert "22 red from one cause" in bank.brief()
