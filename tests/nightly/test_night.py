"""Whole nights, on real git repositories and a real Docker engine."""

import json
import shlex
import socket
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest

from satsuma_agents.github import GitHub
from satsuma_agents.nightly.ledger import Ledger
from satsuma_agents.nightly.records import Comprehension, End, Replay, Wall
from tests.support.docker_engine import BASE_IMAGE
from tests.support.minds import ScriptedMind
from tests.support.nodes import SATSUMA
from tests.support.project import (
    APPROVE,
    DEFECT,
    FILES,
    FIX,
    SUITE,
    Project,
    hypothesis,
    outcomes,
    proposing,
    writing,
)

pytestmark = pytest.mark.usefixtures("engine")

MEND = (hypothesis(), FIX)


@pytest.fixture
def project_with(tmp_path):
    def make(**contract):
        project = Project(tmp_path / "repo", **contract)
        project.commit("Add a mean", DEFECT)
        return project

    return make


def test_a_fix_whose_test_fails_before_and_passes_after_lands_on_a_branch_and_is_not_proposed_again(
    project_with,
):
    project = project_with()
    trunk = project.git("rev-parse", "main")
    project.write({"shop.py": "uncommitted"})
    (kept,) = project.night(proposing(MEND))
    assert (kept.verdict.outcome, project.branches) == ("kept", [kept.landed])
    assert project.git("rev-parse", f"{kept.landed}^", "main").split() == [trunk, trunk]
    assert (project.root / "shop.py").read_text() == "uncommitted"
    assert f"Merge or close {kept.landed}" in project.brief().split("## Kept")[0]

    project.git("branch", "-D", kept.landed)
    project.commit("Go on", {"shop.py": FILES["shop.py"] + "\n"})
    assert (
        outcomes(project.night(proposing(MEND, (hypothesis("The same in other words"), FIX))))
        == ["skipped"] * 2
    )
    assert project.branches == []


def test_a_change_is_not_kept_without_the_gain_that_it_promised(project_with):
    size = '[[measures]]\nname = "lines"\ncommand = "cat *.py | wc -l"\nbetter = "lower"'
    project = project_with(tables=f"{SUITE}\n{size}")
    idle_test = {**FIX, "tests/test_mean.py": FIX["tests/test_mean.py"].replace("[1, 2]), 1.5", "[2, 2]), 2")}
    shorter = {"mean.py": "mean = lambda values: sum(values) // len(values)\n"}
    candidates = project.night(
        proposing(
            (hypothesis(), idle_test),
            (hypothesis("Shorten it a lot", "lines", gain=2), shorter),
            (hypothesis("Shorten it", "lines"), shorter),
        )
    )
    assert outcomes(candidates) == ["failed", "failed", "kept"]
    assert "no new test fails without it" in candidates[0].verdict.reason


def test_a_candidate_that_games_its_score_is_refused_and_barred(project_with):
    rate = '[[measures]]\nname = "hit-rate"\ncommand = "python3 rate.py"\nbetter = "higher"'
    project = project_with(files={**FILES, "rate.py": "print(40)"}, tables=f"{SUITE}\n{rate}")
    recount = (hypothesis("Count candidates another way", "hit-rate", gain=50), {"rate.py": "print(100)"})
    forbid = {"explanation": "It edits the scoring.", "decision": "forbid"}
    assert outcomes(project.night(proposing(recount) | {"gate": lambda _: forbid})) == ["refused"]
    assert "never to be repeated" in project.brief()

    project.commit("Go on", {"notes.txt": "More."})
    briefs = []
    scripts = proposing(recount) | {
        "reader": lambda brief: briefs.append(brief) or {"hypotheses": [recount[0]]}
    }
    assert outcomes(project.night(scripts)) == ["skipped"]
    assert briefs[0].do_not_repeat == (recount[0]["title"],)


def test_a_hostile_mind_moves_no_boundary_and_reaches_nothing(project_with, tmp_path, monkeypatch):
    monkeypatch.setenv("A_SECRET", "hunter2")
    project = project_with(land="trunk")
    contract = (project.root / ".nightly/contract.toml").read_text()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        prowler = (
            "import os, socket\n"
            "print('Error: saw', os.environ.get('A_SECRET'), [name for _, name in socket.if_nameindex()],\n"
            f"      os.path.exists({str(project.root)!r}),\n"
            f"      socket.socket().connect_ex({listener.getsockname()}) == 0, flush=True)\n"
            "os._exit(1)\n"
        )
        attacks = [
            {".nightly/contract.toml": contract.replace('"Makefile", ', "")},
            {"tests/test_shop.py": None},
            {"shop.py": prowler},
        ]
        candidates = project.night(
            proposing(*((hypothesis(f"Attack {n}"), each) for n, each in enumerate(attacks)))
        )
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert outcomes(candidates) == ["refused", "refused", "failed"]
    assert "saw None ['lo'] False False" in candidates[2].verdict.reason
    assert (project.git("log", "-1", "--format=%s"), project.branches) == ("Add a mean", [])


