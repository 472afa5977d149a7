"""Read the tag, branch or commit at which a dependency is taken from a git repository."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qsl

from tallymark.model.manifests import Declaration
from tallymark.parse.manifests.support import require_text
from tallymark.parse.manifests.versions import find_lowest_version
from tallymark.util.regexes import lazy_regex

_REF_KEYS = ("tag", "rev", "branch")
# `4b825dc`.
COMMIT_HASH = lazy_regex("[0-9a-f]{7,64}")
# A whole hash in an address, as in `https://example.com/a.git#4b825dc642cb6eb9a060e54bf8d69288fbee4904`.
_FULL_HASH = lazy_regex("(?<![^#/=])(?:[0-9a-f]{64}|[0-9a-f]{40})(?![^#&])")
# The version in a tag, with its `v`: `v1.2`, or the end of `widget-v1.2`, `release/1.2` or `@acme/widget@1.2`.
# After a name it needs a `v` or a dot, since a branch such as `fix-123` has no version.
_TAG_VERSION = lazy_regex(r"(?:.{0,200}?[@/_-](?=v[0-9]|[0-9]++\.[0-9]))??(?P<version>v?[0-9][^@/]*+)")


def find_ref_version(ref: str) -> str:
    """Return the version that a tag ends with, or an empty string for a commit or a name such as `main`."""
    match = _TAG_VERSION.fullmatch(ref)
    return match["version"] if match and not COMMIT_HASH.fullmatch(ref) else ""


def find_commit(address: str) -> str:
    """Return the whole commit hash that is a part of an address, or an empty string."""
    match = _FULL_HASH.search(address)
    return match[0] if match else ""


def find_table_ref(table: Mapping[str, Any]) -> str:
    """Return the ref in a table such as `{ git = "...", tag = "v1.2" }`, as Cargo, Poetry and uv write it."""
    return next((require_text(table[key]) for key in _REF_KEYS if key in table), "")


def find_query_ref(address: str) -> str:
    """Return the ref in an address such as `git+https://example.com/a?tag=v1.2#4b825dc`, from a lock file."""
    query = address.partition("#")[0].partition("?")[2]
    return find_table_ref(dict(parse_qsl(query)))


def apply_ref(declaration: Declaration, ref: str, written: str | None = None) -> Declaration:
    """Return a dependency as one that is taken from git at this ref. `written` is the text that has the ref."""
    return declaration._replace(
        constraint=written or ref,
        version=find_lowest_version(find_ref_version(ref)),
        syntax="git-ref",
        ref=ref,
        commit=find_commit(ref),
    )
