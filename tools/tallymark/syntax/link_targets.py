"""Take the target of a link apart, and resolve it to a path."""

import posixpath
from urllib.parse import unquote

from tallymark.util.regexes import lazy_regex

# Matches the URL of a file up to its branch or commit: `https://github.com/acme/w/blob/`,
# `https://gitlab.com/a/b/w/-/raw/`, `https://codeberg.org/acme/w/src/` or `https://raw.githubusercontent.com/acme/w/`.
FILE_URL_PATTERN = (
    r"https?://(?:raw\.githubusercontent\.com/(?P<github_name>[\w.-]++/[\w.-]++)"
    r"|(?P<address>[\w.-]++(?:/[\w.-]++){2,8}?)(?:/-)?/(?:blob|tree|raw|blame|edit|src))/"
)
# Matches an address that lacks its `https://`, such as `www.example.com` or `example.org/a`.
_HOST_NAME = lazy_regex(r"www\.|[\w-]+(?:\.[\w-]+)*\.(?:com|org|net|io|dev|edu|gov|ai|app)(?:[/#?]|$)")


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


def starts_with_host_name(target: str) -> bool:
    """Tell whether a relative target is a web address that lacks its scheme."""
    return _HOST_NAME.match(target) is not None


def normalize_label(label: str) -> str:
    """Return the form in which Markdown compares the labels of links and definitions."""
    return " ".join(label.casefold().split())
