"""A repository that a record cites."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from tallymark.util.git_urls import normalize_git_url

_SHORT_HASH_LENGTH = 7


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


def is_same_commit(hash: str, other_hash: str) -> bool:
    """Tell whether one hash in lower case is the other, or a shorter form of it."""
    return hash.startswith(other_hash) or other_hash.startswith(hash)


def select_same_commits(hashes: Iterable[str], others: Iterable[str]) -> set[str]:
    """Return those of the hashes that are a form of one of the others. A form has at least seven digits."""
    others_by_start = defaultdict(set)
    for other in others:
        others_by_start[other[:_SHORT_HASH_LENGTH]].add(other)
    similar = ((hash, others_by_start[hash[:_SHORT_HASH_LENGTH]]) for hash in hashes)
    return {hash for hash, candidates in similar if any(is_same_commit(hash, other) for other in candidates)}
