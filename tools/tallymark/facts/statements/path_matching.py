"""Find the files and folders that a written path can mean."""

import posixpath
from collections.abc import Iterator

from tallymark.git.timeline import CommitSet, FileHistory
from tallymark.git.tree import Tree
from tallymark.util.globs import Glob

# An import such as `src/parser` leaves these out.
_IMPLIED_EXTENSIONS = (".ts", ".tsx", ".js", ".jsx", ".mjs", ".py", ".rs", ".go", ".rb", ".vue", ".md")


def list_exact_paths(document: str, written: str) -> list[str]:
    """Return a written path as read from the document's folder and from the root, if it stays in the repository."""
    from_root = posixpath.normpath(written.lstrip("/"))
    from_folder = posixpath.normpath(posixpath.join(posixpath.dirname(document), written.lstrip("/")))
    paths = [from_root] if written.startswith("/") else [from_folder, from_root]
    return [path for path in dict.fromkeys(paths) if path.partition("/")[0] not in ("..", ".")]


def strip_relative_prefix(written: str) -> str:
    """Return a path without the `/`, `./` or `../` at its start, and without a slash at its end."""
    return "/".join(name for name in posixpath.normpath(written).split("/") if name not in ("..", ".", ""))


def split_glob(word: str) -> tuple[str, str]:
    """Return the folder before a glob's first wildcard, and the rest. A path with no wildcard has no rest."""
    if "*" not in word:
        return word, ""
    folder, slash, _ = word.partition("*")[0].rpartition("/")
    return folder + slash, word.removeprefix(folder + slash)


def does_path_exist(tree: Tree, now: FileHistory, document: str, written: str) -> bool:
    """Tell whether a path in a document means something in a tree, of which `now` is the index."""
    # A path may lead through a symlink, or into a submodule.
    if any(tree.has_path(tree.resolve_symlinks(path)) for path in list_exact_paths(document, written)):
        return True
    return any(iter_matches(now, document, written))


def iter_matches(history: FileHistory, document: str, written: str) -> Iterator[str]:
    """Yield each file or folder that a path in a document can mean, the likeliest first. A folder ends in a slash.

    That is the path from the document's folder, from the root, or as the end of any path.
    """
    ending = strip_relative_prefix(written)
    if "*" in written:
        yield from _iter_glob_matches(history, ending)
        return
    suffixes = ["/", ""] if written.endswith("/") else ["", "/"]
    if "/" in written and not written.endswith("/") and "." not in posixpath.basename(written):
        suffixes += _IMPLIED_EXTENSIONS
    exact_paths = list_exact_paths(document, written)
    for suffix in suffixes:
        yield from (path + suffix for path in exact_paths if history.has_path(path + suffix))
    if ending and exact_paths and not written.startswith("/"):
        for suffix in suffixes:
            yield from history.iter_paths_ending_with(ending + suffix)


def _iter_glob_matches(history: FileHistory, pattern: str) -> Iterator[str]:
    """Yield the files that a glob matches, or that are in a folder that it matches. Only `*` is a wildcard."""
    longest_literal = max(pattern.split("*"), key=len).strip("/")
    escaped = pattern.replace("[", "[[]")
    globs = [Glob(f"**/{escaped}"), Glob(f"**/{escaped}/**")]
    for path in history.sorted_paths:
        if longest_literal in path and any(glob.matches(path) for glob in globs):
            yield path


def find_path_commits(history: FileHistory, path: str) -> CommitSet:
    """Return the commits that have a file, or a folder if the path ends in a slash."""
    if path.endswith("/"):
        return history.find_folder_commits(path.rstrip("/"))
    return history.find_file_commits(path)
