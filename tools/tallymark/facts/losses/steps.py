"""List the commits of the default branch that were made under `append-only`, and select those worth comparing."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from tallymark.facts.losses.old_snapshots import OldSnapshotLoader
from tallymark.facts.losses.prefilter import LossPrefilter
from tallymark.facts.merge_parents import select_merges_of_unknown_direction
from tallymark.facts.missing_objects import fetch_blobs
from tallymark.facts.record_switch import is_outside_usual_places
from tallymark.git.file_edits import FileEdit, read_file_edits
from tallymark.git.tree import Blob, raise_if_error
from tallymark.git.walk import Commit, read_blobs
from tallymark.model.config import AppendOnlyMode, Config
from tallymark.model.document import is_markdown
from tallymark.model.errors import CheckError
from tallymark.model.paths import CONFIG_PATH
from tallymark.parse.record_places import list_places
from tallymark.parse.selection import LEDGER_FILE
from tallymark.parse.usual_places import ADR_DIR_FILE, USUAL_PLACES, find_usual_place, list_usual_places
from tallymark.session.snapshots import Snapshot


class Settings(NamedTuple):
    """The settings that are in force at a commit, and the commit that they were read from."""

    commit: str
    config: Config


class Step(NamedTuple):
    """A commit of the default branch, to be compared with its published parent."""

    commit: Commit
    old_settings: Settings
    new_settings: Settings
    is_direction_unknown: bool = False  # True for a merge of which either parent may be the published one.

    @property
    def mode(self) -> AppendOnlyMode:
        """What the commit must keep. Words are frozen only if they were in the parent, and ids if in either."""
        old_mode = self.old_settings.config.append_only
        if old_mode == "off" and self.new_settings.config.append_only != "off":
            return "ids"
        return old_mode


def list_append_only_steps(
    snapshot: Snapshot, commits: Sequence[Commit], settings: Settings | None
) -> tuple[list[Step], Settings | None]:
    """Return the steps from the commit that set `append-only` on, and the settings of the last commit.

    `settings` are those before the first commit. Both are None until `append-only` has been set. Where tallymark.yaml
    cannot be read, the last readable settings stay in force.
    """
    loader = OldSnapshotLoader(snapshot.snapshots)
    edits_by_commit = read_file_edits(snapshot.repository.without_fetching(), commits, [CONFIG_PATH])
    _fetch_missing_blobs(snapshot, edits_by_commit.values())
    unknown_merges = select_merges_of_unknown_direction(snapshot.repository, commits)
    steps = []
    for commit in commits:
        old_settings = settings
        if commit.hash in edits_by_commit:
            new_settings = _read_settings(loader, commit.hash)
            if new_settings and (settings or new_settings.config.is_append_only_set):
                settings = new_settings
        if settings and commit.parents:
            if old_settings is None:  # This is the commit that sets it.
                old_settings = _read_settings(loader, commit.parents[0]) or settings
            step = Step(commit, old_settings, settings, commit.hash in unknown_merges)
            if step.mode != "off":
                steps.append(step)
    return steps, settings


def _read_settings(loader: OldSnapshotLoader, commit: str) -> Settings | None:
    """Return a commit's settings, or None if they have a mistake. Raise CheckError if the clone lacks the file."""
    old_snapshot = loader.load(commit)
    if CONFIG_PATH in old_snapshot.tree.files:
        old_snapshot.tree.read(CONFIG_PATH)
    with suppress(CheckError):
        return Settings(commit, old_snapshot.config)
    return None


def select_suspect_steps(snapshot: Snapshot, steps: Sequence[Step]) -> list[Step]:
    """Return the steps that may have lost an entry, in their order."""
    sources = _list_sources(snapshot, steps)
    suspects = _select_steps_by_sources(snapshot, steps, sources)
    choices = _find_first_choices(snapshot, suspects)
    earlier_steps = steps[: max((index for index, step in enumerate(steps) if step.commit.hash in choices), default=0)]
    if earlier_steps and LEDGER_FILE in snapshot.tree.files:
        sources |= _list_discoverable_sources(snapshot, earlier_steps)
        suspects = _select_steps_by_sources(snapshot, steps, sources)
    return [
        step for step in suspects if step.commit.hash not in choices or not _replaces_unusual_record(snapshot, step)
    ]


def _find_first_choices(snapshot: Snapshot, suspects: Sequence[Step]) -> set[str]:
    """Return the commits that add LEDGER.md or set `entries`, where no setting named the entries before."""
    steps = [step for step in suspects if not step.old_settings.config.entries]
    commits = [step.commit for step in steps]
    edits_by_commit = read_file_edits(snapshot.repository.without_fetching(), commits, [LEDGER_FILE])
    additions = {commit for commit, edits in edits_by_commit.items() if edits[0].old is None}
    return additions | {step.commit.hash for step in steps if step.new_settings.config.entries}


def _replaces_unusual_record(snapshot: Snapshot, step: Step) -> bool:
    """Tell whether the commit replaces a record outside the usual places, which nobody had asked to freeze."""
    loader = OldSnapshotLoader(snapshot.snapshots)
    old = loader.load(step.commit.parents[0], step.old_settings.config)
    if not is_outside_usual_places(old.outline.entry_sources):
        return False
    new = loader.load(step.commit.hash, step.new_settings.config)
    return set(old.outline.entry_files).isdisjoint(new.outline.entry_files)


