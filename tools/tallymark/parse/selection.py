"""Which files of a tree are the record and which are documents, and reading them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from tallymark.git.tree import Tree, raise_if_error
from tallymark.model.config import Config
from tallymark.model.document import Document, is_markdown
from tallymark.model.errors import CheckError
from tallymark.model.findings import Finding, FindingStatus, Place
from tallymark.model.record import FormatProblem
from tallymark.parse import files
from tallymark.parse.entries import read_entries
from tallymark.parse.folders import classify_folder_files
from tallymark.parse.forms.filenames import EntryFilename, find_template_paths
from tallymark.parse.record_discovery import discover_entries_path, list_markdown_files
from tallymark.util.globs import filter_by_globs
from tallymark.util.text import format_did_you_mean

LEDGER_FILE, AGENTS_FILE, RESEARCH_FILE, SOURCES_FILE = "LEDGER.md", "AGENTS.md", "RESEARCH.md", "SOURCES.md"
OTHER_RECORD_FILES = (AGENTS_FILE, RESEARCH_FILE, SOURCES_FILE)

DocumentParser = Callable[[str, bytes], Document]


class SelectedFiles(NamedTuple):
    """`names` has the entry files that are one entry each, and `in_folders` the other entry files of folders."""

    documents: dict[str, Document]
    entry_sources: list[str]
    record_files: list[str]
    entry_files: list[str]
    single_entry_files: dict[str, EntryFilename]
    multi_entry_folder_files: set[str]
    problems: list[FormatProblem]


def read_selected_files(tree: Tree, config: Config, parse: DocumentParser, outline: bool) -> SelectedFiles:
    """An outline has only the record files, and takes entries that the tree lacks for none."""
    expected = [*(config.entries or [LEDGER_FILE]), *OTHER_RECORD_FILES]
    problems = list(_in_another_case(tree, expected))
    origins = _origins(tree, config, parse, outline, problems)
    own = _located(tree, OTHER_RECORD_FILES, problems)
    folders = {
        home: list_markdown_files(tree, home)
        for path in origins
        if (home := tree.resolve_symlinks(path)) in tree.folders
    }
    left_out = {path for home, paths in folders.items() for path in find_template_paths(paths, home)}
    left_out |= set(filter_by_globs(config.exclude, filter(is_markdown, tree.files)))
    no_entries = {*left_out, *OTHER_RECORD_FILES}
    folders = {home: _located(tree, sorted(set(paths) - no_entries), problems) for home, paths in folders.items()}
    single = _located(tree, (path for path in origins if tree.resolve_symlinks(path) not in folders), problems)
    wanted = [*single, *own, *(path for paths in folders.values() for path in paths)]
    others = () if outline else filter(tree.is_regular_file, filter(is_markdown, tree.files))
    wanted += (path for path in others if path not in left_out)
    documents, refusals = _documents(tree, list(dict.fromkeys(wanted)), parse)
    names, parts = dict[str, EntryFilename](), list[str]()
    for home, paths in folders.items():
        found = classify_folder_files(tree, home, paths, documents)
        names, parts = names | found.single_entry_files, parts + found.multi_entry_files
        problems += (FormatProblem(finding, ("numbering",)) for finding in found.findings)
        documents = {path: document for path, document in documents.items() if path not in found.templates}
    entry_files = list(dict.fromkeys([*single, *parts, *sorted(names)]))
    record_files = list(dict.fromkeys([*entry_files, *own]))
    problems += _damage(documents, refusals, set(record_files))
    record_files, entry_files = ([path for path in paths if path in documents] for paths in (record_files, entry_files))
    return SelectedFiles(documents, origins, record_files, entry_files, names, set(parts) - set(single), problems)


def _origins(
    tree: Tree, config: Config, parse: DocumentParser, may_lack: bool, problems: list[FormatProblem]
) -> list[str]:
    def has_entries(path: str) -> bool:
        document = _documents(tree, [path], parse)[0].get(path)
        return document is None or bool(read_entries([document]).entries or any(files.find_markdown_errors(document)))

    if not config.entries:
        if LEDGER_FILE in tree.files:
            return [LEDGER_FILE]
        found, notes = discover_entries_path(tree, has_entries)
        problems += map(FormatProblem, notes)
        return [found] if found else []
    for path, place in config.entries.items():
        if not (may_lack or path in tree.files or tree.resolve_symlinks(path) in tree.folders):
            guess = format_did_you_mean(path, [*filter(is_markdown, tree.files), *tree.folders])
            raise CheckError(
                f"the entries `{path}` do not exist{guess}", "give a path from the repository's root", place
            )
    return list(config.entries)


def _in_another_case(tree: Tree, expected: Sequence[str]) -> Iterator[FormatProblem]:
    absent = {path.lower(): path for path in expected if path not in tree.files}
    for path in tree.files:
        if meant := absent.get(path.lower()):
            message, hint = f"{path} is not read as {meant}", f"if it is part of the record, rename it to {meant}"
            yield FormatProblem(
                Finding(rule="format", status="note", message=message, place=Place(path), hint=hint), ()
            )


def _located(tree: Tree, paths: Iterable[str], problems: list[FormatProblem]) -> list[str]:
    """The files that these paths stand for. A symlink, as from AGENTS.md to CLAUDE.md, stands for its target."""
    located = []
    for path in filter(tree.files.__contains__, paths):
        try:
            located.append(tree.require_tracked_file(path))
        except CheckError as refusal:
            problems.append(FormatProblem(refusal.to_finding("format", Place(path))))
    return list(dict.fromkeys(located))


def _documents(
    tree: Tree, paths: Sequence[str], parse: DocumentParser
) -> tuple[dict[str, Document], dict[str, CheckError]]:
    """A file with bad bytes is in both."""
    documents, refusals = {}, {}
    for path, result in tree.read_all(paths):
        try:
            if bad_bytes := files.find_encoding_error(path, data := raise_if_error(result)):
                refusals[path] = bad_bytes
            documents[path] = parse(path, data)
        except CheckError as refusal:
            refusals[path] = refusal
    return documents, refusals


def _damage(
    documents: dict[str, Document], refusals: Mapping[str, CheckError], in_record: set[str]
) -> Iterator[FormatProblem]:
    """A record file is read as far as it can be, so that damage hides no other finding. Another file is dropped."""
    for path, refusal in refusals.items():
        status: FindingStatus = "fail" if path in in_record else "skip"
        message = refusal.message if path in in_record else f"{refusal.message}, so it is not read"
        yield FormatProblem(
            Finding(
                rule="format", status=status, message=message, place=refusal.place or Place(path), hint=refusal.hint
            )
        )
        if path not in in_record:
            documents.pop(path, None)
    for path in sorted(in_record & documents.keys()):
        yield from map(FormatProblem, files.find_markdown_errors(documents[path]))
