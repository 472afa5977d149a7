"""Get the loss events of the default branch, reading only the commits that the cache does not cover."""

from typing import TYPE_CHECKING, Any, NamedTuple

from tallymark.facts.default_branch import DefaultBranch
from tallymark.facts.merge_parents import list_published_commits
from tallymark.git.file_edits import read_file_edits
from tallymark.git.repository import Repository
from tallymark.git.walk import Commit
from tallymark.model.errors import UNSHALLOW_HINT, CheckError
from tallymark.model.paths import CONFIG_PATH
from tallymark.session.snapshots import Snapshot
from tallymark.system.disk_cache import DiskCache

if TYPE_CHECKING:
    from tallymark.facts.losses.events import LossEvent

_CACHE_NAME = "lost-entries"
_UNSEEN_LOSS = "so an entry that an earlier commit deleted would not be seen"


class _ScanState(NamedTuple):
    """What the commits up to `tip` have done."""

    tip: str | None = None
    config_commit: str | None = None  # The commit whose settings are in force. None until `append-only` is set.
    events: tuple[Any, ...] = ()  # The fields of each LossEvent.


class LossHistory(NamedTuple):
    """The loss events of a branch, the oldest first."""

    events: list["LossEvent"]
    error: CheckError | None = None  # Why some events may be missing.


def read_loss_history(snapshot: Snapshot, branch: DefaultBranch) -> LossHistory:
    """Return the events up to the branch's tip. What its published commits gave is cached."""
    repository = snapshot.repository
    is_temporary = snapshot.session.options.cloned_from is not None
    cache = None if is_temporary or repository.is_shallow else DiskCache(repository.root)
    key = [branch.name, *snapshot.session.options.entries]
    stored_key, stored_fields = (cache and cache.load(_CACHE_NAME)) or (None, ())
    cached_state = _ScanState(*stored_fields) if stored_key == key else _ScanState()
    commits, state = _list_unscanned_commits(snapshot, branch, cached_state)
    hashes = [commit.hash for commit in commits]
    published_count = hashes.index(branch.published_tip) + 1 if branch.published_tip in hashes else 0
    try:
        error = _check_shallow_start(snapshot, commits)
        state = _scan(snapshot, commits[:published_count], state)
        if cache and state != cached_state and state.tip == branch.published_tip:
            cache.store(_CACHE_NAME, [key, state])
        state = _scan(snapshot, commits[published_count:], state)
    except CheckError as read_error:
        error = _describe_read_error(snapshot, read_error)
    if not state.events:
        return LossHistory([], error)
    from tallymark.facts.losses.events import LossEvent

    return LossHistory([LossEvent(*fields) for fields in state.events], error)


def _list_unscanned_commits(
    snapshot: Snapshot, branch: DefaultBranch, state: _ScanState
) -> tuple[list[Commit], _ScanState]:
    """Return the commits after the state, and the state. If it is not on this branch, start from the first commit."""
    if state.tip == branch.tip:
        return [], state
    if state.tip:
        commits = list_published_commits(snapshot.repository, branch.name, branch.tip, after=state.tip)
        if commits and commits[0].parents[:1] == (state.tip,):
            return commits, state
    if _was_never_set(snapshot.repository, branch.tip):
        return [], _ScanState(branch.tip)
    return list_published_commits(snapshot.repository, branch.name, branch.tip), _ScanState()


def _was_never_set(repository: Repository, tip: str) -> bool:
    """Tell whether no tallymark.yaml has had the word `append-only`. This is quicker than listing the commits."""
    if repository.is_partial:  # The search would fetch old files one by one.
        return False
    return repository.find_first_commit_with(tip, "append-only", [CONFIG_PATH]) is None


def _scan(snapshot: Snapshot, commits: list[Commit], state: _ScanState) -> _ScanState:
    if not commits:
        return state
    repository = snapshot.repository.without_fetching()
    if state.config_commit is None and not read_file_edits(repository, commits, [CONFIG_PATH]):
        return state._replace(tip=commits[-1].hash)
    from tallymark.facts.losses.scan import scan_commits

    events, config_commit = scan_commits(snapshot, commits, state.config_commit)
    return _ScanState(commits[-1].hash, config_commit, (*state.events, *events))


def _check_shallow_start(snapshot: Snapshot, commits: list[Commit]) -> CheckError | None:
    """Return an error if a shallow clone's history starts after `append-only` was set."""
    repository = snapshot.repository
    if not repository.is_shallow or not commits or not repository.read_parents(commits[0].hash):
        return None
    try:
        is_set = snapshot.snapshots.load_commit(commits[0].hash).config.is_append_only_set
    except CheckError:
        is_set = True
    if not is_set:
        return None
    message = f"this shallow clone lacks commits since `append-only` was set, {_UNSEEN_LOSS}"
    return CheckError(message, UNSHALLOW_HINT, status="pending")


def _describe_read_error(snapshot: Snapshot, error: CheckError) -> CheckError:
    if snapshot.repository.is_partial:
        message = f"this partial clone lacks old versions of the record, {_UNSEEN_LOSS}"
        return CheckError(message, "check a clone that was made without --filter", status="pending")
    return CheckError(
        f"the record's history could not be read, {_UNSEEN_LOSS}: {error.message}", error.hint, status="pending"
    )
