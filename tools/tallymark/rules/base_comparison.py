"""Compare a record with its base, for the `append-only` rule."""

from collections.abc import Iterator

from tallymark.diff.entry_identity import EntryMatcher, find_deleted_entries
from tallymark.diff.seals import find_deleted_seals
from tallymark.diff.text_changes import Rewording, find_rewordings
from tallymark.diff.weakened_checks import find_weakened_rows, find_weakened_settings, find_weakened_verdicts
from tallymark.model.entries import Entry
from tallymark.model.facts import Base
from tallymark.model.findings import Finding, FindingStatus, Place
from tallymark.model.ids import IdKey, parse_id
from tallymark.model.paths import CONFIG_PATH
from tallymark.model.record import Record
from tallymark.model.relations import BACKWARD_PHRASES
from tallymark.model.rows import Seal
from tallymark.rules.evidence_support import ID_OR_WORD
from tallymark.util.text import format_list, shorten


def check_after_push(record: Record, base_after_push: Base, failed_ids: set[str | None]) -> Iterator[Finding]:
    """Warn of the further failures that a reader, who has another base, will get once this commit is pushed."""
    ids = [
        str(finding.id)
        for finding in compare_with_base(record, base_after_push)
        if finding.status == "fail" and finding.id not in failed_ids
    ]
    if ids:
        message = f"once this is pushed, a reader will compare it with its parent, and fail it for {format_list(ids)}"
        hint = "squash it into the commit that it corrects, or add a commit on top"
        yield Finding(rule="append-only", status="pending", message=message, id=ids[0], hint=hint)


def compare_with_base(record: Record, base: Base) -> Iterator[Finding]:
    """Report each entry, seal and check of the base that the record has lost, reworded or weakened."""
    old_record = base.record
    if old_record is None or base.mode == "off":
        return
    for entry in sorted(find_deleted_entries(old_record, record), key=lambda entry: entry.key):
        yield _report_deleted_entry(base, entry)
    for seal in find_deleted_seals(old_record, record):
        yield _report_deleted_seal(base, seal)
    yield from _check_numbers_taken_upstream(record, base)
    yield from _check_weakened_rows(record, old_record, base)
    yield from _check_weakened_verdicts_and_settings(record, old_record, base)
    if base.mode == "text" and not record.first_blocking_finding:
        for rewording in find_rewordings(old_record, record, base.replaceable_hashes, base.renamed_paths):
            if rewording.entry.key not in base.redacted_keys:
                yield _report_rewording(record, base, rewording)
    yield from _check_dropped_back_pointers(record, old_record)


def _format_base_commit(base: Base) -> str:
    return str(base.commit)[:7]


def _report_deleted_entry(base: Base, entry: Entry) -> Finding:
    commit = _format_base_commit(base)
    if base.is_history_rewritten:
        hint = f"this work is not built on {commit}: merge that commit or rebase onto it, and keep its entries"
    else:
        hint = f"copy it back from `git show {commit}:{entry.place.path}`; if it is wrong, mark it RETRACTED"
    return Finding(
        rule="append-only",
        status="fail",
        message=f"the published commit {commit} has `{shorten(entry.heading.text or entry.id)}`, and it is gone",
        place=Place(entry.place.path),
        id=entry.id,
        hint=hint,
    )


def _report_deleted_seal(base: Base, seal: Seal) -> Finding:
    commit = _format_base_commit(base)
    path = seal.section.place.path
    return Finding(
        rule="append-only",
        status="fail",
        message=f"the published commit {commit} seals {seal.section.text}, and that row is gone",
        place=Place(path),
        id=seal.id,
        hint=f"copy it back from `git show {commit}:{path}`",
    )


def _check_numbers_taken_upstream(record: Record, base: Base) -> Iterator[Finding]:
    """Report each new entry whose number the default branch has given to another entry since the base."""
    upstream = base.upstream
    if not upstream:
        return
    shared_entries = EntryMatcher(record, upstream).shared_entries
    for key, entries in record.entries_by_key.items():
        is_taken = key.is_numbered and base.is_taken_upstream(key) and key in upstream.entries_by_key
        if is_taken and key not in shared_entries:
            upstream_entry = upstream.entries_by_key[key][0]
            yield Finding(
                rule="append-only",
                status="fail",
                message=f"the default branch has since given this number to `{shorten(upstream_entry.heading.text)}`",
                place=entries[0].place,
                id=entries[0].id,
                hint="merge that branch or rebase onto it, and run `tallymark reconcile`",
            )


