"""Tell source files from prose, logs and scratch files."""

from tallymark.util.regexes import lazy_regex

# `notes.md`, `out.txt`, `.github/ci.yml`, `/dev/null` or `LICENSE`, but not `requirements.txt`.
_NON_CODE_PATH = lazy_regex(
    r"(?i)\.(?:md|mdx|rst|adoc|log|out|\w*ignore|diff|patch)\Z|(?<!requirements)(?<!cmakelists)\.txt\Z"
    r"|(?:\A|/)(?:\.claude|\.codex|\.git|\.github|dev(?=/\w+\Z))/|(?:\A|/)(?:license|readme|changelog)\Z"
)
# `/srv/app/.claude/worktrees/`. A worktree holds code, although it is under `.claude`.
_WORKTREE_PREFIX = lazy_regex(r".*\.claude/worktrees/")


def is_code_file(path: str, session_folder: str) -> bool:
    """Tell whether a change to this file can invalidate the result of a check. The folder is empty if unknown."""
    path = path.replace("\\", "/")
    folder = session_folder.replace("\\", "/").rstrip("/")
    if folder and path.startswith(f"{folder}/"):
        path = path.removeprefix(f"{folder}/")
    elif path.startswith(("/tmp/", "/private/tmp/", "/var/folders/", "$")):
        return False
    return not _NON_CODE_PATH.search(_WORKTREE_PREFIX.sub("", path[-500:]))
