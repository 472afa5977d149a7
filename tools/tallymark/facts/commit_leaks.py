"""Searching each commit of a range for what must not be published."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from tallymark.facts.leaks import Searcher, in_scope, searchable
from tallymark.git.tree import Blob
from tallymark.git.walk import Commit, changes_in, contents
from tallymark.model.config import Config, Disclosure
from tallymark.model.errors import Refusal
from tallymark.model.facts import Disclosed
from tallymark.session.session import Session
from tallymark.util.progress_labels import Steps


class CommitLeak(NamedTuple):
    commit: Commit
    leak: Disclosed


class CommitSearch(NamedTuple):
    """`leaks` has each leak of a file once, at the first commit that holds it. `gaps` are files that were not read."""

    leaks: list[CommitLeak]
    gaps: list[Refusal]


def search_commits(session: Session, config: Config, scope: Disclosure, commits: Sequence[Commit]) -> CommitSearch:
    """Search each version of a file that the commits add. Each commit must come after its parents."""
    first_commits: defaultdict[Blob, dict[str, Commit]] = defaultdict(dict)
    for commit, changes in zip(commits, changes_in(session.repository, commits), strict=True):
        for path in sorted(in_scope(changes, config, scope)):
            blob = changes[path]
            if blob and blob.is_regular_file:
                first_commits[blob].setdefault(path, commit)

    searcher = Searcher(scope, config.timeout)
    found: list[CommitLeak] = []
    gaps: list[Refusal] = []
    steps = Steps("the search of old files", len(first_commits))
    with session.options.watch(steps):
        for blob, data in contents(session.repository, first_commits):
            steps.done += 1
            for path, commit in first_commits[blob].items():
                if isinstance(data, Refusal):
                    message = f"{path} at {commit.hash[:7]} is too large to search, or not here"
                    gaps.append(Refusal(message, status="skip"))
                else:
                    found += (CommitLeak(commit, leak) for leak in searcher.disclosed(searchable(path, data)))

    order = {commit.hash: index for index, commit in enumerate(commits)}
    earliest: dict[tuple[str, str], CommitLeak] = {}
    for item in sorted(found, key=lambda item: order[item.commit.hash]):
        earliest.setdefault((item.leak.mark, item.leak.place.path), item)
    return CommitSearch(list(earliest.values()), gaps)
