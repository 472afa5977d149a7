"""Fetch objects that this clone lacks, without moving any ref. A fetch that fails leaves them missing."""

from collections.abc import Sequence

from tallymark.git.client import Git
from tallymark.git.transfer import NO_MAINTENANCE_OPTIONS, USER_PROTOCOLS, TransferRunner
from tallymark.session.snapshots import Snapshot

_FETCH_ARGUMENTS = ("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
_BLOBS_PER_FETCH = 400  # A command line of this many hashes fits on every system.


def fetch_commit(snapshot: Snapshot, commit: str) -> None:
    """Fetch a commit by its hash. After a force push no ref reaches the old tip, but a remote keeps it for a while."""
    _fetch(snapshot, f"the base {commit[:7]}", [commit], settings=(), options=())


def fetch_blobs(snapshot: Snapshot, blob_ids: Sequence[str]) -> None:
    """Fetch those of the blobs that a partial clone lacks. Git itself would make one request for each."""
    options = ("--objects", "--missing=allow-any", "--ignore-missing", "--stdin")
    lines = snapshot.repository.without_fetching().git.run_lines("rev-list", *options, stdin=blob_ids)
    present = set(map(str.strip, lines))
    missing = [blob_id for blob_id in blob_ids if blob_id not in present]
    settings = ("-c", "fetch.negotiationAlgorithm=noop")
    for start in range(0, len(missing), _BLOBS_PER_FETCH):
        batch = missing[start : start + _BLOBS_PER_FETCH]
        _fetch(snapshot, "old versions of the record", batch, settings, options=("--filter=blob:none",))


def _fetch(
    snapshot: Snapshot, label: str, hashes: Sequence[str], settings: Sequence[str], options: Sequence[str]
) -> None:
    session = snapshot.session
    remote = session.default_branches.remote
    if remote is None or session.options.network == "offline":
        return
    transfers = TransferRunner(session.workers.supervisor, snapshot.config.timeout, USER_PROTOCOLS)
    git = Git(snapshot.repository.root, *NO_MAINTENANCE_OPTIONS, *settings)
    with session.options.track_progress(f"a fetch of {label}"):
        transfers.run(git, *_FETCH_ARGUMENTS, *options, "--", remote, *hashes)
