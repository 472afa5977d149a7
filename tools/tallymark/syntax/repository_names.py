"""From the name that a record gives a repository to the address at which git finds it."""

import re
from collections.abc import Mapping

from tallymark.model.errors import CheckError
from tallymark.model.repositories import CitedRepository
from tallymark.util.git_urls import is_fetchable_url, normalize_git_url, strip_url_credentials
from tallymark.util.regexes import lazy_regex
from tallymark.util.text import format_did_you_mean

_GITHUB_NAME = lazy_regex(r"[A-Za-z0-9][\w-]*/(?!\.+$)[\w.-]+", re.ASCII)
_ON_A_HOST = lazy_regex(r"\w[\w-]*(?:\.[\w-]+)+/\S+")


def _spelled_out(name: str) -> str:
    return ("github.com/" if _GITHUB_NAME.fullmatch(name) else "") + normalize_git_url(name).removeprefix("www.")


def _names(name: str, remote: str) -> bool:
    """Whether a remote's address ends with the name. One that gives a host is not true of another host."""
    wanted = normalize_git_url(name).removeprefix("www.")
    if not _ON_A_HOST.fullmatch(wanted):
        return f"/{remote}".endswith("/" + wanted.lstrip("/"))
    (host, _, path), there = wanted.partition("/"), remote.partition("/")[0]
    # A folder, an ssh alias such as `work` or `github.com-work`, and `ssh.github.com` may all stand for the host.
    may_be_it = "." not in there.strip(".") or re.fullmatch(rf"(?:ssh\.|www\.)?{re.escape(host)}(?:-[\w-]+)?", there)
    return remote.endswith(f"/{path}") and bool(may_be_it)


class RepositoryResolver:
    """The repositories that a record can name: this one by its remotes, the configured ones, and GitHub's."""

    def __init__(self, remotes: Mapping[str, str], configured: Mapping[str, str]) -> None:
        self._remotes = {name: normalize_git_url(url) for name, url in remotes.items()}
        self.configured_addresses = configured
        self.this_repository = CitedRepository(
            "this repository", remotes=("origin",) if "origin" in remotes else tuple(remotes)
        )

    def resolve(self, name: str) -> CitedRepository:
        if name in self.configured_addresses:
            return self._own(name, self.configured_addresses[name]) or CitedRepository(
                name, self.configured_addresses[name]
            )
        if name.lower() in (".", "here", "this repository", "this repo"):
            return self.this_repository
        if own := self._own(name, name):
            return own
        for label, address in self.configured_addresses.items():
            if normalize_git_url(name) == label.lower() or _spelled_out(name) == _spelled_out(address):
                return self.resolve(label)
        if _GITHUB_NAME.fullmatch(name):
            return CitedRepository(name, f"https://github.com/{name.removesuffix('.git')}.git")
        if _ON_A_HOST.fullmatch(name) or is_fetchable_url(name):
            return CitedRepository(
                strip_url_credentials(name), f"https://{name}" if _ON_A_HOST.fullmatch(name) else name
            )
        raise CheckError(
            f"`{strip_url_credentials(name)}` names no repository"
            f"{format_did_you_mean(name, self.configured_addresses)}",
            "write owner/name for GitHub, an https or ssh address, or a name from `repositories` in tallymark.yaml",
        )

    def _own(self, name: str, address: str) -> CitedRepository | None:
        remotes = tuple(remote for remote, known in self._remotes.items() if _names(address, known))
        return CitedRepository(strip_url_credentials(name), remotes=remotes) if remotes else None
