"""The relayer between two live nodes."""

import itertools

import pytest

from satsuma_relayer import Relayer, lane, work
from satsuma_runtime import Call, Chain, LinkDown, sudo
from satsuma_runtime.ismp import GetRequest, Ismp, PostRequest
from satsuma_runtime.metadata import storage_prefix
from tests.support.backlog import Drained, drain, pile_up
from tests.support.host_calls import ACCEPTING, RECIPIENTS, REVERTING, SATSUMA, TANGERINE, get, post, submit
from tests.support.linked_nodes import linked_nodes

NUMBER_KEY = storage_prefix("System", "Number")


class Watch:
    """The ISMP events of a chain from now on."""

    def __init__(self, chain):
        self._chain, self._since = chain, chain.head().number

    def __call__(self, name):
        """Each such event, with the number of blocks after which it came."""
        numbers = range(self._since + 1, self._chain.head().number + 1)
        events = [(n - self._since, e) for n in numbers for e in self._chain.events(self._chain.head_at(n))]
        return [(delay, event["commitment"]) for delay, event in events if event.label == f"Ismp.{name}"]

    def commitments(self, name):
        return [commitment for _, commitment in self(name)]


@pytest.fixture(scope="module")
def nodes(tmp_path_factory):
    stored = {"genesis": RECIPIENTS, "base_path": tmp_path_factory.mktemp("tangerine")}
    with linked_nodes({"genesis": RECIPIENTS}, stored) as linked:
        yield linked


@pytest.fixture
def link(nodes):
    """The shared nodes, with equal clocks, a new relayer and nothing left to carry."""
    for node, other in itertools.permutations([nodes.satsuma_node, nodes.tangerine_node]):
        if (lag := other.height() - node.height()) > 0:
            node.seal(lag)
    nodes.relayer = Relayer(nodes.satsuma, nodes.tangerine)
    nodes.tick(2)
    nodes.home, nodes.remote = Watch(nodes.satsuma), Watch(nodes.tangerine)
    return nodes


def retrust(link, **terms):
    """Root restarts tangerine's client of Satsuma at its head."""
    head = link.satsuma.head()
    trust = {
        "chain": SATSUMA,
        "authorities": [{"key": key, "weight": 1} for key, _ in link.satsuma.query("Grandpa", "Authorities")],
        "set_id": 0,
        "genesis_hash": None,
        "number": head.number,
        "hash": head.hash,
        "challenge_period_s": 0,
        "unbonding_period_s": 10**6,
    }
    submission = submit(link.tangerine, sudo(Call("IsmpGrandpa", "create_client", {"trust": trust | terms})))
    link.seal()
    submission.poll().event("IsmpGrandpa.ClientCreated")


@pytest.fixture
def reset_client(link):
    yield lambda **terms: retrust(link, **terms)
    link.seal()
    retrust(link)


def test_requests_finalised_in_one_block_are_in_the_other_chains_next(link):
    submit(link.satsuma, post(body=b"1"), post(body=b"2"))
    submit(link.tangerine, post(SATSUMA))
    shipments = link.tick(2)
    assert link.remote("PostRequestHandled") == [(2, each) for each in link.home.commitments("Request")]
    assert link.home("PostRequestHandled") == [(2, each) for each in link.remote.commitments("Request")]
    assert [(each.chain, each.counts["deliveries"], each.refusal) for each in shipments] == [
        (TANGERINE, 2, None),
        (SATSUMA, 1, None),
    ]


def test_the_bindings_read_requests_and_their_progress(link):
    submit(link.satsuma, post(body=b"read me"), get([b"key"], 10**9, timeout_s=2))
    link.seal()
    home, remote, commitments = Ismp(link.satsuma), Ismp(link.tangerine), link.home.commitments("Request")
    first, second = home.requests(commitments)
    assert first == PostRequest(SATSUMA, TANGERINE, first.nonce, first.from_, ACCEPTING, 0, b"read me")
    deadline = home.status().time_s + 2
    assert second == GetRequest(
        SATSUMA, TANGERINE, first.nonce + 1, first.from_, (b"key",), 10**9, b"", deadline
    )
    assert [each.commitment for each in home.outstanding(TANGERINE)][-2:] == commitments
    assert not remote.progress(commitments)[0].received
    link.tick(2)
    assert remote.progress(commitments)[0].received


