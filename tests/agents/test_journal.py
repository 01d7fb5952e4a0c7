import sqlite3
import subprocess
import sys
from contextlib import closing
from decimal import Decimal

import pytest

from satsuma_agents.journal import Journal, JournalError, Outcome, Reply

DIE_IN_MID_WRITE = """
import os, sqlite3, sys
db = sqlite3.connect(sys.argv[1], isolation_level=None)
db.execute("PRAGMA cache_size = 1")
db.execute("BEGIN IMMEDIATE")
db.execute("UPDATE notes SET value = 'torn'")
db.executemany("INSERT INTO notes VALUES (?, ?)", ((str(n), "x" * 4000) for n in range(100)))
os._exit(9)
"""

RESERVE_UNTIL_REFUSED = """
import sys
from decimal import Decimal
from pathlib import Path
from satsuma_agents.journal import Journal
journal, granted = Journal(Path(sys.argv[1])), 0
while journal.open_call("role", "brief", "mind", "prompt", reserve_usd=Decimal(1), cap_usd=Decimal(40)):
    granted += 1
print(granted)
"""


def test_a_writer_that_dies_in_mid_write_leaves_the_journal_as_it_was(tmp_path):
    path = tmp_path / "journal.sqlite"
    Journal(path).note("intent", "whole")
    before = path.read_bytes()

    subprocess.run([sys.executable, "-c", DIE_IN_MID_WRITE, path], check=False)

    assert path.read_bytes() != before
    restarted = Journal(path)
    assert (restarted.recall("intent"), restarted.recall("0")) == ("whole", None)
    restarted.note("intent", "next")
    assert restarted.recall("intent") == "next"


def test_processes_that_start_together_share_one_cap(tmp_path):
    path = tmp_path / "journal.sqlite"
    command = [sys.executable, "-c", RESERVE_UNTIL_REFUSED, path]
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(3)]

    assert sum(int(process.communicate()[0]) for process in processes) == 40
    assert Journal(path).spent_usd() == 40


def test_a_call_cut_off_by_a_crash_stays_at_its_reservation(tmp_path):
    journal = Journal(tmp_path / "journal.sqlite")
    calls = [
        journal.open_call("r", "b", "m", "p", reserve_usd=Decimal(2), cap_usd=Decimal(9)) for _ in range(2)
    ]
    journal.close_call(calls[0], Reply(Outcome.ANSWERED, cost_usd=Decimal("0.000000025")))

    assert Journal(journal.path).spent_usd() == Decimal("2.000000025")


def test_an_unknown_format_is_refused_by_name(tmp_path):
    with closing(sqlite3.connect(tmp_path / "journal.sqlite")) as db:
        db.execute("PRAGMA user_version = 7")
    with pytest.raises(JournalError, match="format 7"):
        Journal(tmp_path / "journal.sqlite")


def test_a_file_that_is_not_a_journal_is_refused_and_kept(tmp_path):
    path = tmp_path / "journal.sqlite"
    path.write_text("my notes " * 50)
    with pytest.raises(JournalError, match="not a database"):
        Journal(path)
    assert path.read_text() == "my notes " * 50
