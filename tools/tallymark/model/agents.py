"""The ways in which an agent ends, and Claude Code's names for its tools."""

from typing import Literal

Ending = Literal["completed", "failed", "timed-out", "cancelled"]
UNNAMED = "general-purpose"
DISPATCH_TOOLS = ("Agent", "Task")
STOPPING_TOOL = "TaskStop"
IN_THE_BACKGROUND = ("async_launched", "remote_launched", "teammate_spawned")
