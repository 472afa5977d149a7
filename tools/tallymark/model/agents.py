"""The ways in which an agent ends, and Claude Code's names for its tools."""

from typing import Literal

AgentOutcome = Literal["completed", "failed", "timed-out", "cancelled"]
DEFAULT_AGENT_TYPE = "general-purpose"
DISPATCH_TOOLS = ("Agent", "Task")
STOP_TOOL = "TaskStop"
BACKGROUND_STATUSES = ("async_launched", "remote_launched", "teammate_spawned")
