"""Which files of a folder hold entries, once they are parsed."""

import posixpath
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from tallymark.git.tree import Tree
from tallymark.model.document import Document
from tallymark.model.findings import Finding, Place
from tallymark.model.ids import key_of
from tallymark.parse.forms import folder
from tallymark.parse.forms.filenames import Name, entry_names, is_index, is_template, name_in

_OTHER_TEXT = (".rst", ".adoc", ".asciidoc", ".txt", ".org", ".mdx", ".html", ".pdf", ".docx")


class Sorted(NamedTuple):
    """`names` has the files that are one entry each. `parts` may each hold several, and `blanks` are templates."""

    names: dict[str, Name]
    parts: list[str]
    blanks: list[str]
    findings: list[Finding]


def sort_folder(tree: Tree, home: str, paths: list[str], documents: Mapping[str, Document]) -> Sorted:
    """`paths` are its Markdown files, of which those that could be read are among the `documents`."""
    names = entry_names(paths, home)
    read = {path: name for path, name in names.items() if path in documents}
    if sum(folder.holds_a_ledger(documents[path], name) for path, name in read.items()) * 2 > len(read):
        return Sorted({}, paths, [], [])
    blanks = [path for path, name in read.items() if folder.is_a_blank(documents[path], name)]
    others = {
        path: documents[path] for path in paths if path in documents and not name_in(posixpath.basename(path)[:-3])
    }
    others = {path: document for path, document in others.items() if path not in names}
    headed = dict(folder.by_their_headings(others, names))
    if not names and len(headed) * 2 <= sum(not is_index(path) for path in others):
        return Sorted({}, paths, [], [])
    names = {path: name for path, name in (names | headed).items() if path not in blanks}
    passed = (
        found
        for path, document in others.items()
        if home and path not in names
        for found in folder.passed_over(document)
    )
    return Sorted(names, [], blanks, [*passed, *_unread(tree, home, names)])


def _unread(tree: Tree, home: str, names: Mapping[str, Name]) -> Iterator[Finding]:
    """An entry in another markup is no gap, and no entry that was checked."""
    others = [path for path in tree.files if posixpath.dirname(path) == home and path.lower().endswith(_OTHER_TEXT)]
    taken = {key_of(name.id) for name in names.values()}
    series = {key.series for key in taken}
    for path, name in entry_names((path for path in others if not is_template(path, home)), home).items():
        if (key := key_of(name.id)) not in taken and key.series in series:
            message = f"{name.id} is not Markdown, so it is not read"
            yield Finding("format", "skip", message, Place(path), name.id, "to have it checked, convert it")
