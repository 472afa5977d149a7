"""Renewing a verdict: new evidence, and a new expiry."""

import re
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from tallymark.edit.draft import Draft
from tallymark.edit.draft_checks import find_failures
from tallymark.fixes.fields import find_field_value_span, insert_field, insert_field_below
from tallymark.fixes.markdown_literals import (
    escape_table_cell,
    quote_if_relation,
    sanitize_inline,
    to_single_line,
    to_yaml_scalar,
)
from tallymark.model.document import Span
from tallymark.model.entries import Entry, Field, Item
from tallymark.model.errors import CheckError
from tallymark.model.findings import Edit
from tallymark.model.record import Record
from tallymark.rules.evidence_support import find_active_verdicts
from tallymark.syntax.verdicts import parse_expiry
from tallymark.util.values import DATE_PATTERN


class VerdictRenewal(NamedTuple):
    evidence: str
    expires: date
    basis: str | None


def renew_verdict(draft: Draft, typed: str, renewal: VerdictRenewal) -> Item:
    holder, today = draft.record.resolve_item(typed), draft.snapshot.now.date()
    _require_renewable(draft.record, holder, renewal, today)
    _require_support(draft.copy(), holder, renewal)
    was = _write(draft, holder, renewal, keep=True)
    entry = draft.record.items_by_key[holder.key]
    if isinstance(entry, Entry) and entry.form != "row":
        was = f"`{was.replace('`', '')}`" if re.search(r"\]\(|://", was) else was  # Its link may be dead by now.
        before = f"; the evidence was: {quote_if_relation(sanitize_inline(to_single_line(was)))}" if was else ""
        draft.apply_edits([_added(draft.record, entry, "Rechecked", f"{today}{before}")])
    elif "date" in (cells := _cells(entry)) and not isinstance(entry, Entry):
        draft.apply_edits([Edit(entry.place.path, *cells["date"], str(today))])
    return holder


def _require_renewable(record: Record, holder: Item, renewal: VerdictRenewal, today: date) -> None:
    warrant = next((one for one in record.verdicts if one.key == holder.key), None)
    if not sanitize_inline(renewal.evidence):
        raise CheckError("--evidence is empty", "name the claim, commit or link that shows it still holds")
    if not isinstance(holder, Entry) and all(row.id != holder.id for row in record.assertions):
        raise CheckError(f"{holder.id} is no verdict", "name an entry, or a row of an ASSERTED table")
    is_gone = warrant and (warrant.bases or warrant.expiries) and warrant not in find_active_verdicts(record)
    if is_gone or (isinstance(holder, Entry) and holder.is_retracted):
        raise CheckError(f"{holder.id} is superseded or retracted", "recheck the entry that replaced it", holder.place)
    days = [day for text, _ in (warrant.expiries if warrant else ()) if isinstance(day := parse_expiry(text), date)]
    if renewal.expires < today and renewal.expires <= min(days, default=date.max):
        raise CheckError(f"{renewal.expires} has passed, so it renews nothing", "give a day that is still to come")


def _require_support(trial: Draft, holder: Item, renewal: VerdictRenewal) -> None:
    """The new evidence must bear the verdict by itself."""
    _write(trial, holder, renewal, keep=False)
    for found in find_failures(trial.snapshot, ["evidence"]):
        if found.id == holder.id and found.about != "DATE":
            hint = f"{found.hint}; --basis sets it" if found.about == "Basis" else found.hint
            raise CheckError(f"nothing was written, because {holder.id} would fail: {found.message}", hint)


