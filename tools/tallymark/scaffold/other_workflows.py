"""Find the workflows of a repository's own that run the checker, which those of `init` take the place of."""

from tallymark.git.tree import Tree
from tallymark.model.paths import WEEKLY_WORKFLOW_PATH, WORKFLOW_PATH
from tallymark.util.regexes import lazy_regex

# Matches `.github/workflows/verify.yml`.
_WORKFLOW_FILE = lazy_regex(r"\.github/workflows/[^/]+\.ya?ml")
# Matches "  run: python check_agents.py", but not a comment that names the script.
_SCRIPT_CALL = lazy_regex(r"(?m)^[^#\n]*?(?:python3? +|\./)check_agents\.py\b")


def list_other_workflows(tree: Tree) -> list[str]:
    """Return the workflows that run check_agents.py, but for the two that `init` writes."""
    paths = [path for path in tree.files if _WORKFLOW_FILE.fullmatch(path) and tree.is_regular_file(path)]
    contents = tree.read_all(path for path in paths if path not in (WORKFLOW_PATH, WEEKLY_WORKFLOW_PATH))
    texts = {path: data.decode(errors="replace") for path, data in contents if isinstance(data, bytes)}
    return sorted(path for path, text in texts.items() if _SCRIPT_CALL.search(text))
