"""The explorer and the report of the shipped mission, part-way through and with hostile text on chain."""

import json
import os
import re
import shutil
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace

import pytest
from playwright.sync_api import expect, sync_playwright

from satsuma_explorer import Site, Verdict, write_report
from satsuma_lab.places import token_addresses
from satsuma_lab.units import show_amount
from satsuma_runtime import (
    Call,
    Code,
    Evm,
    FixPath,
    Governor,
    IssueKind,
    Issues,
    Ledger,
    Operations,
    Payload,
    Registry,
    Severity,
    Signer,
    abi,
    batch_all,
    blake2_256,
    create2_address,
    to_hex,
)
from tests.support.explorer import TIMEOUT_S, Visitor, explored, words
from tests.support.rig import Rig

REASONING = "<script>window.attacked = 'reasoning'</script><img src=x onerror=\"window.attacked = 1\">"
REVERT = "</span><script>window.attacked = 'revert'</script>"
SEATS = ("governance-seat", "skeptical-seat")
STILL = ("loop", "operator", "market")

expect.set_options(timeout=TIMEOUT_S * 1000)


@dataclass
class Scene:
    rig: Rig
    visitor: Visitor
    hostile: int
    router: bytes
    report: str


def vote(rig, *calls, documents=(), case=b'{"title": ["no", "text"], "description": "\\ud800"}'):
    """Pass and execute a proposal by hand, with reasoning that tries to run."""
    governor, payload = rig.home.governor, Payload(calls)
    number, reasoning = governor.proposal_count(), json.dumps({"explanation": REASONING}).encode()
    publish = map(Registry.publish, (*documents, case, reasoning))
    assert rig.send(
        "proposer", batch_all([*publish, Governor.propose(f"test:{number}", blake2_256(case), payload)])
    ).ok
    for seat in SEATS:
        assert rig.send(
            seat, Governor.vote(number, governor.payload_hash(payload), True, 90, blake2_256(reasoning))
        ).ok
    rig.until(lambda: rig.home.head().time_s >= governor.proposal(number).due_s, without=rig.actors)
    assert rig.send("proposer", Governor.execute(number)).ok
    return number


def deploy(rig, runtime):
    init = bytes([0x60, len(runtime), *bytes.fromhex("8060095f395ff3")]) + runtime
    assert rig.send("deployer", Evm.create2(init, bytes(32))).ok
    return create2_address(init, bytes(32))


def amend(rig):
    operation = rig.home.operations.operation(0)
    document = json.loads(rig.home.documents[operation.policy.document])
    document["policy"]["prompt"] = "Trade gently."
    content = json.dumps(document).encode()
    policy = replace(operation.policy, document=blake2_256(content))
    vote(rig, Operations.amend(0, operation.policy_version, policy), documents=[content])


def fix(rig, successor):
    """File an issue against the exchange, and resolve it with a release that has one more line."""
    home, finding = rig.home, json.dumps({"title": "A rounding slip", "description": REASONING}).encode()
    digest = blake2_256(finding)
    filing = Issues.file("amm-dex", IssueKind.FINDING, digest, Severity.S4, 90, digest)
    assert rig.send("proposer", batch_all([Registry.publish(finding), filing])).ok
    vote(rig, Issues.fix(0, FixPath.REDEPLOY, ["router"], home.ledger.attempt_cost()))

    release = json.loads(home.documents[home.ledger.build(home.ledger.claim("amm-dex").build).release])
    release["product"]["sources"][0]["content"] += "// Rounds down.\n"
    content, code = json.dumps(release).encode(), Code(successor, rig.remote.evm.code_hash(successor))
    router = home.ledger.contract("amm-dex", "router")
    moved = replace(router, fingerprint=replace(router.fingerprint, code=code))
    attestation = vote(
        rig, Ledger.attest(home.issues.issue(0).build, blake2_256(content), [moved]), documents=[content]
    )
    rig.until(lambda: not home.governor.proposal(attestation).ordered, without=STILL)
    assert rig.send("proposer", Governor.finalise(attestation)).ok


def mark_drill(rig, edge):
    remark = Call("System", "remark_with_event", {"remark": f"drill:storm:{edge}".encode()})
    Signer(rig.remote, rig.keys["deployer"]).submit(remark).poll(rig.remote.seal())


