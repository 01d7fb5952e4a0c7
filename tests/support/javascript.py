"""Other people's JavaScript, installed from the lock files under tests/js on first need."""

import json
import shutil
import subprocess
from pathlib import Path

from filelock import FileLock

PROJECTS = Path(__file__).parents[1] / "js"
TIMEOUT_S = 300


def run_script(script, given):
    """Run `tests/js/<script>` on JSON, and return the JSON that it prints. A warning is a failure."""
    path = PROJECTS / script
    install(path.parent)
    done = _run(["node", path], path.parent, json.dumps(given))
    assert not done.stderr, done.stderr
    return json.loads(done.stdout)


def install(project):
    lock_file, installed = project / "package-lock.json", project / "node_modules" / ".installed"
    with FileLock(project / ".installing", timeout=TIMEOUT_S):
        if not installed.exists() or installed.read_bytes() != lock_file.read_bytes():
            _run(["npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund"], project)
            shutil.copyfile(lock_file, installed)


def _run(command, folder, given=""):
    done = subprocess.run(
        command, cwd=folder, input=given, capture_output=True, text=True, timeout=TIMEOUT_S, check=False
    )
    assert done.returncode == 0, done.stderr
    return done
