"""Renewing a verdict: new evidence, and a new expiry."""

import re
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from tallymark.edit.draft import Draft
from tallymark.edit.draft_checks import failures
from tallymark.fixes.fields import added_field, line_under, written
from tallymark.fixes.markdown_literals import in_a_cell, in_yaml, inline, one_line, unrelating
from tallymark.model.document import Span
from tallymark.model.entries import Entry, Field, Holder
from tallymark.model.errors import Refusal
from tallymark.model.findings import Edit
from tallymark.model.record import Record
from tallymark.rules.evidence_support import standing
from tallymark.syntax.verdicts import last_day
from tallymark.util.values import DATE


class Renewal(NamedTuple):
    evidence: str
    expires: date
    basis: str | None


def recheck(draft: Draft, typed: str, renewal: Renewal) -> Holder:
    holder, today = draft.record.holder(typed), draft.snapshot.now.date()
    _require_renewable(draft.record, holder, renewal, today)
    _require_support(draft.copy(), holder, renewal)
    was = _write(draft, holder, renewal, keep=True)
    entry = draft.record.defined[holder.key]
    if isinstance(entry, Entry) and entry.form != "row":
        was = f"`{was.replace('`', '')}`" if re.search(r"\]\(|://", was) else was  # Its link may be dead by now.
        before = f"; the evidence was: {unrelating(inline(one_line(was)))}" if was else ""
        draft.edit([_added(draft.record, entry, "Rechecked", f"{today}{before}")])
    elif "date" in (cells := _cells(entry)) and not isinstance(entry, Entry):
        draft.edit([Edit(entry.place.path, *cells["date"], str(today))])
    return holder


def _require_renewable(record: Record, holder: Holder, renewal: Renewal, today: date) -> None:
    warrant = next((one for one in record.warrants if one.key == holder.key), None)
    if not inline(renewal.evidence):
        raise Refusal("--evidence is empty", "name the claim, commit or link that shows it still holds")
    if not isinstance(holder, Entry) and all(row.id != holder.id for row in record.assertions):
        raise Refusal(f"{holder.id} is no verdict", "name an entry, or a row of an ASSERTED table")
    is_gone = warrant and (warrant.bases or warrant.expiries) and warrant not in standing(record)
    if is_gone or (isinstance(holder, Entry) and holder.retracted):
        raise Refusal(f"{holder.id} is superseded or retracted", "recheck the entry that replaced it", holder.place)
    days = [day for text, _ in (warrant.expiries if warrant else ()) if isinstance(day := last_day(text), date)]
    if renewal.expires < today and renewal.expires <= min(days, default=date.max):
        raise Refusal(f"{renewal.expires} has passed, so it renews nothing", "give a day that is still to come")


def _require_support(trial: Draft, holder: Holder, renewal: Renewal) -> None:
    """The new evidence must bear the verdict by itself."""
    _write(trial, holder, renewal, keep=False)
    for found in failures(trial.snapshot, ["evidence"]):
        if found.id == holder.id and found.about != "DATE":
            hint = f"{found.hint}; --basis sets it" if found.about == "Basis" else found.hint
            raise Refusal(f"nothing was written, because {holder.id} would fail: {found.message}", hint)


def _write(draft: Draft, holder: Holder, renewal: Renewal, keep: bool) -> str:
    """Gives the evidence that was replaced. With `keep`, evidence of several lines stays behind the new."""
    record, path = draft.record, holder.place.path
    text = record.documents[path].source.text
    spans = next((one.evidence for one in record.warrants if one.key == holder.key), ())
    name, was = "evidence" if isinstance(holder, Entry) else "source", ""
    old = holder.field(name) if isinstance(holder, Entry) else None
    is_long = len(spans) > 1 or any("\n" in text[start:end].strip("\n*_- ") for start, end in spans)
    if old and old.form != "yaml" and is_long and keep:
        at = old.spans[0].start + (text[old.spans[0].start] == " ")
        draft.edit([Edit(path, at, at, f"(rechecked) {unrelating(inline(renewal.evidence))}; earlier: ")])
    else:
        was = old.values[0] if old else "".join(text[start:end] for start, end in spans[:1])
        rest = [Span(max(start, old.spans[0].end), end) for start, end in spans] if old and is_long and not keep else []
        draft.edit(Edit(path, start, end, re.sub(r"\w", "x", text[start:end])) for start, end in rest)
        _set(draft, holder, name, renewal.evidence)
    _set(draft, holder, "expires", "never" if renewal.expires == date.max else str(renewal.expires))
    if renewal.basis:
        _set(draft, holder, "basis", renewal.basis)
    return was


def _cells(holder: Holder) -> dict[str, Span]:
    if not isinstance(holder, Entry):
        return dict(holder.cells)
    return {field.name: field.spans[0] for field in holder.fields if holder.form == "row"}


def _set(draft: Draft, holder: Holder, name: str, value: str) -> None:
    record = draft.record
    holder, markdown = record.defined[holder.key], unrelating(inline(value))
    if isinstance(holder, Entry) and holder.form != "row":
        fields = [field for field in holder.fields if field.name == name][: 1 if name == "evidence" else None]
        edits = [_replaced(record, holder, field, value, markdown) for field in fields]
        edits += _in_index(record, holder, name, markdown)
        draft.edit(edits or [_added(record, holder, name.capitalize(), markdown)])
    elif cell := _cells(holder).get(name):
        draft.edit([Edit(holder.place.path, *cell, in_a_cell(markdown) + " " * (cell.start == cell.end))])
    else:
        raise Refusal(
            f"the table of {holder.id} has no column {name.upper()}", "add one, and run this again", holder.place
        )


def _in_index(record: Record, entry: Entry, name: str, markdown: str) -> Iterator[Edit]:
    lines = (row for row in record.rows if row.in_index and row.key == entry.key and name in row.cells)
    return (Edit(row.place.path, *row.cells[name], in_a_cell(markdown)) for row in lines)


def _replaced(record: Record, entry: Entry, field: Field, value: str, markdown: str) -> Edit:
    """Of an expiry only the date is replaced, and of a basis only the word, so a remark after it stays."""
    path = entry.place.path
    text, (start, end) = record.documents[path].source.text, written(record, entry, field)
    pattern = {"expires": DATE, "basis": r"[^\W_]+"}.get(field.name)
    if pattern and (part := re.compile(pattern).search(text, max(start, text.rfind("~~", start, end)), end)):
        return Edit(path, *part.span(), value)
    if field.form == "yaml":
        start, end = field.spans[0]
        return Edit(path, start, end, " " * (text[start - 1] == ":") + in_yaml(value) + "\n" * (text[end - 1] == "\n"))
    start, end = field.spans[0] if field.form != "section" else (start, end)
    lead = " " if text[start] == " " or (start == end and field.form != "cell") else ""
    end = start + len(text[start:end].rstrip(" \\"))
    return Edit(path, start, end, lead + (in_a_cell(markdown) if field.form == "cell" else markdown))


def _added(record: Record, entry: Entry, name: str, markdown: str) -> Edit:
    """Under the last line that says how well the entry is known."""
    lines = [one for one in entry.fields if one.name in ("expires", "rechecked") and one.form in ("bold", "plain")]
    if not lines:
        return added_field(record, entry, name, markdown)
    return line_under(record, entry, lines[-1].spans[0].end, name, markdown)