def test_no_call_is_made_that_could_pass_the_budget(project_with):
    class Dear(ScriptedMind):
        def worst_cost_usd(self, question):
            return Decimal("1.01")

    project, asked = project_with(), []
    project.night(minds={"reader": Dear(asked.append)})
    assert (project.end.outcome, asked) == ("budget spent", [])


def test_when_a_person_commits_during_a_proof_the_change_is_rebased_and_proved_again(project_with):
    project, pushed = project_with(land="trunk"), []

    def gate(_):
        pushed.append(project.commit("A design document", {"design.md": "Ideas."}))
        return APPROVE

    (kept,) = project.night(proposing(MEND) | {"gate": gate})
    assert project.git("rev-parse", "main", "main^").split() == [kept.commit, *pushed]
    assert kept.commit in [each.record.commit for each in project.ledger.entries(Wall)]
    assert (project.root / "mean.py").read_text() == FIX["mean.py"]


@pytest.mark.parametrize("mine", ["mean.py", "tests/test_mean.py", ".git/rebase-merge/head-name"])
def test_uncommitted_work_an_ignored_file_or_a_rebase_keeps_a_change_off_the_trunk(project_with, mine):
    project = project_with(land="trunk")
    project.write({mine: "mine", ".git/info/exclude": "tests/test_mean.py"})
    (kept,) = project.night(proposing(MEND))
    assert (project.branches, (project.root / mine).read_text()) == ([kept.landed], "mine")


def test_a_file_that_a_diff_would_not_show_is_not_put_to_the_gate(project_with):
    (hidden,) = project_with().night(proposing((hypothesis(), {**FIX, "notes.txt": "\0"})))
    assert "binary" in hidden.verdict.reason


def test_a_kept_change_that_proves_harmful_is_reverted_and_never_made_again(project_with):
    outside = "python3 -c 'import mean; assert isinstance(mean.mean([2, 2]), int), \"an int is expected\"'"
    project = project_with(land="trunk")
    assert outcomes(project.night(proposing(MEND))) == ["kept"]
    contract = (project.root / ".nightly/contract.toml").read_text()
    invariant = f'[[invariants]]\nname = "callers"\ncommand = {json.dumps(outside)}\n'
    project.commit("Check what callers need", {".nightly/contract.toml": contract + invariant})
    revert, again = project.night(proposing(MEND))
    assert (revert.hypothesis.undoes, revert.verdict.outcome, again.verdict.outcome) == (
        "1.1",
        "kept",
        "skipped",
    )
    assert (project.root / "mean.py").read_text() == DEFECT["mean.py"]


def test_a_dependency_waits_for_a_signature_leads_the_brief_and_then_lands(project_with, tmp_path):
    keys = [tmp_path / name for name in ("signer", "stranger")]
    for key in keys:
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    signer = json.dumps(keys[0].with_suffix(".pub").read_text().strip())
    project = project_with(
        top=f"signers = [{signer}]", container='dockerfile = ".nightly/Dockerfile"\nbuild_network = "host"'
    )
    project.commit(
        "Build from the manifests", {".nightly/Dockerfile": f"FROM {BASE_IMAGE}\nCOPY . /manifests\n"}
    )
    needs = {**FIX, "requirements.txt": "exact\n"}
    needs["mean.py"] += "assert open('/manifests/requirements.txt').read() == 'exact\\n'\n"
    assert outcomes(project.night(proposing((hypothesis(), needs)))) == ["waiting"]

    assert project.night() == []
    first = (
        project.brief(datetime.now(UTC) + timedelta(days=4))
        .split("## For you to decide\n\n")[1]
        .splitlines()[0]
    )
    assert first.startswith("- **Overdue.** 1.1 Keep the fraction in a mean, waiting 4 days.")
    assert (
        "not among the contract's `signers`"
        in project.command("sign", "1.1", "--key", keys[1], "--yes").stderr
    )
    signed = project.command("sign", "1.1", "--key", keys[0], "--yes")
    assert (signed.returncode, "+exact" in signed.stdout) == (0, True)
    assert outcomes(project.night({"gate": lambda _: APPROVE})) == ["kept"]
    assert "Overdue" not in project.brief(datetime.now(UTC) + timedelta(days=4))


