"""`satsuma init` never replaces a key."""

import shutil
import subprocess

from tests.support.nodes import SATSUMA, refusal_of


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_keys_are_made_once_and_outlast_the_loss_of_any_other_folder(tmp_path):
    subprocess.run([*SATSUMA, "init", "--out", tmp_path], check=True)
    shutil.rmtree(tmp_path / "people")
    made = contents(tmp_path)
    subprocess.run([*SATSUMA, "init", "--out", tmp_path], check=True)
    assert contents(tmp_path) == made

    shutil.rmtree(tmp_path / "satsuma")
    left = contents(tmp_path)
    assert "restore a backup" in refusal_of("init", "--out", tmp_path)
    assert contents(tmp_path) == left
