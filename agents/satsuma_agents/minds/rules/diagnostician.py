"""Diagnosis by rule: the cause is the commit that bisecting found."""

from satsuma_agents.roles.nightly.diagnostician import Diagnosis, DiagnosisBrief


def answer(brief: DiagnosisBrief) -> Diagnosis:
    symptom = f"{len(brief.red)} checks fail with one first error: {brief.first_error}"
    if brief.culprit is None:
        return Diagnosis(
            title="Mend the red wall", rationale=f"{symptom}\nNo recent commit brought it.", paths=[]
        )
    subject = brief.culprit.message.partition("\n")[0][:80]
    rationale = f"{symptom}\nBisecting shows that commit {brief.culprit.commit} brought it."
    return Diagnosis(title=f'Revert "{subject}"', rationale=rationale, paths=[])