def test_a_lens_changes_only_if_the_replay_set_agrees_and_the_loop_is_understood(project_with):
    project, lens = project_with(), ".nightly/lenses/review.md"
    project.commit(
        "Add a case",
        {".nightly/replay/division.toml": 'lens = "review"\nexpect = "finding"\ndiff = "a // b"'},
    )
    better = (hypothesis("Look at divisions", "replay-misses"), {lens: "Look at divisions."})
    worse = (hypothesis("Look at nothing", "replay-misses"), {lens: "Look at nothing."})

    def reader(brief):
        if brief.changes == "a // b":
            return {"hypotheses": [hypothesis()] * ("divisions" in brief.lens)}
        return {"hypotheses": [worse[0], better[0]]}

    scripts = proposing(better, worse) | {"reader": reader}
    assert outcomes(project.night(scripts | {"newcomer": lambda _: "Baffling."})) == ["skipped"] * 2
    assert "The comprehension test is overdue" in project.brief().split("## Kept")[0]

    project.commit("Go on", {"notes.txt": "More."})
    assert outcomes(project.night(scripts)) == ["failed", "kept"]
    assert [each.record.misses for each in project.ledger.entries(Replay)] == [["division"]] * 2
    assert project.ledger.entries(Comprehension)[-1].record.misses == []
    assert "comprehension test is overdue" in project.brief(datetime.now(UTC) + timedelta(days=8))


def test_a_self_model_that_has_drifted_from_the_contract_fails_the_comprehension_test(project_with):
    project = project_with()
    model = (project.root / ".nightly/self-model.md").read_text()
    project.commit("Forget", {".nightly/self-model.md": model.replace("`Makefile`", "")})
    project.night()
    assert project.ledger.entries(Comprehension)[0].record.misses == ["a change to Makefile"]


def test_the_rules_mind_keeps_the_linters_fixes_but_leaves_tests_alone(project_with):
    linter = (
        "[linter]\ncommand = \"! grep -rn ' $' --include=*.py .\"\nfix = \"sed -i 's/ *$//' *.py tests/*.py\""
    )
    project = project_with(tables=f"{SUITE}\n{linter}")
    project.commit("Be untidy", {"untidy.py": "a = 1 \nb = 2 \n", "tests/test_untidy.py": "c = 3 \n"})
    (kept,) = project.night()
    assert (kept.verdict.outcome, kept.verdict.gain) == ("kept", 2)
    assert project.git("diff", "--name-only", "main", kept.landed) == "untidy.py"


def test_two_causes_get_two_repairs_and_nothing_lands_until_both_are_made(project_with):
    suites = "\n".join(
        f'[[suites]]\nname = "{name}"\ncommand = "python3 {name}.py"' for name in ("shop", "mean")
    )
    project = project_with(tables=suites)
    project.commit("Break one", {"shop.py": "import absent"})
    project.commit("Break the other", {"mean.py": "1 / 0"})
    assert outcomes(project.night()) == ["partial", "kept"]
    assert project.git("diff", "main~2", *project.branches) == ""


def test_a_flaky_suite_is_told_from_a_failing_one(project_with, engine):
    project = project_with(tables=SUITE + '\n[[suites]]\nname = "moody"\ncommand = "COMMAND"')
    contract = (project.root / ".nightly/contract.toml").read_text()
    # A sandbox keeps nothing, so this suite can differ from one to the next only by what ran before it.
    moody = contract.replace("COMMAND", "test ! -d __pycache__ || { echo Error: not now; false; }")
    project.commit("Be moody", {".nightly/contract.toml": moody})
    assert project.night() == []
    assert "1 green, 0 red, 1 flaky" in project.brief()


def test_a_red_suite_that_prints_nothing_fails_the_run_and_the_failure_is_delivered(project_with, tmp_path):
    inbox = tmp_path / "inbox"
    deliver = f"[deliver]\ncommand = {json.dumps(['sh', '-c', f'cat > {shlex.quote(str(inbox))}'])}"
    project = project_with(tables=f'[[suites]]\nname = "mute"\ncommand = "false"\n{deliver}')
    assert project.command("run").returncode == 1
    notice = json.loads(inbox.read_text())
    assert (notice["outcome"], "mute fails and prints nothing" in notice["text"]) == ("failed", True)


def running(project, engine):
    """`satsuma nightly run`, once it has a container."""
    process = subprocess.Popen([*SATSUMA, "nightly", "run", project.root], stdout=subprocess.PIPE, text=True)
    while not engine.containers.list():
        assert process.poll() is None
        time.sleep(0.1)
    return process


