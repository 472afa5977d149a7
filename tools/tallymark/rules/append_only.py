"""`append-only`: what is published stays, and a check is not weakened unseen."""

import re
from collections.abc import Iterator

from tallymark.diff import seals
from tallymark.diff import weakened_checks as weakening
from tallymark.diff.entry_identity import EntryMatcher, find_deleted_entries
from tallymark.diff.text_changes import Rewording, find_rewordings
from tallymark.model.entries import Entry
from tallymark.model.facts import Base, FactKind, Facts
from tallymark.model.faults import DeleteFile, EditDocuments, Fault
from tallymark.model.findings import Edit, Finding, Place
from tallymark.model.ids import ID_PATTERN, parse_id
from tallymark.model.paths import CONFIG_PATH
from tallymark.model.record import Record
from tallymark.model.relations import BACKWARD_PHRASES
from tallymark.model.rule_definitions import Check, Rule, never
from tallymark.util.text import format_list, shorten


def check(record: Record, facts: Facts) -> Iterator[Finding]:
    base = facts.base
    if base.commit or record.config.append_only != "off":
        yield from (doubt.to_finding("append-only") for doubt in base.comparison_errors)
    findings = list(_compared(record, base))
    yield from findings
    for entry in base.dropped_entries:
        message = f"this merge drops `{shorten(entry.heading.text)}`, which its other parent has"
        yield Finding(
            rule="append-only",
            status="note",
            message=message,
            place=Place(entry.place.path),
            id=entry.id,
            hint="put it back, if it was published",
        )
    failed = {finding.id for finding in findings if finding.status == "fail"}
    later = _compared(record, base.base_after_push) if base.base_after_push else ()
    if ids := [str(finding.id) for finding in later if finding.status == "fail" and finding.id not in failed]:
        message = f"once this is pushed, a reader will compare it with its parent, and fail it for {format_list(ids)}"
        yield Finding(
            rule="append-only",
            status="pending",
            message=message,
            id=ids[0],
            hint="squash it into the commit that it corrects, or add a commit on top",
        )


def _compared(record: Record, base: Base) -> Iterator[Finding]:
    if base.record is None or base.mode == "off":
        return
    old = base.record
    yield from (
        _vanished(base, entry) for entry in sorted(find_deleted_entries(old, record), key=lambda entry: entry.key)
    )
    for seal in seals.find_deleted_seals(old, record):
        commit, path = str(base.commit)[:7], seal.section.place.path
        message = f"the published commit {commit} seals {seal.section.text}, and that row is gone"
        yield Finding(
            rule="append-only",
            status="fail",
            message=message,
            place=Place(path),
            id=seal.id,
            hint=f"copy it back from `git show {commit}:{path}`",
        )
    yield from _taken(record, base)
    yield from _weakened(record, old, base)
    if base.mode == "text" and not record.first_blocking_finding:
        changes = find_rewordings(old, record, base.replaceable_hashes)
        yield from (_reworded(record, base, found) for found in changes if found.entry.key not in base.redacted_keys)
    kept = {end.newer_and_older for end in record.relation_ends if end.kind != "hint"}
    dropped = {
        end.newer_and_older: end
        for end in old.relation_ends
        if end.kind == "stated" and not end.is_forward and end.newer_and_older not in kept
    }
    for (_, key), end in dropped.items():
        if holder := record.items_by_key.get(key):
            message = f"it no longer says that it is {BACKWARD_PHRASES[end.relation]} {end.other_id}"
            yield Finding(
                rule="append-only",
                status="note",
                message=message,
                place=holder.place,
                id=holder.id,
                hint="make sure that it stands again",
            )


def _vanished(base: Base, frozen: Entry) -> Finding:
    commit = str(base.commit)[:7]
    message = f"the published commit {commit} has `{shorten(frozen.heading.text or frozen.id)}`, and it is gone"
    hint = f"copy it back from `git show {commit}:{frozen.place.path}`; if it is wrong, mark it RETRACTED"
    if base.is_history_rewritten:
        hint = f"this work is not built on {commit}: merge that commit or rebase onto it, and keep its entries"
    return Finding(
        rule="append-only", status="fail", message=message, place=Place(frozen.place.path), id=frozen.id, hint=hint
    )


