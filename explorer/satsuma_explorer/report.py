"""A run's story as one page that needs nothing else: no server, no script and no other file."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import inf

from satsuma_explorer.builds import changes_of
from satsuma_explorer.governance import read_motions, read_policy
from satsuma_explorer.pages.overview import spending, standing
from satsuma_explorer.rendering import environment
from satsuma_explorer.site import Site
from satsuma_explorer.swaps import read_swaps

MAX_STORY = 600
MAX_EACH = 150


@dataclass(frozen=True)
class Verdict:
    """What only the run's referee knows."""

    title: str
    passed: bool
    reason: str
    facts: Mapping[str, str]
    checks: Mapping[str, bool]


def write_report(site: Site, verdict: Verdict) -> str:
    site.refresh(inf)
    proposals, swaps = site.home.governor.proposal_count(site.at), site.index.length("swap")
    motions = read_motions(site, range(proposals)[-MAX_EACH:])
    policies = [
        policy
        for number, operation in site.home.operations.operations(site.at).items()
        for version in range(1, operation.policy_version + 1)
        if (policy := read_policy(site, number, version))
    ][-MAX_EACH:]
    issues = list(site.home.issues.issues(site.at).items())[-MAX_EACH:]
    sections = {*(f"/proposals/{each.number}" for each in motions), *(each.path for each in policies)}
    sections |= {f"/issues/{number}" for number, _ in issues}
    story = site.index.latest("story", MAX_STORY + 1)
    templates = environment(site, lambda path: f"#{path[1:].replace('/', '-')}" if path in sections else None)
    html = templates.get_template("report.html").render(
        standing(site) | spending(site),
        verdict=verdict,
        entries=story[:MAX_STORY][::-1],
        motions=motions,
        policies=policies,
        issues=issues,
        changes={n: changes_of(site, each.build) for n, each in issues if each.build is not None},
        reviews=list(site.home.reviews.reviews(site.at).items())[-MAX_EACH:],
        swaps=read_swaps(site, range(1, swaps + 1)[-MAX_EACH:]),
        abridged=len(story) > MAX_STORY or max(proposals, swaps) > MAX_EACH,
    )
    return html.encode(errors="replace").decode()  # JSON can spell half of a surrogate pair.
