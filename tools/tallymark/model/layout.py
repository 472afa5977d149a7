"""Where a repository keeps what its gates need."""

BUNDLE = "tools/tallymark.pyz"
DOOR = "check_agents.py"
WORKFLOW = ".github/workflows/tallymark.yml"