def test_an_idle_step_sends_nothing_and_makes_one_call_to_each_node(link, monkeypatch):
    calls, rpc = [], Chain.rpc
    link.seal(3)
    monkeypatch.setattr(
        Chain, "rpc", lambda chain, method, *rest: calls.append(method) or rpc(chain, method, *rest)
    )
    assert link.relayer.step() == []
    assert calls == ["ismp_queryStatus"] * 2


def test_a_get_is_answered_at_a_past_present_or_future_height(link):
    height = link.tangerine.head().number + 5
    link.seal(4)
    submit(link.satsuma, *(get([NUMBER_KEY], each) for each in (height - 2, height, height + 2)))
    link.tick(4)
    past, present, future = link.home.commitments("Request")
    assert link.home("GetRequestHandled") == [(6, past), (6, present), (8, future)]


def test_a_get_that_cannot_be_proven_is_set_aside_and_times_out(link, monkeypatch):
    monkeypatch.setattr("satsuma_relayer.cargo.MAX_RESPONSE_PROOF_BYTES", 1)
    submit(link.satsuma, get([NUMBER_KEY], 1, timeout_s=10))
    shipments = link.tick(7)
    assert link.home.commitments("GetRequestTimeoutHandled") == link.home.commitments("Request")
    assert len(shipments) == 2


def test_after_an_outage_each_request_is_settled_once(link):
    submit(link.satsuma, post(timeout_s=10), post(timeout_s=3600), get([b"key"], 1, timeout_s=10))
    link.seal(30)
    link.tick(3)
    expired, patient, unanswered = link.home.commitments("Request")
    assert link.remote.commitments("PostRequestHandled") == [patient]
    assert link.home.commitments("PostRequestTimeoutHandled") == [expired]
    assert link.home.commitments("GetRequestTimeoutHandled") == [unanswered]


def test_a_long_gap_is_crossed_in_bounded_chunks(link, monkeypatch):
    monkeypatch.setattr(lane, "MAX_UPDATES", 1)
    link.satsuma_node.seal(520)
    submit(link.satsuma, post())
    shipments = link.tick(3)
    assert [(each.counts["consensus"], each.counts["deliveries"]) for each in shipments] == [(1, 0), (1, 1)]
    assert len(link.remote("PostRequestHandled")) == 1


def test_a_request_that_always_fails_is_backed_off_from_and_holds_up_nothing(link):
    submit(link.satsuma, post(to=REVERTING, timeout_s=60))
    link.tick(10)
    submit(link.satsuma, post())
    shipments = link.tick(25)
    poison, fine = link.home.commitments("Request")
    assert link.remote("PostRequestHandled") == [(12, fine)]
    assert [delay for delay, _ in link.remote("CallbackFailed")] == [2, 3, 5, 9, 17]
    assert link.home.commitments("PostRequestTimeoutHandled") == [poison]
    assert len(shipments) == 3


def test_a_request_for_which_the_node_drops_any_batch_is_found_and_set_aside(link, monkeypatch):
    dropped, rpc = [], Chain.rpc

    def drop_the_fatal(chain, method, *params):
        if method == "author_submitExtrinsic" and chain is link.tangerine and b"fatal".hex() in params[0]:
            return dropped.append(chain.head().number)
        return rpc(chain, method, *params)

    monkeypatch.setattr(Chain, "rpc", drop_the_fatal)
    submit(link.satsuma, *[post()] * 5, post(body=b"fatal", timeout_s=90), *[post()] * 2)
    for _ in range(16):
        link.tick()
        submit(link.satsuma, post())
    link.tick(2)
    fatal = link.home.commitments("Request")[5]
    assert {*link.home.commitments("Request")} - {*link.remote.commitments("PostRequestHandled")} == {fatal}
    assert [(each.waiting, each.set_aside) for each in link.relayer.readings()] == [(0, 0), (1, 1)]
    assert len(dropped) == 5  # Among eight, four and two, and twice alone.

    link.tick(30)
    assert len(dropped) == 6
    assert link.home.commitments("PostRequestTimeoutHandled") == [fatal]


