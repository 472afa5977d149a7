"""Compare a record with its base, for the `append-only` rule."""

from collections.abc import Iterator
from dataclasses import replace

from tallymark.diff.entry_identity import EntryMatcher
from tallymark.diff.entry_losses import find_entry_losses
from tallymark.diff.naming import find_new_naming_entry
from tallymark.diff.seals import find_deleted_seals
from tallymark.diff.weakened_checks import find_weakened_rows, find_weakened_settings, find_weakened_verdicts
from tallymark.model.facts import Base
from tallymark.model.findings import Finding, FindingStatus, Place
from tallymark.model.ids import IdKey, parse_id, qualify_id
from tallymark.model.losses import EntryLoss
from tallymark.model.paths import CONFIG_PATH
from tallymark.model.record import Record
from tallymark.model.relations import BACKWARD_PHRASES
from tallymark.model.rows import Seal
from tallymark.rules.evidence_support import ID_OR_WORD
from tallymark.rules.lost_entries import report_loss
from tallymark.util.text import shorten


def check_after_push(record: Record, base_after_push: Base, failed_ids: set[str | None]) -> Iterator[Finding]:
    """Report the further failures that a reader, who has another base, will get once this commit is pushed."""
    for finding in compare_with_base(record, base_after_push):
        if finding.status == "fail" and finding.id not in failed_ids:
            message = f"once this is pushed, a reader will compare it with its parent: {finding.message}"
            yield replace(finding, message=message, hint="squash this commit into the one that it corrects")


def compare_with_base(record: Record, base: Base) -> Iterator[Finding]:
    """Report each entry, seal and check of the base that the record has lost, reworded or weakened."""
    old_record = base.record
    if old_record is None or base.mode == "off":
        return
    for loss in find_entry_losses(base, record):
        yield _report_loss_since_base(record, old_record, base, loss)
    for seal in find_deleted_seals(old_record, record):
        yield _report_deleted_seal(base, seal)
    yield from _check_numbers_taken_upstream(record, base)
    yield from _check_weakened_rows(record, old_record, base)
    yield from _check_weakened_verdicts_and_settings(record, old_record, base)
    yield from _check_dropped_back_pointers(record, old_record)


def _format_base_commit(base: Base) -> str:
    return str(base.commit)[:7]


def _report_loss_since_base(record: Record, old_record: Record, base: Base, loss: EntryLoss) -> Finding:
    """Return a failure for a loss, or a note if it restores frozen words or a new entry names its entry."""
    commit = _format_base_commit(base)
    finding = report_loss(loss, commit)
    if loss.old_entry.key in base.restored_keys:
        message = f"it has the words back that it had before {commit}"
        return Finding(rule="append-only", status="note", message=message, place=finding.place, id=finding.id)
    if naming_entry := find_new_naming_entry(old_record, record, loss.old_entry):
        return replace(finding, status="note", hint=f"{naming_entry.id} names it")
    if loss.kind == "deleted" and base.is_history_rewritten:
        hint = f"this work is not built on {commit}: merge that commit or rebase onto it, and keep its entries"
        return replace(finding, hint=hint)
    return finding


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


def _check_weakened_rows(record: Record, old_record: Record, base: Base) -> Iterator[Finding]:
    """Report each weakened row. In `text` mode a certain weakening fails, unless a new entry names the row."""
    weakenings = list(find_weakened_rows(old_record, record, base.renamed_paths))
    if not weakenings:
        return
    naming_entry_ids = _index_names_in_new_entries(record, old_record)
    for weakening in weakenings:
        key = parse_id(weakening.id)
        package_key = old_record.find_key(weakening.id, weakening.place.path)
        id = qualify_id(weakening.id, package_key)
        status: FindingStatus = "note"
        hint = None
        if entry_id := naming_entry_ids.get(package_key) or naming_entry_ids.get(key):
            hint = f"{entry_id} names it"
        elif weakening.is_certain and base.mode == "text":
            status = "fail"
            title = f"Why {id} asks less" if weakening.place.line else f"{id} is retired"
            hint = f'undo that, or say why in a new entry that names it: `tallymark new D "{title}"`'
        message = f"since {_format_base_commit(base)}, this row {weakening.description}"
        yield Finding(
            rule="append-only", status=status, message=message, place=weakening.place, id=weakening.id, hint=hint
        )


def _index_names_in_new_entries(record: Record, old_record: Record) -> dict[IdKey, str]:
    """Map each id or word in the entries that `old_record` lacks to the id of the last such entry that has it."""
    folders = sorted({key.folder for key in (*record.package_keys, *old_record.package_keys)}, key=len, reverse=True)
    entry_ids = {}
    for entry in record.entries:
        if entry.key not in old_record.items_by_key:
            prose = record.documents[entry.place.path].prose[entry.span.start : entry.span.end]
            for name in ID_OR_WORD.finditer(prose):
                folder = next((each for each in folders if prose.endswith(f"{each}:", 0, name.start())), "")
                entry_ids[parse_id(name[0])._replace(folder=folder)] = entry.id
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