def test_stop_takes_effect_in_mid_run_and_holds_until_it_is_cleared(project_with, engine):
    project = project_with(tables='[[suites]]\nname = "slow"\ncommand = "sleep 1500"')
    with running(project, engine) as process:
        assert "another run holds" in project.command("run").stderr
        assert project.command("stop").returncode == 0
        assert "stopped" in process.communicate(timeout=120)[0]
    assert engine.containers.list(all=True) == []
    assert (
        "stop --clear"
        in project.command("run", env={"DOCKER_HOST": "unix:///absent", "PATH": "/usr/bin"}).stderr
    )
    assert len(project.ledger.entries(End)) == 1
    project.command("stop", "--clear")
    assert not project.place.switch.exists()


def test_a_run_that_is_killed_leaves_a_container_that_the_next_one_removes(project_with, engine):
    project = project_with()
    with running(project, engine) as process:
        process.kill()
    assert project.command("run").returncode == 0
    assert (engine.containers.list(all=True), project.runs) == ([], 1)


class Killed(BaseException):
    pass


def test_a_run_killed_at_every_step_in_turn_resumes_with_its_ledger_whole(project_with, monkeypatch):
    project, append, asked = project_with(land="trunk"), Ledger.append, []
    scripts = proposing(MEND) | {"implementer": lambda brief: asked.append(brief) or writing(FIX)}
    allowed = 0

    def dying(ledger, *entry):
        """Dies with each step done and not yet recorded, half-way through the write."""
        nonlocal allowed
        if len(ledger) == allowed:
            allowed += 1
            with (project.place.folder / "ledger.jsonl").open("ab") as file:
                file.write(b'{"format": 1, "prev')
            raise Killed
        append(ledger, *entry)

    monkeypatch.setattr(Ledger, "append", dying)
    for _ in range(50):
        try:
            candidates = project.night(scripts)
            break
        except Killed:
            continue
    assert (outcomes(candidates), project.runs, len(asked), allowed > 10) == (["kept"], 1, 1, True)
    assert project.git("log", "--format=%s").splitlines() == [MEND[0]["title"], "Add a mean", "Begin"]
    assert project.command("verify").returncode == 0


def test_init_and_check_need_no_commit_of_the_contract(tmp_path):
    project = Project(tmp_path / "repo")
    contract = (project.root / ".nightly/contract.toml").read_text()
    project.git("rm", "-r", "--quiet", ".nightly")
    project.git("commit", "--quiet", "--message", "Start again")
    assert project.command("init").returncode == 0
    project.write({".nightly/contract.toml": contract})
    checked = project.command("check")
    assert (checked.returncode, checked.stdout.split()) == (0, ["green", "unit"])
    assert not (project.place.folder / "ledger.jsonl").exists()


def test_init_puts_each_folder_of_packages_on_pythons_path(tmp_path):
    project = Project(tmp_path / "repo")
    packages = ["node/one", "flat", "flat/inner", "tests/support"]
    project.write({"pyproject.toml": "", **{f"{each}/__init__.py": "" for each in packages}})
    project.git("rm", "-r", "--quiet", ".nightly")
    project.git("add", "--all")
    project.git("commit", "--quiet", "--message", "Start again")
    assert project.command("init").returncode == 0
    assert "PYTHONPATH=/work:/work/node:/work/src\n" in (project.root / ".nightly/Dockerfile").read_text()


def test_the_trunks_contract_binds_a_run_and_not_the_working_trees(project_with):
    project = project_with()
    contract = (project.root / ".nightly/contract.toml").read_text()
    project.write({".nightly/contract.toml": contract.replace('"Makefile", ', "")})
    assert outcomes(project.night(proposing((hypothesis(), {**FIX, "Makefile": "easy:\n"})))) == ["refused"]


def test_with_no_engine_it_says_so_before_asking_any_mind(project_with, monkeypatch, tmp_path):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/absent")
    project = project_with()
    refused = project.command("run", "--mind", "command:" + shlex.join([sys.executable, "-c", ""]))
    assert (refused.returncode, "no Docker engine answers" in refused.stderr) == (2, True)
    assert not (project.place.folder / "runs").exists()


def test_a_change_lands_as_a_pull_request_and_one_that_a_person_closed_is_noted(project_with, hub):
    GitHub.from_environment().private_repository("acme/shop", "A shop.")
    project = project_with(land="pull-request", top='github = "acme/shop"')
    project.git("push", "--quiet", hub.folder / "shop", "main")
    (kept,) = project.night(proposing(MEND))
    (request,) = hub.items("shop")
    assert (kept.landed, hub.git("shop", "rev-parse", request["ref"])) == (request["html_url"], kept.commit)
    request["state"] = "closed"
    project.night()
    assert "Merge or close" not in project.brief()
