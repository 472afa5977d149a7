"""Read the base, which is the published commit that a snapshot is compared with, and what earlier commits lost."""

from contextlib import suppress
from typing import TYPE_CHECKING

from tallymark.facts.base_commit import BaseChoice, choose_base
from tallymark.facts.default_branch import DefaultBranch
from tallymark.facts.merge_parents import find_entries_dropped_by_merge, find_published_parent
from tallymark.facts.record_changes import has_record_changes_between, has_uncommitted_record_changes
from tallymark.facts.record_switch import find_record_switch
from tallymark.facts.renames import RenameFinder
from tallymark.git.history import DEFAULT_BRANCH_NAMES
from tallymark.model.config import choose_stricter_mode
from tallymark.model.errors import CheckError
from tallymark.model.facts import Base
from tallymark.model.ids import IdKey
from tallymark.model.paths import CONFIG_PATH
from tallymark.session.snapshots import Snapshot

if TYPE_CHECKING:
    from tallymark.facts.losses.events import LossEvent
    from tallymark.facts.losses.history import LossHistory


def read_base(snapshot: Snapshot, renames: RenameFinder) -> Base:
    """Return the base of a snapshot, with what it freezes and the reasons for anything that cannot be compared."""
    choice = choose_base(snapshot)
    if choice.commit is None or snapshot.commit is None:
        return Base(comparison_errors=_select_relevant_errors(snapshot, choice.errors))
    try:
        base = _load_base_with_allowed_edits(snapshot, choice.commit, choice.branch, renames)
        if snapshot.config.append_only != "off":
            base = base._replace(
                dropped_entries=find_entries_dropped_by_merge(snapshot, snapshot.commit, choice.commit)
            )
        base = base._replace(
            comparison_errors=(*choice.errors, *base.comparison_errors),
            base_after_push=_read_base_after_push(snapshot, choice, renames),
            keys_on_other_remotes=_find_keys_on_other_remotes(snapshot),
        )
        return _add_lasting_losses(snapshot, choice, base, renames)
    except CheckError as error:
        message = f"the record was not compared with the base {choice.commit[:7]}: {error.message}"
        pending = CheckError(message, "name another commit with --base", status="pending")
        return Base(choice.commit, comparison_errors=(pending,))


def read_upstream_base(snapshot: Snapshot) -> Base:
    """Return just enough of the base to tell which ids the default branches have taken."""
    base = Base()
    with suppress(CheckError):
        base_commit, branch, _ = choose_base(snapshot)
        if base_commit and _has_diverged(snapshot, base_commit, branch):
            base = _load_base(snapshot, base_commit, branch)._replace(commit=None)
    return base._replace(keys_on_other_remotes=_find_keys_on_other_remotes(snapshot))


def read_retired_keys(snapshot: Snapshot, renames: RenameFinder) -> frozenset[IdKey]:
    """Return the keys of the frozen entries that were deleted, and that a newer entry names."""
    record = snapshot.record
    if not any(mention.place.path in record.entry_files for mention in record.mentions):
        return frozenset()  # These mentions are of missing ids only, so no entry names a deleted one.
    from tallymark.diff.entry_identity import find_deleted_entries
    from tallymark.diff.naming import find_new_naming_entry

    keys: set[IdKey] = set()
    with suppress(CheckError):
        choice = choose_base(snapshot)
        if choice.commit and (old_record := _load_base(snapshot, choice.commit, choice.branch).record):
            deleted_entries = find_deleted_entries(old_record, record)
            keys.update(entry.key for entry in deleted_entries if find_new_naming_entry(old_record, record, entry))
        if (history := _read_loss_history(snapshot, choice)) and history.events:
            from tallymark.facts.losses.outcomes import LossOutcomes

            keys |= LossOutcomes(snapshot, history.events, renames).list_named_deletions()
    return frozenset(keys)


