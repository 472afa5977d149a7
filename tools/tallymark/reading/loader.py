"""A tree to a Record. Each file is parsed once."""

from collections.abc import Iterable, Iterator, Sequence

from tallymark.git.tree import Tree
from tallymark.model.document import Document, Span
from tallymark.model.findings import Finding, Place, Refusal, Status
from tallymark.model.globs import matching
from tallymark.model.options import Config
from tallymark.model.record import Entry, Problem, Record
from tallymark.model.wording import did_you_mean
from tallymark.reading import bindings, files, markdown
from tallymark.reading.entries import read_entries
from tallymark.reading.hashes import HashReader
from tallymark.reading.holders import Holders
from tallymark.reading.idlists import IdLists
from tallymark.reading.mentions import MentionReader
from tallymark.reading.relations import RelationReader
from tallymark.reading.rows import read_rows

LEDGER, AGENTS = "LEDGER.md", "AGENTS.md"
_OTHER_RECORD_FILES = (AGENTS, "RESEARCH.md", "SOURCES.md")
_READ_BY_GATES = (".tallymark/", "tools/tallymark.pyz")


def read_record(tree: Tree, config: Config) -> Record:
    problems = [Problem(finding, ()) for finding in _unenforced(config)]
    for path in (*(config.entries or [LEDGER]), *_OTHER_RECORD_FILES):
        tree.admit(path)
    for path in [path for path in tree.untracked if path.startswith(_READ_BY_GATES)]:
        tree.admit(path)
    entry_files = _located(tree, _entry_paths(tree, config), problems)
    record_files = list(dict.fromkeys([*entry_files, *_located(tree, _OTHER_RECORD_FILES, problems)]))
    documents = _documents(tree, config, record_files, problems)
    entry_files, record_files = ([path for path in paths if path in documents] for paths in (entry_files, record_files))

    entries, entry_problems = read_entries([documents[path] for path in entry_files])
    problems += [*entry_problems, *_without_entries(config, entries, tree)]
    in_entries = Holders(entries)
    for path in entry_files:
        if headed := [entry for entry in in_entries.within(path) if entry.yaml_header]:
            spans = [span for entry in headed for span in _header_values(entry)]
            documents[path] = markdown.revealed(documents[path], spans)

    tables = read_rows(documents[path] for path in record_files)
    in_rows, ids = Holders(tables.rows), [row.id for row in tables.rows] + [entry.id for entry in entries]
    entry_series = {entry.key.series for entry in entries}
    defined = [entry.id for entry in entries] + [row.id for row in tables.rows if row.key.series not in entry_series]
    lists, mentions = IdLists(ids), MentionReader(defined)
    relations = RelationReader(in_entries, in_rows, lists, entry_series)
    hashes = HashReader(in_entries, in_rows, tables, config.repositories)
    citing = [path for path in dict.fromkeys([*record_files, tree.resolve("README.md")]) if path in documents]
    agents = documents.get(tree.resolve(AGENTS) or AGENTS)
    return Record(
        documents=documents,
        record_files=tuple(record_files),
        entry_files=tuple(entry_files),
        entries=tuple(entries),
        rows=tuple(tables.rows),
        claims=tuple(tables.claims),
        invariants=tuple(tables.invariants),
        assertions=tuple(tables.assertions),
        pins=tuple(tables.pins),
        citation_rows=tuple(row._replace(citers=lists.all_in(row.cited_in.text)) for row in tables.citation_rows),
        hashes=tuple(hash for path in citing for hash in hashes.read(documents[path])),
        mentions=tuple(
            mention
            for path, document in documents.items()
            for mention in mentions.read(document, sorted(tables.no_mentions.get(path, ())))
        ),
        relation_ends=tuple(end for path in record_files for end in relations.read(documents[path])),
        markers=tuple(marker for document in documents.values() for marker in bindings.markers(document)),
        links=tuple(link for document in documents.values() for link in bindings.relative_links(document)),
        external_links=tuple(
            link
            for path, document in documents.items()
            for link in bindings.external_links(document, tables.addresses.get(path, ()), cites=path in citing)
        ),
        sections=tuple(bindings.sections(agents) if agents else ()),
        problems=(*problems, *tables.problems),
    )


def _unenforced(config: Config) -> Iterator[Finding]:
    for key, place in config.unenforced.items():
        message = f"this version of tallymark does not enforce `{key}`"
        yield Finding("format", "pending", message, place, hint="upgrade tallymark, or remove the setting")


def _header_values(entry: Entry) -> list[Span]:
    header = entry.yaml_header
    return [span for field in entry.fields for span in field.spans if header and span.end < header.end]


def _entry_paths(tree: Tree, config: Config) -> Iterator[str]:
    if not config.entries:
        yield LEDGER
    for path, place in config.entries.items():
        if path in tree.files:
            yield path
        elif path in tree.folders:
            yield from sorted(name for name in matching([path], tree.files) if files.is_markdown(name))
        else:
            guess = did_you_mean(path, filter(files.is_markdown, tree.files))
            raise Refusal(f"the entries `{path}` do not exist{guess}", "give a path from the repository's root", place)


def _located(tree: Tree, paths: Iterable[str], problems: list[Problem]) -> list[str]:
    """The files that these paths stand for. A symlink, as from AGENTS.md to CLAUDE.md, stands for its target."""
    located = []
    for path in filter(tree.files.__contains__, paths):
        try:
            located.append(tree.locate(path))
        except Refusal as refusal:
            problems.append(Problem(refusal.finding("format", Place(path))))
    return list(dict.fromkeys(located))


def _documents(tree: Tree, config: Config, record_files: Sequence[str], problems: list[Problem]) -> dict[str, Document]:
    """A record file is read as far as it can be, so that damage hides no other finding. Another file is skipped."""
    others = [path for path in tree.files if files.is_markdown(path) and tree.is_plain(path)]
    left_out = {*matching(config.exclude, others), *record_files}
    in_record, documents = set(record_files), {}

    def report(path: str, refusal: Refusal) -> None:
        status: Status = "fail" if path in in_record else "skip"
        message = refusal.message if path in in_record else f"{refusal.message}, so it is not read"
        problems.append(Problem(Finding("format", status, message, refusal.place or Place(path), hint=refusal.hint)))

    for path, data in tree.read_all([*record_files, *(path for path in others if path not in left_out)]):
        try:
            if isinstance(data, Refusal):
                raise data
            if bad_bytes := files.bad_bytes(path, data):
                if path not in in_record:
                    raise bad_bytes
                report(path, bad_bytes)
            documents[path] = files.document_of(path, data)
        except Refusal as refusal:
            report(path, refusal)
    for path in record_files:
        problems += map(Problem, files.damage(documents[path]) if path in documents else ())
    return documents


def _without_entries(config: Config, entries: Sequence[Entry], tree: Tree) -> Iterator[Problem]:
    holding = {entry.place.path for entry in entries}
    for path in config.entries:
        if path != LEDGER and not matching([tree.resolve(path) or path], holding):
            hint = "an entry is a heading with an id, such as `### E1. Title`, `## D-012: Title` or `## E2 - Title`"
            yield Problem(
                Finding("format", "fail", f"{path} is named as a record, but has no entry", Place(path), hint=hint)
            )
