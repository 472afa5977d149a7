"""Fetch objects that this clone lacks, without moving any ref. A fetch that fails leaves them missing."""

from collections.abc import Sequence

from tallymark.git.client import Git
from tallymark.git.objects import OBJECTS_PER_FETCH, list_missing_objects
from tallymark.git.transfer import (
    FETCH_ARGUMENTS,
    NO_MAINTENANCE_OPTIONS,
    OBJECT_FETCH_ARGUMENTS,
    USER_PROTOCOLS,
    TransferRunner,
)
from tallymark.session.snapshots import Snapshot


def fetch_commit(snapshot: Snapshot, commit: str) -> None:
    """Fetch a commit by its hash. After a force push no ref reaches the old tip, but a remote keeps it for a while."""
    _fetch(snapshot, f"the base {commit[:7]}", FETCH_ARGUMENTS, [commit])


def fetch_blobs(snapshot: Snapshot, blob_ids: Sequence[str]) -> None:
    """Fetch those of the blobs that a partial clone lacks. Git itself would make one request for each."""
    missing = list_missing_objects(snapshot.repository.without_fetching().git, blob_ids)
    arguments = (*OBJECT_FETCH_ARGUMENTS, "--filter=blob:none")
    for start in range(0, len(missing), OBJECTS_PER_FETCH):
        _fetch(snapshot, "old versions of the record", arguments, missing[start : start + OBJECTS_PER_FETCH])


def _fetch(snapshot: Snapshot, label: str, arguments: Sequence[str], hashes: Sequence[str]) -> None:
    session = snapshot.session
    remote = session.default_branches.remote
    if remote is None or session.options.network == "offline":
        return
    transfers = TransferRunner(session.workers.supervisor, snapshot.config.timeout, USER_PROTOCOLS)
    git = Git(snapshot.repository.root, *NO_MAINTENANCE_OPTIONS)
    with session.options.track_progress(f"a fetch of {label}"):
        transfers.run(git, *arguments, "--", remote, *hashes)
