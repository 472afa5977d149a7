"""The paths of tallymark's own files in a repository that uses it."""

CONFIG_PATH = "tallymark.yaml"
AGENTS_FILE = "AGENTS.md"
# What some coding agents read in place of AGENTS.md. They are often copies of it, or of each other.
VENDOR_AGENT_FILES = ("CLAUDE.md", "GEMINI.md")
AGENT_FILES = (AGENTS_FILE, *VENDOR_AGENT_FILES)
BUNDLE_PATH = "tools/tallymark.pyz"  # A committed copy of tallymark, so that a clone needs nothing installed.
CHECK_SCRIPT = "check_agents.py"  # The script that runs the bundle.
WORKFLOW_PATH = ".github/workflows/tallymark.yml"
WEEKLY_WORKFLOW_PATH = ".github/workflows/tallymark-weekly.yml"

# The text that tells tallymark's check_agents.py apart from another program of that name.
CHECK_SCRIPT_SIGNATURE = f"It runs tallymark from {BUNDLE_PATH},".encode()
# The SHA-256 of each version of that script that a release has written, without its white space.
CHECK_SCRIPT_DIGESTS = ("bc6301fc86324fed8c311015b6f92125423b5805c23bfdb449ebcc330a96c67e",)

TALLYMARK_DIR = ".tallymark"
RECEIPTS_DIR = f"{TALLYMARK_DIR}/receipts"
SIGNERS_PATH = f"{TALLYMARK_DIR}/signers"  # The public keys that are trusted to sign receipts.
