"""Validate and normalize the URLs of git repositories."""

import re

from tallymark.util.regexes import lazy_regex

# Matches `https://host/repo`, `ssh://host/repo`, `file:///repo`, `git@host:repo`, `alias:repo` or an absolute path.
_FETCHABLE_URL = lazy_regex(
    r"(?:https|ssh)://(?!-)[^\s/]+/\S+|file://.+|\w[\w.-]*@\w[\w.-]*:(?!:)\S+|\w[\w.-]*:(?![:/])\S+|/.+|[A-Za-z]:[\\/].+"
)
# Matches the `ssh://git@` of `ssh://git@host/repo`. Either part may be absent.
_SCHEME_AND_USER = lazy_regex(r"^(?:\w+://)?(?:[^/@]+@)?")
# Matches the `user:password@` of `https://user:password@host/repo`.
_URL_CREDENTIALS = lazy_regex(r"(?<=://)[^/\s@]+@")
# Matches `acme/widget`.
_GITHUB_NAME = lazy_regex(r"[A-Za-z0-9][\w-]*/(?!\.+$)[\w.-]+", re.ASCII)
# Matches `gitlab.com/acme/widget`.
HOST_AND_PATH = lazy_regex(r"\w[\w-]*(?:\.[\w-]+)+/\S+")


def expand_git_address(name: str) -> str | None:
    """Return the address that git fetches for `owner/name`, `host/path` or an address, or None for anything else."""
    if _GITHUB_NAME.fullmatch(name):
        return f"https://github.com/{name.removesuffix('.git')}.git"
    if HOST_AND_PATH.fullmatch(name):
        return f"https://{name}"
    return name if is_fetchable_url(name) else None


def is_fetchable_url(address: str) -> bool:
    """Tell whether an address is an https, ssh or file address, and so is not a git option or a remote helper."""
    return _FETCHABLE_URL.fullmatch(address) is not None


def normalize_git_url(address: str) -> str:
    """Return one form, such as `github.com/acme/widget`, for all the ways to write a repository's address."""
    host_and_path = _SCHEME_AND_USER.sub("", address.replace("\\", "/"))
    return host_and_path.replace(":", "/").rstrip("/").removesuffix(".git").rstrip("/").lower()


def strip_url_credentials(text: str) -> str:
    """Remove the user name and password from each URL in a text."""
    return _URL_CREDENTIALS.sub("", text)
