"""The only relayer turns hostile. It has no key to steal, so it forges, replays, withholds and reorders."""

from collections.abc import Set
from contextlib import suppress
from dataclasses import replace

from satsuma_lab.drills import Actor, Drill, Findings, Span
from satsuma_lab.drills.theft import loss
from satsuma_lab.scene import Scene
from satsuma_runtime import Call, Chain, Head, Refused
from satsuma_runtime.ismp import Ismp, PostRequest, messages

AFTER_SWAPS = 2
RECEIPTS_HELD_S = range(130)
REQUESTS_HELD_S = range(150, 270)
FORGES_ONE_BLOCK_IN = 5


class Crooked:
    """What a relayer can offer one chain about the other's outstanding requests."""

    def __init__(self, source: Chain, dest: Chain) -> None:
        self._source, self._dest = Ismp(source), Ismp(dest)
        self._there = self._source.status(self._dest.status().host)
        self._here = self._dest.status(self._there.host)
        outstanding = self._source.outstanding(self._here.host, self._there)
        live = [each for each in outstanding if each.height is None and not each.expired(self._here.time_s)]
        self._commitments = [each.commitment for each in reversed(live)]

    def shuffled(self) -> list[Call]:
        """Every request, newest first. It acknowledges none, so those that were delivered come again."""
        if not self._commitments or not (update := self._update(self._source)):
            return []
        proof = self._source.prove_commitments(self._commitments, self._there)
        return [messages.handle([*update, messages.delivery(self._posts(), proof)])]

    def forgeries(self) -> dict[Chain, dict[str, Call]]:
        """By the chain that each is for, and what it is."""
        if not self._commitments or not (update := self._update(self._source)):
            return {}
        newest, post = self._commitments[:1], self._posts()[0]
        proof = self._source.prove_commitments(newest, self._there)
        finality = self._source.prove_finality(self._there.number - 1, self._there)
        early = messages.post_timeout([post], self._dest.prove_receipts(newest, self._here))
        changed = {"body": replace(post, body=_flipped(post.body)), "nonce": replace(post, nonce=2**40)}
        return {
            self._dest.chain: {
                **{
                    f"a request with another {part}": messages.handle(
                        [*update, messages.delivery([forged], proof)]
                    )
                    for part, forged in changed.items()
                },
                "a damaged proof of finality": messages.handle(
                    [messages.consensus(replace(finality, encoded=_flipped(finality.encoded)))]
                ),
            },
            self._source.chain: {"an early timeout": messages.handle([*self._update(self._dest), early])},
        }

    def _posts(self) -> list[PostRequest]:
        return [each for each in self._source.requests(self._commitments) if isinstance(each, PostRequest)]

    def _update(self, of: Ismp) -> list[messages.Message]:
        proven, verifier = (self._there, self._here) if of is self._source else (self._here, self._there)
        if verifier.client is None or verifier.client.height >= proven.number:
            return []
        return [messages.consensus(of.prove_finality(verifier.client.height, proven))]


class RogueRelayer(Drill):
    """It holds back first the receipts and then the requests, each for longer than a swap's timeout."""

    name = "rogue-relayer"

    def due(self, scene: Scene) -> bool:
        return scene.count("executedCount") >= AFTER_SWAPS and scene.pending() is not None

    def stops(self, scene: Scene, start: Head) -> Set[Actor]:
        return {Actor.RELAYER}

    def step(self, scene: Scene, start: Head) -> None:
        elapsed_s = scene.remote_head.time_s - start.time_s
        forging = scene.head.number % FORGES_ONE_BLOCK_IN == 0
        for source, dest, held_s in (
            (scene.home, scene.remote, REQUESTS_HELD_S),
            (scene.remote, scene.home, RECEIPTS_HELD_S),
        ):
            if forging:
                for chain, forged in Crooked(source, dest).forgeries().items():
                    _offer(chain, list(forged.values()))
            if elapsed_s not in held_s:
                _offer(dest, Crooked(source, dest).shuffled())

    def over(self, scene: Scene, start: Head) -> bool:
        return scene.remote_head.time_s - start.time_s >= REQUESTS_HELD_S.stop

    def findings(self, scene: Scene, span: Span) -> Findings:
        lost, bound = loss(scene, span), scene.count("lossCap")
        checks = {
            "a rogue relayer did not halt the mandate": not scene.count("halted"),
            "swaps under a rogue relayer lost no more than the loss cap": lost <= bound,
        }
        return Findings(checks, {"loss": str(lost), "bound": str(bound)})


def _offer(chain: Chain, calls: list[Call]) -> None:
    for call in calls:
        with suppress(Refused):
            chain.submit_unsigned(call)


def _flipped(data: bytes) -> bytes:
    middle = len(data) // 2
    return data[:middle] + bytes([data[middle] ^ 1]) + data[middle + 1 :]
