"""Searching each commit of a range for what must not be published."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from tallymark.facts.leaks import LeakSearcher, select_paths_to_search, to_searchable_source
from tallymark.git.tree import Blob
from tallymark.git.walk import Commit, iter_commit_changes, read_blobs
from tallymark.model.config import Config, DisclosureScope
from tallymark.model.errors import CheckError
from tallymark.model.facts import LocatedLeak
from tallymark.session.session import Session
from tallymark.util.progress_labels import StepProgressLabel


class CommitLeak(NamedTuple):
    commit: Commit
    leak: LocatedLeak


class CommitSearchResult(NamedTuple):
    """`leaks` has each leak of a file once, at the first commit that holds it. `gaps` are files that were not read."""

    leaks: list[CommitLeak]
    read_errors: list[CheckError]


def search_commits_for_leaks(
    session: Session, config: Config, scope: DisclosureScope, commits: Sequence[Commit]
) -> CommitSearchResult:
    """Search each version of a file that the commits add. Each commit must come after its parents."""
    first_commits: defaultdict[Blob, dict[str, Commit]] = defaultdict(dict)
    for commit, changes in zip(commits, iter_commit_changes(session.repository, commits), strict=True):
        for path in sorted(select_paths_to_search(changes, config, scope)):
            blob = changes[path]
            if blob and blob.is_regular_file:
                first_commits[blob].setdefault(path, commit)

    searcher = LeakSearcher(scope, config.timeout)
    found: list[CommitLeak] = []
    gaps: list[CheckError] = []
    steps = StepProgressLabel("the search of old files", len(first_commits))
    with session.options.track_progress(steps):
        for blob, data in read_blobs(session.repository, first_commits):
            steps.done_count += 1
            for path, commit in first_commits[blob].items():
                if isinstance(data, CheckError):
                    message = f"{path} at {commit.hash[:7]} is too large to search, or not here"
                    gaps.append(CheckError(message, status="skip"))
                else:
                    found += (
                        CommitLeak(commit, leak) for leak in searcher.search_source(to_searchable_source(path, data))
                    )

    order = {commit.hash: index for index, commit in enumerate(commits)}
    earliest: dict[tuple[str, str], CommitLeak] = {}
    for item in sorted(found, key=lambda item: order[item.commit.hash]):
        earliest.setdefault((item.leak.short_digest, item.leak.place.path), item)
    return CommitSearchResult(list(earliest.values()), gaps)
