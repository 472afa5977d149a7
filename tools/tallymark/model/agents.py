"""The names of agents, as a harness gives them and as people write them."""

from tallymark.model.wording import folded

UNNAMED = "general-purpose"
DISPATCH_TOOLS = ("Agent", "Task")
STOPPING_TOOL = "TaskStop"


def answers_to(agent: str, name: str) -> bool:
    """Letter case and hyphens aside. A plugin's agent, `plugin:name`, also answers to its own name."""
    return folded(name) in (folded(agent), folded(agent.rpartition(":")[2]))
