"""Take the target of a link apart, and resolve it to a path."""

import posixpath
from urllib.parse import unquote


def split_target(target: str) -> tuple[str, str]:
    """Return the decoded path and anchor of a link's target. The query is dropped, and so is a text to highlight."""
    address, _, anchor = target.partition("#")
    return unquote(address.partition("?")[0]), unquote(anchor.partition(":~:")[0])


def resolve_target(source_path: str, target: str) -> tuple[str, str]:
    """Return the path from the repository's root, and the anchor, of a target in the file `source_path`."""
    address, anchor = split_target(target)
    if not address:
        return source_path, anchor
    return posixpath.normpath(posixpath.join(posixpath.dirname(source_path), address).lstrip("/")), anchor


def normalize_label(label: str) -> str:
    """Return the form in which Markdown compares the labels of links and definitions."""
    return " ".join(label.casefold().split())
