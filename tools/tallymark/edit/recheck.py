"""Renew a verdict with new evidence and a new expiry date."""

import re
from datetime import date
from typing import NamedTuple

from tallymark.edit.draft import Draft
from tallymark.edit.draft_checks import find_failures
from tallymark.fixes.fields import find_field_value_span, insert_field, insert_field_below, list_line_fields
from tallymark.fixes.markdown_literals import (
    escape_table_cell,
    quote_if_relation,
    sanitize_inline,
    to_single_line,
    to_yaml_scalar,
)
from tallymark.fixes.tables import extend_short_row
from tallymark.model.document import Span
from tallymark.model.entries import Entry, Field, Item
from tallymark.model.errors import CheckError
from tallymark.model.findings import Edit
from tallymark.model.record import Record
from tallymark.model.rows import Verdict
from tallymark.rules.evidence_support import find_active_verdicts
from tallymark.syntax.verdicts import parse_expiry
from tallymark.util.regexes import lazy_regex
from tallymark.util.values import DATE_PATTERN

# The only part of each of these fields that is replaced, so that a remark after it stays: `2026-03-01`, `measured`
_REPLACED_PART_BY_FIELD = {"expires": lazy_regex(DATE_PATTERN), "basis": lazy_regex(r"[^\W_]+")}


class VerdictRenewal(NamedTuple):
    """The new values for a verdict's fields."""

    evidence: str
    expires: date  # `date.max` stands for never.
    basis: str | None  # None keeps the current basis.


def renew_verdict(draft: Draft, user_id: str, renewal: VerdictRenewal) -> Item:
    """Write the renewal into the entry or row with this id, note the date of the recheck, and return the item."""
    item = draft.record.resolve_item(user_id)
    today = draft.snapshot.now.date()
    _require_renewable(draft.record, item, renewal, today)
    _require_sufficient_evidence(draft.copy(), item, renewal)
    old_evidence = _write_renewal(draft, item, renewal, keep_long_evidence=True)
    renewed_item = draft.record.items_by_key[item.key]
    if not isinstance(renewed_item, Entry):
        _set_field(draft, renewed_item, "date", str(today))
    elif renewed_item.form != "row":
        note = _format_recheck_note(today, old_evidence)
        draft.apply_edits([_insert_verdict_field(draft.record, renewed_item, "Rechecked", note)])
    return item


def _format_recheck_note(today: date, old_evidence: str) -> str:
    """Return the value of the Rechecked field."""
    if not old_evidence:
        return str(today)
    if "](" in old_evidence or "://" in old_evidence:
        # The old link may be dead, and a link in a code span is not checked.
        old_evidence = f"`{old_evidence.replace('`', '')}`"
    return f"{today}; the evidence was: {_to_field_markdown(to_single_line(old_evidence))}"


def _to_field_markdown(value: str) -> str:
    return quote_if_relation(sanitize_inline(value))


def _require_renewable(record: Record, item: Item, renewal: VerdictRenewal, today: date) -> None:
    """Raise CheckError unless the item is a verdict in force, and the renewal has evidence and a useful date."""
    verdict = next((verdict for verdict in record.verdicts if verdict.key == item.key), None)
    if not sanitize_inline(renewal.evidence):
        raise CheckError("--evidence is empty", "name the claim, commit or link that shows it still holds")
    if not isinstance(item, Entry) and all(row.id != item.id for row in record.assertions):
        raise CheckError(f"{item.id} cannot have a verdict", "name an entry, or a row of an ASSERTED table")
    is_inactive = verdict and (verdict.bases or verdict.expiries) and verdict not in find_active_verdicts(record)
    if is_inactive or (isinstance(item, Entry) and item.is_retracted):
        raise CheckError(f"{item.id} is superseded or retracted", "recheck the entry that replaced it", item.place)
    if renewal.expires < today and renewal.expires <= _find_earliest_expiry(verdict):
        raise CheckError(f"{renewal.expires} has passed, so it renews nothing", "give a day that is still to come")


def _find_earliest_expiry(verdict: Verdict | None) -> date:
    """Return the earliest date on which the verdict expires, or `date.max` if it has none."""
    expiries = [parse_expiry(text) for text, _ in verdict.expiries] if verdict else []
    return min((expiry for expiry in expiries if isinstance(expiry, date)), default=date.max)


def _require_sufficient_evidence(scratch_draft: Draft, item: Item, renewal: VerdictRenewal) -> None:
    """Raise CheckError unless the new evidence supports the verdict without the old. This edits the given draft."""
    _write_renewal(scratch_draft, item, renewal, keep_long_evidence=False)
    for finding in find_failures(scratch_draft.snapshot, ["evidence"]):
        if finding.id == item.id and finding.about != "DATE":
            hint = f"{finding.hint}; --basis sets it" if finding.about == "Basis" else finding.hint
            raise CheckError(f"nothing was written, because {item.id} would fail: {finding.message}", hint)


def _write_renewal(draft: Draft, item: Item, renewal: VerdictRenewal, *, keep_long_evidence: bool) -> str:
    """Write the evidence, the expiry and the basis. Return the evidence that was replaced, which may be empty."""
    old_evidence = _write_evidence(draft, item, renewal.evidence, keep_long_evidence=keep_long_evidence)
    _set_field(draft, item, "expires", "never" if renewal.expires == date.max else str(renewal.expires))
    if renewal.basis:
        _set_field(draft, item, "basis", renewal.basis)
    return old_evidence


