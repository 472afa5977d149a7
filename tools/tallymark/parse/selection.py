"""Choose which files of a tree are the record and which are other documents, and parse them."""

import re
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from tallymark.git.tree import Tree, raise_if_error
from tallymark.model.config import Config
from tallymark.model.document import Document, is_markdown, is_notebook
from tallymark.model.errors import CheckError
from tallymark.model.findings import Finding, FindingStatus, Place
from tallymark.model.paths import AGENTS_FILE, VENDOR_AGENT_FILES
from tallymark.model.record import FormatProblem
from tallymark.parse import files
from tallymark.parse.forms.filenames import EntryFilename, find_template_paths
from tallymark.parse.package_files import has_checked_table, list_package_candidates
from tallymark.parse.record_discovery import RecordFinder, list_markdown_files
from tallymark.util.globs import filter_by_globs
from tallymark.util.text import format_did_you_mean

LEDGER_FILE = "LEDGER.md"
RESEARCH_FILE = "RESEARCH.md"
SOURCES_FILE = "SOURCES.md"
OWN_RECORD_FILES = (AGENTS_FILE, RESEARCH_FILE, SOURCES_FILE)
OTHER_RECORD_FILES = (*OWN_RECORD_FILES, *VENDOR_AGENT_FILES)

# Matches `<!--=` or `<!-- ~`. It is for bytes, which `lazy_regex` does not take.
_MARKER_START_PATTERN = rb"<!--[-\s]{0,9}[=~]"

# Parses a Markdown file, given its path and its bytes.
DocumentParser = Callable[[str, bytes], Document]


class SelectedFiles(NamedTuple):
    """The parsed Markdown files of a tree, and the role of each."""

    documents: dict[str, Document]
    entry_sources: list[str]  # The files and folders that the entries are taken from.
    record_files: list[str]  # The entry files, then those of OTHER_RECORD_FILES that exist and are no copies.
    package_files: list[str]  # The agent files below the root that hold tables.
    entry_files: list[str]
    single_entry_files: dict[str, EntryFilename]  # The entry files that are one entry each.
    multi_entry_folder_files: set[str]  # The other entry files that were found through a folder.
    problems: list[FormatProblem]


def read_selected_files(tree: Tree, config: Config, parse: DocumentParser, outline_only: bool) -> SelectedFiles:
    """Find and parse the record files and the other Markdown documents.

    With `outline_only`, only the record files are read, and it is not an error if a path in `entries` is absent.
    """
    expected_paths = [*(config.entries or [LEDGER_FILE]), *OTHER_RECORD_FILES]
    problems = list(_report_wrong_letter_case(tree, expected_paths))
    if config.entries and not outline_only:
        _require_entry_sources(tree, config)
    entry_sources = _choose_entry_sources(tree, config, parse, outline_only, problems)
    other_record_files = _resolve_files(tree, OWN_RECORD_FILES, problems)
    vendor_files = _resolve_vendor_files(tree, config, problems)
    files_by_folder, excluded_paths = _list_folder_files(tree, config, entry_sources, problems)
    file_sources = (path for path in entry_sources if tree.resolve_symlinks(path) not in files_by_folder)
    named_files = _resolve_files(tree, file_sources, problems)
    package_candidates = [
        path
        for path in list_package_candidates(tree.files)
        if tree.is_regular_file(path) and path not in excluded_paths
    ]

    paths_to_read = [*named_files, *other_record_files, *vendor_files, *package_candidates]
    for paths in files_by_folder.values():
        paths_to_read += paths
    if not outline_only:
        paths_to_read += _list_documents(tree, excluded_paths)
        paths_to_read += _list_notebooks_with_markers(tree, config)
    documents, read_errors = _read_documents(tree, _drop_repeats(paths_to_read), parse)

    if LEDGER_FILE in tree.files and not config.entries and not outline_only:
        notes = RecordFinder(tree, config.exclude, parse, documents).report_others_than(LEDGER_FILE)
        problems.extend(map(FormatProblem, notes))

    single_entry_files: dict[str, EntryFilename] = {}
    multi_entry_files: list[str] = []
    for folder, paths in files_by_folder.items():
        from tallymark.parse.folders import classify_folder_files

        contents = classify_folder_files(tree, folder, paths, documents)
        single_entry_files |= contents.single_entry_files
        multi_entry_files += contents.multi_entry_files
        problems += (FormatProblem(finding, blocked_rules=("numbering",)) for finding in contents.findings)
        for path in contents.templates:
            del documents[path]
    entry_files = _drop_repeats([*named_files, *multi_entry_files, *sorted(single_entry_files)])
    record_files = _add_unless_copied(_drop_repeats([*entry_files, *other_record_files]), vendor_files, documents)
    package_files = [
        path
        for path in package_candidates
        if path not in (*record_files, *vendor_files) and path in documents and has_checked_table(documents[path])
    ]
    problems += _handle_damaged_files(documents, read_errors, {*record_files, *package_files})
    return SelectedFiles(
        documents=documents,
        entry_sources=entry_sources,
        record_files=[path for path in record_files if path in documents],
        package_files=package_files,
        entry_files=[path for path in entry_files if path in documents],
        single_entry_files=single_entry_files,
        multi_entry_folder_files=set(multi_entry_files) - set(named_files),
        problems=problems,
    )


