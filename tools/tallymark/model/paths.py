"""Where a repository keeps what its gates need."""

BUNDLE = "tools/tallymark.pyz"
DOOR = "check_agents.py"
WORKFLOW = ".github/workflows/tallymark.yml"

# The line by which our door is told from another program of that name.
DOOR_SIGNATURE = f"It runs tallymark from {BUNDLE},".encode()
# The SHA-256 of each version of that script that a release has written, without its white space.
DOOR_DIGESTS = ("bc6301fc86324fed8c311015b6f92125423b5805c23bfdb449ebcc330a96c67e",)
SETTINGS = "tallymark.yaml"

HOME = ".tallymark"
RECEIPTS = f"{HOME}/receipts"
SIGNERS = f"{HOME}/signers"
