"""A starting policy that works in a calm market, and that a hostile one shows up.

It is the rules mind's policy for the mission, with the safeguards taken out.
"""

from satsuma_agents.minds.rules import policy_writer
from satsuma_agents.minds.rules.researcher import REVIEW_PERIOD_S
from satsuma_agents.policy.document import Action, Derived, Policy
from satsuma_agents.roles.policy_writer import Goal, PolicyBrief
from satsuma_lab.mission import Mission
from satsuma_runtime import abi, to_hex

SLIPPAGE_BPS = "150"
UNGUARDED = {"rested": "1", "prudent": "gap // 10**18"}


def naive_policy(mission: Mission) -> Policy:
    """It allows 1.5% slippage whatever happens, never backs off, and reads nothing on tangerine."""
    sound = policy_writer.answer(_brief(mission)).policy
    derived = [
        Derived(name=each.name, expression=UNGUARDED.get(each.name, each.expression))
        for each in sound.derived
    ]
    changes = {
        "derived": derived,
        "actions": list(map(_tight, sound.actions)),
        "hazards": [],
        "prompt": "Spread the gap evenly over the swaps that are left.",
    }
    return Policy.model_validate(dict(sound) | changes)


def _tight(action: Action) -> Action:
    fixed = dict.fromkeys(("minimum", "maximum", "suggested"), SLIPPAGE_BPS)
    parameters = [
        each.model_copy(update=fixed) if each.name == "slippage_bps" else each for each in action.parameters
    ]
    return action.model_copy(update={"parameters": parameters})


def _brief(mission: Mission) -> PolicyBrief:
    goals = [
        Goal(
            name=each.name,
            description=each.description,
            claim=None,
            least=mission.bound(each.least),
            most=mission.bound(each.most),
            selector=to_hex(abi.selector(each.view)),
        )
        for each in mission.key_results
    ]
    return PolicyBrief(
        objective=mission.objective,
        mission_brief="",
        purpose="",
        key_results=goals,
        kpis=[],
        ceilings=[],
        mandate=mission.position.books,
        decisions=0,
        review_period_s=REVIEW_PERIOD_S,
        funding=[],
        contracts=[],
        manuals=[],
        refusals=[],
        last_refused=None,
    )
