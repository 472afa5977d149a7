"""Read the Record of a tree. Each file is parsed once."""

from collections.abc import Container, Iterator, Mapping, Sequence

from tallymark.git.tree import Tree
from tallymark.model.config import Config
from tallymark.model.document import Document, is_notebook
from tallymark.model.entries import Entry
from tallymark.model.findings import Finding, FindingStatus, Place
from tallymark.model.ids import IdKey, parse_id
from tallymark.model.paths import AGENTS_FILE
from tallymark.model.receipts import is_receipt_path
from tallymark.model.record import FormatProblem, LinkReference, Record, RelationEnd
from tallymark.model.rows import CitationRow, Claim, Invariant, RowCommand
from tallymark.parse.commands import is_check_script_call, is_check_script_ours
from tallymark.parse.entries import find_range_keys, read_entries
from tallymark.parse.entry_references import EntryReferenceResolver
from tallymark.parse.forms.detection import ENTRY_FORMS_HINT
from tallymark.parse.hashes import HashReader
from tallymark.parse.id_lists import IdListReader
from tallymark.parse.index_table import attach_index_values
from tallymark.parse.link_conflicts import LinkConflictFinder
from tallymark.parse.markdown import add_yaml_values_to_prose
from tallymark.parse.marker_binding import MarkerBinder
from tallymark.parse.markers_and_links import (
    read_external_links,
    read_relative_links,
    read_sections_lines,
)
from tallymark.parse.mentions import read_mentions
from tallymark.parse.receipts import ReceiptReader
from tallymark.parse.relations import RelationReader
from tallymark.parse.rows import ParsedTables, read_tables
from tallymark.parse.sections import read_sealed_sections
from tallymark.parse.selection import LEDGER_FILE, DocumentParser, SelectedFiles, read_selected_files
from tallymark.parse.span_index import SpanIndex
from tallymark.parse.unread_tables import report_unread_tables
from tallymark.parse.verdicts import read_entry_verdicts


