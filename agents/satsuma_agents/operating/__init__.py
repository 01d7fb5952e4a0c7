"""Operations: writing the policy that opens one, and operating under it."""

from satsuma_agents.operating.desk import MindUnavailable
from satsuma_agents.operating.openings import Openings
from satsuma_agents.operating.operator import Operator

__all__ = ["MindUnavailable", "Openings", "Operator"]
