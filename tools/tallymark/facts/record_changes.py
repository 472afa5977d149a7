"""Tell whether the files that can affect the entries, the checks or the receipts have changed."""

from tallymark.model.paths import CONFIG_PATH, TALLYMARK_DIR
from tallymark.parse.record_discovery import ADR_DIR_FILE, find_default_entry_path, list_entry_candidates
from tallymark.parse.selection import LEDGER_FILE, OTHER_RECORD_FILES
from tallymark.session.snapshots import Snapshot


def has_record_changes_between(snapshot: Snapshot, first: str, second: str) -> bool:
    """Tell whether one of those files differs between two commits."""
    repository = snapshot.repository
    if first == second or not _is_record_discovered(snapshot):
        return repository.has_changes_between(first, second, _list_watched_paths(snapshot))
    # A record that is gone may have been in a default place, in any letter case, which a literal path would miss.
    return _has_watched_path(snapshot, repository.git.run_lines("diff-tree", "-r", "-z", "--name-only", first, second))


def has_uncommitted_record_changes(snapshot: Snapshot) -> bool:
    """Tell whether one of those files differs from the snapshot's commit."""
    return _has_watched_path(snapshot, list(snapshot.tree.uncommitted_paths))


def _has_watched_path(snapshot: Snapshot, paths: list[str]) -> bool:
    if not paths:
        return False
    prefixes = tuple(f"{path}/".removeprefix("./") for path in _list_watched_paths(snapshot))
    if any(f"{path}/".startswith(prefixes) for path in paths):
        return True
    return _is_record_discovered(snapshot) and any(map(find_default_entry_path, paths))


def _is_record_discovered(snapshot: Snapshot) -> bool:
    """Tell whether the entries are looked for, since there is neither a setting nor a LEDGER.md."""
    return not snapshot.config.entries and LEDGER_FILE not in snapshot.tree.files


def _list_watched_paths(snapshot: Snapshot) -> set[str]:
    paths = [CONFIG_PATH, TALLYMARK_DIR, *OTHER_RECORD_FILES, *snapshot.record.entry_sources]
    if _is_record_discovered(snapshot):
        paths += [LEDGER_FILE, ADR_DIR_FILE, *list_entry_candidates(snapshot.tree)]
    resolved_paths = filter(None, map(snapshot.tree.resolve_symlinks, paths))
    return {*paths, *resolved_paths}
