"""Find the mentions that are older than their series, as a README's `E8` for an engine is when E1 is written."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from tallymark.model.entries import Entry
from tallymark.model.errors import CheckError
from tallymark.model.record import IdMention
from tallymark.parse.files import decode_text
from tallymark.session.snapshots import Snapshot
from tallymark.util.regexes import lazy_regex

# A series that starts later than this in the history of its file is not searched for.
_MAX_VERSIONS_READ = 20
# `E8`, `ADR #12`, `E2-A`. The group `whole` is the `E2` of the last.
_POSSIBLE_ID = lazy_regex(r"\b(?P<whole>[A-Za-z]++[- ]?#?[0-9]++[a-z]?)(?:-[A-Z])?\b")


def find_early_mentions(snapshot: Snapshot) -> frozenset[IdMention]:
    """Return the mentions of unknown ids that their documents had before the record had the first such entry."""
    record = snapshot.record
    mentions_by_series = defaultdict(list)
    for mention in record.mentions:
        is_doubtful = mention.key.is_numbered and not mention.is_retired and mention.key not in record.items_by_key
        if is_doubtful and mention.place.path not in record.entry_files and mention.key.series in record.entry_series:
            mentions_by_series[mention.key.series].append(mention)
    early_mentions: set[IdMention] = set()
    for series, mentions in mentions_by_series.items():
        entries = (entry for entry in record.entries if entry.key.series == series)
        with suppress(CheckError):  # Without the history, each mention is judged as it stands.
            if before := _load_commit_before_series(snapshot, min(entries, key=lambda entry: entry.key)):
                early_mentions.update(_select_mentions_in(before, mentions))
    return frozenset(early_mentions)


def _load_commit_before_series(snapshot: Snapshot, first_entry: Entry) -> Snapshot | None:
    """Return the last commit whose record lacks an entry's series, or None if the history does not show one."""
    repository = snapshot.repository.without_fetching()
    tip = snapshot.commit or repository.resolve_commit("HEAD")
    if not tip:
        return None
    arguments = ("--topo-order", "--reverse", "--end-of-options", tip, "--", first_entry.place.path)
    candidate = tip  # The series may not be committed yet.
    for commit in repository.git.run_lines("rev-list", *arguments)[:_MAX_VERSIONS_READ]:
        if _has_series(snapshot.snapshots.load_commit(commit), first_entry):
            parents = repository.read_parents(commit)
            candidate = parents[0] if parents else commit
            break
    before = snapshot.snapshots.load_commit(candidate)
    return None if _has_series(before, first_entry) else before


def _has_series(snapshot: Snapshot, entry: Entry) -> bool:
    return entry.key.series in snapshot.outline.entry_series


def _select_mentions_in(snapshot: Snapshot, mentions: Sequence[IdMention]) -> list[IdMention]:
    """Return the mentions whose ids their documents have in this snapshot too."""
    ids_by_path = {path: _read_possible_ids(snapshot, path) for path in {mention.place.path for mention in mentions}}
    return [mention for mention in mentions if mention.id in ids_by_path[mention.place.path]]


def _read_possible_ids(snapshot: Snapshot, path: str) -> set[str]:
    if not snapshot.tree.is_regular_file(path):
        return set()
    matches = _POSSIBLE_ID.finditer(decode_text(snapshot.tree.read(path)))
    return {id for match in matches for id in (match[0], match["whole"])}
