"""Build the edit that states a relation in the front matter of a note, as in `superseded-by: use-real-db`."""

import re
from typing import TypeGuard

from tallymark.fixes.markdown_literals import to_yaml_scalar
from tallymark.model.entries import Entry, Field, Item
from tallymark.model.findings import Edit
from tallymark.model.ids import make_slug_id
from tallymark.model.record import Record
from tallymark.syntax.wiki_links import get_stem
from tallymark.util.regexes import lazy_regex

# A key with its value up to any comment, if all of that is on one line: `supersedes: [a, b]`.
_KEY_AND_VALUE = lazy_regex(r"""[^:\n]*+:(?P<value>(?:[^\n#"']|"[^"\n]*"|'[^'\n]*'|(?<! )#|["'])*?) *+(?:#.*)?\n""")
# A value that can be put between the brackets of a list as it is: `old-note`, `"[[old-note]]"`.
_SIMPLE_VALUE = lazy_regex(r"""[-\w./ ]+|"[^",]*"|'[^',]*'""")
# One text that lists several names: `first, second`, `"[[first]], [[second]]"`.
_NAMES_IN_TEXT = lazy_regex(r"""(?P<quote>["']?)(?:[-\w./]++|\[\[[^\[\]"']++\]\])(?:, *+[-\w./\[\]]++)++(?P=quote)""")
# A link without quotes, which YAML takes for a list in a list: `[[old-note]]`.
_UNQUOTED_LINK = lazy_regex(r"""\[\[[^\[\]"'\\,]++\]\]""")
# The start of an item of a YAML list: `  - `.
_LIST_ITEM = lazy_regex(r" *+- ")
_EMPTY_VALUES = ("", "~", "-", "null", "none", "n/a", "false")
# Words that YAML reads as something other than text.
_YAML_KEYWORDS = ("null", "true", "false", "yes", "no", "on", "off")


def is_named_file(item: Item) -> TypeGuard[Entry]:
    """Tell whether an item is a file that is known by its name alone, as those of a memory folder are."""
    return isinstance(item, Entry) and item.form == "file" and item.key.is_slug


def format_note_name(entry: Entry) -> str:
    """Return the name by which other notes know a note: its file's, unless two files have that."""
    stem = get_stem(entry.place.path)
    return stem if make_slug_id(stem) == entry.id and not re.search(r"[^-\w]", stem) else entry.id


def build_relation_key_edit(record: Record, entry: Entry, key_name: str, other: Item) -> Edit | None:
    """Return the edit that lists `other` under a key such as `superseded by`, or None unless both are notes.

    It is also None if the entry has no front matter, or if that key's value is not simple enough to add to.
    """
    if not is_named_file(other):
        return None
    return build_key_edit(record, entry, key_name, _format_value(record, other))


def build_key_edit(record: Record, entry: Entry, key_name: str, value: str) -> Edit | None:
    """Return the edit that adds a YAML value under a key, or None unless the entry is a note with front matter."""
    document = record.documents[entry.place.path]
    keys = [field for field in entry.fields if field.form == "yaml"]
    if not (document.front_matter and keys and is_named_file(entry)):
        return None
    if field := next((field for field in keys if field.name == key_name), None):
        return _add_to_key(record, entry, field, value)
    text = document.source.text
    if text[document.front_matter.start : document.front_matter.end].lstrip("\n")[:1] in "{ ":
        return None
    offset = document.source.find_line_end(document.front_matter.end - 1)
    return Edit(document.path, offset, offset, f"\n{_spell_key(record, key_name)}: {value}")


def _format_value(record: Record, other: Entry) -> str:
    """Return the name of a note as a YAML value, in double brackets if that note's own keys have such names."""
    name = format_note_name(other)
    text = record.documents[other.place.path].source.text
    spans = (span for field in other.fields if field.form == "yaml" for span in field.spans)
    if any(text[start:end].lstrip("\"'").startswith("[[") for start, end in spans):
        return f'"[[{name}]]"'
    return f'"{name}"' if name in _YAML_KEYWORDS else to_yaml_scalar(name)


def _spell_key(record: Record, key_name: str) -> str:
    """Return a key as other entries spell it, or else with a hyphen between its words."""
    for entry in record.entries:
        for field in entry.fields:
            if field.form == "yaml" and field.name == key_name:
                return record.documents[entry.place.path].source.text[slice(*field.label_span)]
    return key_name.replace(" ", "-")


def _add_to_key(record: Record, entry: Entry, field: Field, value: str) -> Edit | None:
    """Return the edit that adds a value to a key. A single value becomes a list."""
    source = record.documents[entry.place.path].source
    last_start, last_end = field.spans[-1]
    is_linked = "[[" in source.text[field.label_span.end : source.find_line_end(last_end)]
    if is_linked and "[[" not in value:
        name = value.strip("\"'")
        value = f'"[[{name}]]"'
    if item := _LIST_ITEM.match(source.text, source.find_line_start(last_start)):
        line_end = source.find_line_end(last_end)
        return Edit(source.path, line_end, line_end, f"\n{item[0]}{value}")
    line = _KEY_AND_VALUE.match(source.text, field.label_span.start)
    if not line or last_end > line.end():
        return None
    new_value = _join_values(line["value"].strip(), value)
    return Edit(source.path, *line.span("value"), f" {new_value}") if new_value else None


def _join_values(old_value: str, value: str) -> str | None:
    """Return one line of YAML with both values, or None if that would change the meaning of the old one."""
    if old_value.strip("[]\"' ").lower() in _EMPTY_VALUES:
        return f"[{value}]" if old_value.startswith("[") else value
    if _UNQUOTED_LINK.fullmatch(old_value):
        return f'["{old_value}", {value}]'
    if old_value.startswith("[["):
        return None
    if old_value.startswith("[") and old_value.endswith("]"):
        return f"{old_value[:-1].rstrip(', ')}, {value}]"
    if names := _NAMES_IN_TEXT.fullmatch(old_value):
        name = value.strip("\"'")
        return f"{old_value.removesuffix(names['quote'])}, {name}{names['quote']}"
    return f"[{old_value}, {value}]" if _SIMPLE_VALUE.fullmatch(old_value) else None