def _select_steps_by_sources(snapshot: Snapshot, steps: Sequence[Step], sources: set[str]) -> list[Step]:
    merges = (step for step in steps if step.is_direction_unknown)
    reversed_merges = [step._replace(commit=step.commit._replace(parents=step.commit.parents[1:])) for step in merges]
    suspect_hashes = _find_suspect_hashes(snapshot, steps, sources)
    suspect_hashes |= _find_suspect_hashes(snapshot, reversed_merges, sources)
    return [step for step in steps if step.commit.hash in suspect_hashes]


def _find_suspect_hashes(snapshot: Snapshot, steps: Sequence[Step], sources: set[str]) -> set[str]:
    """Return the commits that may have lost an entry of their first parent."""
    merge_hashes = {step.commit.hash for step in steps if len(step.commit.parents) > 1 or step.is_direction_unknown}
    commits = [step.commit for step in steps]
    edits_by_commit = read_file_edits(snapshot.repository.without_fetching(), commits, sources)
    _fetch_missing_blobs(snapshot, edits_by_commit.values())
    suspect_hashes = set()
    modifications: list[tuple[Step, FileEdit]] = []
    for step in reversed(steps):
        edits = edits_by_commit.get(step.commit.hash, [])
        if _changes_entry_settings(step) or any(_may_change_entry_files(edit, sources) for edit in edits):
            suspect_hashes.add(step.commit.hash)
        else:
            modifications += ((step, edit) for edit in edits if edit.old and _may_hold_entries(edit.path, sources))
    prefilter = LossPrefilter(snapshot)
    contents = _read_versions(snapshot, [edit for _, edit in modifications])
    for (step, edit), (old, new) in zip(modifications, contents, strict=True):
        # A merge can drop an entry and keep its id, which looks like a rewording.
        mode: AppendOnlyMode = "text" if step.commit.hash in merge_hashes else step.mode
        if prefilter.may_lose_entry(edit.path, _find_source(edit.path, sources), old, new, mode):
            suspect_hashes.add(step.commit.hash)
    return suspect_hashes


def _list_sources(snapshot: Snapshot, steps: Sequence[Step]) -> set[str]:
    """Return the files and folders that may have held entries in one of the steps."""
    sources = set(snapshot.record.entry_sources)
    for step in steps:
        for settings in (step.old_settings, step.new_settings):
            sources.update(settings.config.entries or (LEDGER_FILE, ADR_DIR_FILE, *USUAL_PLACES))
    if LEDGER_FILE in sources and LEDGER_FILE not in snapshot.tree.files:
        sources.update(_list_discoverable_sources(snapshot, steps))
    return {*sources, *filter(None, map(snapshot.tree.resolve_symlinks, sources))}


def _list_discoverable_sources(snapshot: Snapshot, steps: Sequence[Step]) -> set[str]:
    """Return the places that these steps changed, and where a record may have been found without a setting."""
    commits = [step.commit for step in steps if not step.old_settings.config.entries]
    edits_by_commit = read_file_edits(snapshot.repository.without_fetching(), commits, paths=())
    paths = {edit.path for edits in edits_by_commit.values() for edit in edits}
    folders, logs, documents = list_places(paths)
    usual_places = [*list_usual_places(snapshot.tree), *filter(None, map(find_usual_place, paths))]
    return {*usual_places, *(folder or "." for folder in folders), *logs, *documents}


def _changes_entry_settings(step: Step) -> bool:
    """Tell whether the commit's settings select other files than its parent's."""
    old = step.old_settings.config
    new = step.new_settings.config
    return old.entries.keys() != new.entries.keys() or old.exclude != new.exclude


def _may_change_entry_files(edit: FileEdit, sources: set[str]) -> bool:
    """Tell whether an edit may change which files hold the entries, as a deletion or a new LEDGER.md does."""
    if edit.path == ADR_DIR_FILE:
        return True
    if edit.old is None:
        return edit.path in sources
    is_plain_edit = edit.new is not None and edit.old.is_regular_file and edit.new.is_regular_file
    return not is_plain_edit and _may_hold_entries(edit.path, sources)


def _may_hold_entries(path: str, sources: set[str]) -> bool:
    return path in sources or is_markdown(path)


def _find_source(path: str, sources: set[str]) -> str:
    """Return the path if it is a source, or else the nearest folder above it that is one."""
    while path and path not in sources:
        path, _, _ = path.rpartition("/")
    return path or "."


def _fetch_missing_blobs(snapshot: Snapshot, edit_lists: Iterable[list[FileEdit]]) -> None:
    if snapshot.repository.is_partial:
        edits = (edit for edits in edit_lists for edit in edits if is_markdown(edit.path) or edit.path == CONFIG_PATH)
        fetch_blobs(snapshot, sorted({blob.object_id for edit in edits for blob in (edit.old, edit.new) if blob}))


def _read_versions(snapshot: Snapshot, edits: Sequence[FileEdit]) -> Iterator[tuple[bytes, bytes]]:
    """Yield the old and the new contents of each edit. The newest comes first, so its old version is read once."""
    blobs: list[Blob] = []
    is_new_version_held = []
    held_blobs: dict[str, Blob | None] = {}
    for edit in edits:
        is_held = held_blobs.get(edit.path) == edit.new
        is_new_version_held.append(is_held)
        wanted_blobs = [edit.old] if is_held else [edit.new, edit.old]
        blobs += filter(None, wanted_blobs)
        held_blobs[edit.path] = edit.old
    stream = (raise_if_error(data) for _, data in read_blobs(snapshot.repository, blobs))
    held_contents: dict[str, bytes] = {}
    for edit, is_held in zip(edits, is_new_version_held, strict=True):
        new = held_contents[edit.path] if is_held else next(stream)
        held_contents[edit.path] = next(stream)
        yield held_contents[edit.path], new