def list_deletions(snapshot: Snapshot) -> list["LossEvent"]:
    """Return an event for each frozen entry that a commit has deleted, as far as the history can be read."""
    history = None
    with suppress(CheckError):
        history = _read_loss_history(snapshot, choose_base(snapshot))
    return [event for event in history.events if event.is_deletion] if history else []


def _select_relevant_errors(snapshot: Snapshot, errors: tuple[CheckError, ...]) -> tuple[CheckError, ...]:
    """Return the reasons why there is no base, if one matters. With no sign of a record, they are only notes."""
    record = snapshot.record
    if snapshot.config.append_only == "off" and not record.seals:
        return ()
    if record.is_empty and not record.entry_sources and not snapshot.config.is_append_only_set:
        return tuple(CheckError(error.message, error.hint, status="note") for error in errors)
    return errors


def _read_loss_history(snapshot: Snapshot, choice: BaseChoice) -> "LossHistory | None":
    """Return what the default branch's commits have lost, with those that are about to be pushed to it."""
    if not choice.commit or snapshot.config.append_only == "off":
        return None
    has_settings = CONFIG_PATH in snapshot.tree.files
    if not has_settings and (not snapshot.record.entry_sources or snapshot.repository.is_partial):
        return None  # Settings that were deleted would count, but are not worth a search of these histories.
    from tallymark.facts.losses.history import read_loss_history

    # With --base and no default branch, the history that leads to the base is taken as published.
    branch = choice.branch or DefaultBranch(DEFAULT_BRANCH_NAMES[0], choice.commit, choice.commit)
    if _will_be_default_tip(snapshot, choice):
        branch = branch._replace(tip=str(snapshot.commit))
    return read_loss_history(snapshot, branch)


def _add_lasting_losses(snapshot: Snapshot, choice: BaseChoice, base: Base, renames: RenameFinder) -> Base:
    """Return the base with the losses that still stand, and with the entries that have got frozen words back."""
    history = _read_loss_history(snapshot, choice)
    if history and history.error and not choice.errors:
        base = base._replace(comparison_errors=(*base.comparison_errors, history.error))
    if not history or not history.events:
        return base
    from tallymark.diff.entry_losses import find_entry_losses
    from tallymark.facts.losses.outcomes import LossOutcomes

    outcomes = LossOutcomes(snapshot, history.events, renames)

    def add_restored_keys(base: Base) -> Base:
        changed_keys = {loss.old_entry.key for loss in find_entry_losses(base, snapshot.record)}
        return base._replace(restored_keys=outcomes.select_restored_keys(changed_keys))

    published_tip = choice.branch.published_tip if choice.branch else choice.commit
    return add_restored_keys(base)._replace(
        lasting_losses=tuple(outcomes.list_lasting_losses(published_tip)),
        base_after_push=add_restored_keys(base.base_after_push) if base.base_after_push else None,
    )


def _read_base_after_push(snapshot: Snapshot, choice: BaseChoice, renames: RenameFinder) -> Base | None:
    """Return the base that a reader will have once the commit is pushed, if that differs from the present one.

    A reader cannot know where a push began, and so compares its last commit with that commit's parent.
    """
    if not choice.branch or not _will_be_default_tip(snapshot, choice) or has_uncommitted_record_changes(snapshot):
        return None
    parent = find_published_parent(snapshot, str(snapshot.commit), choice.branch.name)
    if parent is None or parent == choice.commit or not snapshot.repository.resolve_commit(parent):
        return None
    with suppress(CheckError):
        return _load_base_with_allowed_edits(snapshot, parent, choice.branch, renames)
    return None


def _will_be_default_tip(snapshot: Snapshot, choice: BaseChoice) -> bool:
    """Tell whether the commit is being pushed to the default branch, or is that branch's unpushed local tip."""
    repository = snapshot.repository
    branch = choice.branch
    if branch is None or snapshot.commit == branch.published_tip:
        return False
    if snapshot.session.options.push:
        return branch.tip == snapshot.commit
    return (
        snapshot.commit == repository.head
        and branch.name == repository.read_current_branch()
        and repository.is_ancestor(branch.tip, str(snapshot.commit))
    )


