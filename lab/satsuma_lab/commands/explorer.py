"""`satsuma explorer`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from satsuma_lab.commands import Mistake, options

PORT = 8080


def explorer(
    satsuma: options.SatsumaUrl = options.SATSUMA_URL,
    tangerine: options.TangerineUrl = options.TANGERINE_URL,
    port: Annotated[int, Option("--port", metavar="E", min=0, max=65535, help="0 takes a free one.")] = PORT,
    address: Annotated[
        str, Option("--listen", metavar="ADDRESS", help="The interface to serve on. 0.0.0.0 is every one.")
    ] = "127.0.0.1",
    hosts: Annotated[
        list[str] | None,
        Option("--allow-host", metavar="NAME", help="A name to answer to, beside localhost. Repeatable."),
    ] = None,
    journal: Annotated[
        Path | None,
        Option(metavar="DIR", exists=True, file_okay=False, help="The agents' --out, to show cost by role."),
    ] = None,
) -> None:
    """Serve the web explorer of two running chains, until interrupted."""
    from contextlib import ExitStack

    from satsuma_lab.actor import stop_on_signals
    from satsuma_lab.exploring import exploring, listen
    from satsuma_runtime import ChainError

    with stop_on_signals() as stop, ExitStack() as running:
        listener = listen(port, "--port or --listen", address)
        try:
            served = running.enter_context(exploring(satsuma, tangerine, journal, listener, hosts or ()))
        except (ChainError, ValueError) as error:
            raise Mistake(f"{error}. Check the options, and that both nodes run.") from None
        print(f"The explorer is on {served.url}", flush=True)
        stop.wait()
