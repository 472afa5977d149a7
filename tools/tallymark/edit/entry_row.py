"""Fill in the cells of a new entry in a record whose entries are the rows of a table."""

from collections.abc import Container

from tallymark.edit.conventions import FieldPairs
from tallymark.fixes.markdown_literals import sanitize_inline
from tallymark.model.document import TableRow
from tallymark.model.entries import Entry, Field
from tallymark.model.errors import CheckError
from tallymark.util.text import format_list, normalize_name


def build_entry_cells(
    example_entry: Entry, example_row: TableRow, *, written_id: str, title: str, fields: FieldPairs, body: str
) -> list[str]:
    """Return the Markdown of each cell. The body goes into the longest free column of prose, or after the title."""
    _require_columns(example_entry, fields)
    text_by_column = {normalize_name(name): sanitize_inline(value) for name, value in fields}
    title_field = _find_title_field(example_entry)
    body_field = _find_body_field(example_entry, title_field, used_columns=text_by_column)
    title_column = (title_field or example_entry.fields[-1]).name
    text_by_column[title_column] = title
    if body:
        body_column = body_field.name if body_field else title_column
        sentences = [text_by_column.get(body_column), sanitize_inline(body)]
        text_by_column[body_column] = ". ".join(filter(None, sentences))
    text_by_offset = {field.spans[0].start: text_by_column.get(field.name, "") for field in example_entry.fields}
    # The cell that is not a field has the id.
    return [text_by_offset.get(cell.start, written_id) for cell in example_row.cells]


def _require_columns(example_entry: Entry, fields: FieldPairs) -> None:
    """Raise CheckError if the table has no column for one of the fields."""
    if missing_names := [name for name, _ in fields if not example_entry.get_field(normalize_name(name))]:
        hint = f"its columns are {format_list((field.name for field in example_entry.fields), 12)}"
        raise CheckError(f"the table of entries has no column {format_list(missing_names)}", hint, example_entry.place)


def _find_title_field(entry: Entry) -> Field | None:
    if not entry.title:
        return None
    return next((field for field in entry.fields if field.rendered_values[0].startswith(entry.title)), None)


def _find_body_field(entry: Entry, title_field: Field | None, used_columns: Container[str]) -> Field | None:
    """Return the entry's longest cell of several words, other than its title, whose column is still free."""
    free_fields = (field for field in entry.fields if field is not title_field and field.name not in used_columns)
    prose_fields = (field for field in free_fields if " " in field.values[0])
    return max(prose_fields, key=lambda field: len(field.values[0]), default=None)
