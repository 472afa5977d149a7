"""Test paths against the .gitignore files of a tree."""

import os
import posixpath
from collections.abc import Collection

from tallymark.git.client import NO_HOOKS_OPTIONS, Git
from tallymark.git.tree import Tree
from tallymark.system.workers import Workers


def find_ignored_paths(tree: Tree, paths: Collection[str], workers: Workers) -> set[str]:
    """Return those of the paths that a tracked .gitignore ignores. A folder's path ends in a slash.

    Git is asked in an empty repository, so that no rule which only this user or this clone has can change the answer.
    """
    paths = [path for path in paths if _is_plain_path(path.rstrip("/"))]
    folders = {""} | {path[:index] for path in paths for index, character in enumerate(path) if character == "/"}
    rule_files = sorted(filter(tree.is_regular_file, (posixpath.join(folder, ".gitignore") for folder in folders)))
    if not rule_files or not paths:
        return set()
    root = workers.scratch_folder / f"ignore-{os.urandom(8).hex()}"
    root.mkdir()
    for path, data in tree.read_all(rule_files):
        if isinstance(data, bytes):
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_bytes(data)
    settings = (*NO_HOOKS_OPTIONS, "-c", f"core.excludesFile={os.devnull}", "-c", "core.ignoreCase=false")
    git = Git(root, *settings, env={"GIT_LITERAL_PATHSPECS": "0"})  # check-ignore rejects it, and expands no glob.
    git.run("init", "--quiet", "--template=")
    # The `./` keeps a leading colon from being read as the magic of a pathspec.
    ignored = git.run_lines("check-ignore", "--stdin", "-z", stdin=(f"./{path}" for path in paths), ok_codes=(0, 1))
    return {path.removeprefix("./") for path in ignored}


def _is_plain_path(path: str) -> bool:
    """Tell whether a path stays inside a folder that it is joined to, on any system, and keeps out of `.git`."""
    names = path.lower().split("/")
    return not any(name in ("", ".", "..", ".git") or "\\" in name or ":" in name or "\0" in name for name in names)