def _taken(record: Record, base: Base) -> Iterator[Finding]:
    if not base.upstream:
        return
    shared = EntryMatcher(record, base.upstream).shared_entries
    for key, (ours, *_) in record.entries_by_key.items():
        if (
            key.is_numbered
            and base.is_taken_upstream(key)
            and key in base.upstream.entries_by_key
            and key not in shared
        ):
            theirs = base.upstream.entries_by_key[key][0]
            message = f"the default branch has since given this number to `{shorten(theirs.heading.text)}`"
            hint = "merge that branch or rebase onto it, and run `tallymark reconcile`"
            yield Finding(rule="append-only", status="fail", message=message, place=ours.place, id=ours.id, hint=hint)


def _reworded(record: Record, base: Base, change: Rewording) -> Finding:
    entry, commit = change.entry, str(base.commit)[:7]
    place = record.documents[entry.place.path].source.to_place(change.offset)
    if entry.key in base.restored_keys:
        return Finding(
            rule="append-only",
            status="note",
            message=f"it has the words back that it had before {commit}",
            place=place,
            id=entry.id,
        )
    was, now = (f"`{words}`" if words else "nothing" for words in (change.old_words, change.new_words))
    message = f"its published words have changed: where {commit} has {was}, this has {now}"
    hint = f"put them back, and correct it with `tallymark new {entry.key.series} TITLE --amends {entry.id}`"
    return Finding(
        rule="append-only",
        status="fail",
        message=message,
        place=place,
        id=entry.id,
        hint=hint,
        expected=change.old_words,
        actual=change.new_words,
    )


def _weakened(record: Record, old: Record, base: Base) -> Iterator[Finding]:
    found = list(weakening.find_weakened_rows(old, record))
    new_entries = [entry for entry in record.entries if entry.key not in old.items_by_key] if found else []
    named = {
        parse_id(word): entry.id
        for entry in new_entries
        for word in re.findall(
            rf"(?<![^\W_]){ID_PATTERN}|\w[\w-]*", record.documents[entry.place.path].prose[slice(*entry.span)]
        )
    }
    for id, place, what, certain in found:
        message, reason = f"since {str(base.commit)[:7]}, this row {what}", named.get(parse_id(id))
        if certain and base.mode == "text" and not reason:
            title = f"{id} is retired" if parse_id(id) not in record.items_by_key else f"Why {id} asks less"
            hint = f'undo that, or say why in a new entry that names it: `tallymark new D "{title}"`'
            yield Finding(rule="append-only", status="fail", message=message, place=place, id=id, hint=hint)
        else:
            yield Finding(
                rule="append-only",
                status="note",
                message=message,
                place=place,
                id=id,
                hint=reason and f"{reason} names it",
            )
    for id, place, what, _ in weakening.find_weakened_verdicts(old, record):
        yield Finding(
            rule="append-only",
            status="note",
            message=f"since {str(base.commit)[:7]}, this verdict {what}",
            place=place,
            id=id,
        )
    for what in weakening.find_weakened_settings(old.config, record.config):
        yield Finding(
            rule="append-only", status="note", message=f"since {str(base.commit)[:7]}, {what}", place=Place(CONFIG_PATH)
        )


def _build_faults(record: Record) -> Iterator[Fault]:
    """Yield the deletion of the last entry, and a change to its title if its words are frozen too."""
    if not record.entries:
        return
    entry = record.entries[-1]
    path = entry.place.path
    source = record.documents[path].source
    if entry.form == "file":
        yield Fault(f"{entry.id} deleted", DeleteFile(path), is_entry_damaged=True)
    else:
        deletion = Edit(path, source.find_line_start(entry.span.start), entry.span.end, "")
        yield Fault(f"{entry.id} deleted", EditDocuments((deletion,)), is_entry_damaged=True)
    has_frozen_words = record.config.append_only == "text" and entry.key.is_numbered and not entry.is_retracted
    title_start = source.text.find(entry.title[:8] or "\0", entry.heading.start, entry.span.end)
    if has_frozen_words and title_start >= 0:
        insertion = Edit(path, title_start, title_start, "Planted ")
        yield Fault(f"{entry.id} reworded", EditDocuments((insertion,)), is_entry_damaged=True)


RULE = Rule(
    checks=[
        Check(
            name="append-only",
            run=check,
            faults=_build_faults,
            needs=(FactKind.BASE,),
            is_in_use=lambda record: bool(record.entries) and record.config.append_only != "off",
            should_run_on_draft=never,
        ),
    ],
    is_lasting=False,  # `history` lists deletions and rewordings among its events instead.
)