def _report_rewording(record: Record, base: Base, rewording: Rewording) -> Finding:
    """Return a failure for an entry whose words have changed, or a note if the change restores earlier words."""
    entry = rewording.entry
    commit = _format_base_commit(base)
    place = record.documents[entry.place.path].source.to_place(rewording.offset)
    if entry.key in base.restored_keys:
        message = f"it has the words back that it had before {commit}"
        return Finding(rule="append-only", status="note", message=message, place=place, id=entry.id)
    old_words = _quote_words(rewording.old_words)
    new_words = _quote_words(rewording.new_words)
    return Finding(
        rule="append-only",
        status="fail",
        message=f"its published words have changed: where {commit} has {old_words}, this has {new_words}",
        place=place,
        id=entry.id,
        hint=f"put them back, and correct it with `tallymark new {entry.key.series} TITLE --amends {entry.id}`",
        expected=rewording.old_words,
        actual=rewording.new_words,
    )


def _quote_words(words: str) -> str:
    return f"`{words}`" if words else "nothing"


def _check_weakened_rows(record: Record, old_record: Record, base: Base) -> Iterator[Finding]:
    """Report each weakened row. In `text` mode a certain weakening fails, unless a new entry names the row."""
    weakenings = list(find_weakened_rows(old_record, record, base.renamed_paths))
    if not weakenings:
        return
    naming_entry_ids = _index_names_in_new_entries(record, old_record)
    for weakening in weakenings:
        key = parse_id(weakening.id)
        status: FindingStatus = "note"
        hint = None
        if entry_id := naming_entry_ids.get(key):
            hint = f"{entry_id} names it"
        elif weakening.is_certain and base.mode == "text":
            status = "fail"
            title = f"Why {weakening.id} asks less" if key in record.items_by_key else f"{weakening.id} is retired"
            hint = f'undo that, or say why in a new entry that names it: `tallymark new D "{title}"`'
        message = f"since {_format_base_commit(base)}, this row {weakening.description}"
        yield Finding(
            rule="append-only", status=status, message=message, place=weakening.place, id=weakening.id, hint=hint
        )


def _index_names_in_new_entries(record: Record, old_record: Record) -> dict[IdKey, str]:
    """Map each id or word in the entries that `old_record` lacks to the id of the last such entry that has it."""
    entry_ids = {}
    for entry in record.entries:
        if entry.key not in old_record.items_by_key:
            prose = record.documents[entry.place.path].prose[entry.span.start : entry.span.end]
            for name in ID_OR_WORD.findall(prose):
                entry_ids[parse_id(name)] = entry.id
    return entry_ids


def _check_weakened_verdicts_and_settings(record: Record, old_record: Record, base: Base) -> Iterator[Finding]:
    commit = _format_base_commit(base)
    for weakening in find_weakened_verdicts(old_record, record):
        message = f"since {commit}, this verdict {weakening.description}"
        yield Finding(rule="append-only", status="note", message=message, place=weakening.place, id=weakening.id)
    for description in find_weakened_settings(old_record.config, record.config):
        yield Finding(
            rule="append-only", status="note", message=f"since {commit}, {description}", place=Place(CONFIG_PATH)
        )


def _check_dropped_back_pointers(record: Record, old_record: Record) -> Iterator[Finding]:
    """Report each item that has stopped saying that it is corrected, if the whole relation is gone."""
    kept_pairs = {end.newer_and_older for end in record.relation_ends if end.kind != "hint"}
    dropped_ends = {
        end.newer_and_older: end
        for end in old_record.relation_ends
        if end.kind == "stated" and not end.is_forward and end.newer_and_older not in kept_pairs
    }
    for (_, older_key), end in dropped_ends.items():
        if item := record.items_by_key.get(older_key):
            yield Finding(
                rule="append-only",
                status="note",
                message=f"it no longer says that it is {BACKWARD_PHRASES[end.relation]} {end.other_id}",
                place=item.place,
                id=item.id,
                hint="make sure that it stands again",
            )
