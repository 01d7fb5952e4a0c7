"""`satsuma node`."""

from pathlib import Path
from typing import Annotated

from typer import Context, Option, Typer

from satsuma_lab.commands import Mistake, own_chain

DEFAULT_SEALING = "2000"

app = Typer(rich_markup_mode=None)
app.command("generate-key")(own_chain.generate_key)
app.command("build-spec")(own_chain.build_spec)


@app.callback(invoke_without_command=True, subcommand_metavar="[COMMAND]")
def node(
    context: Context,
    chain: Annotated[
        str | None, Option(metavar="NAME|FILE", help="satsuma-dev, tangerine-dev, or a chain spec.")
    ] = None,
    dev: Annotated[
        bool, Option("--dev", help="Short for --chain satsuma-dev --tmp --sealing instant.")
    ] = False,
    rpc_port: Annotated[
        int, Option(metavar="PORT", min=0, max=65535, help="For HTTP and WebSocket. 0 takes a free one.")
    ] = 9944,
    tmp: Annotated[bool, Option("--tmp", help="Keep the chain only until the node stops.")] = False,
    base_path: Annotated[
        Path | None, Option(metavar="DIR", help="Keep the chain here. By default, in your data folder.")
    ] = None,
    sealing: Annotated[
        str | None,
        Option(
            metavar="instant|manual|MS", help=f"When to make a block. By default, each {DEFAULT_SEALING} ms."
        ),
    ] = None,
    key_file: Annotated[
        list[Path] | None, Option(metavar="FILE", help="A validator's secret URI. Dev chains need none.")
    ] = None,
    pruning: Annotated[
        int | None,
        Option(metavar="N", min=1, max=2**32, help="Keep the states of only the newest N blocks."),
    ] = None,
    read_only: Annotated[
        bool, Option("--read-only", help="Serve a stored chain and change nothing.")
    ] = False,
    rpc_external: Annotated[
        bool, Option("--rpc-external", help="Listen on every interface, with unsafe methods off.")
    ] = False,
    rpc_cors: Annotated[
        list[str] | None, Option(metavar="ORIGIN", help="A further web page that may call, or `all`.")
    ] = None,
) -> None:
    """Run one node, or prepare a chain of your own."""
    if context.invoked_subcommand:
        return
    if dev:
        chain, tmp = chain or "satsuma-dev", tmp or base_path is None
    if chain is None:
        raise Mistake("no chain is named: give --chain NAME|FILE, or --dev")
    if tmp and base_path:
        raise Mistake("--tmp and --base-path contradict each other: give one")
    if read_only and (tmp or sealing):
        raise Mistake("--read-only serves a stored chain and makes no blocks: drop --tmp and --sealing")
    if rpc_external and sealing == "manual":
        raise Mistake("--rpc-external switches engine_createBlock off: choose another --sealing")

    import logging

    from platformdirs import user_data_path

    from satsuma_node.errors import SetupError
    from satsuma_node.node import Node, Settings
    from satsuma_node.sealing import parse_sealing
    from satsuma_node.service import RpcSettings, run
    from satsuma_node.spec import ChainSpec

    def announce(node: Node, address: str) -> None:
        print(f"{node.spec.name} is at block {node.chain.head.number} on {address}", flush=True)

    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("satsuma_node").setLevel(logging.INFO)
    try:
        spec = ChainSpec.load(chain)
        folder = None if tmp else base_path or user_data_path("satsuma") / "chains" / spec.id
        mode = None if read_only else parse_sealing(sealing or ("instant" if dev else DEFAULT_SEALING))
        run(
            Settings(spec, folder, mode, key_file or (), pruning),
            RpcSettings(rpc_port, rpc_external, rpc_cors or ()),
            announce,
        )
    except SetupError as error:
        raise Mistake(str(error)) from None
