"""The wheel, in an environment of its own, run from an empty folder at live pace."""

import shutil
import subprocess
import sys
from pathlib import Path

from tests.support.runs import processes_of, run

PROJECT = Path(__file__).parents[2]


def test_an_installed_package_meets_the_key_results_at_live_pace(tmp_path):
    source = shutil.copytree(
        PROJECT,
        tmp_path / "source",
        symlinks=True,
        ignore=shutil.ignore_patterns(".*", "runs", "node_modules"),
    )
    programs = tmp_path / "venv" / "bin"
    subprocess.run([sys.executable, "-m", "venv", programs.parent], check=True)
    subprocess.run(
        [programs / "pip", "install", "--quiet", "-c", source / "requirements.lock", source], check=True
    )
    shutil.rmtree(source)
    (tmp_path / "empty").mkdir()

    live = run(
        tmp_path / "run",
        "--pace",
        "live",
        "--seed",
        5,
        command=[programs / "satsuma"],
        cwd=tmp_path / "empty",
    )
    result = live.result
    assert (live.status, result["passed"], result["books_match"]) == (0, True, True), result["reason"]
    assert result["round_trip_seconds"]["median"] <= 8
    assert processes_of(live.folder) == []
