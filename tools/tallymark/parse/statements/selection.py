"""Choose the documents, and the parts of them, that are searched for statements."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tallymark.git.tree import Tree, raise_if_error
from tallymark.model.document import Document, Span, is_markdown
from tallymark.model.errors import CheckError
from tallymark.model.record import Record
from tallymark.model.rows import Claim, Invariant
from tallymark.parse.files import find_encoding_error
from tallymark.parse.selection import DocumentParser
from tallymark.parse.statements.imports import find_imports
from tallymark.syntax.file_roles import is_instruction_file, is_prose
from tallymark.syntax.past_documents import is_agent_work_file, is_release_document
from tallymark.syntax.supersession import find_superseded_ids
from tallymark.util.globs import filter_by_globs

_ROOT_DOCUMENTS = ("readme.md", "contributing.md", "architecture.md")
_CURRENT_FIELDS = ("applies to", "evidence", "guard")


class SelectedDocuments(NamedTuple):
    """Parsed documents, and the errors of those that could not be read, each by path."""

    documents: dict[str, Document]
    errors: dict[str, CheckError]


def read_instruction_files(tree: Tree, record: Record, parse: DocumentParser) -> SelectedDocuments:
    """Parse the instruction files, and the prose that they import at any depth."""
    selected = SelectedDocuments({}, {})
    paths = [path for path in tree.files if is_instruction_file(path)]
    while new_documents := _add_documents(selected, paths, tree, record, parse):
        paths = [item.path for document in new_documents for item in find_imports(document) if is_prose(item.path)]
    return selected


def read_current_documents(
    tree: Tree, record: Record, parse: DocumentParser, instruction_files: SelectedDocuments
) -> SelectedDocuments:
    """Return the documents that describe the present: instruction files, those at the root, and included ones."""
    selected = SelectedDocuments(dict(instruction_files.documents), dict(instruction_files.errors))
    for path in list(filter(is_agent_work_file, selected.documents)):
        del selected.documents[path]
    paths = [path for path in tree.files if path.lower() in _ROOT_DOCUMENTS]
    if record.config.stale.include:
        paths += filter(is_prose, filter_by_globs(record.config.stale.include, tree.files))
    _add_documents(selected, paths, tree, record, parse)
    for path in list(filter(is_release_document, selected.documents)):
        del selected.documents[path]
    return selected


def _add_documents(
    selected: SelectedDocuments, paths: Iterable[str], tree: Tree, record: Record, parse: DocumentParser
) -> list[Document]:
    """Add the files that the paths resolve to, unless they are excluded or already there. Return the new ones."""
    resolved = {tree.resolve_symlinks(path) or "" for path in paths}
    resolved -= {*selected.documents, *selected.errors, *filter_by_globs(record.config.exclude, resolved)}
    files = sorted(filter(tree.is_regular_file, resolved))
    added = {path: record.documents[path] for path in files if path in record.documents}
    # The record has already read each Markdown file, and reported any that it could not.
    for path, data in tree.read_all(path for path in files if not is_markdown(path)):
        try:
            raise_if_error(find_encoding_error(path, raise_if_error(data)))
            added[path] = parse(path, raise_if_error(data))
        except CheckError as error:
            selected.errors[path] = error
    selected.documents.update(added)
    return list(added.values())


def list_prose_spans(record: Record, document: Document) -> list[Span]:
    """Return the parts of a document outside its entries, which are history, its checked rows and its blocks."""
    skipped = [entry.span for entry in record.entries_by_path.get(document.path, ())]
    skipped += document.generated_spans
    if document.path in record.files_with_tables:
        skipped += (row.span for row in record.rows if row.place.path == document.path and row.is_in_known_table)
    spans = []
    position = 0
    for span in sorted(skipped):
        if span.start > position:
            spans.append(Span(position, span.start))
        position = max(position, span.end)
    return [*spans, Span(position, len(document.source.text))]


def find_current_field_spans(record: Record) -> dict[str, list[Span]]:
    """Return, by path, the fields of entries that describe the present, unless the entry has been replaced."""
    fields = [(entry, field) for entry in record.entries for field in entry.fields if field.name in _CURRENT_FIELDS]
    superseded_keys = find_superseded_ids(record) if fields else set()
    spans: dict[str, list[Span]] = {}
    for entry, field in fields:
        if entry.key not in superseded_keys:
            spans.setdefault(entry.place.path, []).extend(field.spans)
    return spans


def iter_command_cells(record: Record, path: str) -> Iterator[tuple[Claim | Invariant, Span]]:
    """Yield each row of a document that runs at the present commit, with the span of each of its commands."""
    rows: list[Claim | Invariant] = [*(claim for claim in record.claims if not claim.revision), *record.invariants]
    cells_by_line = {row.place.line: row.cells for row in record.rows if row.place.path == path}
    for row in rows:
        for command in row.commands if row.command.place.path == path else ():
            offset = record.to_offset(command.place)
            for cell in cells_by_line.get(command.place.line, {}).values():
                if cell.start <= offset < cell.end:
                    yield row, cell
