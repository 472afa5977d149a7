"""Start a log of lessons, or a memory folder, that has no entry yet to imitate."""

import posixpath

from tallymark.edit.changes import append_block
from tallymark.edit.conventions import FieldPairs
from tallymark.edit.draft import Draft
from tallymark.fixes.markdown_literals import escape_markdown, escape_matches, to_yaml_scalar
from tallymark.model.entries import Entry
from tallymark.model.errors import CheckError
from tallymark.model.record import Record
from tallymark.parse.forms.filenames import is_memory_index
from tallymark.parse.inlines import render_one_line
from tallymark.parse.record_places import list_logs_to_start
from tallymark.util.text import format_list

# A bracket that is not escaped: the `]` of `a]`.
_BRACKET_PATTERN = r"(?<!\\)[\[\]]"


def find_empty_log(record: Record) -> str | None:
    """Return the log, or the MEMORY.md of the folder, that has no entry yet. Raise CheckError if there are several."""
    if record.entries:
        return None
    if record.entry_sources:
        indexes = (path for path in record.entry_files if is_memory_index(path))
        return next((path for path in indexes if path not in record.entry_sources), None)
    paths = list_logs_to_start(record.documents)
    if len(paths) > 1:
        sources = (posixpath.dirname(path) if is_memory_index(path) else path for path in paths)
        raise CheckError(f"{format_list(sources)} have no entry yet", "choose one with --entries PATH")
    return next(iter(paths), None)


def render_first_note(title: str, fields: FieldPairs, body: str) -> str:
    """Return the text of a note that has its title and its fields in front matter."""
    values = {"name": render_one_line(title), "description": render_one_line(title)}
    values |= {name.lower(): value for name, value in fields}
    lines = [f"{to_yaml_scalar(name)}: {to_yaml_scalar(value)}" for name, value in values.items()]
    return "\n".join(["---", *lines, "---", "", body]).rstrip("\n") + "\n"


def start_memory_index(draft: Draft, index_path: str, note: Entry) -> None:
    """Add the line for the first note to MEMORY.md, unless that names the note already."""
    data = draft.read_file(index_path) or b""
    name = posixpath.basename(note.place.path)
    if f"({name})".encode() not in data:
        link_text = escape_matches(escape_markdown(note.title), _BRACKET_PATTERN)
        draft.set_files({index_path: append_block(data, f"- [{link_text}]({name})\n")})
