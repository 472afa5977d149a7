"""Where a repository keeps what its gates need."""

BUNDLE_PATH = "tools/tallymark.pyz"
CHECK_SCRIPT = "check_agents.py"
WORKFLOW_PATH = ".github/workflows/tallymark.yml"

# The line by which our door is told from another program of that name.
CHECK_SCRIPT_SIGNATURE = f"It runs tallymark from {BUNDLE_PATH},".encode()
# The SHA-256 of each version of that script that a release has written, without its white space.
CHECK_SCRIPT_DIGESTS = ("bc6301fc86324fed8c311015b6f92125423b5805c23bfdb449ebcc330a96c67e",)
CONFIG_PATH = "tallymark.yaml"

TALLYMARK_DIR = ".tallymark"
RECEIPTS_DIR = f"{TALLYMARK_DIR}/receipts"
SIGNERS_PATH = f"{TALLYMARK_DIR}/signers"
