"""Which files of a folder hold entries, once they are parsed."""

import posixpath
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from tallymark.git.tree import Tree
from tallymark.model.document import Document
from tallymark.model.findings import Finding, Place
from tallymark.model.ids import parse_id
from tallymark.parse.forms import file_entries as folder
from tallymark.parse.forms.filenames import (
    EntryFilename,
    find_entry_filenames,
    is_index_file,
    is_template_path,
    parse_entry_filename,
)

_OTHER_TEXT = (".rst", ".adoc", ".asciidoc", ".txt", ".org", ".mdx", ".html", ".pdf", ".docx")


class FolderContents(NamedTuple):
    """`names` has the files that are one entry each. `parts` may each hold several, and `blanks` are templates."""

    single_entry_files: dict[str, EntryFilename]
    multi_entry_files: list[str]
    templates: list[str]
    findings: list[Finding]


def classify_folder_files(tree: Tree, home: str, paths: list[str], documents: Mapping[str, Document]) -> FolderContents:
    """`paths` are its Markdown files, of which those that could be read are among the `documents`."""
    names = find_entry_filenames(paths, home)
    read = {path: name for path, name in names.items() if path in documents}
    if sum(folder.is_multi_entry_file(documents[path], name) for path, name in read.items()) * 2 > len(read):
        return FolderContents({}, paths, [], [])
    blanks = [path for path, name in read.items() if folder.is_template_document(documents[path], name)]
    others = {
        path: documents[path]
        for path in paths
        if path in documents and not parse_entry_filename(posixpath.basename(path)[:-3])
    }
    others = {path: document for path, document in others.items() if path not in names}
    headed = dict(folder.identify_files_by_heading(others, names))
    if not names and len(headed) * 2 <= sum(not is_index_file(path) for path in others):
        return FolderContents({}, paths, [], [])
    names = {path: name for path, name in (names | headed).items() if path not in blanks}
    passed = (
        found
        for path, document in others.items()
        if home and path not in names
        for found in folder.report_missing_file_id(document)
    )
    return FolderContents(names, [], blanks, [*passed, *_unread(tree, home, names)])


def _unread(tree: Tree, home: str, names: Mapping[str, EntryFilename]) -> Iterator[Finding]:
    """An entry in another markup is no gap, and no entry that was checked."""
    others = [path for path in tree.files if posixpath.dirname(path) == home and path.lower().endswith(_OTHER_TEXT)]
    taken = {parse_id(name.id) for name in names.values()}
    series = {key.series for key in taken}
    for path, name in find_entry_filenames((path for path in others if not is_template_path(path, home)), home).items():
        if (key := parse_id(name.id)) not in taken and key.series in series:
            message = f"{name.id} is not Markdown, so it is not read"
            yield Finding(
                rule="format",
                status="skip",
                message=message,
                place=Place(path),
                id=name.id,
                hint="to have it checked, convert it",
            )
