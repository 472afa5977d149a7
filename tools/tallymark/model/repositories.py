"""A repository that a record cites."""

from typing import NamedTuple

from tallymark.util.git_urls import normalize_git_url


class CitedRepository(NamedTuple):
    """This repository or another one, as `RepositoryResolver` resolves it from a name."""

    name: str  # What messages call it.
    address: str = ""  # Where git can fetch it. Empty for this repository.
    remotes: tuple[str, ...] = ()  # For this repository, the remotes that the name stands for.

    @property
    def is_this_repository(self) -> bool:
        return not self.address

    @property
    def normalized_address(self) -> str:
        """The address in the form in which addresses are compared."""
        return normalize_git_url(self.address)
