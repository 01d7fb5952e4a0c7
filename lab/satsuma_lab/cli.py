"""The `satsuma` command. It exits with 0 on success, 1 if a goal is not met, and 2 on bad input."""

import sys

import typer

from satsuma_lab.commands import Mistake, Unmet, actors, care, nightly, node, people, run
from satsuma_lab.commands.explorer import explorer
from satsuma_lab.commands.init import init
from satsuma_lab.commands.open import open_run
from satsuma_lab.commands.verify import verify

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)

app.command("run")(run.run)
app.command("open")(open_run)
app.command("explorer")(explorer)
app.add_typer(node.app, name="node")
app.command("verify")(verify)
app.command("init")(init)
app.command("relay")(actors.relay)
app.command("agent")(actors.agent)
app.command("operate")(actors.operate)
app.command("world")(actors.world)
app.command("status")(care.status)
app.add_typer(people.guardian, name="guardian")
app.add_typer(people.root, name="root")
app.command("backup")(care.backup)
app.command("restore")(care.restore)
app.add_typer(nightly.app, name="nightly")


@app.callback()
def satsuma() -> None:
    """An AI with an objective and a treasury: models decide, a blockchain enforces, anyone can check."""


def main() -> None:
    try:
        sys.exit(app(sys.argv[1:] or ["--help"], prog_name="satsuma", standalone_mode=False))
    except Unmet as unmet:
        message, status = str(unmet), 1
    except Mistake as mistake:
        message, status = str(mistake), 2
    except typer.TyperException as error:
        message, status = f"{error.format_message()} See --help.", 2
    print("satsuma:", *message.split(), file=sys.stderr)
    sys.exit(status)
