"""The ways in which a subagent's run can end, and the names that Claude Code uses for subagents."""

from typing import Literal

AgentOutcome = Literal["completed", "failed", "timed-out", "cancelled"]
DEFAULT_AGENT_TYPE = "general-purpose"  # The agent that runs if a dispatch names none.
DISPATCH_TOOLS = ("Agent", "Task")  # The tools that start a subagent.
STOP_TOOL = "TaskStop"  # The tool that stops one in the background.
# The statuses in a tool's result which mean that the subagent was started and has not ended yet.
BACKGROUND_STATUSES = ("async_launched", "remote_launched", "teammate_spawned")
