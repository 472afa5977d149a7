"""A tree to a Record. Each file is parsed once."""

from collections.abc import Iterator, Sequence

from tallymark.git.tree import Tree
from tallymark.model.config import Config
from tallymark.model.entries import Entry
from tallymark.model.findings import Finding, FindingStatus, Place
from tallymark.model.ids import parse_id
from tallymark.model.receipts import is_receipt_path
from tallymark.model.record import FormatProblem, Record
from tallymark.model.rows import RowCommand
from tallymark.parse import markdown
from tallymark.parse import markers_and_links as bindings
from tallymark.parse.commands import is_check_script_call, is_check_script_ours
from tallymark.parse.entries import read_entries
from tallymark.parse.entry_references import EntryReferenceResolver
from tallymark.parse.forms.detection import ENTRY_FORMS_HINT
from tallymark.parse.hashes import HashReader
from tallymark.parse.id_lists import IdListReader
from tallymark.parse.index_table import attach_index_values
from tallymark.parse.mentions import MentionReader
from tallymark.parse.receipts import ReceiptReader
from tallymark.parse.relations import RelationReader
from tallymark.parse.rows import ParsedTables, read_tables
from tallymark.parse.sections import read_sealed_sections
from tallymark.parse.selection import AGENTS_FILE, LEDGER_FILE, DocumentParser, read_selected_files
from tallymark.parse.span_index import SpanIndex
from tallymark.parse.verdicts import read_entry_verdicts


def read_record(tree: Tree, config: Config, parse: DocumentParser, outline_only: bool = False) -> Record:
    """An outline, for a commit that is only compared with, has no other documents, mentions, hashes or links."""
    found = read_selected_files(tree, config, parse, outline_only)
    documents, record_files, entry_files = found.documents, found.record_files, found.entry_files
    problems = list(found.problems)

    named = {rule.name for rule in config.field_rules}
    entries, entry_problems = read_entries(
        [documents[path] for path in entry_files], found.single_entry_files, found.multi_entry_folder_files, named
    )
    problems += [*entry_problems, *_without_entries(config, entries, tree)]
    in_entries = SpanIndex(entries)
    for path in entry_files:
        fields = [field for entry in in_entries.get_items_in(path) for field in entry.fields if field.form == "yaml"]
        if spans := [span for field in fields for span in field.spans]:
            evidence = (span for field in fields if field.name == "evidence" for span in field.spans)
            documents[path] = markdown.add_yaml_values_to_prose(documents[path], spans, evidence)

    tables = read_tables((documents[path] for path in record_files), entries)
    _restore_foreign_calls(tables, tree)
    entries = attach_index_values(entries, tables.rows, documents)
    in_entries, in_rows = SpanIndex(entries), SpanIndex(tables.rows)
    numbered = [row for row in tables.rows if row.key.is_numbered]
    defined = [*(entry.id for entry in entries), *(row.id for row in numbered if not row.is_index_line)]
    lists, mentions = (
        IdListReader(EntryReferenceResolver(entries, (row.id for row in numbered))),
        MentionReader(defined, bool(found.single_entry_files)),
    )
    relations = RelationReader(in_entries, in_rows, lists, {entry.key.series for entry in entries})
    ends = [end for path in record_files for end in relations.read_ends(documents[path])]
    hashes = HashReader(in_entries, in_rows, tables, config.repositories)
    searched = {} if outline_only else documents
    citing = [path for path in dict.fromkeys([*record_files, tree.resolve_symlinks("README.md")]) if path in searched]
    agents = documents.get(tree.resolve_symlinks(AGENTS_FILE) or AGENTS_FILE)
    receipt_files = tuple(filter(is_receipt_path, tree.files))
    receipts = ReceiptReader(searched, in_entries, in_rows, has_receipts=bool(receipt_files))
    return Record(
        config=config,
        entry_sources=tuple(found.entry_sources),
        unread_keys=frozenset(parse_id(one.id) for one, _ in found.problems if one.id and one.status == "skip"),
        documents=documents,
        record_files=tuple(record_files),
        entry_files=tuple(entry_files),
        entries=tuple(entries),
        tables=tuple(tables.listings),
        rows=tuple(tables.rows),
        claims=tuple(tables.claims),
        invariants=tuple(tables.invariants),
        assertions=tuple(tables.assertions),
        pins=tuple(tables.pins),
        verdicts=(*read_entry_verdicts(entries, tables.rows, documents), *tables.verdicts),
        seals=read_sealed_sections(tables.seals, tree, documents, parse),
        forecasts=tuple(tables.forecasts),
        citation_rows=tuple(
            row._replace(citing_ids=lists.find_all_ids(row.cited_in.text)) for row in tables.citation_rows
        ),
        hashes=tuple(hash for path in citing for hash in hashes.read_hashes(documents[path])),
        receipt_files=receipt_files,
        receipt_citations=tuple(receipts.read_citations(record_files)),
        reviews=tuple(receipts.read_reviews(record_files)),
        mentions=tuple(
            mention
            for path, document in searched.items()
            for mention in mentions.read_mentions(document, sorted(tables.mention_exempt_spans.get(path, ())))
        ),
        relation_ends=(*ends, *relations.find_hinted_ends(ends, entries, documents)),
        markers=tuple(marker for document in documents.values() for marker in bindings.read_markers(document)),
        links=tuple(link for document in searched.values() for link in bindings.read_relative_links(document)),
        external_links=tuple(
            link
            for path, document in searched.items()
            for link in bindings.read_external_links(
                document, tables.address_spans.get(path, ()), skip_commit_urls=path in citing
            )
        ),
        primary_files=tuple(citing),
        sections_lines=tuple(bindings.read_sections_lines(agents) if agents else ()),
        problems=(*problems, *tables.problems),
    )


def _restore_foreign_calls(tables: ParsedTables, tree: Tree) -> None:
    """Make each call of check_agents.py a shell command again, if that file is another program."""
    commands = (command for rows in (tables.claims, tables.invariants) for row in rows for command in row.commands)
    if not any(map(is_check_script_call, commands)) or is_check_script_ours(tree):
        return

    def restore(command: RowCommand) -> RowCommand:
        return RowCommand(command.text, command.place) if is_check_script_call(command) else command

    tables.invariants = [row._replace(command=restore(row.command)) for row in tables.invariants]
    tables.claims = [
        row._replace(command=restore(row.command), cross_check=row.cross_check and restore(row.cross_check))
        for row in tables.claims
    ]


def _without_entries(config: Config, entries: Sequence[Entry], tree: Tree) -> Iterator[FormatProblem]:
    """A new LEDGER.md has no entry yet, but one who names another file means it to have some."""
    holding = {entry.place.path for entry in entries}
    for path in config.entries or tree.files.keys() & {LEDGER_FILE}:
        prefix = f"{tree.resolve_symlinks(path)}/".lstrip("/")
        if not any(f"{name}/".startswith(prefix) for name in holding):
            hint = (
                "an entry is a heading with an id, such as `### E1. Title`" if path == LEDGER_FILE else ENTRY_FORMS_HINT
            )
            status: FindingStatus = "note" if path == LEDGER_FILE else "fail"
            yield FormatProblem(
                Finding(rule="format", status=status, message=f"{path} has no entry", place=Place(path), hint=hint),
                ("*", "entries"),
            )
