"""docs/pallets.md says what the code does."""

import re
import runpy
from pathlib import Path

import pytest

from satsuma_pallets.runtimes import RUNTIMES
from tests.support.memory_chain import ALICE

GUIDE = (Path(__file__).parents[2] / "docs" / "pallets.md").read_text()


def test_the_example_runs(tmp_path):
    script = tmp_path / "names.py"
    script.write_text("\n".join(re.findall(r"```python\n(.*?)```", GUIDE, re.DOTALL)))
    example = runpy.run_path(str(script))
    assert example["chain"][example["Names"]].owners.get("clementine") == ALICE.account


@pytest.mark.parametrize("name", RUNTIMES)
def test_the_table_lists_each_pallet_in_order(name):
    rows = re.findall(rf"^\| (\d+) \| (\w+) \| (?:both|{name}) \|", GUIDE, re.MULTILINE)
    assert rows == [(str(pallet.index), pallet.name) for pallet in RUNTIMES[name]().pallets]
