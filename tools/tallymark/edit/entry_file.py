"""A new entry in a folder that has a file for each: its name and its text, like those of its neighbours."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date

from tallymark.edit.conventions import (
    MAX_RECENT_ENTRIES,
    FieldPairs,
    find_field_label,
    format_date_like,
    replace_entry_number,
    replace_id_number,
)
from tallymark.fixes.fields import FieldStyle, choose_field_separator, detect_field_style, find_opening_fields
from tallymark.fixes.markdown_literals import escape_table_cell, sanitize_inline, to_yaml_scalar
from tallymark.model.document import Heading, Span
from tallymark.model.entries import Entry, Field, FieldForm
from tallymark.model.ids import parse_id
from tallymark.model.record import Record
from tallymark.parse.forms.filenames import EntryFilename, get_entry_stem, is_index_file, parse_entry_filename
from tallymark.parse.inlines import render_one_line
from tallymark.syntax.labels import is_relation_field
from tallymark.util.text import normalize_name

_LONGEST_SLUG = 80
# Where a site generator puts the page. Other keys, such as who decided, are not for us to fill in.
_LAYOUT_KEYS = ("parent", "grand parent", "layout", "type", "template", "section", "category")


def _slug(title: str, joint: str) -> str:
    slug = joint.join(re.findall(r"[^\W_]+", re.sub("['’]", "", render_one_line(title)).lower())) or "untitled"
    start = slug.encode()[: _LONGEST_SLUG + 1].decode(errors="ignore")
    return slug if start == slug else start.rpartition(joint)[0] or start


def choose_entry_path(model: Entry | None, folder: str, id: str, title: str, day: date) -> str:
    """With no model, it is as adr-tools would have it."""
    path = model.place.path if model else posixpath.join(folder, "0001-a.md")
    name = parse_entry_filename(stem := get_entry_stem(path)) or EntryFilename("0001", "0001", "a")
    joint = "_" if "_" in stem and "-" not in name.title_slug else "-"
    if dated := parse_id(name.id).is_dated and re.match(r"(\D*)([0-9]{4}-?[0-9]{2}(?:-?[0-9]{2})?)", stem):
        start = dated[1] + format_date_like(dated[2], day) + joint
    else:
        mark = re.match(r"[\W_]*", stem.removeprefix(name.id_spelling))
        start = replace_id_number(name.id_spelling, parse_id(id).number) + (
            (mark and mark[0]) or joint * bool(name.title_slug)
        )
    stem = start + _slug(title, joint) if dated or name.title_slug else start
    home, base = posixpath.split(path)
    if is_index_file(path):
        return posixpath.join(posixpath.dirname(home), stem, base)
    return posixpath.join(home, stem + posixpath.splitext(base)[1])


class EntryFileRenderer:
    """`neighbours` has the latest first."""

    def __init__(self, record: Record, neighbours: Sequence[Entry]) -> None:
        self._record = record
        self._recent = [entry for entry in neighbours if not entry.is_retracted][:MAX_RECENT_ENTRIES] or neighbours[:1]

    def render(self, id: str, title: str, fields: FieldPairs, body: str, day: date) -> str:
        model, sections = next(iter(self._recent), None), dict(self._sections())
        forms = {
            name: "section" if normalize_name(name) in sections else self._form(normalize_name(name))
            for name, _ in fields
        }
        yaml, cells, lines = (
            [(find_field_label(self._record, name), value) for name, value in fields if forms[name] in wanted]
            for wanted in (("yaml",), ("cell",), ("bold", "plain"))
        )
        # Some records have the status both in the front matter and in the text.
        in_front = {field.name for field in model.fields if field.form == "yaml"} if model else set()
        yaml += (
            (normalize_name(name), value)
            for name, value in fields
            if forms[name] != "yaml" and normalize_name(name) in in_front
        )
        said = {normalize_name(name): sanitize_inline(value) for name, value in fields if forms[name] == "section"}
        for name, _ in fields:
            if forms[name] == "section":
                sections.setdefault(normalize_name(name), f"## {find_field_label(self._record, name)}")
        home = next((name for name in sections if name not in said and name != "status"), None)
        parts = [
            self._front_matter(id, title, yaml) + self._heading(model, id, title, day),
            self._lines(lines),
            self._table(cells),
            "" if home else body,
        ]
        for name, heading in sections.items():
            parts += heading, body if name == home else said.get(name, "")
        return "\n\n".join(filter(None, parts)) + "\n"

    def _heading(self, model: Entry | None, id: str, title: str, day: date) -> str:
        if not model:
            return f"# {parse_id(id).number}. {title}"
        shapes = [re.sub("[0-9]+", "0", entry.written_id) for entry in self._recent]
        model = self._recent[shapes.index(max(shapes, key=shapes.count))]
        before, spelled, after = model.heading.text.partition(model.written_id or "\0")
        mark = after.removesuffix(model.title) if spelled and after.endswith(model.title) and model.title else ". "
        spelled = (
            format_date_like(spelled, day)
            if spelled and model.key.is_dated
            else replace_id_number(spelled, parse_id(id).number)
        )
        lead = f"{before[-1:] * before.endswith('[')}{spelled}{mark}" if spelled else ""
        return f"{'#' * (model.heading.level or 1)} {lead}{title}"

    def _form(self, name: str) -> FieldForm:
        """That of the field where a neighbour has it, and else that of the other fields."""
        if not self._recent:
            return "section" if name == "status" else "plain"
        own = (field.form for entry in self._recent for field in reversed(entry.fields) if field.name == name)
        others = (
            field.form
            for field in self._recent[0].fields
            if field.form != "section" and field.name in ("status", "date")
        )
        fallback: FieldForm = "yaml" if any(field.form == "yaml" for field in self._recent[0].fields) else "bold"
        return next(own, None) or next(others, fallback)

    def _headings(self, entry: Entry) -> list[Heading]:
        inside = self._record.documents[entry.place.path].find_headings_in(Span(entry.header_offset, entry.span.end))
        level = min((heading.level for heading in inside), default=0)
        return [heading for heading in inside if heading.level == level and not heading.is_quoted]

    def _sections(self) -> Iterator[tuple[str, str]]:
        """Those that most neighbours have, in the order of the one that has the most of them."""
        if not self._recent:
            yield from ((name.lower(), f"## {name}") for name in ("Status", "Context", "Decision", "Consequences"))
            return
        found = [self._headings(entry) for entry in self._recent]
        counts = Counter(name for headings in found for name in {normalize_name(heading.text) for heading in headings})
        usual = [
            [one for one in headings if counts[normalize_name(one.text)] * 2 > len(found) and ":" not in one.text]
            for headings in found
        ]
        for heading in max(usual, key=len):
            if not is_relation_field(name := normalize_name(heading.text)):
                yield name, f"{'#' * heading.level} {heading.text}"

    def _front_matter(self, id: str, title: str, fields: FieldPairs) -> str:
        if not self._recent:
            return ""
        model, given = self._recent[0], {normalize_name(name) for name, _ in fields}
        document, keys = self._record.documents[model.place.path], [one for one in model.fields if one.form == "yaml"]
        carried = ((key, self._carried(model, key, id, title)) for key in keys if key.name not in given)
        lines = [f"{document.source.text[slice(*key.label_span)]}: {value}" for key, value in carried if value]
        lines += (f"{name}: {to_yaml_scalar(value)}" for name, value in fields)
        end = document.source.find_line_end(document.front_matter.end) if document.front_matter else 0
        gap = "\n" * document.source.text.startswith("\n\n", end)
        return "\n".join(["---", *lines, "---", gap]) if lines else ""

    def _carried(self, model: Entry, key: Field, id: str, title: str) -> str | None:
        """A key that the neighbours set to their title, to their number or to one value is set so here too."""
        value, typed = (
            key.rendered_values[0],
            self._record.documents[model.place.path].source.text[slice(*key.spans[0])],
        )
        if key.name == "title":
            before = value.removesuffix(model.title) if value.endswith(model.title) else ""
            return to_yaml_scalar(replace_entry_number(before, model, id) + render_one_line(title))
        if len(key.values) == 1 and model.key.is_numbered and parse_id(value.upper()).number == model.key.number:
            return replace_entry_number(typed, model, id)
        return (
            typed
            if key.name in _LAYOUT_KEYS and all(one.render_field(key.name) == [value] for one in self._recent)
            else None
        )

    def _lines(self, fields: FieldPairs) -> str:
        for entry in self._recent:
            if lines := find_opening_fields(self._record, entry):
                document = self._record.documents[entry.place.path]
                style = detect_field_style(document, lines[0])
                return choose_field_separator(document, lines).join(
                    style.format_field(name, sanitize_inline(value)) for name, value in fields
                )
        style = FieldStyle() if self._recent else FieldStyle("", "", ":")
        return "\n\n".join(style.format_field(name, sanitize_inline(value)) for name, value in fields)

    def _table(self, fields: FieldPairs) -> str:
        """Under the head that a neighbour's has, unless that is itself a field."""
        heads = ["| | |"]
        for entry in self._recent[:1]:
            document = self._record.documents[entry.place.path]
            labels = [one.label_span for one in entry.fields if one.form == "cell"]
            tables = (
                table for table in document.tables if labels and table.head.span.end < labels[0].start < table.span.end
            )
            heads += (document.source.text[slice(*table.head.span)] for table in tables)
        rows = [f"| {name} | {escape_table_cell(sanitize_inline(value))} |" for name, value in fields]
        return "\n".join([heads[-1], "| --- | --- |", *rows]) if rows else ""
