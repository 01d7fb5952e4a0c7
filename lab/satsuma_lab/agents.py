"""Puts the loop and the operator together from keys and minds."""

import shutil
from pathlib import Path

from satsuma_agents import minds
from satsuma_agents.building import toolchain
from satsuma_agents.building.builds import Builds
from satsuma_agents.building.errors import ToolchainError
from satsuma_agents.fixing.fixes import Fixes
from satsuma_agents.fixing.memory import Memory
from satsuma_agents.github import GitHub, GitHubError
from satsuma_agents.journal import JournalError
from satsuma_agents.loop.council import Council
from satsuma_agents.loop.history import History
from satsuma_agents.loop.proposer import Loop
from satsuma_agents.loop.research import Research
from satsuma_agents.minds import Adviser, BudgetSpent, MindError
from satsuma_agents.operating import MindUnavailable, Openings, Operator
from satsuma_agents.ownership.portfolio import Portfolio
from satsuma_agents.ownership.takeover import Takeovers
from satsuma_agents.ownership.workstreams import ownership
from satsuma_agents.repositories.workstream import Repositories
from satsuma_agents.reviewing import Amendments, Reviewing
from satsuma_agents.roles import all_roles
from satsuma_lab.commands import Mistake
from satsuma_lab.keys import SEAT_NAMES, KeyFolder
from satsuma_lab.run_folder import Minds
from satsuma_runtime import Chain, Satsuma

HALTS = (BudgetSpent, MindUnavailable, MindError, JournalError, ToolchainError)
"""What stops an agent until a person mends it. Nothing is lost, and the message gives the remedy."""


def preflight(chosen: Minds, builds: bool = True, github: str | None = None) -> None:
    """Find a missing tool or a mind that cannot answer before anything is started or spent."""
    try:
        minds.preflight(chosen.settings(), all_roles())
        if builds:
            toolchain.preflight()
        if builds and not shutil.which("git"):
            raise Mistake("git is not on the PATH, and each product gets a repository: install git")
        if github:
            GitHub.from_environment().check_organisation(github)
    except (MindError, ToolchainError, GitHubError) as error:
        raise Mistake(str(error)) from None


def make_loop(
    home: Satsuma,
    remote: Chain,
    keys: KeyFolder,
    adviser: Adviser,
    folder: Path,
    gate_latency_s: int = 0,
    github: str | None = None,
) -> Loop:
    council = Council(home, remote, [keys[name] for name in SEAT_NAMES], adviser)
    portfolio = Portfolio(home, remote, adviser)
    workstreams = (
        *ownership(home, remote, keys["deployer"], adviser),
        Memory(portfolio, folder),
        Fixes(portfolio, folder),
        Reviewing(home, remote, adviser),
        Amendments(home, remote, adviser),
        Builds(home, remote, keys["deployer"], adviser, History(home), folder, gate_latency_s),
        Takeovers(home, Research(home, adviser, Openings(home, remote, adviser).next)),
        Repositories(home, adviser.jobs, folder, github),
    )
    return Loop(home, keys["proposer"], council, workstreams)


def make_operator(home: Satsuma, remote: Chain, keys: KeyFolder, adviser: Adviser) -> Operator:
    return Operator(home, remote, keys["operator"], adviser)