def _drop_repeats(paths: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(paths))


def _report_wrong_letter_case(tree: Tree, expected_paths: Sequence[str]) -> Iterator[FormatProblem]:
    """Yield a note for each file, such as ledger.md, that differs from an absent record file only in letter case."""
    absent_by_lowercase = {path.lower(): path for path in expected_paths if path not in tree.files}
    for path in tree.files:
        if expected := absent_by_lowercase.get(path.lower()):
            message = f"{path} is not read as {expected}"
            hint = f"if it is part of the record, rename it to {expected}"
            finding = Finding(rule="format", status="note", message=message, place=Place(path), hint=hint)
            yield FormatProblem(finding, blocked_rules=())


def _require_entry_sources(tree: Tree, config: Config) -> None:
    """Raise CheckError if a path in the `entries` setting is neither a file nor a folder."""
    for path, place in config.entries.items():
        if path not in tree.files and tree.resolve_symlinks(path) not in tree.folders:
            suggestion = format_did_you_mean(path, [*filter(is_markdown, tree.files), *tree.folders])
            hint = "give a path from the repository's root"
            raise CheckError(f"the entries `{path}` do not exist{suggestion}", hint, place)


def _choose_entry_sources(
    tree: Tree, config: Config, parse: DocumentParser, outline_only: bool, problems: list[FormatProblem]
) -> list[str]:
    """Return the paths in the settings, or else LEDGER.md, or else discovered paths. Add any notes to `problems`."""
    if config.entries:
        return list(config.entries)
    if LEDGER_FILE in tree.files:
        return [LEDGER_FILE]
    sources, notes = RecordFinder(tree, config.exclude, parse).discover(should_name_others=not outline_only)
    problems.extend(map(FormatProblem, notes))
    return sources


def _list_folder_files(
    tree: Tree, config: Config, entry_sources: list[str], problems: list[FormatProblem]
) -> tuple[dict[str, list[str]], set[str]]:
    """Return the files that may hold entries in each source that is a folder, and the paths that are not to be read.

    Those are the folders' templates, and all the Markdown files that the `exclude` setting matches.
    """
    markdown_by_folder = {}
    excluded_paths = set(filter_by_globs(config.exclude, filter(is_markdown, tree.files)))
    for folder in map(tree.resolve_symlinks, entry_sources):
        if folder in tree.folders:
            markdown_by_folder[folder] = list_markdown_files(tree, folder)
            excluded_paths.update(find_template_paths(markdown_by_folder[folder], folder))
    non_entry_paths = {*excluded_paths, *OTHER_RECORD_FILES}
    files_by_folder = {
        folder: _resolve_files(tree, sorted(set(paths) - non_entry_paths), problems)
        for folder, paths in markdown_by_folder.items()
    }
    return files_by_folder, excluded_paths


