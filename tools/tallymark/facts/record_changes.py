"""Tell whether the files that can affect the entries, the checks or the receipts have changed."""

from tallymark.model.paths import CONFIG_PATH, TALLYMARK_DIR
from tallymark.parse.package_files import list_package_candidates
from tallymark.parse.record_discovery import RecordFinder
from tallymark.parse.record_places import list_places
from tallymark.parse.selection import LEDGER_FILE, OTHER_RECORD_FILES
from tallymark.parse.usual_places import ADR_DIR_FILE, find_usual_place, list_usual_places
from tallymark.session.snapshots import Snapshot


def has_record_changes_between(snapshot: Snapshot, first: str, second: str) -> bool:
    """Tell whether one of those files differs between two commits."""
    repository = snapshot.repository
    if first == second:
        return False
    # A record or a package's AGENTS.md that is gone may have been in any place, which a list of paths would miss.
    paths = repository.git.run_lines("diff-tree", "-r", "-z", "--name-only", first, second)
    return _has_watched_path(snapshot, paths, commits=[first, second])


def has_uncommitted_record_changes(snapshot: Snapshot) -> bool:
    """Tell whether one of those files differs from the snapshot's commit."""
    return _has_watched_path(snapshot, list(snapshot.tree.uncommitted_paths), commits=[snapshot.commit])


def _has_watched_path(snapshot: Snapshot, paths: list[str], commits: list[str | None]) -> bool:
    """Tell whether a changed path is one of those files, in the snapshot or in one of the commits."""
    if not paths:
        return False
    prefixes = tuple(f"{path}/".removeprefix("./") for path in _list_watched_paths(snapshot))
    if any(f"{path}/".startswith(prefixes) for path in paths) or list_package_candidates(paths):
        return True
    if not _is_record_discovered(snapshot):
        return False
    if any(map(find_usual_place, paths)):
        return True
    return any(list_places(paths)) and any(_has_other_sources(snapshot, commit) for commit in filter(None, commits))


def _has_other_sources(snapshot: Snapshot, commit: str) -> bool:
    """Tell whether the record that is found in a commit is not the snapshot's."""
    if commit == snapshot.commit and not snapshot.tree.uncommitted_paths:
        return False
    tree = snapshot.snapshots.load_commit(commit).tree
    sources, _ = RecordFinder(tree, snapshot.config.exclude, snapshot.parse).discover(should_name_others=False)
    return tuple(sources) != snapshot.record.entry_sources


def _is_record_discovered(snapshot: Snapshot) -> bool:
    """Tell whether the entries are looked for, since there is neither a setting nor a LEDGER.md."""
    return not snapshot.config.entries and LEDGER_FILE not in snapshot.tree.files


def _list_watched_paths(snapshot: Snapshot) -> set[str]:
    paths = [CONFIG_PATH, TALLYMARK_DIR, *OTHER_RECORD_FILES, *snapshot.record.entry_sources]
    if _is_record_discovered(snapshot):
        paths += [LEDGER_FILE, ADR_DIR_FILE, *list_usual_places(snapshot.tree)]
    resolved_paths = filter(None, map(snapshot.tree.resolve_symlinks, paths))
    return {*paths, *resolved_paths}
