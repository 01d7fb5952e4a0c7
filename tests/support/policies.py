"""A policy for the meter, a mandate that fills a tank, and readings from a table."""

from satsuma_agents.policy.document import Policy
from satsuma_agents.policy.expression import PolicyError
from satsuma_runtime import abi

METER = "tank.meter"


def read(name, function, *arguments, contract=METER):
    return {"name": name, "contract": contract, "function": function, "arguments": list(arguments)}


def action(**changes):
    amount = {
        "name": "amount",
        "meaning": "",
        "minimum": "1",
        "maximum": "min(5, 10 - level)",
        "suggested": "4",
    }
    return {
        "name": "fill",
        "purpose": "Raise the level.",
        "function": "fill(uint256,uint256)",
        "when": "level < 10",
        "parameters": [amount],
        "arguments": ["request_id", "amount"],
        "routine": False,
        "probe": False,
    } | changes


def meter_policy(**changes):
    fields = {
        "reads": [
            read("level", "level()(uint256)"),
            read("busy", "busy()(bool)"),
            read("request_id", "nextRequestId()(uint256)"),
        ],
        "derived": [],
        "wait_while": "busy",
        "close_when": "met('level')",
        "actions": [action()],
        "shown": [],
        "counters": [{"name": "level", "meaning": "How full the tank is."}],
        "targets": [{"kpi": "level", "direction": "at_least", "value": "10"}],
        "prompt": "Fill it.",
    }
    return Policy.model_validate(fields | changes)


class TableReadings:
    """`views` maps a signature to its value, or to a function of its one argument."""

    now_s = 100

    def __init__(self, views, lookups=None):
        self.views, self.lookups, self.asked = views, lookups or {}, []

    def view(self, contract, calldata):
        for signature, value in self.views.items():
            if abi.selector(signature) == calldata[:4]:
                self.asked.append(signature)
                return int(value(int.from_bytes(calldata[4:])) if callable(value) else value).to_bytes(32)
        raise PolicyError("reverted")

    def look_up(self, function, name):
        return self.lookups[function, name]
