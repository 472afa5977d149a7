"""Find the records of a repository that has no setting that names them, choose one, and say which."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from tallymark.git.tree import Tree
from tallymark.model.document import Document
from tallymark.model.errors import CheckError
from tallymark.model.findings import Finding, Place
from tallymark.parse.entries import read_entries
from tallymark.parse.files import decode_text, find_markdown_errors
from tallymark.parse.forms.attachments import remove_language
from tallymark.parse.forms.detection import ENTRY_FORMS_HINT
from tallymark.parse.forms.file_shapes import is_like_log
from tallymark.parse.forms.filenames import find_entry_filenames, is_index_of_entries, is_template_path
from tallymark.parse.record_places import is_inside, list_places, may_be_record_file
from tallymark.parse.usual_places import list_usual_places
from tallymark.util.globs import filter_by_globs
from tallymark.util.text import format_list

_MAX_NAMED_RECORDS = 12


class Discovery(NamedTuple):
    """The files or folders that the entries are taken from, and the notes that say so."""

    sources: list[str]
    notes: list[Finding]


def list_markdown_files(tree: Tree, folder: str) -> list[str]:
    """Return the sorted Markdown files under a folder. For the root, which is "", hidden paths are left out."""
    if folder:
        paths = (path for path in tree.files if path.startswith(f"{folder}/"))
    else:
        paths = (path for path in tree.files if not path.startswith("."))
    return sorted(filter(may_be_record_file, paths))


class RecordFinder:
    """Looks for the records of one tree. What it finds follows from the tree's files and the `exclude` setting alone.

    `documents` are any files that have been parsed already, and so need not be read again.
    """

    def __init__(
        self,
        tree: Tree,
        exclude: Sequence[str],
        parse: Callable[[str, bytes], Document],
        documents: Mapping[str, Document] = {},
    ) -> None:
        self._tree = tree
        self._exclude = exclude
        self._parse = parse
        self._documents = documents
        self._contents: dict[str, bytes] = {}
        self._unreadable_paths: set[str] = set()

    def discover(self, should_name_others: bool) -> Discovery:
        """Choose the record of a tree that has no LEDGER.md: that in a usual place, or else the best of the others."""
        usual_paths, empty_paths = self._sort_usual_places()
        if usual_paths and not should_name_others:
            return Discovery(usual_paths[:1], notes=[])
        records = self._list_records(usual_paths)
        notes: list[Finding] = []
        if not usual_paths:
            unused_paths = (path for path in empty_paths if not any(is_inside(path, paths) for paths in records))
            notes += (_make_note(path, f"{path} has no entry", ENTRY_FORMS_HINT) for path in unused_paths)
        if not records:
            return Discovery([], notes)
        chosen, *others = records
        return Discovery(list(chosen), [*notes, _describe_choice(chosen, others, "there is no LEDGER.md, so ")])

    def report_others_than(self, ledger: str) -> Iterator[Finding]:
        """Yield a note if the tree has a record beside its ledger."""
        ledger_path = self._tree.resolve_symlinks(ledger)
        usual_paths, _ = self._sort_usual_places()
        if others := [paths for paths in self._list_records(usual_paths) if paths != (ledger_path,)]:
            yield _describe_choice([ledger], others, reason="")

    def _sort_usual_places(self) -> tuple[list[str], list[str]]:
        """Return the usual places that have entries with ids or dates, and those that have none."""
        tree = self._tree
        paths = dict.fromkeys(filter(None, map(tree.resolve_symlinks, list_usual_places(tree))))
        files_by_folder = {path: self._list_entry_files(path) for path in paths if path in tree.folders}
        texts = self._read_texts([path for path in paths if tree.is_regular_file(path)])
        entry_files = [path for files in files_by_folder.values() for path in files]
        paths_with_entries = []
        empty_paths = []
        for path in paths:
            if files_by_folder.get(path):
                paths_with_entries.append(path)
            elif path in texts and self._may_have_entries(path):
                if not is_index_of_entries(texts[path], entry_files):
                    paths_with_entries.append(path)
            elif path in texts or path in files_by_folder:
                empty_paths.append(path)
        return paths_with_entries, empty_paths

    def _list_entry_files(self, folder: str) -> list[str]:
        paths = (path for path in list_markdown_files(self._tree, folder) if not is_template_path(path, folder))
        return list(find_entry_filenames(paths, folder))

    def _may_have_entries(self, path: str) -> bool:
        """Tell whether a file has entries with ids or dates, or has an error that could hide them."""
        if path in self._unreadable_paths:
            return True
        document = self._get_document(path)
        entries = read_entries([document]).entries
        return not all(entry.key.is_slug for entry in entries) or any(find_markdown_errors(document))

    def _list_records(self, usual_paths: list[str]) -> list[tuple[str, ...]]:
        """Return the paths of each record, the preferred one first. One that an earlier one includes is left out."""
        tree = self._tree
        paths = {path for path in filter(may_be_record_file, tree.files) if tree.is_regular_file(path)}
        paths -= set(filter_by_globs(self._exclude, paths))
        places = list_places(path for path in paths if not is_inside(path, usual_paths))
        records: list[tuple[str, ...]] = [(path,) for path in usual_paths]
        texts = self._read_texts(places.documents)
        places = places._replace(documents=[path for path in texts if is_like_log(texts[path])])
        if not any(places):
            return records
        from tallymark.parse.candidate_finder import CandidateFinder

        usual_entry_files = [path for folder in usual_paths for path in self._list_entry_files(folder)]
        for candidate in CandidateFinder(paths, places, self._read_texts, self._get_document).list_candidates():
            first_path = candidate.paths[0]
            is_copy = remove_language(first_path) in map(remove_language, usual_paths)
            is_index = first_path in tree.files and is_index_of_entries(self._get_text(first_path), usual_entry_files)
            if not (is_copy or is_index or any(is_inside(first_path, earlier_paths) for earlier_paths in records)):
                records.append(tuple(path or "." for path in candidate.paths))
        return records

    def _read_texts(self, paths: Collection[str]) -> dict[str, str]:
        """Return the text of each file. That of a file that cannot be read is empty."""
        unread_paths = sorted(path for path in paths if path not in self._documents and path not in self._contents)
        for path, data in self._tree.read_all(unread_paths):
            if isinstance(data, CheckError):
                self._unreadable_paths.add(path)
            self._contents[path] = b"" if isinstance(data, CheckError) else data
        return {path: self._get_text(path) for path in paths}

    def _get_text(self, path: str) -> str:
        return self._documents[path].source.text if path in self._documents else decode_text(self._contents[path])

    def _get_document(self, path: str) -> Document:
        return self._documents.get(path) or self._parse(path, self._contents[path])


def _describe_choice(chosen_paths: Sequence[str], others: Sequence[Sequence[str]], reason: str) -> Finding:
    message = f"{reason}the entries are taken from {format_sources(chosen_paths)}"
    other_paths = [path for paths in others for path in paths]
    if not other_paths:
        return _make_note(chosen_paths[0], message, hint=None)
    verb = "is" if len(other_paths) == 1 else "are"
    hint = "to choose for yourself, or to check several, give --entries PATH, or set `entries` in tallymark.yaml"
    return _make_note(chosen_paths[0], f"{message}; {format_sources(other_paths)} {verb} not", hint)


def format_sources(paths: Sequence[str]) -> str:
    """Name files and folders of entries for a message."""
    return format_list(("the root folder" if path == "." else path for path in paths), _MAX_NAMED_RECORDS)


def _make_note(path: str, message: str, hint: str | None) -> Finding:
    return Finding(rule="format", status="note", message=message, place=Place(path), hint=hint)
