"""Resolve the name that a record gives a repository to the address at which git finds it."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress

from tallymark.model.errors import CheckError
from tallymark.model.repositories import CitedRepository
from tallymark.util.git_urls import HOST_AND_PATH, expand_git_address, normalize_git_url, strip_url_credentials
from tallymark.util.text import format_did_you_mean

_NAMES_OF_THIS_REPOSITORY = (".", "here", "this repository", "this repo")


class RepositoryResolver:
    """Resolves the name of a repository by this clone's remotes, the `repositories` setting, or as a GitHub name."""

    def __init__(
        self, remotes: Mapping[str, str], configured: Mapping[str, str], own_remotes: tuple[str, ...] = ()
    ) -> None:
        self._urls_by_remote = {remote: normalize_git_url(url) for remote, url in remotes.items()}
        self.configured_addresses = configured
        self.this_repository = CitedRepository("this repository", remotes=own_remotes or tuple(remotes))

    def resolve(self, name: str) -> CitedRepository:
        """Return the repository that a name or an address means, or raise CheckError if it means none."""
        if name in self.configured_addresses:
            address = self.configured_addresses[name]
            return self._find_among_remotes(name, address) or CitedRepository(name, address)
        if name.lower() in _NAMES_OF_THIS_REPOSITORY:
            return self.this_repository
        if repository := self._find_among_remotes(name, address=name):
            return repository
        for configured_name, address in self.configured_addresses.items():
            if normalize_git_url(name) == configured_name.lower() or _expand_name(name) == _expand_name(address):
                return self.resolve(configured_name)
        display_name = strip_url_credentials(name)
        if url := expand_git_address(name):
            return CitedRepository(display_name, url)
        raise CheckError(
            f"`{display_name}` names no repository{format_did_you_mean(name, self.configured_addresses)}",
            "write owner/name for GitHub, an https or ssh address, or a name from `repositories` in tallymark.yaml",
        )

    def _find_among_remotes(self, name: str, address: str) -> CitedRepository | None:
        """Return this repository under the given name, if the address is that of one or more of its remotes."""
        remotes = tuple(remote for remote, url in self._urls_by_remote.items() if _is_address_of_remote(address, url))
        return CitedRepository(strip_url_credentials(name), remotes=remotes) if remotes else None


class KnownRepositories:
    """This repository, and those that the settings or the Citations table name. Only these are cited everywhere."""

    def __init__(self, resolver: RepositoryResolver, listed_names: Iterable[str]) -> None:
        self._resolver = resolver
        self._by_address: dict[str, CitedRepository] = {}
        self._by_name: dict[str, CitedRepository | None] = {}
        self._listed_remotes: set[tuple[str, ...]] = set()
        for name in dict.fromkeys([*resolver.configured_addresses, *listed_names]):
            with suppress(CheckError):  # The row that has this name reports it.
                repository = resolver.resolve(name)
                self._by_address.setdefault(repository.normalized_address, repository)
                self._listed_remotes.add(repository.remotes)

    def find(self, name: str) -> CitedRepository | None:
        """Return the known repository that a name means, or None. `widget` may stand for `acme/widget`."""
        if name not in self._by_name:
            self._by_name[name] = self._resolve(name)
        return self._by_name[name]

    def _resolve(self, name: str) -> CitedRepository | None:
        try:
            repository = self._resolver.resolve(name)
        except CheckError:
            namesakes = [known for address, known in self._by_address.items() if address.endswith(f"/{name.lower()}")]
            return namesakes[0] if len(namesakes) == 1 else None
        if not repository.is_this_repository:
            return self._by_address.get(repository.normalized_address)
        is_own = set(repository.remotes) & set(self._resolver.this_repository.remotes)
        return repository if is_own or repository.remotes in self._listed_remotes else None


def _expand_name(name: str) -> str:
    """Return a name or an address in normalized form, with the host that `owner/name` implies."""
    return normalize_git_url(expand_git_address(name) or name).removeprefix("www.")


def _is_address_of_remote(address: str, remote_url: str) -> bool:
    """Tell whether a remote's normalized URL ends with an address. If the address has a host, that must fit too."""
    address = normalize_git_url(address).removeprefix("www.")
    if not HOST_AND_PATH.fullmatch(address):
        return f"/{remote_url}".endswith("/" + address.lstrip("/"))
    host, _, path = address.partition("/")
    remote_host, _, _ = remote_url.partition("/")
    return remote_url.endswith(f"/{path}") and _can_stand_for_host(remote_host, host)


def _can_stand_for_host(remote_host: str, host: str) -> bool:
    """Tell whether the first part of a remote's URL may mean a host."""
    if "." not in remote_host.strip("."):
        return True  # A folder, or an ssh alias such as `work`, may stand for any host.
    # For `github.com`, this also matches `ssh.github.com` and an ssh alias such as `github.com-work`.
    host_pattern = rf"(?:ssh\.|www\.)?{re.escape(host)}(?:-[\w-]+)?"
    return re.fullmatch(host_pattern, remote_host) is not None
