"""Look for the files that a row's NEEDS cell names."""

import glob
import os
from itertools import chain

from tallymark.facts.lfs_files import are_all_in_lfs
from tallymark.git.disk_state import is_lfs_pointer_file
from tallymark.git.tree import Tree
from tallymark.model.rows import Claim, Invariant
from tallymark.session.snapshots import Snapshot
from tallymark.util.globs import filter_by_globs


def has_needed_file(name: str, snapshot: Snapshot) -> bool:
    """Tell whether a command would find a path or glob. A pointer of Git LFS does not count as its file."""
    if snapshot.session.options.is_untrusted:
        return _is_in_tree(name, snapshot.tree) and not _names_lfs_file(name, snapshot)
    pattern = os.path.expandvars(os.path.expanduser(name))
    folder = snapshot.folder
    paths = chain([pattern], glob.iglob(pattern, root_dir=folder))
    if any(os.path.exists(folder / path) and not is_lfs_pointer_file(folder / path) for path in paths):
        return True
    is_sparse = not os.path.isabs(pattern) and bool(filter_by_globs([pattern], snapshot.tree.sparse_paths))
    return is_sparse and not _names_lfs_file(pattern, snapshot)


def needs_local_files(row: Claim | Invariant, snapshot: Snapshot) -> bool:
    """Tell whether a row's NEEDS name a file of the working tree that a copy of the tracked files would lack."""
    names = (need.name for need in row.prerequisites if need.kind == "file")
    inner_names = (name for name in names if not os.path.isabs(name) and not name.startswith(("~", "$")))
    return any(not _is_in_tree(name, snapshot.tree) or _names_lfs_file(name, snapshot) for name in inner_names)


def _names_lfs_file(path_or_glob: str, snapshot: Snapshot) -> bool:
    """Tell whether all the tracked files that a path or glob names are in Git LFS."""
    return snapshot.uses_filters and are_all_in_lfs(filter_by_globs([path_or_glob], snapshot.tree.files), snapshot)


def _is_in_tree(path_or_glob: str, tree: Tree) -> bool:
    """Tell whether a path or glob names a tracked file or folder. A path inside a submodule does not count."""
    path = tree.resolve_symlinks(path_or_glob)
    if path is None or (tree.is_submodule(path) and not path_or_glob.rstrip("/").endswith(path)):
        return False
    return tree.has_path(path) or bool(filter_by_globs([path], [*tree.files, *tree.folders]))