def _list_documents(tree: Tree, excluded_paths: Container[str]) -> list[str]:
    """Return the Markdown files that are neither excluded nor symlinks."""
    markdown_paths = filter(is_markdown, tree.files)
    return [path for path in markdown_paths if tree.is_regular_file(path) and path not in excluded_paths]


def _list_notebooks_with_markers(tree: Tree, config: Config) -> list[str]:
    """Return the Quarto and R Markdown files that may have a marker, and are neither excluded nor symlinks."""
    paths = [path for path in tree.files if is_notebook(path) and tree.is_regular_file(path)]
    included_paths = sorted(set(paths) - set(filter_by_globs(config.exclude, paths)))
    contents = tree.read_all(included_paths)
    return [path for path, data in contents if isinstance(data, CheckError) or re.search(_MARKER_START_PATTERN, data)]


def _resolve_files(tree: Tree, paths: Iterable[str], problems: list[FormatProblem]) -> list[str]:
    """Return those of the paths that exist, with a symlink, as from AGENTS.md to CLAUDE.md, replaced by its target.

    A path that leads to no tracked file is added to `problems`.
    """
    resolved = []
    for path in paths:
        if path not in tree.files:
            continue
        try:
            resolved.append(tree.require_tracked_file(path))
        except CheckError as error:
            problems.append(FormatProblem(error.to_finding("format", Place(path))))
    return _drop_repeats(resolved)


def _resolve_vendor_files(tree: Tree, config: Config, problems: list[FormatProblem]) -> list[str]:
    """Return CLAUDE.md and GEMINI.md as `_resolve_files` does, unless they are excluded.

    A symlink to a file that is not tracked, such as a user's own instructions, adds only a note to `problems`.
    """
    excluded_paths = set(filter_by_globs(config.exclude, VENDOR_AGENT_FILES))
    link_problems: list[FormatProblem] = []
    paths = _resolve_files(tree, (path for path in VENDOR_AGENT_FILES if path not in excluded_paths), link_problems)
    problems += (FormatProblem(replace(problem.finding, status="note"), blocked_rules=()) for problem in link_problems)
    return paths


def _add_unless_copied(paths: Sequence[str], new_paths: Iterable[str], documents: Mapping[str, Document]) -> list[str]:
    """Return the paths, followed by each new path whose text no earlier one has."""
    all_paths = list(paths)
    for path in new_paths:
        if path not in all_paths and not _is_copy(path, all_paths, documents):
            all_paths.append(path)
    return all_paths


def _is_copy(path: str, other_paths: Iterable[str], documents: Mapping[str, Document]) -> bool:
    """Tell whether a document has the same text as one of the others."""
    other_texts = (documents[other].source.text for other in other_paths if other in documents)
    return path in documents and documents[path].source.text in other_texts


def _read_documents(
    tree: Tree, paths: Sequence[str], parse: DocumentParser
) -> tuple[dict[str, Document], dict[str, CheckError]]:
    """Return the parsed documents and the read errors, each by path. A file that is not UTF-8 is in both."""
    documents = {}
    errors = {}
    for path, result in tree.read_all(paths):
        try:
            data = raise_if_error(result)
            if encoding_error := files.find_encoding_error(path, data):
                errors[path] = encoding_error
            documents[path] = parse(path, data)
        except CheckError as error:
            errors[path] = error
    return documents, errors


def _handle_damaged_files(
    documents: dict[str, Document], read_errors: Mapping[str, CheckError], record_files: set[str]
) -> list[FormatProblem]:
    """Return the problems for read errors and for the record's broken Markdown, and drop other damaged `documents`.

    A record file is kept and read as far as it can be, so that its error hides no other finding.
    """
    problems = []
    status: FindingStatus
    for path, error in read_errors.items():
        if path in record_files:
            status = "fail"
            message = error.message
        else:
            status = "skip"
            message = f"{error.message}, so it is not read"
            documents.pop(path, None)
        place = error.place or Place(path)
        finding = Finding(rule="format", status=status, message=message, place=place, hint=error.hint)
        problems.append(FormatProblem(finding))
    for path in sorted(record_files & documents.keys()):
        problems += map(FormatProblem, files.find_markdown_errors(documents[path]))
    return problems