def read_record(tree: Tree, config: Config, parse: DocumentParser, outline_only: bool = False) -> Record:
    """Parse the record files and the other Markdown documents of a tree into a Record.

    `outline_only` is for a commit that is only compared with. It leaves out the other documents, and all mentions,
    hashes, links and receipts.
    """
    selection = read_selected_files(tree, config, parse, outline_only)
    documents = selection.documents
    record_files = selection.record_files

    entries, entry_problems = _read_selected_entries(selection, config, tree)
    if row_problems := _rejoin_tables_of_entries(documents, entries):
        entries, entry_problems = _read_selected_entries(selection, config, tree)
    _add_yaml_fields_to_prose(documents, selection.entry_files, entries)
    files_with_tables = [*record_files, *selection.package_files]
    tables = read_tables((documents[path] for path in files_with_tables), entries, selection.package_files)
    _restore_foreign_script_calls(tables, tree)
    binder = MarkerBinder(documents, tables, files_with_tables)
    tables.claims = binder.attach_blocks()
    entries = attach_index_values(entries, tables.rows, documents)

    entry_documents = [documents[path] for path in selection.entry_files]
    entry_index = SpanIndex(entries)
    row_index = SpanIndex(tables.rows)
    numbered_row_ids = (row.id for row in tables.rows if row.key.is_numbered)
    resolver = EntryReferenceResolver(entries, documents, numbered_row_ids)
    id_lists = IdListReader(resolver)
    conflict_finder = LinkConflictFinder(resolver, tree.files)
    relation_reader = RelationReader(entry_index, row_index, id_lists, conflict_finder)
    relation_ends = _read_relation_ends(relation_reader, selection, entries)
    hash_reader = HashReader(entry_index, row_index, tables)
    searched_documents = {} if outline_only else _drop_notebooks(documents, record_files)
    primary_files = _list_primary_files(tree, files_with_tables, searched_documents)
    hashes, tags = hash_reader.read_all(searched_documents, files_with_tables, primary_files)
    receipt_files = tuple(filter(is_receipt_path, tree.files))
    receipt_reader = ReceiptReader(searched_documents, entry_index, row_index, has_receipts=bool(receipt_files))
    agents_document = documents.get(tree.resolve_symlinks(AGENTS_FILE) or AGENTS_FILE)
    return Record(
        config=config,
        entry_sources=tuple(selection.entry_sources),
        unread_keys=_find_unread_keys(selection.problems) | find_range_keys(entry_documents, entries),
        documents=documents,
        record_files=tuple(record_files),
        package_files=tuple(selection.package_files),
        entry_files=tuple(selection.entry_files),
        entries=tuple(entries),
        tables=tuple(tables.listings),
        rows=tuple(tables.rows),
        claims=tuple(tables.claims),
        invariants=tuple(tables.invariants),
        assertions=tuple(tables.assertions),
        pins=tuple(tables.pins),
        verdicts=(*read_entry_verdicts(entries, tables.rows, documents), *tables.verdicts),
        seals=read_sealed_sections(tables.seals, tree, documents, parse),
        prediction_rows=tuple(tables.prediction_rows),
        citation_rows=_attach_citing_ids(tables.citation_rows, id_lists),
        hashes=hashes,
        tags=tags,
        receipt_files=receipt_files,
        receipt_citations=tuple(receipt_reader.read_citations(files_with_tables)),
        reviews=tuple(receipt_reader.read_reviews(record_files)),
        mentions=tuple(read_mentions(searched_documents, resolver, tables, relation_ends, tree.files)),
        relation_ends=relation_ends,
        link_conflicts=tuple(conflict_finder.find_in_documents(searched_documents.values())),
        markers=tuple(binder.read_markers()),
        links=tuple(link for document in searched_documents.values() for link in read_relative_links(document)),
        external_links=tuple(_read_all_external_links(searched_documents, tables, primary_files)),
        primary_files=primary_files,
        sections_lines=tuple(read_sections_lines(agents_document)) if agents_document else (),
        problems=(
            *selection.problems,
            *entry_problems,
            *row_problems,
            *tables.problems,
            *report_unread_tables(documents, files_with_tables),
        ),
    )


def _read_selected_entries(
    selection: SelectedFiles, config: Config, tree: Tree
) -> tuple[list[Entry], list[FormatProblem]]:
    entry_documents = [selection.documents[path] for path in selection.entry_files]
    configured_fields = config.field_names
    entries, problems = read_entries(
        entry_documents, selection.single_entry_files, selection.multi_entry_folder_files, configured_fields
    )
    return entries, [*problems, *_report_sources_without_entries(config, entries, tree)]


def _rejoin_tables_of_entries(documents: dict[str, Document], entries: Sequence[Entry]) -> list[FormatProblem]:
    """Replace each document in which rows are cut off from a table of entries, and return the failures for them."""
    problems = []
    for path in dict.fromkeys(entry.place.path for entry in entries if entry.form == "row"):
        from tallymark.parse.forms.cut_off_rows import rejoin_cut_off_rows

        file_entries = [entry for entry in entries if entry.place.path == path]
        documents[path], file_problems = rejoin_cut_off_rows(documents[path], file_entries)
        problems += file_problems
    return problems


def _report_sources_without_entries(config: Config, entries: Sequence[Entry], tree: Tree) -> Iterator[FormatProblem]:
    """Yield a problem for LEDGER.md, or for each path in the `entries` setting, if it has no entry.

    For LEDGER.md it is only a note, since a new one is empty. A user who names another path expects entries there.
    """
    paths_with_entries = {entry.place.path for entry in entries}
    status: FindingStatus
    for source in config.entries or tree.files.keys() & {LEDGER_FILE}:
        prefix = f"{tree.resolve_symlinks(source)}/".lstrip("/")  # It is empty for the root.
        if any(f"{path}/".startswith(prefix) for path in paths_with_entries):
            continue
        if source == LEDGER_FILE:
            status = "note"
            hint = "an entry is a heading with an id, such as `### E1. Title`"
        else:
            status = "fail"
            hint = ENTRY_FORMS_HINT
        message = f"{source} has no entry"
        finding = Finding(rule="format", status=status, message=message, place=Place(source), hint=hint)
        yield FormatProblem(finding, blocked_rules=("*", "entries"))