def forge_a_swap(rig):
    """From a contract that is no mandate, and logs its input under `Refused`'s topic."""
    topic = abi.parse("Refused(uint8,bool)").hash
    forger = deploy(rig, bytes.fromhex("365f5f377f") + topic + bytes.fromhex("365fa1"))
    receipt = rig.send("deployer", Evm.call_raw(forger, abi.encode(["uint8", "bool"], [10, False])))
    assert receipt.event("EVM.Log")["topics"] == (topic,)


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    with ExitStack() as running:
        rig = Rig(running, tmp_path_factory.mktemp("explorer") / "run")
        rig.until(lambda: rig.position().count("executedCount") >= 2, blocks=400)
        rig.tick(4, without=("loop", "operator"))
        mark_drill(rig, "start")
        amend(rig)
        mark_drill(rig, "end")
        forge_a_swap(rig)
        reverter = deploy(rig, bytes.fromhex("365f5f37365ffd"))  # Reverts with its input.
        hostile = vote(rig, Evm.call(reverter, "Error(string)", REVERT, gas_limit=100_000))
        router = rig.home.ledger.contract("amm-dex", "router").address
        fix(rig, successor=token_addresses(rig.home)["WTANG"])
        urls = rig.home.url, rig.remote.url
        with closing(Site(*urls, rig.adviser.journal.spending)) as site:
            report = write_report(site, Verdict("a test", False, "It was cut short.", {}, {}))
        yield Scene(
            rig, running.enter_context(explored(*urls, "--journal", rig.folder.path)), hostile, router, report
        )


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium and not os.environ.get("CI"):
        pytest.skip("there is no chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def tab(browser, scene):
    with browser.new_context(base_url=scene.visitor.url) as context:
        context.set_default_timeout(TIMEOUT_S * 1000)
        yield context.new_page()


def test_a_swap_leads_from_the_overview_to_its_receipt_its_policy_and_its_vote(scene, tab):
    problems = []
    tab.on("console", lambda message: problems.append(message.text))
    tab.on("pageerror", problems.append)
    tab.goto("/")
    tab.get_by_role("row").filter(has_text="executed").get_by_role("link", name="Swap").first.click()
    sold = re.compile(r"Sold [\d,.]+\s+WTANG for [\d,.]+\s+tUSD")
    expect(tab.locator(".lede")).to_contain_text(sold)

    tab.wait_for_event("response", lambda response: response.status == 204)  # Back must survive a poll.
    tab.get_by_role("link", name="The receipt").click()
    expect(tab.get_by_role("heading", level=1)).to_contain_text("From tangerine")
    expect(tab.locator(".trail > li").filter(has_text="Delivered")).to_contain_text("Settled")

    tab.go_back()
    tab.get_by_role("link", name="Policy version 1").click()
    expect(tab.get_by_role("cell", name="sell_base")).to_be_visible()

    tab.get_by_role("link", name="Open an operation").click()
    (opening,) = scene.rig.home.governor.on_subject("operation:0").values()
    assert len(opening.votes) >= 2
    for cast in opening.votes:
        ballot = tab.locator(".ballots > li").nth(cast.seat)
        expect(ballot).to_contain_text(json.loads(scene.rig.home.documents[cast.reasoning])["explanation"])
        expect(ballot).to_contain_text("hash matches the chain")
    assert problems == []


@pytest.mark.parametrize("where", ["explorer", "report"])
def test_a_script_in_reasoning_or_in_a_revert_string_stays_text(scene, browser, tmp_path, where):
    (tmp_path / "report.html").write_text(scene.report)
    url = {
        "explorer": f"{scene.visitor.url}/proposals/{scene.hostile}",
        "report": (tmp_path / "report.html").as_uri(),
    }
    with browser.new_context(bypass_csp=True) as context:  # So that escaping alone must hold.
        tab = context.new_page()
        tab.goto(url[where], timeout=TIMEOUT_S * 1000)
        for text in (REASONING, REVERT):
            expect(tab.locator("main")).to_contain_text(text)
        assert tab.locator("main script, main img").count() == 0
        assert tab.evaluate("window.attacked") is None


def test_a_page_updates_without_losing_the_keyboards_place(scene, tab):
    tab.goto("/tangerine")
    last = scene.rig.remote.head().number
    link = tab.get_by_role("link", name=str(last), exact=True)
    link.focus()
    scene.rig.remote.seal()
    expect(tab.get_by_role("link", name=str(last + 1), exact=True)).to_be_visible()
    expect(link).to_be_focused()

    tab.keyboard.press("/")
    tab.keyboard.type("mandate\n")
    expect(tab.get_by_role("heading", level=1)).to_have_text("mandate")
    expect(tab.locator("summary").filter(has_text="src/Mandate.sol")).to_be_visible()


def test_pages_fit_a_phone(scene, tab):
    tab.set_viewport_size({"width": 360, "height": 700})
    for path in (
        "/",
        "/swaps/3",
        f"/proposals/{scene.hostile}",
        "/operations/0/policies/2",
        "/tangerine/events",
    ):
        assert tab.goto(path).ok
        assert tab.evaluate("document.documentElement.scrollWidth") == 360, path


def test_every_link_leads_to_a_page(scene):
    replies = list(scene.visitor.crawl(each_kind=3))
    assert [(path, reply.status) for _, path, reply in replies if reply.status not in (200, 303)] == []
    kinds = {kind for kind, _, _ in replies}
    assert {
        "/builds/*",
        "/products/*",
        "/issues/*",
        "/messages/*",
        "/documents/*",
        "/tangerine/contracts/*",
    } <= kinds


def test_the_swaps_are_the_mandates_own_and_a_forged_log_is_none(scene):
    count, page = scene.rig.position().count, scene.visitor.read("/")
    counters = count("executedCount"), count("failedCount"), count("timedOutCount"), count("refusedCount")
    assert "{} executed {} failed {} timed out {} refused".format(*counters) in page
    held = scene.rig.position().balances()
    assert " ".join(f"holds {show_amount(each.recorded)} {each.symbol}" for each in held) in page
    requests = count("acceptedCount") + count("refusedCount") + count("deferredCount")
    assert [scene.visitor.get(f"/swaps/{n}").status for n in (requests, requests + 1)] == [200, 404]
    assert "refused probe TooLarge" in scene.visitor.read("/swaps")


def test_an_amendment_shows_as_a_diff_and_charts_mark_it_and_the_drill(scene):
    changes = scene.visitor.get("/operations/0/policies/2").body
    assert [words(each) for each in re.findall(r'class="added">(.*?)</', changes)] == [
        '+ "prompt": "Trade gently."'
    ]
    assert changes.count('class="removed"') == 1
    assert "1 Drill: storm 2 Policy version 2" in scene.visitor.read("/")


def test_a_resolved_issue_shows_its_fix_as_a_diff_and_charts_mark_it(scene):
    assert "A rounding slip resolved" in scene.visitor.read("/issues/0")
    for page in (scene.visitor.get("/issues/0").body, scene.report):
        assert '<span class="added">+// Rounds down.</span>' in page
    assert "3 Issue 0 fixed" in scene.visitor.read("/")


def test_a_contract_lists_its_calls_decoded(scene):
    mandate = scene.rig.home.ledger.contract("mandate-account", "mandate")
    assert "input swapExactTokensForTokens amountIn" in scene.visitor.read(
        f"/tangerine/contracts/{to_hex(scene.router)}"
    )
    assert "input requestSwap requestId" in scene.visitor.read(
        f"/satsuma/contracts/{to_hex(mandate.address)}"
    )


def test_a_hash_finds_its_document_or_its_message(scene):
    policy = to_hex(scene.rig.home.operations.operation(0).policy.document)
    message = next(link for link in scene.visitor.get("/messages").links if link.startswith("/messages/"))
    for path in (f"/documents/{policy}", message):
        assert scene.visitor.get(f"/search?q={path[-66:]}").headers["Location"] == path


def test_cost_by_role_comes_from_the_journal(scene):
    assert f"operator rules (not a model) {scene.rig.calls('operator')} $0.00" in scene.visitor.read("/costs")


def test_the_report_needs_no_other_file_and_its_links_stay_inside_it(scene):
    targets = set(re.findall(r'<\w+[^<>]* (?:href|src)="([^"]*)"', scene.report))
    assert "#operations-0-policies-2" in targets
    assert targets <= {f"#{each}" for each in re.findall(r' id="([^"]*)"', scene.report)}
    assert not re.search(r"<script|<link|url\(|@import", scene.report)
    assert "not met It was cut short." in words(scene.report)
