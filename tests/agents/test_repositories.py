"""A product's repository, here and on GitHub."""

from dataclasses import replace

import pytest

from satsuma_agents.building.release import Change, Release, ReleasedContract
from satsuma_agents.charter import load_product
from satsuma_agents.git import GitError
from satsuma_agents.github import GitHub, GitHubError
from satsuma_agents.ownership.documents import IssueReport
from satsuma_agents.repositories.hosted import publish
from satsuma_agents.repositories.local import branch_of, mirror
from satsuma_agents.repositories.story import Story, Version
from satsuma_runtime import FixPath, Issue, IssueKind, IssueState, Severity
from tests.support.minds import Unwaited
from tests.support.tally import FOLDER

NAME = "acme/signal"
PRODUCT = load_product(FOLDER / "blueprints" / "beacon")
SOURCE = PRODUCT.sources[0].path
REPORT = IssueReport(
    product="signal",
    release="0x00",
    title="It doubles twice",
    impact=Severity.S3,
    confidence=90,
    found_by="a test",
    contract="beacon",
    file=SOURCE,
    description="```\n@everyone closes #1 <script>",
    evidence=[],
    reproducer=None,
)


def version(number, comment=None):
    first = PRODUCT.sources[0]
    sources = [first.model_copy(update={"content": first.content + (comment or "")}), *PRODUCT.sources[1:]]
    place = {
        "name": "beacon",
        "chain": "tangerine",
        "address": f"0x{number:040x}",
        "abi": [],
        "compiled": "0x00",
    }
    release = Release.model_construct(
        builder="a builder",
        product=PRODUCT.model_copy(update={"sources": sources}),
        contracts=[ReleasedContract(**place)],
        change=Change(issue=0, path="redeploy", replaced=["beacon"]) if comment else None,
    )
    return Version(number, bytes([number]) * 32, release)


def issue(state):
    path = FixPath.REDEPLOY if state is IssueState.RESOLVED else None
    return Issue(
        "signal", IssueKind.FINDING, bytes(32), Severity.S3, 90, Severity.S3, state, None, (), None, path, 0
    ), REPORT


FIRST, REFUSED_FIX, FIX = version(0), version(1, "// Wrong.\n"), version(2, "// Mended.\n")
DEPLOYED = Story("signal", "It doubles.", [], [FIRST], [], {})
PROPOSED = replace(DEPLOYED, proposed=[FIX], issues={0: issue(IssueState.OPEN)})
RESOLVED = replace(DEPLOYED, deployed=[FIRST, FIX], issues={0: issue(IssueState.RESOLVED)})


def test_a_repository_holds_the_product_its_policy_and_its_disclosure(tmp_path):
    git = mirror(tmp_path, DEPLOYED)
    assert load_product(tmp_path) == PRODUCT
    assert {"SECURITY.md", "CHANGELOG.md", ".github/ISSUE_TEMPLATE/defect.yml"} <= git.modes("main").keys()
    assert "A machine is the only contributor" in (tmp_path / "README.md").read_text()
    assert git("status", "--porcelain") == ""


def test_a_fix_waits_on_its_branch_until_the_chain_shows_it_resolved(tmp_path):
    git = mirror(tmp_path, PROPOSED)
    assert [b"Mended" in git.read(each, SOURCE) for each in ("main", branch_of(FIX))] == [False, True]
    assert "S3, open" in (tmp_path / "issues/0000.md").read_text()
    mirror(tmp_path, RESOLVED)
    assert git.contains("main", branch_of(FIX))
    assert load_product(tmp_path) == FIX.release.product
    assert "S3, resolved, by redeploy" in (tmp_path / "issues/0000.md").read_text()
    merged = git.resolve("main")
    assert mirror(tmp_path, RESOLVED).resolve("main") == merged


def test_a_lost_repository_is_made_again_with_each_release(tmp_path):
    git = mirror(tmp_path, RESOLVED)
    assert [b"Mended" in git.read(tag, SOURCE) for tag in git("tag").split()] == [False, True]


def test_a_persons_uncommitted_change_is_not_overwritten(tmp_path):
    mirror(tmp_path, DEPLOYED)
    (tmp_path / SOURCE).write_text("mine")
    with pytest.raises(GitError, match="would be overwritten"):
        mirror(tmp_path, RESOLVED)
    assert (tmp_path / SOURCE).read_text() == "mine"


@pytest.fixture
def github(hub):
    return GitHub.from_environment(Unwaited())


def test_github_gets_a_private_repository_an_issue_and_a_pull_request_for_each_fix(hub, github, tmp_path):
    def standing(story):
        publish(github, NAME, mirror(tmp_path / "local", story), story)
        return [(each["state"], each.get("merged", False)) for each in hub.items("signal")]

    assert standing(replace(PROPOSED, proposed=[REFUSED_FIX])) == [("open", False)] * 2
    assert standing(PROPOSED) == [("open", False), ("closed", False), ("open", False)]
    assert standing(RESOLVED) == [("closed", False), ("closed", False), ("closed", True)]
    assert hub.repositories["signal"]["private"]
    assert "````text\n" in hub.items("signal")[0]["body"]


def test_a_retry_after_a_lost_answer_files_nothing_twice_however_many_pages_there_are(hub, github):
    hub.faults = {"repos/create-in-org": ["lost"], "issues/create": ["lost"]}
    github.private_repository(NAME, "x")
    numbers = [github.issue(NAME, f"key {n}", "Title", "Body").number for n in (*range(8), 0)]
    assert (numbers, len(hub.items("signal")), hub.calls.count("repos/create-in-org")) == (
        [*range(1, 9), 1],
        8,
        1,
    )


def test_a_rate_limit_is_waited_out_a_bounded_number_of_times(hub):
    clock = Unwaited()
    hub.faults = {"orgs/get": ["limit"] * 7}
    with pytest.raises(GitHubError, match="rate limit"):
        GitHub.from_environment(clock).check_organisation("acme")
    GitHub.from_environment(clock).check_organisation("acme")
    assert [pause > 300 for pause in clock.pauses_s] == [True] * 6


def test_a_public_repository_a_wrong_name_and_a_wrong_token_are_refused(hub, github, monkeypatch):
    github.private_repository(NAME, "x")
    hub.repositories["signal"]["private"] = False
    with pytest.raises(GitHubError, match="is public"):
        github.private_repository(NAME, "x")
    with pytest.raises(GitHubError, match="404"):
        github.check_organisation("nobody")
    monkeypatch.setenv("GITHUB_TOKEN", "other")
    with pytest.raises(GitHubError, match="401"):
        GitHub.from_environment().check_organisation("acme")
