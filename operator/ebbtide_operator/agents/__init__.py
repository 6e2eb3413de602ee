"""How a driver talks to a job's agents."""

from ebbtide_operator.agents.client import AgentClient

__all__ = ["AgentClient"]
