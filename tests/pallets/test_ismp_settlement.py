"""Whatever relayers, clocks and modules do, a request is settled one way, and once.

The relayer here is careless and hostile by turns: it brings any batch of requests, proven at any height
that the client has verified, as often as it likes. Each chain's clock moves by itself.
"""

import random
from collections import Counter

import pytest

from satsuma_pallets.frame.errors import DispatchError
from satsuma_pallets.ismp.messages import GetTimeout, TimeoutMessage
from satsuma_pallets.ismp.pallet import Ismp
from tests.support.mailbox import Mailbox, get, linked_mailboxes, post
from tests.support.memory_chain import fails

SEEDS, MOVES = 25, 150


class Walk:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.link = link = linked_mailboxes()
        self.chains = link.satsuma, link.tangerine
        self.posts, self.gets = [], []
        self.verified = {link.to_satsuma: [], link.to_tangerine: []}
        self.refusals = Counter()
        self.send()
        link.seal()
        self.update(*self.verified)

    def move(self):
        moves = {
            self.send: 2,
            self.seal: 5,
            self.update: 4,
            self.toggle: 1,
            self.deliver: 4,
            self.time_out: 4,
        }
        moves |= {self.acknowledge: 1, self.respond: 2, self.abandon: 1}
        try:
            self.random.choices(list(moves), list(moves.values()))[0]()
        except DispatchError as error:
            self.refusals[error.name] += 1

    def send(self):
        home, timeout_s = self.link.satsuma, self.random.randint(1, 3)
        self.posts.append(post(home, len(self.posts).to_bytes(2), timeout_s))
        self.gets.append(get(home, [len(self.gets).to_bytes(2)], 1, timeout_s))

    def seal(self):
        self.random.choice(self.chains).next_block(
            self.random.choice([100, 200, 1000])
        )  # Blocks often share a second.

    def update(self, *couriers):
        for courier in couriers or [self.random.choice(list(self.verified))]:
            courier.catch_up()
            self.verified[courier].append(courier.peer.head.number)

    def toggle(self):
        self.random.choice(self.chains)[Mailbox].closed.put(self.random.random() < 0.3)

    def deliver(self):
        self._bring(self.link.to_tangerine, self.link.to_tangerine.delivery)

    def time_out(self):
        self._bring(self.link.to_satsuma, self.link.to_satsuma.timeout)

    def acknowledge(self):
        self.update(courier := self.link.to_satsuma)
        courier.handle(courier.acknowledgement(*self._some(self.posts)))

    def respond(self):
        self.link.to_satsuma.handle(*map(self.link.to_satsuma.response, self._some(self.gets)))

    def abandon(self):
        self.link.to_satsuma.handle(TimeoutMessage(GetTimeout(self._some(self.gets))))

    def outcomes(self):
        """How often each request's module has been told each outcome."""
        home, remote = (chain[Mailbox] for chain in self.chains)
        told = Counter(
            (self.posts[int.from_bytes(body)].commitment(), "delivered") for body in remote.received.get()
        )
        told.update(
            (self.gets[int.from_bytes(each.key)].commitment(), "answered") for each in home.answers.get()
        )
        expired = [body for body in home.timed_out.get() if body != b"why"]
        told.update((self.posts[int.from_bytes(body)].commitment(), "timed out") for body in expired)
        for block in (*self.link.satsuma.blocks, None):
            abandoned = self.link.satsuma.events(Ismp.GetRequestTimeoutHandled, block)
            told.update((each.commitment, "abandoned") for each in abandoned)
        return told

    def _some(self, requests):
        pool = requests[-4:] if self.random.random() < 0.7 else requests
        return self.random.sample(pool, min(len(pool), self.random.choice([1, 1, 2, 3])))

    def _bring(self, courier, message):
        heights = self.verified[courier]
        height = self.random.choice([heights[-1], self.random.choice(heights)])
        courier.handle(*[message(*self._some(self.posts), height=height)] * self.random.choice([1, 2]))


def test_every_request_is_settled_exactly_once():
    ways, refusals = Counter(), Counter()
    for seed in range(SEEDS):
        walk = Walk(seed)
        for _ in range(MOVES):
            walk.move()
        ways.update(way for _, way in walk.outcomes())
        refusals += walk.refusals

        for chain in walk.chains:
            chain[Mailbox].closed.put(False)
        walk.link.seal(after_ms=3_600_000)
        walk.link.relay()

        settled = sorted(commitment for commitment, _ in walk.outcomes().elements())
        assert settled == sorted(each.commitment() for each in walk.posts + walk.gets), f"seed {seed}"

    # The walks themselves, before any honest relayer came, reached every outcome and every refusal.
    assert ways.keys() == {"delivered", "timed out", "answered", "abandoned"}
    assert refusals.keys() == {"Ismp.InvalidProof", "Ismp.NotExpired", "Ismp.NothingToDo"}


@pytest.mark.parametrize(("hook", "timeout_s"), [("on_accept", 0), ("on_timeout", 1)])
def test_a_callback_that_brings_its_own_message_again_runs_once(monkeypatch, hook, timeout_s):
    link = linked_mailboxes()
    request = post(link.satsuma, timeout_s=timeout_s)
    link.seal()
    link.seal()
    courier = link.to_satsuma if timeout_s else link.to_tangerine
    courier.catch_up()
    message = courier.timeout(request) if timeout_s else courier.delivery(request)
    calls = []

    def enter_again(mailbox, post):
        calls.append(post)
        with fails("Ismp.NothingToDo"):
            courier.handle(message)

    monkeypatch.setattr(Mailbox, hook, enter_again)
    courier.handle(message)

    assert calls == [request]