def test_two_relayers_that_see_different_heads_settle_each_request_once(link):
    rival = Relayer(link.satsuma, link.tangerine, label=b"rival")
    for turn in range(6):
        first, second = (rival, link.relayer) if turn % 2 else (link.relayer, rival)
        for relayer in (first, second):
            submit(link.satsuma, post(), post(to=REVERTING, timeout_s=1))
            link.satsuma.seal()
            relayer.step()
        link.tangerine.seal()
    for _ in range(12):
        link.tangerine.seal()
        link.tick()
        rival.step()
    sent = link.home.commitments("Request")
    assert link.remote.commitments("PostRequestHandled") == sent[::2]
    assert link.home.commitments("PostRequestTimeoutHandled") == sent[1::2]


def test_a_relayer_restarted_at_every_step_loses_nothing(link):
    submit(link.satsuma, post(), post(to=REVERTING, timeout_s=1), get([NUMBER_KEY], 1))
    for _ in range(4):
        link.relayer = Relayer(link.satsuma, link.tangerine)
        link.tick()
        link.relayer.step()
    delivered, expired, answered = link.home.commitments("Request")
    assert link.remote.commitments("PostRequestHandled") == [delivered]
    assert link.home.commitments("PostRequestTimeoutHandled") == [expired]
    assert link.home.commitments("GetRequestHandled") == [answered]


def test_a_batch_lost_in_a_node_restart_is_sent_again(link):
    submit(link.satsuma, post())
    assert link.tick()
    link.tangerine_node.stop()
    with pytest.raises(LinkDown):
        link.relayer.step()
    link.tangerine_node.start()
    link.relayer.step()
    link.seal()
    assert link.remote.commitments("PostRequestHandled") == link.home.commitments("Request")


def test_a_backlog_drains_in_batches_starves_nothing_new_and_leaves_nothing_outstanding(link, monkeypatch):
    monkeypatch.setattr(work, "MAX_REQUESTS", 32)
    monkeypatch.setattr(work, "ACKNOWLEDGE_AT", 1)
    submit(link.satsuma, *[post()] * 100)
    link.tick(6)
    sent, handled = link.home.commitments("Request"), link.remote("PostRequestHandled")
    assert sorted(commitment for _, commitment in handled) == sorted(sent)
    assert {(2, sent[0]), (2, sent[-1])} < set(handled)
    assert max(delay for delay, _ in handled) == 5
    assert Ismp(link.satsuma).outstanding(TANGERINE) == []


def test_a_request_sent_behind_several_full_batches_arrives_in_the_next_block(link):
    drained = drain(link, pile_up(link, 2100))
    assert drained == Drained(blocks=3, fresh_waits=[1, 1, 1])


def test_a_request_waits_out_the_challenge_period(link, reset_client):
    reset_client(challenge_period_s=5)
    link.seal(3)
    submit(link.satsuma, post())
    shipments = link.tick(8)
    assert [delay for delay, _ in link.remote("PostRequestHandled")] == [10]
    assert not any(each.refusal for each in shipments)


def test_an_idle_client_is_updated_before_it_expires(link, reset_client):
    reset_client(unbonding_period_s=20)
    shipments = link.tick(20)
    assert [each.counts["consensus"] for each in shipments if each.chain == TANGERINE] == [1, 1, 1]
    status = Ismp(link.tangerine).status(SATSUMA)
    assert status.client.expires_at_s > status.time_s


def test_an_expired_client_is_reported_once(link, reset_client, caplog):
    reset_client(unbonding_period_s=2)
    submit(link.satsuma, post(timeout_s=10))
    link.tick(10)
    assert caplog.text.count("has an expired light client") == 1
    assert link.home.commitments("PostRequestTimeoutHandled") == link.home.commitments("Request")


def test_a_batch_that_is_always_refused_is_offered_ever_less_often(link, reset_client):
    reset_client(authorities=[{"key": b"\x01" * 32, "weight": 1}])
    submit(link.satsuma, post(timeout_s=50))
    refusals = [each.refusal for each in link.tick(20) if each.chain == TANGERINE]
    assert len(refusals) == 5
    assert all("a voter is not in the authority set" in refusal for refusal in refusals)


def test_a_relayer_needs_two_different_chains(link):
    with pytest.raises(ValueError, match="both nodes serve SUBSTRATE-sats"):
        Relayer(link.satsuma, link.satsuma)
