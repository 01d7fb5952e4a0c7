"""Judging what runs: the workstreams that review operations and amend their policies."""

from satsuma_agents.reviewing.amendments import Amendments
from satsuma_agents.reviewing.reviews import Reviewing

__all__ = ["Amendments", "Reviewing"]
