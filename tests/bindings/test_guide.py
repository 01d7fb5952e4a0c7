import re
from pathlib import Path

GUIDE = Path(__file__).parents[2] / "docs" / "bindings.md"


def test_the_guides_examples_run(instant_node, manual_node):
    examples = re.findall(r"```python\n(.*?)```", GUIDE.read_text(), re.DOTALL)
    names = {"__name__": __name__, "satsuma_url": instant_node.url, "tangerine_url": manual_node.url}

    exec(compile("\n".join(examples), GUIDE.name, "exec"), names)

    with names["satsuma"] as satsuma, names["tangerine"]:
        assert satsuma.balance(names["bob"].account) == 10**18
