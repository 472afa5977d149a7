"""Render a new entry that is a file of its own, in the style of the other files in its folder."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import date

from tallymark.edit.conventions import (
    FieldPairs,
    find_field_label,
    format_date_like,
    replace_entry_number,
    select_recent_entries,
)
from tallymark.fixes.fields import FieldStyle, choose_field_separator, detect_field_style, find_opening_fields
from tallymark.fixes.markdown_literals import escape_table_cell, sanitize_inline, to_yaml_scalar
from tallymark.model.document import Heading, Span
from tallymark.model.entries import Entry, Field, FieldForm
from tallymark.model.ids import parse_id, replace_id_number
from tallymark.model.record import Record
from tallymark.parse.forms.file_entries import is_slug_name
from tallymark.parse.forms.file_shapes import is_true_of_most
from tallymark.parse.inlines import render_one_line
from tallymark.syntax.labels import is_relation_field
from tallymark.util.text import normalize_name

# The front matter keys that tell a site generator where to put the page. Other keys, such as who made the decision,
# are not copied from a neighbour.
_LAYOUT_KEYS = ("parent", "grand parent", "layout", "type", "template", "section", "category", "node type")
_DEFAULT_SECTIONS = ("Status", "Context", "Decision", "Consequences")


class EntryFileRenderer:
    """Renders the text of a new entry file. Its `neighbours` are the entries of the series, the newest first."""

    def __init__(self, record: Record, neighbours: Sequence[Entry]) -> None:
        self._record = record
        self._neighbours = neighbours
        self._recent_entries = select_recent_entries(neighbours) or neighbours[:1]
        named_notes = (entry for entry in self._recent_entries if entry.key.is_slug and entry.get_field("name"))
        self._example_entry = next(named_notes, None) or next(iter(self._recent_entries), None)

    def render(self, *, id: str, title: str, fields: FieldPairs, body: str, day: date) -> str:
        """Return the file's text. The body goes into the first section that is not a field, if there is one."""
        headings = self._find_usual_sections()
        yaml_fields = []
        table_fields = []
        line_fields = []
        repeated_fields = []
        section_texts = {}
        for given_name, value in fields:
            name = normalize_name(given_name)
            label = find_field_label(self._record, given_name)
            form = "section" if name in headings else self._choose_field_form(name)
            if form == "section":
                headings.setdefault(name, f"## {label}")
                section_texts[name] = sanitize_inline(value)
            elif form == "yaml":
                yaml_fields.append((label, value))
            elif form == "cell":
                table_fields.append((label, value))
            else:
                line_fields.append((label, value))
            # Some records have a field such as the status both in the front matter and in the text.
            if form != "yaml" and self._is_in_front_matter(name):
                repeated_fields.append((name, value))
        front_matter = self._render_front_matter(id, title, [*yaml_fields, *repeated_fields])
        field_blocks = [self._render_field_lines(line_fields), self._render_field_table(table_fields)]
        section_blocks = _list_section_blocks(headings, section_texts, body)
        if self._is_titled_in_front_matter():  # A note says its point first, and then why.
            blocks = [*section_blocks, *field_blocks]
        else:
            blocks = [self._render_heading(id, title, day), *field_blocks, *section_blocks]
        return (front_matter + "\n\n".join(filter(None, blocks))).rstrip("\n") + "\n"

    def _is_titled_in_front_matter(self) -> bool:
        """Tell whether the entries are notes, of which most have a `name` and no heading."""
        if not self._is_in_front_matter("name"):
            return False
        return sum(not entry.heading.level for entry in self._neighbours) * 2 > len(self._neighbours)

    def _is_in_front_matter(self, name: str) -> bool:
        """Tell whether the example entry has this field in its front matter."""
        if not self._example_entry:
            return False
        return any(field.name == name and field.form == "yaml" for field in self._example_entry.fields)

    def _choose_field_form(self, name: str) -> FieldForm:
        """Return the form that a recent entry uses for this field, or else the form of the status or the date."""
        if not self._example_entry:
            return "section" if name == "status" else "plain"
        for entry in self._recent_entries:
            for field in reversed(entry.fields):
                if field.name == name:
                    return field.form
        for field in self._example_entry.fields:
            if field.form != "section" and field.name in ("status", "date"):
                return field.form
        return "yaml" if any(field.form == "yaml" for field in self._example_entry.fields) else "bold"

    def _find_usual_sections(self) -> dict[str, str]:
        """Return the heading line of each section that most recent entries have, by its normalized name.

        The order is taken from the entry that has the most of these sections.
        """
        if not self._recent_entries:
            return {name.lower(): f"## {name}" for name in _DEFAULT_SECTIONS}
        heading_lists = [self._find_section_headings(entry) for entry in self._recent_entries]
        entry_counts = Counter[str]()
        for headings in heading_lists:
            entry_counts.update({normalize_name(heading.text) for heading in headings})

        def is_usual(heading: Heading) -> bool:
            return entry_counts[normalize_name(heading.text)] * 2 > len(heading_lists) and ":" not in heading.text

        usual_heading_lists = [list(filter(is_usual, headings)) for headings in heading_lists]
        sections = {}
        for heading in max(usual_heading_lists, key=len):
            name = normalize_name(heading.text)
            if not is_relation_field(name):
                sections[name] = f"{'#' * heading.level} {heading.text}"
        return sections

    def _find_section_headings(self, entry: Entry) -> list[Heading]:
        """Return the headings of the highest level below the entry's title."""
        headings = self._record.documents[entry.place.path].find_headings_in(Span(entry.header_offset, entry.span.end))
        top_level = min((heading.level for heading in headings), default=0)
        return [heading for heading in headings if heading.level == top_level and not heading.is_quoted]

    def _render_heading(self, id: str, title: str, day: date) -> str:
        """Return the title line, with the id spelled as most recent entries spell theirs."""
        if not self._recent_entries:
            return f"# {parse_id(id).number}. {title}"
        id_shapes = [re.sub("[0-9]+", "0", entry.written_id) for entry in self._recent_entries]
        usual_shape = max(id_shapes, key=id_shapes.count)
        example_entry = self._recent_entries[id_shapes.index(usual_shape)]
        hashes = "#" * (example_entry.heading.level or 1)
        return f"{hashes} {_format_title_prefix(example_entry, id, day)}{title}"

    def _render_front_matter(self, id: str, title: str, fields: FieldPairs) -> str:
        """Return the front matter with these fields and the keys that are copied, or nothing if it would be empty."""
        example_entry = self._example_entry
        if not example_entry:
            return ""
        document = self._record.documents[example_entry.place.path]
        text = document.source.text
        given_names = {normalize_name(name) for name, _ in fields}
        pairs = []
        for field in example_entry.fields:
            if field.form != "yaml" or field.name in given_names:
                continue
            if value := self._derive_yaml_value(example_entry, field, id, title):
                pairs.append((text[field.label_span.start : field.label_span.end], value))
        pairs += ((name, to_yaml_scalar(value)) for name, value in fields)
        yaml_fields = (field for field in example_entry.fields if field.form == "yaml")
        nested_names = {field.name for field in yaml_fields if text[field.label_span.start - 1] == " "}
        lines = [f"{name}: {value}" for name, value in pairs if normalize_name(name) not in nested_names]
        if nested_lines := [f"  {name}: {value}" for name, value in pairs if normalize_name(name) in nested_names]:
            lines += ["metadata:", *nested_lines]
        if not lines:
            return ""
        example_end = document.source.find_line_end(document.front_matter.end) if document.front_matter else 0
        blank_line = "\n" if text.startswith("\n\n", example_end) else ""
        return "\n".join(["---", *lines, "---", blank_line])

    def _derive_yaml_value(self, example_entry: Entry, field: Field, id: str, title: str) -> str | None:
        """Return the new entry's value for a key of the example's front matter, or None to leave the key out.

        A key is kept if it has the title or the entry's number, or is a layout key on which all recent entries agree.
        """
        value = field.rendered_values[0]
        start, end = field.spans[0]
        written_value = self._record.documents[example_entry.place.path].source.text[start:end]
        if field.name == "title":
            prefix = value.removesuffix(example_entry.title) if value.endswith(example_entry.title) else ""
            return to_yaml_scalar(replace_entry_number(prefix, example_entry, id) + render_one_line(title))
        key = example_entry.key
        if not key.is_numbered and example_entry.get_field("name") and field.name in ("name", "description"):
            return to_yaml_scalar(self._choose_note_name(id, title) if field.name == "name" else render_one_line(title))
        if len(field.values) == 1 and key.is_numbered and parse_id(value.upper()).number == key.number:
            return replace_entry_number(written_value, example_entry, id)
        if field.name not in _LAYOUT_KEYS:
            return None
        is_shared = all(entry.render_field(field.name) == [value] for entry in self._recent_entries)
        return written_value if is_shared else None

    def _choose_note_name(self, id: str, title: str) -> str:
        """Return a note's title, or its id where the names are slugs and the title has another place."""
        names = [name for entry in self._neighbours for name in entry.render_field("name")]
        has_description = self._is_in_front_matter("description")
        if not is_true_of_most(is_slug_name, names) or (self._is_titled_in_front_matter() and not has_description):
            return render_one_line(title)
        return id if is_true_of_most(lambda name: "_" in name, names) else id.replace("_", "-")

    def _render_field_lines(self, fields: FieldPairs) -> str:
        """Return the fields as labelled lines, in the style of the newest entry that opens with such lines."""
        style = FieldStyle() if self._recent_entries else FieldStyle(bold_marker="", label_suffix=":")
        separator = "\n\n"
        for entry in self._recent_entries:
            if example_fields := find_opening_fields(self._record, entry):
                document = self._record.documents[entry.place.path]
                style = detect_field_style(document, example_fields[0])
                separator = choose_field_separator(document, example_fields)
                break
        return separator.join(style.format_field(name, sanitize_inline(value)) for name, value in fields)

    def _render_field_table(self, fields: FieldPairs) -> str:
        """Return the fields as a table of names and values, or nothing if there are none."""
        if not fields:
            return ""
        rows = [f"| {name} | {escape_table_cell(sanitize_inline(value))} |" for name, value in fields]
        return "\n".join([self._find_field_table_head() or "| | |", "| --- | --- |", *rows])

    def _find_field_table_head(self) -> str | None:
        """Return the head row of the example entry's table of fields, unless that row is itself a field."""
        if not self._example_entry:
            return None
        first_field = next((field for field in self._example_entry.fields if field.form == "cell"), None)
        if not first_field:
            return None
        document = self._record.documents[self._example_entry.place.path]
        for table in reversed(document.tables):
            if table.head.span.end < first_field.label_span.start < table.span.end:
                return document.source.text[table.head.span.start : table.head.span.end]
        return None


def _format_title_prefix(example_entry: Entry, id: str, day: date) -> str:
    """Return the id and the punctuation that go before a title, such as `ADR 12: `, if the example heading has them."""
    example_id = example_entry.written_id
    if not example_id or example_id not in example_entry.heading.text:
        return ""
    before, _, after = example_entry.heading.text.partition(example_id)
    if example_entry.key.is_dated:
        written_id = format_date_like(example_id, day)
    else:
        written_id = replace_id_number(example_id, parse_id(id).number)
    bracket = "[" if before.endswith("[") else ""
    punctuation = ". "
    if example_entry.title and after.endswith(example_entry.title):
        punctuation = after.removesuffix(example_entry.title)
    return bracket + written_id + punctuation


def _list_section_blocks(headings: Mapping[str, str], section_texts: Mapping[str, str], body: str) -> list[str]:
    """Return each section's heading and text in turn. The body comes before them if no section is free for it."""
    body_section = next((name for name in headings if name not in section_texts and name != "status"), None)
    blocks = [] if body_section else [body]
    for name, heading in headings.items():
        blocks.append(heading)
        blocks.append(body if name == body_section else section_texts.get(name, ""))
    return blocks
