"""A repository that a record cites."""

from typing import NamedTuple

from tallymark.util.git_urls import identity


class Home(NamedTuple):
    """A repository that is cited. It is this one if it has `remotes`, or has no `address`."""

    name: str
    address: str = ""
    remotes: tuple[str, ...] = ()

    @property
    def own(self) -> bool:
        return not self.address

    @property
    def identity(self) -> str:
        return identity(self.address)
