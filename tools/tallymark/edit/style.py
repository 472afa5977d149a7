"""How a record writes its entries, as seen in the neighbours of a new one."""

import re
from collections.abc import Sequence
from datetime import date
from itertools import pairwise

from tallymark.edit.conventions import Fields, date_like, is_stamped, label_of, renumbered
from tallymark.fixes.fields import FieldStyle, style_of, typed_joint
from tallymark.fixes.markdown_literals import in_yaml, inline
from tallymark.fixes.tables import new_row
from tallymark.model.document import Span
from tallymark.model.entries import Entry
from tallymark.model.errors import Refusal
from tallymark.model.findings import Edit
from tallymark.model.ids import key_of
from tallymark.model.record import Record
from tallymark.util.regexes import regex
from tallymark.util.text import folded, listed

_MARK = regex(r"\](?:[.:]| [-–—·])?|\.| ?[:：]| [–—·|]| -+|[–—](?= )")
_RULE = regex(r" {0,3}([-*_])(?: *\1){2,} *")
_OWN_ANCHOR = regex(r"(?m)^<a (?:id|name)=[^>\n]*>(?:</a>)?\s*\Z")


def content_end(record: Record, entry: Entry) -> int:
    """The end of the entry's last line that is not blank, a rule or the next entry's anchor."""
    lines = record.text_of(entry).split("\n")
    while (
        not lines[-1].strip() or _OWN_ANCHOR.match(lines[-1]) or (_RULE.fullmatch(lines[-1]) and not lines[-2].strip())
    ):
        lines.pop()
    return entry.span.start + len("\n".join(lines))


def _order(entry: Entry) -> tuple[int, str]:
    """Entries of one day stand in no order of their ids."""
    return entry.key.number, entry.key.letter[:10] if entry.id[0].isdigit() else entry.key.letter


def is_newest_first(entries: Sequence[Entry]) -> bool:
    pairs = ((_order(one), _order(later)) for one, later in pairwise(entries) if one.key.series == later.key.series)
    steps = [later < one for one, later in pairs if later != one]
    return sum(steps) * 2 > len(steps)


def latest_first(record: Record, series: str) -> list[Entry]:
    own = [entry for entry in record.entries if entry.key.series == series]
    own = own if is_newest_first(own) else own[::-1]
    return sorted(own, key=lambda entry: (entry.key.dated or not entry.key.letter, _order(entry)), reverse=True)