def _write(draft: Draft, holder: Item, renewal: VerdictRenewal, keep: bool) -> str:
    """Gives the evidence that was replaced. With `keep`, evidence of several lines stays behind the new."""
    record, path = draft.record, holder.place.path
    text = record.documents[path].source.text
    spans = next((one.evidence_spans for one in record.verdicts if one.key == holder.key), ())
    name, was = "evidence" if isinstance(holder, Entry) else "source", ""
    old = holder.get_field(name) if isinstance(holder, Entry) else None
    is_long = len(spans) > 1 or any("\n" in text[start:end].strip("\n*_- ") for start, end in spans)
    if old and old.form != "yaml" and is_long and keep:
        at = old.spans[0].start + (text[old.spans[0].start] == " ")
        draft.apply_edits(
            [Edit(path, at, at, f"(rechecked) {quote_if_relation(sanitize_inline(renewal.evidence))}; earlier: ")]
        )
    else:
        was = old.values[0] if old else "".join(text[start:end] for start, end in spans[:1])
        rest = [Span(max(start, old.spans[0].end), end) for start, end in spans] if old and is_long and not keep else []
        draft.apply_edits(Edit(path, start, end, re.sub(r"\w", "x", text[start:end])) for start, end in rest)
        _set(draft, holder, name, renewal.evidence)
    _set(draft, holder, "expires", "never" if renewal.expires == date.max else str(renewal.expires))
    if renewal.basis:
        _set(draft, holder, "basis", renewal.basis)
    return was


def _cells(holder: Item) -> dict[str, Span]:
    if not isinstance(holder, Entry):
        return dict(holder.cells)
    return {field.name: field.spans[0] for field in holder.fields if holder.form == "row"}


def _set(draft: Draft, holder: Item, name: str, value: str) -> None:
    record = draft.record
    holder, markdown = record.items_by_key[holder.key], quote_if_relation(sanitize_inline(value))
    if isinstance(holder, Entry) and holder.form != "row":
        fields = [field for field in holder.fields if field.name == name][: 1 if name == "evidence" else None]
        edits = [_replaced(record, holder, field, value, markdown) for field in fields]
        edits += _in_index(record, holder, name, markdown)
        draft.apply_edits(edits or [_added(record, holder, name.capitalize(), markdown)])
    elif cell := _cells(holder).get(name):
        draft.apply_edits(
            [Edit(holder.place.path, *cell, escape_table_cell(markdown) + " " * (cell.start == cell.end))]
        )
    else:
        raise CheckError(
            f"the table of {holder.id} has no column {name.upper()}", "add one, and run this again", holder.place
        )


def _in_index(record: Record, entry: Entry, name: str, markdown: str) -> Iterator[Edit]:
    lines = (row for row in record.rows if row.is_in_index_table and row.key == entry.key and name in row.cells)
    return (Edit(row.place.path, *row.cells[name], escape_table_cell(markdown)) for row in lines)


def _replaced(record: Record, entry: Entry, field: Field, value: str, markdown: str) -> Edit:
    """Of an expiry only the date is replaced, and of a basis only the word, so a remark after it stays."""
    path = entry.place.path
    text, (start, end) = record.documents[path].source.text, find_field_value_span(record, entry, field)
    pattern = {"expires": DATE_PATTERN, "basis": r"[^\W_]+"}.get(field.name)
    if pattern and (part := re.compile(pattern).search(text, max(start, text.rfind("~~", start, end)), end)):
        return Edit(path, *part.span(), value)
    if field.form == "yaml":
        start, end = field.spans[0]
        return Edit(
            path, start, end, " " * (text[start - 1] == ":") + to_yaml_scalar(value) + "\n" * (text[end - 1] == "\n")
        )
    start, end = field.spans[0] if field.form != "section" else (start, end)
    lead = " " if text[start] == " " or (start == end and field.form != "cell") else ""
    end = start + len(text[start:end].rstrip(" \\"))
    return Edit(path, start, end, lead + (escape_table_cell(markdown) if field.form == "cell" else markdown))


def _added(record: Record, entry: Entry, name: str, markdown: str) -> Edit:
    """Under the last line that says how well the entry is known."""
    lines = [one for one in entry.fields if one.name in ("expires", "rechecked") and one.form in ("bold", "plain")]
    if not lines:
        return insert_field(record, entry, name, markdown)
    return insert_field_below(record, entry, lines[-1].spans[0].end, name, markdown)
