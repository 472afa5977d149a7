"""A repository that a record cites."""

from typing import NamedTuple

from tallymark.util.git_urls import normalize_git_url


class CitedRepository(NamedTuple):
    """A repository that is cited. It is this one if it has `remotes`, or has no `address`."""

    name: str
    address: str = ""
    remotes: tuple[str, ...] = ()

    @property
    def is_this_repository(self) -> bool:
        return not self.address

    @property
    def normalized_address(self) -> str:
        return normalize_git_url(self.address)