class Style:
    """The model is the highest entry of the series, or the last of the record where the series is new."""

    def __init__(self, record: Record, series: str) -> None:
        own = latest_first(record, series)
        self._record, self.model = record, next(iter(own or reversed(record.entries)), None)
        self.path = self.model.place.path if self.model else record.entry_files[-1]
        self._document, self._in_file = record.documents[self.path], record.entries_in.get(self.path, ())
        self._neighbours = [entry for entry in self._in_file if entry.key.series == series or not own]
        self._nearest = [entry for entry in own if entry.place.path == self.path] or list(reversed(self._in_file))

    def entry(self, id: str, title: str, fields: Fields, body: str, day: date) -> Edit:
        fields = [(label_of(self._record, name), value) for name, value in fields]
        if self.model and self.model.form == "row":
            return self._row(self.model, self._spelled(self.model, id, day), title, fields, body)
        opening = self._opening(id, title, day)
        if self.model and self.model.form == "lead-in":
            return self._insertion(self._paragraph(self.model, opening, fields, body))
        level = self.model.heading.level if self.model else 3
        return self._insertion(self._text(f"{'#' * level} {opening}", fields, body))

    def _spelled(self, model: Entry, id: str, day: date) -> str:
        if model.key.dated and not is_stamped(model):
            return date_like(model.spelled, day)
        # An id is all there is to `E12`, where `Decision 12` and `ERR-API-012` have more.
        has_more = model.key.series == key_of(id).series and not re.fullmatch(
            r"(?i)[A-Z]+[-–_]?[0-9]+(?:-?[A-Z])?", model.spelled
        )
        return renumbered(model.spelled, key_of(id).number) if model.key.numbered and has_more else id

    def _opening(self, id: str, title: str, day: date) -> str:
        if not self.model:
            return f"{id}. {title}"
        spelled = self._spelled(self.model, id, day)
        before, _, after = self.model.heading.text.partition(self.model.spelled)
        if self.model.key.dated and self.model.title[:3] in before:
            joint = before[-2:] if before.endswith(("(", "[")) else before[-3:]
            return f"{title}{joint}{spelled}{after[:1] * (after[:1] in ')]')}"
        marks = (_MARK.match(entry.heading.text.partition(entry.spelled)[2]) for entry in self._nearest)
        mark = next((match[0] for match in marks if match), " —" if self.model.key.dated else ".")
        return f"{'[' * mark.startswith(']')}{spelled}{mark}{' ' * (mark != '：')}{title}"

    def _paragraph(self, model: Entry, opening: str, fields: Fields, body: str) -> str:
        """A body of one paragraph goes on from the lead-in."""
        text = self._document.source.text
        start, typed = text[model.span.start : model.heading.start].replace("~", ""), text[slice(*model.heading[:2])]
        bold, opening = start[-2:], opening + "." * (typed.endswith(".") and opening[-1].isalnum())
        runs_on = re.match(r"[^\W\d]", body) and "\n\n" not in body and not re.search(r"\n\W", body)
        lines = [
            f"{start}{opening}{bold}{f' {body}' if runs_on else ''}",
            *(FieldStyle().line(name, inline(value)) for name, value in fields),
        ]
        whole = "\n\n".join(filter(None, ["\n".join(lines), "" if runs_on else body]))
        return re.sub(r"\n(?=.)", "\n" + " " * (len(start) - len(bold)), whole)

    def _row(self, model: Entry, spelled: str, title: str, fields: Fields, body: str) -> Edit:
        """The body goes into the longest column that is still empty, or after the title."""
        table = self._document.tables_in(Span(0, model.span.end))[-1]
        row = next(row for row in table.rows if row.span.start >= model.span.start)
        named = {field.spans[0].start: field for field in model.fields}
        given = {folded(name): inline(value) for name, value in fields}
        if lacking := [name for name, _ in fields if not model.field(folded(name))]:
            hint = f"its columns are {listed((field.name for field in model.fields), 12)}"
            raise Refusal(f"the table of entries has no column {listed(lacking)}", hint, model.place)
        titled = next((field for field in model.fields if model.title and field.shown[0].startswith(model.title)), None)
        free = [
            field
            for field in model.fields
            if field is not titled and field.name not in given and " " in field.values[0]
        ]
        longest = max(free, key=lambda field: len(field.values[0]), default=None)
        given[titled.name if titled else model.fields[-1].name] = title
        if body:
            name = (longest or titled or model.fields[-1]).name
            given[name] = ". ".join(filter(None, [given.get(name), inline(body)]))
        cells = [given.get(named[cell.start].name, "") if cell.start in named else spelled for cell in row.cells]
        rows = [entry for entry in self._in_file if table.span.start < entry.span.start < table.span.end]
        at = rows[0].span.start - 1 if is_newest_first(rows) else self._document.source.line_end(table.span.end)
        return new_row(self._document, row, cells, at)

    def _text(self, heading: str, fields: Fields, body: str) -> str:
        """A blank line stands before the body, which would otherwise run on from the last field."""
        text = self._document.source.text
        full = (entry for entry in self._nearest if content_end(self._record, entry) > self._under(entry))
        gap = "\n\n" if (one := next(full, None)) and re.compile(r"\n *\n").match(text, self._under(one)) else "\n"
        parts = [part for part in (self._fields(fields), body) if part]
        return gap.join([heading, "\n\n".join(parts)]) if parts else heading

    def _under(self, entry: Entry) -> int:
        return self._document.source.line_end(entry.heading.end)

    def _fields(self, fields: Fields) -> str:
        model = next(
            (entry for entry in self._nearest if any(field.form not in ("section", "cell") for field in entry.fields)),
            None,
        )
        if model and model.fields[0].form == "yaml" and fields:
            is_lower = self._document.source.text[model.fields[0].label.start].islower()
            pairs = (f"{in_yaml(name.lower() if is_lower else name)}: {in_yaml(value)}" for name, value in fields)
            return "\n".join(["```yaml", *pairs, "```"])
        lines = [field for field in model.fields if field.form in ("bold", "plain")] if model else []
        bold = [field for field in lines if field.form == "bold"]
        # One `Note: …` in a body sets no style.
        lines = lines if lines[:1] and lines[0].name in ("status", "date") else bold or lines * (len(lines) > 1)
        style = style_of(self._document, lines[0]) if lines else FieldStyle()
        joint = typed_joint(self._document, lines) or "\n"
        return joint.join(style.line(name, inline(value)) for name, value in fields)

    def _insertion(self, text: str) -> Edit:
        """At the end of the model's section, or at its start in a record that has the newest first."""
        if not self.model:
            end = len(self._document.source.text.rstrip("\n"))
            return Edit(self.path, end, end, f"\n\n{text}" if end else f"{text}\n")
        gaps = (
            self._document.source.text[content_end(self._record, one) : later.span.start]
            for one, later in reversed(list(pairwise(self._in_file)))
            if one.span.end == later.span.start
        )
        gap = _OWN_ANCHOR.sub("", next(gaps, "\n\n"))
        section = [entry for entry in self._neighbours if entry.heading.parent == self.model.heading.parent]
        if is_newest_first(self._neighbours if len(self._neighbours) > 1 else self._in_file):
            start = section[0].span.start
            anchor = _OWN_ANCHOR.search(self._document.source.text, max(0, start - 400), start)
            return Edit(self.path, at := anchor.start() if anchor else start, at, text + gap)
        last = section[-1]
        for entry in self._in_file:  # One such as `#### E1b` stands under its `### E1`.
            if entry.span.start == last.span.end and entry.heading.level > self.model.heading.level:
                last = entry
        end = content_end(self._record, last)
        return Edit(self.path, end, end, gap + text)
