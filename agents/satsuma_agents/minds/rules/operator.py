"""Operating by rule: the policy's own preference."""

from satsuma_agents.roles.operator import Argument, Decision, OperatorBrief


def answer(brief: OperatorBrief) -> Decision:
    action = brief.actions[0]
    chosen = [Argument(name=each.name, value=str(each.suggested)) for each in action.parameters]
    values = ", ".join(f"{each.name} {each.value}" for each in chosen)
    explanation = f"The policy prefers {action.name}{values and f', and suggests {values}'}."
    return Decision(explanation=explanation, action=action.name, parameters=chosen, confidence=70)
