import json
import shlex
import subprocess
import sys
import time

import pytest

from satsuma_agents.jobs import Jobs
from satsuma_agents.journal import Outcome
from satsuma_agents.minds import Adviser, MindSettings
from tests.support.minds import RIDDLE, SOLVER, YES, Riddle, Unwaited

LEAVE_A_CHILD = """
child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"])
(here / "pids.new").write_text(f"{os.getpid()} {child.pid}")
(here / "pids.new").rename(here / "pids")
"""


def program(folder, code, arguments="", jobs=None, **settings):
    script = folder / "my mind.py"
    script.write_text(
        f"import os, pathlib, subprocess, sys, time\nhere = pathlib.Path(__file__).parent\n{code}"
    )
    name = f"command:{shlex.join([sys.executable, '-S', str(script)])} {arguments}"
    return Adviser(folder, jobs or Jobs(), MindSettings(name, **settings))


def eventually(condition):
    for _ in range(1_000):
        if condition():
            return True
        time.sleep(0.02)
    return False


def all_ended(folder):
    pids = (folder / "pids").read_text().replace(" ", ",")
    listed = subprocess.run(["ps", "-o", "stat=", "-p", pids], capture_output=True, text=True, check=False)
    return all(state.startswith("Z") for state in listed.stdout.split())


def test_the_program_reads_a_request_and_writes_the_answer(tmp_path):
    adviser = program(tmp_path, f"(here / 'request').write_text(sys.stdin.read()); print({YES!r})")

    assert adviser.consult(SOLVER, RIDDLE).answer.verdict == "yes"
    request = json.loads((tmp_path / "request").read_text())
    assert (request["role"], request["schema"]["required"]) == ("solver", ["verdict", "confidence"])
    assert "Solve the riddle." in request["system"]
    assert RIDDLE.question in request["prompt"]


def test_no_shell_sees_the_command_and_its_arguments_are_not_published(tmp_path):
    code = f"(here / 'arguments').write_text(repr(sys.argv[1:])); print({YES!r})"
    result = program(tmp_path, code, "$HOME ; s3cret").consult(SOLVER, RIDDLE)

    assert (tmp_path / "arguments").read_text() == "['$HOME', ';', 's3cret']"
    assert "s3cret" not in result.mind


def test_a_program_may_ignore_a_long_prompt_and_chatter_on_standard_error(tmp_path):
    adviser = program(tmp_path, f"sys.stderr.write('x' * 3_000_000); print({YES!r})")
    assert adviser.consult(SOLVER, Riddle(question="?" * 1_000_000)).answer.verdict == "yes"


def test_a_failing_program_is_reported_with_its_last_words(tmp_path):
    result = program(tmp_path, f"print({YES!r}); sys.exit('out of ideas')").consult(SOLVER, RIDDLE)
    assert result.outcome is Outcome.FAILED
    assert "status 1: out of ideas" in result.reason


def test_a_program_can_ask_to_be_run_again_later(tmp_path):
    jobs = Jobs()
    jobs.stopping = Unwaited()
    code = f"if not (here / 'ran').exists(): (here / 'ran').touch(); sys.exit(75)\nprint({YES!r})"

    assert program(tmp_path, code, jobs=jobs).consult(SOLVER, RIDDLE).answer.verdict == "yes"
    assert jobs.stopping.pauses_s == [1]


@pytest.mark.parametrize("code", ["while True: print('y' * 999)", "sys.stdout.buffer.write(b'\\xff\\0')"])
def test_endless_or_binary_output_is_nonsense(tmp_path, code):
    assert program(tmp_path, code).consult(SOLVER, RIDDLE).outcome is Outcome.INVALID


def test_a_slow_program_is_given_up_on(tmp_path):
    assert (
        "no answer in 0.1 s"
        in program(tmp_path, "time.sleep(60)", timeout_s=0.1).consult(SOLVER, RIDDLE).reason
    )


def test_a_child_that_holds_the_output_open_is_ended_with_the_answer(tmp_path):
    assert program(tmp_path, f"{LEAVE_A_CHILD}print({YES!r})").consult(SOLVER, RIDDLE).answer.verdict == "yes"
    assert eventually(lambda: all_ended(tmp_path))


def test_closing_leaves_no_process_behind(tmp_path):
    adviser = program(tmp_path, f"{LEAVE_A_CHILD}time.sleep(60)")
    adviser.ask(SOLVER, RIDDLE, 0)
    assert eventually((tmp_path / "pids").exists)
    assert not all_ended(tmp_path)

    adviser.jobs.close()

    assert eventually(lambda: all_ended(tmp_path))
