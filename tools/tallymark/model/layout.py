"""Where a repository keeps what its gates need."""

BUNDLE = "tools/tallymark.pyz"
DOOR = "check_agents.py"
WORKFLOW = ".github/workflows/tallymark.yml"

# The line by which our door is told from another program of that name.
DOOR_SIGNATURE = f"It runs tallymark from {BUNDLE},".encode()
SETTINGS = "tallymark.yaml"

HOME = ".tallymark"
RECEIPTS = f"{HOME}/receipts"
SIGNERS = f"{HOME}/signers"