def _has_diverged(snapshot: Snapshot, base_commit: str, branch: DefaultBranch | None) -> bool:
    """Tell whether both the default branch's record and this work have moved on. Only then can their ids collide."""
    repository = snapshot.repository
    commit = str(snapshot.commit)
    if branch is None or branch.tip == commit:
        return False
    fork = repository.find_merge_base(commit, branch.tip)
    return (
        fork != branch.tip
        and (fork != commit or has_uncommitted_record_changes(snapshot))
        and has_record_changes_between(snapshot, base_commit, branch.tip)
    )


def _find_keys_on_other_remotes(snapshot: Snapshot) -> frozenset[IdKey]:
    """Return the ids that the default branch of another remote has started to use since this work left it."""
    repository = snapshot.repository
    keys: set[IdKey] = set()
    for remote, branch in repository.default_branches.items():
        if remote == snapshot.session.default_branches.remote or not snapshot.commit:
            continue
        fork = repository.find_merge_base(snapshot.commit, branch.commit)
        if fork and has_record_changes_between(snapshot, fork, branch.commit):
            with suppress(CheckError):
                old_keys = snapshot.snapshots.load_commit(fork).outline.items_by_key.keys()
                keys |= snapshot.snapshots.load_commit(branch.commit).outline.items_by_key.keys() - old_keys
    return frozenset(keys)


def _load_base_with_allowed_edits(
    snapshot: Snapshot, base_commit: str, branch: DefaultBranch | None, renames: RenameFinder
) -> Base:
    base = _load_base(snapshot, base_commit, branch)
    if not base.record:
        return base
    from tallymark.facts.allowed_edits import add_allowed_edits

    return add_allowed_edits(snapshot, base, renames)


def _load_base(snapshot: Snapshot, base_commit: str, branch: DefaultBranch | None) -> Base:
    """Return the base at `base_commit`. Its record is loaded only if something has changed and a rule needs it."""
    repository = snapshot.repository
    commit = str(snapshot.commit)
    is_edited = has_uncommitted_record_changes(snapshot)
    if not is_edited and not has_record_changes_between(snapshot, base_commit, commit):
        return Base(base_commit)
    base_snapshot = _load_readable_commit(snapshot, base_commit)
    mode = choose_stricter_mode(snapshot.config.append_only, base_snapshot.config.append_only)
    upstream = None
    if branch and _has_diverged(snapshot, base_commit, branch):
        upstream = _load_readable_commit(snapshot, branch.tip).outline
    if mode == "off" and not upstream and not snapshot.record.seals:
        return Base(base_commit)
    old_record = base_snapshot.outline
    switch = find_record_switch(old_record, snapshot.record, base_commit) if mode != "off" else None
    if switch:  # That one finding stands for all the old entries, so the new record is compared with its own past.
        from tallymark.facts.losses.old_snapshots import OldSnapshotLoader

        config = base_snapshot.config._replace(entries=dict.fromkeys(snapshot.record.entry_sources))
        old_record = OldSnapshotLoader(snapshot.snapshots).load(base_commit, config).outline
    return Base(
        commit=base_commit,
        record=old_record,
        comparison_errors=(switch,) if switch else (),
        mode=mode,
        upstream=upstream,
        is_history_rewritten=not repository.is_ancestor(base_commit, commit),
    )


def _load_readable_commit(snapshot: Snapshot, commit: str) -> Snapshot:
    """Return the snapshot of a commit. If its settings have a mistake, it is read with the present ones."""
    old_snapshot = snapshot.snapshots.load_commit(commit)
    with suppress(CheckError):
        if old_snapshot.config:
            return old_snapshot
    from tallymark.facts.losses.old_snapshots import OldSnapshotLoader

    return OldSnapshotLoader(snapshot.snapshots).load(commit, snapshot.config)
