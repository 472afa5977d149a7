"""Decide which parsed files of a folder hold entries, and whether each file is one entry or holds several."""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from tallymark.git.tree import Tree
from tallymark.model.document import Document, is_markdown
from tallymark.model.findings import Finding, Place
from tallymark.model.ids import ADR_SERIES, IdKey, parse_id
from tallymark.parse.forms.file_entries import identify_files_by_heading, is_multi_entry_file, is_template_document
from tallymark.parse.forms.file_shapes import is_decision_text, is_moved_stub, is_true_of_most
from tallymark.parse.forms.filenames import (
    EntryFilename,
    find_entry_filenames,
    get_containing_folder,
    is_index_file,
    is_template_path,
)
from tallymark.parse.note_folders import assign_note_ids, name_files_by_stem
from tallymark.parse.record_names import is_foreign_folder, is_record_folder_name, is_status_folder_name, is_work_folder
from tallymark.parse.unread_files import find_unnumbered_decisions, report_unread_files
from tallymark.util.regexes import lazy_regex

# `7`
_DIGIT = lazy_regex("[0-9]")
_OTHER_DOCUMENT_SUFFIXES = (".rst", ".adoc", ".asciidoc", ".txt", ".org", ".html", ".pdf", ".docx")


class FolderContents(NamedTuple):
    """The files of a folder of entries, by role. A folder has single-entry files or multi-entry files, never both."""

    single_entry_files: dict[str, EntryFilename]
    multi_entry_files: list[str]
    templates: list[str]
    findings: list[Finding]  # For files that look like entries and are not read as entries.


def classify_folder_files(
    tree: Tree, folder: str, paths: list[str], documents: Mapping[str, Document]
) -> FolderContents:
    """Sort the Markdown files of a folder by role. `documents` has those of the `paths` that could be read."""
    as_multi_entry_files = FolderContents(single_entry_files={}, multi_entry_files=paths, templates=[], findings=[])
    texts = {path: documents[path].source.text if path in documents else "" for path in paths}
    names = find_entry_filenames(_drop_unrelated_subfolders(folder, texts), folder)
    if note_names := assign_note_ids(folder, texts, names, documents):
        notes = list(report_unread_files(folder, paths, documents, note_names))
        return FolderContents(single_entry_files=note_names, multi_entry_files=[], templates=[], findings=notes)
    readable_names = {path: name for path, name in names.items() if path in documents}
    if is_true_of_most(lambda path: is_multi_entry_file(documents[path], names[path]), readable_names):
        return as_multi_entry_files
    templates = [path for path, name in readable_names.items() if is_template_document(documents[path], name)]
    unnamed_documents = _find_documents_without_id_in_name(paths, documents, names)
    names_from_headings = dict(identify_files_by_heading(unnamed_documents, names))
    if not names and len(names_from_headings) * 2 <= _count_non_index_files(unnamed_documents):
        return as_multi_entry_files
    skipped_paths = {*templates, *_find_redundant_stubs(names, texts)}
    entry_names = {path: name for path, name in (names | names_from_headings).items() if path not in skipped_paths}
    kept_paths = [path for path in paths if path not in skipped_paths]
    entry_names |= name_files_by_stem(find_unnumbered_decisions(folder, kept_paths, documents, entry_names), folder)
    findings = [
        *report_unread_files(folder, kept_paths, documents, entry_names),
        *_report_entries_in_other_formats(tree, folder, entry_names),
    ]
    return FolderContents(single_entry_files=entry_names, multi_entry_files=[], templates=templates, findings=findings)


def _drop_unrelated_subfolders(folder: str, texts: Mapping[str, str]) -> list[str]:
    """Return the paths without those of subfolders such as a tutorial, if they are below a folder of decisions."""
    groups: defaultdict[str, list[str]] = defaultdict(list)
    for path in texts:
        groups[get_containing_folder(path)].append(path)
    top_names = find_entry_filenames(groups.pop(folder, ()), folder)
    if not groups or not is_true_of_most(lambda path: is_decision_text(texts[path]), top_names):
        return list(texts)
    # In a record's folder any numbered file is an entry, unless the names at the top have their own series.
    if is_record_folder_name(folder) and any(parse_id(name.id).series == ADR_SERIES for name in top_names.values()):
        return list(texts)
    unrelated_paths: set[str] = set()
    for subfolder, paths in groups.items():
        names = find_entry_filenames(paths, folder)
        if is_status_folder_name(subfolder) or _continues_numbering(names.values(), top_names.values()):
            continue
        relative_path = subfolder[len(folder) :]
        is_for_other_files = not folder and (is_foreign_folder(relative_path) or is_work_folder(relative_path))
        if is_for_other_files or not any(is_decision_text(texts[path]) for path in names):
            unrelated_paths.update(names)
    return [path for path in texts if path not in unrelated_paths]


def _continues_numbering(names: Collection[EntryFilename], other_names: Collection[EntryFilename]) -> bool:
    """Tell whether the names have numbers that are written like the others, and that the others lack."""
    shapes = {_DIGIT.sub("0", name.id) for name in other_names}
    keys = {parse_id(name.id) for name in other_names}
    return all(_DIGIT.sub("0", name.id) in shapes and parse_id(name.id) not in keys for name in names)


def _find_redundant_stubs(names: Mapping[str, EntryFilename], texts: Mapping[str, str]) -> Iterator[str]:
    """Yield each file that only says where its entry has moved, if another file has its id."""
    paths_by_key: defaultdict[IdKey, list[str]] = defaultdict(list)
    for path, name in names.items():
        paths_by_key[parse_id(name.id)].append(path)
    for paths in paths_by_key.values():
        if len(paths) > 1:
            stubs = [path for path in paths if is_moved_stub(texts[path])]
            yield from stubs[1:] if stubs == paths else stubs


def _count_non_index_files(documents: Mapping[str, Document]) -> int:
    return sum(1 for path in documents if not is_index_file(path))


def _find_documents_without_id_in_name(
    paths: list[str], documents: Mapping[str, Document], entry_names: Mapping[str, EntryFilename]
) -> dict[str, Document]:
    unnamed_paths = [path for path in paths if path in documents and path not in entry_names]
    return {path: documents[path] for path in unnamed_paths if not _has_id_in_name(path)}


def _has_id_in_name(path: str) -> bool:
    """Tell whether a file's name has an id. `use-oauth-2` may be read as one, but its series has no other sign."""
    return bool(find_entry_filenames([posixpath.basename(path)], folder=""))


def _report_entries_in_other_formats(
    tree: Tree, folder: str, entry_names: Mapping[str, EntryFilename]
) -> Iterator[Finding]:
    """Yield a skip for each entry that is not Markdown. It is not checked, but it is not a gap in the numbering."""
    keys = {parse_id(name.id) for name in entry_names.values()}
    series = {key.series for key in keys}
    folders = {folder, *map(get_containing_folder, entry_names)}
    paths = [
        path
        for path in tree.files
        if posixpath.dirname(path) in folders
        and path.lower().endswith(_OTHER_DOCUMENT_SUFFIXES)
        and not is_markdown(path)
        and not is_template_path(path, folder)
    ]
    for path, name in find_entry_filenames(paths, folder).items():
        key = parse_id(name.id)
        if key not in keys and key.series in series:
            yield Finding(
                rule="format",
                status="skip",
                message=f"{name.id} is not Markdown, so it is not read",
                place=Place(path),
                id=name.id,
                hint="to have it checked, convert it",
            )
