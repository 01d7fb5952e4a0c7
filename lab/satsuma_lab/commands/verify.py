"""`satsuma verify`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from satsuma_lab.commands import Mistake, Unmet


def verify(run: Annotated[Path, Argument(metavar="RUN", help="A folder that `satsuma run` wrote.")]) -> None:
    """Execute both chains again, and check the documents, the deployed code and the result."""
    from satsuma_agents.building import toolchain
    from satsuma_agents.building.errors import ToolchainError
    from satsuma_lab.run_folder import RunFolder
    from satsuma_lab.verification import verify_run
    from satsuma_node.audit import Unsound
    from satsuma_node.errors import SetupError

    try:
        toolchain.toolchain()
        for line in verify_run(RunFolder(run)):
            print(f"ok  {line}", flush=True)
    except Unsound as error:
        raise Unmet(str(error)) from None
    except (SetupError, ToolchainError) as error:
        raise Mistake(str(error)) from None
