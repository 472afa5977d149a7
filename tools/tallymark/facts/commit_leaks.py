"""Search each commit of a range for leaks, which are texts that must not be published."""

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
    """A leak, and a commit that added a file with it."""

    commit: Commit
    leak: LocatedLeak


class CommitSearchResult(NamedTuple):
    """The result of searching a range of commits."""

    leaks: list[CommitLeak]  # Each leak of a file is listed once, at the first commit that has it.
    read_errors: list[CheckError]  # One for each file that could not be searched.


def search_commits_for_leaks(
    session: Session, config: Config, scope: DisclosureScope, commits: Sequence[Commit]
) -> CommitSearchResult:
    """Search each version of a file that the commits add. Each commit must come after its parents."""
    first_commits = _find_first_commits(session, config, scope, commits)
    searcher = LeakSearcher(scope, config.timeout)
    leaks: list[CommitLeak] = []
    read_errors: list[CheckError] = []
    progress = StepProgressLabel("the search of old files", len(first_commits))
    with session.options.track_progress(progress):
        for blob, data in read_blobs(session.repository, first_commits):
            progress.done_count += 1
            for path, commit in first_commits[blob].items():
                if isinstance(data, CheckError):
                    message = f"{path} at {commit.hash[:7]} is too large to search, or not here"
                    read_errors.append(CheckError(message, status="skip"))
                else:
                    source = to_searchable_source(path, data)
                    leaks += (CommitLeak(commit, leak) for leak in searcher.search_source(source))
    return CommitSearchResult(_keep_earliest_leaks(leaks, commits), read_errors)


def _find_first_commits(
    session: Session, config: Config, scope: DisclosureScope, commits: Sequence[Commit]
) -> dict[Blob, dict[str, Commit]]:
    """Map each blob that must be searched to its paths, and each path to the first commit that put the blob there."""
    first_commits: defaultdict[Blob, dict[str, Commit]] = defaultdict(dict)
    for commit, changes in zip(commits, iter_commit_changes(session.repository, commits), strict=True):
        for path in sorted(select_paths_to_search(changes, config, scope)):
            blob = changes[path]
            if blob and blob.is_regular_file:
                first_commits[blob].setdefault(path, commit)
    return first_commits


def _keep_earliest_leaks(leaks: list[CommitLeak], commits: Sequence[Commit]) -> list[CommitLeak]:
    """Return the first occurrence of each leak in each file, in the order of the commits."""
    positions = {commit.hash: index for index, commit in enumerate(commits)}
    earliest: dict[tuple[str, str], CommitLeak] = {}
    for occurrence in sorted(leaks, key=lambda occurrence: positions[occurrence.commit.hash]):
        earliest.setdefault((occurrence.leak.short_digest, occurrence.leak.place.path), occurrence)
    return list(earliest.values())
