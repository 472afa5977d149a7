"""Fill in the cells of a new entry in a record whose entries are the rows of a table."""

from collections.abc import Container, Sequence

from tallymark.edit.conventions import FieldPairs
from tallymark.fixes.markdown_literals import sanitize_inline
from tallymark.model.document import TableRow
from tallymark.model.entries import Entry, Field
from tallymark.model.errors import CheckError
from tallymark.parse.inlines import render_one_line
from tallymark.util.text import format_list, normalize_name


def build_entry_cells(
    example_entry: Entry, head: TableRow, *, written_id: str, title: str, fields: FieldPairs, body: str
) -> list[str]:
    """Return the Markdown of each cell. The body goes into the longest free column of prose, or after the title."""
    columns = [normalize_name(render_one_line(cell.raw)) for cell in head.cells]
    # The example's row may lack its last cells. Of those that it has, the one that is not a field has the id.
    id_column = next((column for column in columns if not example_entry.get_field(column)), "")
    _require_columns(example_entry, [column for column in columns if column != id_column], fields)
    text_by_column = {normalize_name(name): sanitize_inline(value) for name, value in fields}
    title_field = _find_title_field(example_entry)
    body_field = _find_body_field(example_entry, title_field, used_columns=text_by_column)
    title_column = (title_field or example_entry.fields[-1]).name
    text_by_column[title_column] = title
    if body:
        body_column = body_field.name if body_field else title_column
        sentences = [text_by_column.get(body_column), sanitize_inline(body)]
        text_by_column[body_column] = ". ".join(filter(None, sentences))
    return [written_id if column == id_column else text_by_column.get(column, "") for column in columns]


def _require_columns(example_entry: Entry, columns: Sequence[str], fields: FieldPairs) -> None:
    """Raise CheckError if the table has no column for one of the fields."""
    if missing_names := [name for name, _ in fields if normalize_name(name) not in columns]:
        hint = f"its columns are {format_list(columns, 12)}"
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