def _write_evidence(draft: Draft, item: Item, evidence: str, *, keep_long_evidence: bool) -> str:
    """Write the new evidence, and return the evidence that it replaced.

    Old evidence of several lines is kept after the new if `keep_long_evidence` is set, and is otherwise blanked out.
    """
    path = item.place.path
    text = draft.record.documents[path].source.text
    spans = next((verdict.evidence_spans for verdict in draft.record.verdicts if verdict.key == item.key), ())
    field = item.get_field("evidence") if isinstance(item, Entry) else None
    if not field:
        _set_field(draft, item, "evidence" if isinstance(item, Entry) else "source", evidence)
        return text[spans[0].start : spans[0].end] if spans else ""
    is_long = len(spans) > 1 or any("\n" in text[start:end].strip("\n*_- ") for start, end in spans)
    if is_long and not keep_long_evidence:
        remaining_spans = [Span(max(start, field.spans[0].end), end) for start, end in spans]
        draft.apply_edits(_blank_out_words(path, text, span) for span in remaining_spans)
    elif is_long and field.form != "yaml":
        draft.apply_edits([_prepend_evidence(path, text, field, evidence)])
        return ""
    _set_field(draft, item, "evidence", evidence)
    return field.values[0]


def _blank_out_words(path: str, text: str, span: Span) -> Edit:
    """Return the edit that turns each letter and digit into `x`, so the text keeps its layout but cites nothing."""
    return Edit(path, span.start, span.end, re.sub(r"\w", "x", text[span.start : span.end]))


def _prepend_evidence(path: str, text: str, field: Field, evidence: str) -> Edit:
    offset = field.spans[0].start
    if text[offset] == " ":
        offset += 1
    return Edit(path, offset, offset, f"(rechecked) {_to_field_markdown(evidence)}; earlier: ")


def _set_field(draft: Draft, item: Item, name: str, value: str) -> None:
    """Set a field of an entry, or a cell of a row."""
    item = draft.record.items_by_key[item.key]  # Earlier edits may have moved it.
    if isinstance(item, Entry) and item.form != "row":
        draft.apply_edits(_build_field_edits(draft.record, item, name, value))
        return
    if extension := extend_short_row(draft.record, item.place, name, _to_field_markdown(value)):
        draft.apply_edits([extension])
        return
    if isinstance(item, Entry):
        cell = {field.name: field.spans[0] for field in item.fields}.get(name)
    else:
        cell = item.cells.get(name)
    if not cell:
        message = f"the table of {item.id} has no column {name.upper()}"
        raise CheckError(message, "add one, and run this again", item.place)
    text = escape_table_cell(_to_field_markdown(value))
    if cell.start == cell.end:
        text += " "
    draft.apply_edits([Edit(item.place.path, cell.start, cell.end, text)])


def _build_field_edits(record: Record, entry: Entry, name: str, value: str) -> list[Edit]:
    """Return the edits that set a field in an entry and in its Index row, or that add it if neither has it."""
    markdown = _to_field_markdown(value)
    fields = [field for field in entry.fields if field.name == name]
    if name == "evidence":
        fields = fields[:1]
    edits = [_replace_field_value(record, entry, field, value) for field in fields]
    for row in record.rows:
        if not row.is_in_index_table or row.key != entry.key:
            continue
        if name in row.cells:
            start, end = row.cells[name]
            edits.append(Edit(row.place.path, start, end, escape_table_cell(markdown)))
        elif extension := extend_short_row(record, row.place, name, markdown):
            edits.append(extension)
    return edits or [_insert_verdict_field(record, entry, name.capitalize(), markdown)]


def _replace_field_value(record: Record, entry: Entry, field: Field, value: str) -> Edit:
    """Return the edit that gives an existing field a new value."""
    path = entry.place.path
    text = record.documents[path].source.text
    start, end = find_field_value_span(record, entry, field)
    if pattern := _REPLACED_PART_BY_FIELD.get(field.name):
        search_start = max(start, text.rfind("~~", start, end))  # Skip an old value that is struck through.
        if part := pattern.search(text, search_start, end):
            return Edit(path, part.start(), part.end(), value)
    if field.form != "section":
        start, end = field.spans[0]
    if field.form == "yaml":
        leading_space = " " if text[start - 1] == ":" else ""
        line_end = "\n" if text[end - 1] == "\n" else ""
        return Edit(path, start, end, leading_space + to_yaml_scalar(value) + line_end)
    markdown = _to_field_markdown(value)
    if field.form == "cell":
        markdown = escape_table_cell(markdown)
    if text[start] == " " or (start == end and field.form != "cell"):
        markdown = f" {markdown}"
    end = start + len(text[start:end].rstrip(" \\"))  # A hard line break after the value stays.
    return Edit(path, start, end, markdown)


def _insert_verdict_field(record: Record, entry: Entry, name: str, markdown: str) -> Edit:
    """Return the edit that adds a field below the last Expires or Rechecked line, or else at the top of the entry."""
    fields = [field for field in list_line_fields(entry) if field.name in ("expires", "rechecked")]
    if not fields:
        return insert_field(record, entry, name, markdown)
    return insert_field_below(record, entry, fields[-1].spans[0].end, name, markdown)
