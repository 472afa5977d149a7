"""Validate and normalize the URLs of git repositories."""

import re

from tallymark.util.regexes import lazy_regex

_FETCHABLE = lazy_regex(
    r"(?:https|ssh)://(?!-)[^\s/]+/\S+|file://.+|\w[\w.-]*@\w[\w.-]*:(?!:)\S+|\w[\w.-]*:(?![:/])\S+|/.+|[A-Za-z]:[\\/].+"
)


def is_fetchable_url(address: str) -> bool:
    """Whether it is an https, ssh or file address. That keeps out git's options and its remote helpers."""
    return _FETCHABLE.fullmatch(address) is not None


def normalize_git_url(address: str) -> str:
    """`github.com/acme/widget`, for each way to spell that repository's address."""
    bare = re.sub(r"^(?:\w+://)?(?:[^/@]+@)?", "", address.replace("\\", "/"))
    return bare.replace(":", "/").rstrip("/").removesuffix(".git").rstrip("/").lower()


def strip_url_credentials(text: str) -> str:
    return re.sub(r"(?<=://)[^/\s@]+@", "", text)
