"""Widen a sparse checkout, so that a file outside it can be written and then committed."""

import posixpath
from collections.abc import Iterable

from tallymark.git.tree import Tree
from tallymark.util.regexes import lazy_regex

# A character with a meaning in a sparse checkout's pattern, such as `*`.
_PATTERN_CHARACTER = lazy_regex(r"[*?\[\\ ]")


def include_in_sparse_checkout(tree: Tree, paths: Iterable[str]) -> None:
    """Check out those of the paths that a sparse checkout leaves out. A new file is taken to be like its neighbours."""
    if not tree.sparse_paths:
        return
    git = tree.repository.git
    outside_paths = [path for path in paths if _is_outside(tree, path)]
    if not outside_paths or not _is_enabled(tree, "core.sparseCheckout"):
        return
    if _is_enabled(tree, "core.sparseCheckoutCone"):
        patterns = sorted({posixpath.dirname(path) for path in outside_paths} - {""})
    else:
        patterns = ["/" + _PATTERN_CHARACTER.sub(r"\\\g<0>", path) for path in outside_paths]
    git.run("sparse-checkout", "add", "--stdin", stdin=patterns)


def _is_outside(tree: Tree, path: str) -> bool:
    if path in tree.files:
        return path in tree.sparse_paths
    folder = posixpath.dirname(path)
    is_folder_missing = not (tree.repository.root / folder).is_dir()
    return is_folder_missing or any(posixpath.dirname(other) == folder for other in tree.sparse_paths)


def _is_enabled(tree: Tree, setting: str) -> bool:
    return tree.repository.git.run_lines("config", "--type=bool", setting, ok_codes=(0, 1)) == ["true"]
