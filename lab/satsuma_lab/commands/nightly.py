"""`satsuma nightly`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option, Typer

from satsuma_lab.commands import Mistake, Unmet, options

if TYPE_CHECKING:
    from satsuma_agents.nightly.place import Place

app = Typer(help="Improve a git repository overnight, inside a boundary that the loop cannot move.")

Repository = Annotated[Path, Argument(metavar="REPO", help="A git repository.")]


@app.command()
def init(repository: Repository) -> None:
    """Draft a contract in REPO/.nightly/. Nothing is committed, and nothing need be."""
    from satsuma_agents.nightly.draft import write_draft

    with _at(repository) as place:
        print("Wrote", *write_draft(place), sep="\n  ")
    print(f"Read the contract, then try it at no cost: satsuma nightly check {repository}")


@app.command()
def check(repository: Repository) -> None:
    """Check the contract and run the baseline. It spends nothing."""
    from satsuma_agents.nightly import causes, night
    from satsuma_agents.nightly.brief import text

    with _at(repository) as place:
        place.heed_switch()
        wall = night.check(place)
    for each in (*wall.suites, *wall.invariants):
        print(f"{each.state:<6} {each.name}  {text(causes.first_error(each.excerpt))}".rstrip())
    for name, value in wall.measures.items():
        print(f"{value:<6} {name}")
    raise Exit(bool(causes.group([*wall.suites, *wall.invariants])))


@app.command()
def run(
    repository: Repository,
    mind: options.Mind = None,
    roles: options.Roles = None,
    max_cost: Annotated[str | None, Option(metavar="USD", help="A cap below the contract's budget.")] = None,
    prices: options.Prices = None,
) -> None:
    """Run one night, or go on with one that was killed, and print and deliver the brief."""
    from satsuma_agents.nightly.night import run_night
    from satsuma_lab.run_folder import Minds

    with _at(repository) as place:
        place.heed_switch()
        uncapped = Minds(max_cost_usd=Decimal(10**9))  # The contract's budget is the cap.
        settings = options.choose_minds(uncapped, mind, roles, max_cost, prices).settings()
        try:
            end = run_night(place, settings)
        except Exception as error:
            with suppress(Exception):  # The first failure is the one to show.
                _deliver(place, "failed", f"The nightly run could not go on: {error}")
            raise
        print(rendered := _brief(place), end="")
        _deliver(place, end.outcome, rendered)
    raise Exit(end.outcome in ("failed", "stopped"))


@app.command()
def brief(repository: Repository) -> None:
    """Print the latest brief, from the ledger."""
    with _at(repository) as place:
        print(_brief(place), end="")


@app.command()
def sign(
    repository: Repository,
    candidate: Annotated[
        str | None, Argument(metavar="[CANDIDATE]", help="As the brief names it, such as 3.1.")
    ] = None,
    key: Annotated[
        Path | None, Option(metavar="FILE", help="An SSH key. By default, git's user.signingKey.")
    ] = None,
    decline: Annotated[bool, Option("--decline", help="Refuse it for good.")] = False,
    yes: Annotated[bool, Option("--yes", help="Do not ask before signing.")] = False,
) -> None:
    """Show the diff of a candidate that waits for a person, and sign or decline it."""
    from typer import confirm

    from satsuma_agents.nightly import memory, night, signatures
    from satsuma_agents.nightly.draft import signing_key
    from satsuma_agents.nightly.ledger import Ledger
    from satsuma_agents.nightly.records import Fate

    with _at(repository) as place, place.held():
        ledger = Ledger(place.folder)
        waiting = {memory.name_of(each): each for each in memory.waiting(ledger)}
        if candidate is None or candidate not in waiting:
            raise Mistake(f"name a candidate that is waiting: {', '.join(waiting) or 'there is none'}")
        if decline:
            ledger.append(waiting[candidate].run, "", Fate(candidate=candidate, fate="declined"))
            print(f"Declined {candidate}. It will not be proposed again.")
            return
        if (key := key or signing_key(place)) is None:
            raise Mistake("no key is named: give --key, or set git's user.signingKey to an SSH key")
        diff = ledger.document(waiting[candidate].record.diff or "")
        # A control character could hide a line from the person who signs for it.
        print(
            "".join(
                c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in diff.decode(errors="replace")
            )
        )
        if not yes and not sys.stdin.isatty():
            raise Mistake("there is no terminal to ask at: give --yes to sign this diff")
        if not (yes or confirm("Sign exactly this?")):
            raise Exit(1)
        signatures.sign(place, diff, key, night.read_terms(place, ledger).contract.signers)
    print(f"Signed {candidate}. The next run will prove it.")


@app.command()
def stop(
    repository: Repository, clear: Annotated[bool, Option("--clear", help="Let it run again.")] = False
) -> None:
    """Stop the loop, also in mid-run, until `stop --clear`."""
    with _at(repository) as place:
        place.folder.mkdir(exist_ok=True)
        if clear:
            place.switch.unlink(missing_ok=True)
        else:
            place.switch.touch()
    print("The loop may run." if clear else "The loop is stopped.")


@app.command()
def verify(repository: Repository) -> None:
    """Check the ledger's chain of hashes, and every document that it names."""
    from satsuma_agents.nightly.ledger import Ledger

    with _at(repository) as place:
        ledger = Ledger(place.folder)
        print(f"The ledger holds: {len(ledger)} entries and {ledger.verify_documents()} documents.")


@contextmanager
def _at(repository: Path) -> Iterator["Place"]:
    from satsuma_agents.nightly.errors import Stopped
    from satsuma_agents.nightly.ledger import LedgerError
    from satsuma_agents.nightly.night import FAILURES
    from satsuma_agents.nightly.place import Place
    from satsuma_agents.notices import NoticeError

    try:
        yield Place(repository)
    except (Stopped, LedgerError, NoticeError) as error:
        raise Unmet(str(error)) from None
    except FAILURES as error:
        raise Mistake(str(error)) from None


def _brief(place: "Place") -> str:
    from satsuma_agents.nightly.brief import render
    from satsuma_agents.nightly.ledger import Ledger

    return render(Ledger(place.folder), datetime.now(UTC))


def _deliver(place: "Place", outcome: str, text: str) -> None:
    from satsuma_agents.nightly.brief import OVERDUE
    from satsuma_agents.nightly.ledger import Ledger
    from satsuma_agents.nightly.night import read_terms
    from satsuma_agents.notices import notify

    delivery = read_terms(place, Ledger(place.folder)).contract.deliver
    notice = {
        "repository": str(place.root),
        "outcome": outcome,
        "overdue": OVERDUE in text,
        "text": text,
    }
    notify(notice, delivery.command, delivery.webhook)
