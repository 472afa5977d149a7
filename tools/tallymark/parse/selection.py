"""Which files of a tree are the record and which are documents, and reading them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from tallymark.git.tree import Tree, or_raise
from tallymark.model.config import Config
from tallymark.model.document import Document, is_markdown
from tallymark.model.errors import Refusal
from tallymark.model.findings import Finding, Place, Status
from tallymark.model.paths import BUNDLE, HOME
from tallymark.model.record import Problem
from tallymark.parse import files
from tallymark.parse.entries import read_entries
from tallymark.parse.folders import sort_folder
from tallymark.parse.forms.filenames import Name, templates_among
from tallymark.parse.record_discovery import discover, markdown_in
from tallymark.util.globs import matching
from tallymark.util.text import did_you_mean

LEDGER, AGENTS, RESEARCH, SOURCES = "LEDGER.md", "AGENTS.md", "RESEARCH.md", "SOURCES.md"
OTHER_RECORD_FILES = (AGENTS, RESEARCH, SOURCES)
_READ_BY_GATES = (f"{HOME}/", BUNDLE)

Parse = Callable[[str, bytes], Document]


class Files(NamedTuple):
    """`names` has the entry files that are one entry each, and `in_folders` the other entry files of folders."""

    documents: dict[str, Document]
    origins: list[str]
    record_files: list[str]
    entry_files: list[str]
    names: dict[str, Name]
    in_folders: set[str]
    problems: list[Problem]


def read_files(tree: Tree, config: Config, parse: Parse, outline: bool) -> Files:
    """An outline has only the record files, and takes entries that the tree lacks for none."""
    expected = [*(config.entries or [LEDGER]), *OTHER_RECORD_FILES]
    for path in [*expected, *(path for path in tree.untracked if path.startswith(_READ_BY_GATES))]:
        tree.admit(path)
    problems = list(_in_another_case(tree, expected))
    origins = _origins(tree, config, parse, outline, problems)
    own = _located(tree, OTHER_RECORD_FILES, problems)
    folders = {home: markdown_in(tree, home) for path in origins if (home := tree.resolve(path)) in tree.folders}
    left_out = {path for home, paths in folders.items() for path in templates_among(paths, home)}
    left_out |= set(matching(config.exclude, filter(is_markdown, tree.files)))
    no_entries = {*left_out, *OTHER_RECORD_FILES}
    folders = {home: _located(tree, sorted(set(paths) - no_entries), problems) for home, paths in folders.items()}
    single = _located(tree, (path for path in origins if tree.resolve(path) not in folders), problems)
    wanted = [*single, *own, *(path for paths in folders.values() for path in paths)]
    others = () if outline else filter(tree.is_plain, filter(is_markdown, tree.files))
    wanted += (path for path in others if path not in left_out)
    documents, refusals = _documents(tree, list(dict.fromkeys(wanted)), parse)
    names, parts = dict[str, Name](), list[str]()
    for home, paths in folders.items():
        found = sort_folder(tree, home, paths, documents)
        names, parts = names | found.names, parts + found.parts
        problems += (Problem(finding, ("numbering",)) for finding in found.findings)
        documents = {path: document for path, document in documents.items() if path not in found.blanks}
    entry_files = list(dict.fromkeys([*single, *parts, *sorted(names)]))
    record_files = list(dict.fromkeys([*entry_files, *own]))
    problems += _damage(documents, refusals, set(record_files))
    record_files, entry_files = ([path for path in paths if path in documents] for paths in (record_files, entry_files))
    return Files(documents, origins, record_files, entry_files, names, set(parts) - set(single), problems)


def _origins(tree: Tree, config: Config, parse: Parse, may_lack: bool, problems: list[Problem]) -> list[str]:
    def has_entries(path: str) -> bool:
        document = _documents(tree, [path], parse)[0].get(path)
        return document is None or bool(read_entries([document]).entries or any(files.damage(document)))

    if not config.entries:
        if LEDGER in tree.files:
            return [LEDGER]
        found, notes = discover(tree, has_entries)
        problems += map(Problem, notes)
        return [found] if found else []
    for path, place in config.entries.items():
        if not (may_lack or path in tree.files or tree.resolve(path) in tree.folders):
            guess = did_you_mean(path, [*filter(is_markdown, tree.files), *tree.folders])
            raise Refusal(f"the entries `{path}` do not exist{guess}", "give a path from the repository's root", place)
    return list(config.entries)


def _in_another_case(tree: Tree, expected: Sequence[str]) -> Iterator[Problem]:
    absent = {path.lower(): path for path in expected if path not in tree.files}
    for path in tree.files:
        if meant := absent.get(path.lower()):
            message, hint = f"{path} is not read as {meant}", f"if it is part of the record, rename it to {meant}"
            yield Problem(Finding("format", "note", message, Place(path), hint=hint), ())


def _located(tree: Tree, paths: Iterable[str], problems: list[Problem]) -> list[str]:
    """The files that these paths stand for. A symlink, as from AGENTS.md to CLAUDE.md, stands for its target."""
    located = []
    for path in filter(tree.files.__contains__, paths):
        try:
            located.append(tree.locate(path))
        except Refusal as refusal:
            problems.append(Problem(refusal.finding("format", Place(path))))
    return list(dict.fromkeys(located))


def _documents(tree: Tree, paths: Sequence[str], parse: Parse) -> tuple[dict[str, Document], dict[str, Refusal]]:
    """A file with bad bytes is in both."""
    documents, refusals = {}, {}
    for path, result in tree.read_all(paths):
        try:
            if bad_bytes := files.bad_bytes(path, data := or_raise(result)):
                refusals[path] = bad_bytes
            documents[path] = parse(path, data)
        except Refusal as refusal:
            refusals[path] = refusal
    return documents, refusals


def _damage(documents: dict[str, Document], refusals: Mapping[str, Refusal], in_record: set[str]) -> Iterator[Problem]:
    """A record file is read as far as it can be, so that damage hides no other finding. Another file is dropped."""
    for path, refusal in refusals.items():
        status: Status = "fail" if path in in_record else "skip"
        message = refusal.message if path in in_record else f"{refusal.message}, so it is not read"
        yield Problem(Finding("format", status, message, refusal.place or Place(path), hint=refusal.hint))
        if path not in in_record:
            documents.pop(path, None)
    for path in sorted(in_record & documents.keys()):
        yield from map(Problem, files.damage(documents[path]))