def _add_yaml_fields_to_prose(documents: dict[str, Document], entry_files: list[str], entries: Sequence[Entry]) -> None:
    """Replace each document whose entries have YAML headers with one in which their values count as prose."""
    entry_index = SpanIndex(entries)
    for path in entry_files:
        fields = [field for entry in entry_index.get_items_in(path) for field in entry.fields if field.form == "yaml"]
        if value_spans := [span for field in fields for span in field.spans]:
            evidence_spans = (span for field in fields if field.name == "evidence" for span in field.spans)
            documents[path] = add_yaml_values_to_prose(documents[path], value_spans, spans_with_links=evidence_spans)


def _restore_foreign_script_calls(tables: ParsedTables, tree: Tree) -> None:
    """Make each call of check_agents.py a shell command again, if that file is another program."""
    rows: list[Claim | Invariant] = [*tables.claims, *tables.invariants]
    has_script_call = any(is_check_script_call(command) for row in rows for command in row.commands)
    if not has_script_call or is_check_script_ours(tree):
        return

    def restore(command: RowCommand) -> RowCommand:
        return command._replace(query_args=(), delegated_checks=()) if is_check_script_call(command) else command

    tables.invariants = [row._replace(command=restore(row.command)) for row in tables.invariants]
    tables.claims = [
        row._replace(command=restore(row.command), cross_check=restore(row.cross_check) if row.cross_check else None)
        for row in tables.claims
    ]


def _list_primary_files(tree: Tree, record_files: list[str], searched_paths: Container[str]) -> tuple[str, ...]:
    """Return the files in which a bare hash may be a citation: the record files and README.md."""
    paths = dict.fromkeys([*record_files, tree.resolve_symlinks("README.md")])
    return tuple(path for path in paths if path is not None and path in searched_paths)


def _find_unread_keys(problems: list[FormatProblem]) -> frozenset[IdKey]:
    """Return the ids of the entries that were skipped because they are not Markdown."""
    findings = (problem.finding for problem in problems)
    return frozenset(parse_id(finding.id) for finding in findings if finding.id and finding.status == "skip")


def _attach_citing_ids(rows: list[CitationRow], id_lists: IdListReader) -> tuple[CitationRow, ...]:
    """Return the rows of the Citations table, each with the ids that its CITED IN cell lists."""
    return tuple(row._replace(citing_ids=id_lists.find_all_ids(row.cited_in.text)) for row in rows)


def _read_relation_ends(
    reader: RelationReader, selection: SelectedFiles, entries: Sequence[Entry]
) -> tuple[RelationEnd, ...]:
    """Return the relation ends that the record files state, followed by those that they only hint at."""
    ends = [end for path in selection.record_files for end in reader.read_ends(selection.documents[path])]
    return (*ends, *reader.find_hinted_ends(ends, entries, selection.documents))


def _drop_notebooks(documents: Mapping[str, Document], record_files: Container[str]) -> dict[str, Document]:
    """Return the documents without the Quarto and R Markdown files, whose links lead to what rendering makes."""
    return {path: document for path, document in documents.items() if not is_notebook(path) or path in record_files}


def _read_all_external_links(
    documents: Mapping[str, Document], tables: ParsedTables, primary_files: Container[str]
) -> Iterator[LinkReference]:
    """Yield the links to the web. In a primary file, the URL of a commit is left out because it is a citation."""
    for path, document in documents.items():
        address_spans = tables.address_spans.get(path, ())
        yield from read_external_links(document, address_spans, skip_commit_urls=path in primary_files)
