"""Carries consensus proofs, requests, responses and timeouts between two chains.

`Relayer` is the way in. `backlog` reads what is outstanding, `work` decides what is due, `cargo`
proves it, and `lane` submits it to one chain. `quarantine` deals with a batch that the node drops,
and `metrics` reports on it all.
"""

from satsuma_relayer.lane import Reading, Shipment
from satsuma_relayer.relayer import Relayer

__all__ = ["Reading", "Relayer", "Shipment"]
