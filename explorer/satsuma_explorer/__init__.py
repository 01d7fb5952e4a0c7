"""The web explorer of both chains, and the report of a run. It reads the chains over RPC only."""

from satsuma_explorer.report import Verdict, write_report
from satsuma_explorer.server import Explorer
from satsuma_explorer.site import Site

__all__ = ["Explorer", "Site", "Verdict", "write_report"]
