"""Decide which parsed files of a folder hold entries, and whether each file is one entry or holds several."""

import posixpath
from collections.abc import Container, Iterator, Mapping
from typing import NamedTuple

from tallymark.git.tree import Tree
from tallymark.model.document import Document
from tallymark.model.findings import Finding, Place
from tallymark.model.ids import parse_id
from tallymark.parse.forms.file_entries import (
    identify_files_by_heading,
    is_multi_entry_file,
    is_template_document,
    report_missing_file_id,
)
from tallymark.parse.forms.filenames import (
    EntryFilename,
    find_entry_filenames,
    is_index_file,
    is_template_path,
    parse_entry_filename,
)

_OTHER_DOCUMENT_SUFFIXES = (".rst", ".adoc", ".asciidoc", ".txt", ".org", ".mdx", ".html", ".pdf", ".docx")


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
    names = find_entry_filenames(paths, folder)
    readable_names = {path: name for path, name in names.items() if path in documents}
    if _is_majority([is_multi_entry_file(documents[path], name) for path, name in readable_names.items()]):
        return as_multi_entry_files
    templates = [path for path, name in readable_names.items() if is_template_document(documents[path], name)]
    unnamed_documents = _find_documents_without_id_in_name(paths, documents, names)
    names_from_headings = dict(identify_files_by_heading(unnamed_documents, names))
    if not names and len(names_from_headings) * 2 <= _count_non_index_files(unnamed_documents):
        return as_multi_entry_files
    entry_names = {path: name for path, name in (names | names_from_headings).items() if path not in templates}
    findings: list[Finding] = []
    for path, document in unnamed_documents.items():
        if folder and path not in entry_names:  # The root has files of all sorts.
            findings += report_missing_file_id(document)
    findings += _report_entries_in_other_formats(tree, folder, entry_names)
    return FolderContents(single_entry_files=entry_names, multi_entry_files=[], templates=templates, findings=findings)


def _is_majority(answers: list[bool]) -> bool:
    return answers.count(True) * 2 > len(answers)


def _count_non_index_files(documents: Mapping[str, Document]) -> int:
    return sum(1 for path in documents if not is_index_file(path))


def _find_documents_without_id_in_name(
    paths: list[str], documents: Mapping[str, Document], entry_paths: Container[str]
) -> dict[str, Document]:
    unnamed = {}
    for path in paths:
        stem = posixpath.basename(path)[: -len(".md")]
        if path in documents and path not in entry_paths and not parse_entry_filename(stem):
            unnamed[path] = documents[path]
    return unnamed


def _report_entries_in_other_formats(
    tree: Tree, folder: str, entry_names: Mapping[str, EntryFilename]
) -> Iterator[Finding]:
    """Yield a skip for each entry that is not Markdown. It is not checked, but it is not a gap in the numbering."""
    keys = {parse_id(name.id) for name in entry_names.values()}
    series = {key.series for key in keys}
    paths = [
        path
        for path in tree.files
        if posixpath.dirname(path) == folder
        and path.lower().endswith(_OTHER_DOCUMENT_SUFFIXES)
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
