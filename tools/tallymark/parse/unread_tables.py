"""Find the tables of claims, pins and the like that are not checked, because their document is no record file."""

from collections.abc import Iterator, Mapping, Sequence

from tallymark.model.document import Document
from tallymark.model.findings import Finding
from tallymark.model.record import FormatProblem
from tallymark.parse.package_files import is_foreign_agent_file
from tallymark.parse.tables import classify_tables, get_table_text
from tallymark.util.regexes import lazy_regex

# Matches a column of which each kind of checked table has one, such as `COMMAND`.
_TELLING_COLUMN = lazy_regex(r"(?i)command|claim|where|hash|sha.?256")


def report_unread_tables(documents: Mapping[str, Document], record_files: Sequence[str]) -> Iterator[FormatProblem]:
    """Yield one note for each other document that has such a table, unless it is a copy of a record file's table."""
    record_documents = [documents[path] for path in record_files]
    read_texts = {get_table_text(document, table) for document in record_documents for table in document.tables}
    for document in filter(_may_have_checked_table, documents.values()):
        for table in classify_tables(document):
            if table.kinds and get_table_text(document, table.table) not in read_texts:
                has_commands = "command" in table.columns
                consequence = "the commands in its tables are not run" if has_commands else "its tables are not checked"
                hint = "move the table to AGENTS.md, or put it in a code fence if it is an example"
                if is_foreign_agent_file(document.path):
                    hint = "a folder above it is named for fixtures, templates, examples or vendored code"
                finding = Finding(
                    rule="format",
                    status="note",
                    message=f"{document.path} is no record file, so {consequence}",
                    place=document.source.to_place(table.table.span.start),
                    hint=hint,
                )
                yield FormatProblem(finding, blocked_rules=())
                break


def _may_have_checked_table(document: Document) -> bool:
    """Tell quickly whether a document's tables are worth classifying."""
    return any(_TELLING_COLUMN.search(cell.raw) for table in document.tables for cell in table.head.cells)
