"""The package, in an environment of its own, run from an empty folder once its source has gone."""

import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from tests.support.runs import processes_of, run

PROJECT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    """Of an environment that holds the dependencies alone."""
    folder = tmp_path_factory.mktemp("venv")
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    needed = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]["dependencies"]
    pip(folder / "bin", "install", "--no-compile", "--constraint", PROJECT / "requirements.lock", *needed)
    return folder / "bin"


def pip(programs, *arguments):
    subprocess.run([programs / "pip", "--quiet", *arguments], check=True)


def built_wheel(programs, source):
    pip(programs, "wheel", "--no-deps", "--wheel-dir", source / "dist", source)
    (wheel,) = (source / "dist").glob("*.whl")
    return wheel


def git_url(_, source):
    git = ["git", "-C", source, "-c", "user.name=Test", "-c", "user.email=test@example.org"]
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message=Satsuma"]):
        subprocess.run([*git, *step], check=True, capture_output=True)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("package", [built_wheel, git_url])
def test_an_installed_package_meets_the_key_results(programs, tmp_path, package):
    unwanted = shutil.ignore_patterns(".*", "runs", "dist", "node_modules", "__pycache__")
    source = shutil.copytree(PROJECT, tmp_path / "source", symlinks=True, ignore=unwanted)
    pip(programs, "install", "--no-deps", "--force-reinstall", package(programs, source))
    shutil.rmtree(source)
    (tmp_path / "empty").mkdir()

    done = run(tmp_path / "run", "--scenario", "calm", command=[programs / "satsuma"], cwd=tmp_path / "empty")
    result = done.result
    assert (done.status, result["passed"], result["books_match"]) == (0, True, True), result["reason"]
    assert processes_of(done.folder) == []
