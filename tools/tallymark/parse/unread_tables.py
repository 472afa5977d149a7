"""Find the tables of claims and invariants that are not run, because their document is no record file."""

from collections.abc import Iterator, Mapping, Sequence

from tallymark.model.document import Document
from tallymark.model.findings import Finding
from tallymark.model.record import FormatProblem
from tallymark.parse.tables import DERIVED_TABLE, INVARIANTS_TABLE, classify_tables, get_table_text


def report_unread_tables(documents: Mapping[str, Document], record_files: Sequence[str]) -> Iterator[FormatProblem]:
    """Yield one note for each other document that has such a table, unless it is a copy of a record file's table."""
    record_documents = [documents[path] for path in record_files]
    read_texts = {get_table_text(document, table) for document in record_documents for table in document.tables}
    for document in filter(_may_have_command_column, documents.values()):
        for table in classify_tables(document):
            has_commands = DERIVED_TABLE in table.kinds or INVARIANTS_TABLE in table.kinds
            if has_commands and get_table_text(document, table.table) not in read_texts:
                finding = Finding(
                    rule="format",
                    status="note",
                    message=f"{document.path} is no record file, so the commands in its tables are not run",
                    place=document.source.to_place(table.table.span.start),
                    hint="move the table to AGENTS.md, or put it in a code fence if it is an example",
                )
                yield FormatProblem(finding, blocked_rules=())
                break


def _may_have_command_column(document: Document) -> bool:
    """Tell quickly whether a document's tables are worth classifying."""
    return any("command" in cell.raw.lower() for table in document.tables for cell in table.head.cells)
