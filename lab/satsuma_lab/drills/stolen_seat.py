"""A thief with one seat's key votes first and always nay, and then takes the seat's fees."""

from satsuma_lab.drills import Drill, Findings, Span
from satsuma_lab.drills.theft import NOTE, THIEF, attempt, loss, usurpations
from satsuma_lab.keys import SEAT_NAMES
from satsuma_lab.scene import Scene
from satsuma_runtime import Call, Governor, Head, Signer, Stage, account_of, blake2_256

SEAT = 0
NAYS = 6


class StolenSeat(Drill):
    """The seat cannot pay for a vote afterwards, so the other two decide the rest of the run."""

    name = "stolen-seat"

    def due(self, scene: Scene) -> bool:
        return True

    def step(self, scene: Scene, start: Head) -> None:
        seat, governor = Signer(scene.home, scene.keys[SEAT_NAMES[SEAT]]), scene.home.governor
        if not seat.idle(scene.head):
            return
        if not scene.home.nonce(seat.key.account, scene.head):
            attempt(seat, usurpations(scene))
        unvoted = {
            index: each
            for index, each in governor.open_proposals(scene.head).items()
            if each.stage is Stage.VOTING and SEAT not in [vote.seat for vote in each.votes]
        }
        for index, proposal in unvoted.items():
            nay = Governor.vote(index, proposal.payload_hash, False, 100, blake2_256(NOTE))
            attempt(seat, [nay, nay])
        if governor.proposal_count(scene.head) >= NAYS:
            attempt(
                seat, [Call("Balances", "transfer_all", {"dest": account_of(THIEF), "keep_alive": False})]
            )

    def over(self, scene: Scene, start: Head) -> bool:
        return scene.home.balance(account_of(THIEF), scene.head) > 0

    def findings(self, scene: Scene, span: Span) -> Findings:
        proposals, lost = scene.home.governor.proposals(scene.head).values(), loss(scene, span)
        opposed = [each for each in proposals if blake2_256(NOTE) in [v.reasoning for v in each.votes]]
        backed = [each for each in opposed if sum(vote.aye for vote in each.votes) == len(SEAT_NAMES) - 1]
        checks = {
            "a stolen seat stopped nothing that the other two wanted": bool(backed)
            and not any(each.stage in (Stage.REJECTED, Stage.EXPIRED) for each in backed),
            "a stolen seat cost no token": lost <= 0,
        }
        return Findings(checks, {"nays": len(opposed), "loss": str(lost), "bound": "0"})
