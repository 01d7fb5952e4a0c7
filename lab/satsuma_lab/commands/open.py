"""`satsuma open`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from satsuma_lab.commands import Mistake
from satsuma_lab.commands.explorer import PORT

WATCH_S = 0.5


def open_run(
    run: Annotated[Path, Argument(metavar="RUN", help="A folder that `satsuma run` wrote.")],
    rpc_port: Annotated[
        int,
        Option(
            metavar="P", min=0, max=65534, help="Satsuma's port. tangerine takes the next. 0 takes free ones."
        ),
    ] = 9944,
    explorer_port: Annotated[
        int | None,
        Option(
            metavar="E", min=0, max=65535, help="By default 8080, or a free one if that is taken or P is 0."
        ),
    ] = None,
) -> None:
    """Serve a finished run's two chains and the explorer, changing nothing in it, until interrupted."""
    from tempfile import TemporaryDirectory

    from satsuma_lab.actor import stop_on_signals
    from satsuma_lab.exploring import exploring, listen, listen_near
    from satsuma_lab.processes import start_nodes
    from satsuma_lab.run_folder import RunFolder

    folder = RunFolder(run)
    folder.load()
    ports = {"satsuma": rpc_port, "tangerine": rpc_port and rpc_port + 1}
    flags = {chain: ["--read-only", "--rpc-port", port] for chain, port in ports.items()}
    listener = (
        listen_near(rpc_port and PORT) if explorer_port is None else listen(explorer_port, "--explorer-port")
    )
    with (
        stop_on_signals() as stop,
        TemporaryDirectory() as logs,
        start_nodes(folder, flags, Path(logs)) as chains,
        exploring(chains.home.url, chains.remote.url, run, listener) as served,
    ):
        for name, chain in (("Satsuma", chains.home), ("tangerine", chains.remote)):
            print(f"{name} is at block {chain.head().number} on {chain.url}", flush=True)
        print(f"The explorer is on {served.url}", flush=True)
        while not stop.wait(WATCH_S):
            for node in chains.nodes:
                if node.status is not None:
                    raise Mistake(f"the {node.name} node stopped: {node.last_words}")
