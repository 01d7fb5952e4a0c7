"""`satsuma guardian` and `satsuma root`."""

import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option, Typer, confirm

from satsuma_lab.commands import Mistake, Unmet
from satsuma_lab.commands.options import SATSUMA_URL, TANGERINE_URL, SatsumaUrl, TangerineUrl

if TYPE_CHECKING:
    from satsuma_lab.care.interventions import Act
    from satsuma_runtime import Chain, Satsuma

guardian = Typer(help="Stop things. Each act is previewed, and counts as an intervention.")
root = Typer(help="Change what no vote can. Each act is previewed, and counts as an intervention.")

KeyFile = Annotated[Path, Option("--key-file", metavar="FILE", help="The key that signs.")]
Yes = Annotated[bool, Option("--yes", help="Sign without asking.")]
MissionName = Annotated[str, Argument(metavar="MISSION", help="The mission that states them.")]
Account = Annotated[str, Argument(metavar="ADDRESS", help="The key's SS58 address.")]


@guardian.command()
def halt(
    key_file: KeyFile,
    product: Annotated[
        str | None, Argument(metavar="[PRODUCT]", help="By default, every active operation.")
    ] = None,
    satsuma: SatsumaUrl = SATSUMA_URL,
    yes: Yes = False,
) -> None:
    """Pause every active operation, or halt one product."""
    from satsuma_lab.care import interventions

    _intervene(key_file, satsuma, TANGERINE_URL, yes, lambda home, _: interventions.halt(home, product))


@guardian.command()
def stand_down(product: str, key_file: KeyFile, satsuma: SatsumaUrl = SATSUMA_URL, yes: Yes = False) -> None:
    """Withdraw the guardian's halt of a product. A vote then resumes it."""
    from satsuma_lab.care.interventions import Act
    from satsuma_runtime import Products

    call = Products.stand_down(product)
    _intervene(
        key_file, satsuma, TANGERINE_URL, yes, lambda home, _: [Act(f"stand down on {product}", home, call)]
    )


@guardian.command()
def cancel(proposal: int, key_file: KeyFile, satsuma: SatsumaUrl = SATSUMA_URL, yes: Yes = False) -> None:
    """Cancel an open proposal."""
    from satsuma_lab.care.interventions import Act
    from satsuma_runtime import Governor

    call = Governor.cancel(proposal)
    _intervene(
        key_file,
        satsuma,
        TANGERINE_URL,
        yes,
        lambda home, _: [Act(f"cancel proposal {proposal}", home, call)],
    )


@root.command()
def objective(
    mission: MissionName, key_file: KeyFile, satsuma: SatsumaUrl = SATSUMA_URL, yes: Yes = False
) -> None:
    """Replace the objective and its key results."""
    from satsuma_lab.care.interventions import set_objective
    from satsuma_lab.mission import find_mission, load_mission

    stated = load_mission(find_mission(mission))
    _intervene(key_file, satsuma, TANGERINE_URL, yes, lambda home, _: [set_objective(home, stated)])


@root.command()
def ceilings(
    mission: MissionName, key_file: KeyFile, satsuma: SatsumaUrl = SATSUMA_URL, yes: Yes = False
) -> None:
    """Replace the ceilings."""
    from satsuma_lab.care.interventions import set_ceilings
    from satsuma_lab.mission import find_mission, load_mission

    stated = load_mission(find_mission(mission))
    _intervene(key_file, satsuma, TANGERINE_URL, yes, lambda home, _: [set_ceilings(home, stated)])


@root.command()
def rotate(
    role: str,
    address: Account,
    key_file: KeyFile,
    satsuma: SatsumaUrl = SATSUMA_URL,
    tangerine: TangerineUrl = TANGERINE_URL,
    yes: Yes = False,
) -> None:
    """Give a role, or root itself, a new key."""
    from satsuma_lab.care import interventions
    from satsuma_runtime import from_ss58

    _intervene(
        key_file, satsuma, tangerine, yes, lambda a, b: interventions.rotate(a, b, role, from_ss58(address))
    )


@root.command()
def fund(
    address: Account,
    key_file: KeyFile,
    satsuma: SatsumaUrl = SATSUMA_URL,
    tangerine: TangerineUrl = TANGERINE_URL,
    yes: Yes = False,
) -> None:
    """Give a key enough for its fees, on both chains."""
    from satsuma_lab.care import interventions
    from satsuma_runtime import from_ss58

    _intervene(
        key_file,
        satsuma,
        tangerine,
        yes,
        lambda a, b: [interventions.fund(c, from_ss58(address)) for c in (a, b)],
    )


@root.command()
def recover(
    key_file: KeyFile,
    satsuma: SatsumaUrl = SATSUMA_URL,
    tangerine: TangerineUrl = TANGERINE_URL,
    yes: Yes = False,
) -> None:
    """Return every position on tangerine to the treasury, and retire its account for good."""
    from satsuma_lab.care import interventions

    _intervene(key_file, satsuma, tangerine, yes, interventions.recover)


@root.command()
def revive(
    key_file: KeyFile,
    satsuma: SatsumaUrl = SATSUMA_URL,
    tangerine: TangerineUrl = TANGERINE_URL,
    yes: Yes = False,
) -> None:
    """Start an expired or frozen light client again, from the other node's latest block."""
    from satsuma_lab.care import interventions

    _intervene(key_file, satsuma, tangerine, yes, interventions.revive)


def _intervene(
    key_file: Path,
    satsuma: str,
    tangerine: str,
    yes: bool,
    choose: Callable[["Satsuma", "Chain"], Iterable["Act"]],
) -> None:
    from satsuma_runtime import BadValue, Chain, ChainError, Key, Satsuma, Signer

    try:
        with (
            Satsuma(satsuma) as home,
            Chain(tangerine) as remote,
        ):  # A node is contacted only if it is needed.
            key, acts = Key.load(key_file), list(choose(home, remote))
            if not acts:
                raise Unmet("there is nothing to do that to")
            for act in acts:
                print(
                    f"On {act.chain.url}: {act.words}. Events: {', '.join(act.preview(key)) or 'none'}.",
                    flush=True,
                )
            if not yes and not sys.stdin.isatty():
                raise Mistake("that is a preview, and nothing was sent: give --yes to sign it")
            if not (yes or confirm("Sign it?")):
                raise Exit(1)
            for act in acts:
                print(
                    f"Done in block {Signer(act.chain, key).send(act.signed_call).block.number}: {act.words}."
                )
    except (BadValue, ChainError) as error:
        raise Mistake(str(error)) from None
