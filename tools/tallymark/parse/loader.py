"""A tree to a Record. Each file is parsed once."""

from collections.abc import Iterator, Sequence

from tallymark.git.tree import Tree
from tallymark.model.config import Config
from tallymark.model.entries import Entry
from tallymark.model.findings import Finding, Place, Status
from tallymark.model.ids import key_of
from tallymark.model.receipts import is_receipt
from tallymark.model.record import Problem, Record
from tallymark.model.rows import Command
from tallymark.parse import markdown
from tallymark.parse import markers_and_links as bindings
from tallymark.parse.commands import is_door_call, is_door_ours
from tallymark.parse.entries import read_entries
from tallymark.parse.forms.detection import LOOKED_FOR
from tallymark.parse.hashes import HashReader
from tallymark.parse.id_lists import IdLists
from tallymark.parse.index import with_index
from tallymark.parse.mentions import MentionReader
from tallymark.parse.names import Names
from tallymark.parse.receipts import ReceiptReader
from tallymark.parse.relations import RelationReader
from tallymark.parse.rows import Rows, read_rows
from tallymark.parse.sections import read_sealed
from tallymark.parse.selection import AGENTS, LEDGER, Parse, read_files
from tallymark.parse.span_index import Holders
from tallymark.parse.verdicts import read_warrants


def read_record(tree: Tree, config: Config, parse: Parse, outline: bool = False) -> Record:
    """An outline, for a commit that is only compared with, has no other documents, mentions, hashes or links."""
    found = read_files(tree, config, parse, outline)
    documents, record_files, entry_files = found.documents, found.record_files, found.entry_files
    problems = list(found.problems)

    named = {rule.name for rule in config.fields}
    entries, entry_problems = read_entries(
        [documents[path] for path in entry_files], found.names, found.in_folders, named
    )
    problems += [*entry_problems, *_without_entries(config, entries, tree)]
    in_entries = Holders(entries)
    for path in entry_files:
        fields = [field for entry in in_entries.within(path) for field in entry.fields if field.form == "yaml"]
        if spans := [span for field in fields for span in field.spans]:
            evidence = (span for field in fields if field.name == "evidence" for span in field.spans)
            documents[path] = markdown.revealed(documents[path], spans, evidence)

    tables = read_rows((documents[path] for path in record_files), entries)
    _restore_foreign_calls(tables, tree)
    entries = with_index(entries, tables.rows, documents)
    in_entries, in_rows = Holders(entries), Holders(tables.rows)
    numbered = [row for row in tables.rows if row.key.numbered]
    defined = [*(entry.id for entry in entries), *(row.id for row in numbered if not row.is_index_line)]
    lists, mentions = IdLists(Names(entries, (row.id for row in numbered))), MentionReader(defined, bool(found.names))
    relations = RelationReader(in_entries, in_rows, lists, {entry.key.series for entry in entries})
    ends = [end for path in record_files for end in relations.read(documents[path])]
    hashes = HashReader(in_entries, in_rows, tables, config.repositories)
    searched = {} if outline else documents
    citing = [path for path in dict.fromkeys([*record_files, tree.resolve("README.md")]) if path in searched]
    agents = documents.get(tree.resolve(AGENTS) or AGENTS)
    receipt_files = tuple(filter(is_receipt, tree.files))
    receipts = ReceiptReader(searched, in_entries, in_rows, in_use=bool(receipt_files))
    return Record(
        config=config,
        origins=tuple(found.origins),
        unread=frozenset(key_of(one.id) for one, _ in found.problems if one.id and one.status == "skip"),
        documents=documents,
        record_files=tuple(record_files),
        entry_files=tuple(entry_files),
        entries=tuple(entries),
        listings=tuple(tables.listings),
        rows=tuple(tables.rows),
        claims=tuple(tables.claims),
        invariants=tuple(tables.invariants),
        assertions=tuple(tables.assertions),
        pins=tuple(tables.pins),
        warrants=(*read_warrants(entries, tables.rows, documents), *tables.warrants),
        seals=read_sealed(tables.seals, tree, documents, parse),
        forecasts=tuple(tables.forecasts),
        citation_rows=tuple(row._replace(citers=lists.all_in(row.cited_in.text)) for row in tables.citation_rows),
        hashes=tuple(hash for path in citing for hash in hashes.read(documents[path])),
        receipt_files=receipt_files,
        receipt_citations=tuple(receipts.citations(record_files)),
        reviews=tuple(receipts.reviews(record_files)),
        mentions=tuple(
            mention
            for path, document in searched.items()
            for mention in mentions.read(document, sorted(tables.no_mentions.get(path, ())))
        ),
        relation_ends=(*ends, *relations.hints(ends, entries, documents)),
        markers=tuple(marker for document in documents.values() for marker in bindings.markers(document)),
        links=tuple(link for document in searched.values() for link in bindings.relative_links(document)),
        external_links=tuple(
            link
            for path, document in searched.items()
            for link in bindings.external_links(document, tables.addresses.get(path, ()), cites=path in citing)
        ),
        front_files=tuple(citing),
        sections=tuple(bindings.sections(agents) if agents else ()),
        problems=(*problems, *tables.problems),
    )


def _restore_foreign_calls(tables: Rows, tree: Tree) -> None:
    """Make each call of check_agents.py a shell command again, if that file is another program."""
    commands = (command for rows in (tables.claims, tables.invariants) for row in rows for command in row.commands)
    if not any(map(is_door_call, commands)) or is_door_ours(tree):
        return

    def restore(command: Command) -> Command:
        return Command(command.text, command.place) if is_door_call(command) else command

    tables.invariants = [row._replace(command=restore(row.command)) for row in tables.invariants]
    tables.claims = [
        row._replace(command=restore(row.command), cross_check=row.cross_check and restore(row.cross_check))
        for row in tables.claims
    ]


def _without_entries(config: Config, entries: Sequence[Entry], tree: Tree) -> Iterator[Problem]:
    """A new LEDGER.md has no entry yet, but one who names another file means it to have some."""
    holding = {entry.place.path for entry in entries}
    for path in config.entries or tree.files.keys() & {LEDGER}:
        prefix = f"{tree.resolve(path)}/".lstrip("/")
        if not any(f"{name}/".startswith(prefix) for name in holding):
            hint = "an entry is a heading with an id, such as `### E1. Title`" if path == LEDGER else LOOKED_FOR
            status: Status = "note" if path == LEDGER else "fail"
            yield Problem(Finding("format", status, f"{path} has no entry", Place(path), hint=hint), ("*", "entries"))
