"""Judge by their files which of the possible places hold a record."""

import posixpath
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

from tallymark.model.document import Document
from tallymark.model.entries import Entry
from tallymark.model.ids import parse_id
from tallymark.parse.entries import read_entries
from tallymark.parse.files import find_markdown_errors
from tallymark.parse.forms.file_shapes import (
    has_record_title,
    has_status,
    is_decision_text,
    is_error_reference,
    is_named_note,
    is_true_of_most,
)
from tallymark.parse.forms.filenames import (
    MEMORY_INDEX,
    EntryFilename,
    find_entry_filenames,
    find_template_paths,
    get_containing_folder,
    get_entry_stem,
    is_index_of_entries,
    parse_entry_filename,
)
from tallymark.parse.forms.log_names import classify_log_name, has_log_title, is_plain_log_name
from tallymark.parse.note_folders import assign_note_ids, is_in_memory_index, list_note_paths
from tallymark.parse.record_candidates import Candidate, Kind, join_parts, rank_candidates
from tallymark.parse.record_names import (
    is_lesson_folder_name,
    is_memory_folder_name,
    is_note_folder_name,
    is_record_folder_name,
    is_work_folder,
)
from tallymark.parse.record_places import Places, is_work_file
from tallymark.util.regexes import lazy_regex

# How many files of a folder are read to tell what they are.
_SAMPLE_SIZE = 9
# An id that a chapter does not have: `001`, `ADR-1`. A chapter is `01`.
_FORMAL_ID = lazy_regex(r"0[0-9]{2,}[a-z]?$|(?:ADR|RF[CD])-?[0-9]")
# `1`, `12`
_SECTION_NUMBER = lazy_regex("[1-9][0-9]?")
# The start of a name such as `adr-001-a.md` or `RFC1.md`.
_RECORD_PREFIX = lazy_regex(r"(?i)(?<![a-z])(?:adr|rf[cd])[-_ ]?[0-9]")
# The fewest words of a title that says what went wrong, and does not just name an error.
_MIN_LESSON_WORDS = 4


class _Folder(NamedTuple):
    path: str
    names: dict[str, EntryFilename]  # Of the files that have ids.
    note_paths: list[str]  # All files but indexes, templates and attachments.

    @property
    def index_path(self) -> str:
        return posixpath.join(self.path, MEMORY_INDEX)


class CandidateFinder:
    """Finds the records among some places. `read_texts` is given many files at a time."""

    def __init__(
        self,
        paths: Collection[str],
        places: Places,
        read_texts: Callable[[Collection[str]], Mapping[str, str]],
        parse: Callable[[str], Document],
    ) -> None:
        self._paths = paths
        self._places = places
        self._parse = parse
        paths_by_folder = _list_folder_paths(places.folders, paths)
        unnamed_folders = [folder for folder in places.folders if not _has_name(folder, paths)]
        samples = {folder: _take_sample(_select_numbered(paths_by_folder[folder])) for folder in unnamed_folders}
        texts = read_texts([path for sample in samples.values() for path in sample])
        for folder_path, sample in samples.items():  # Most numbered files are chapters, and need no closer look.
            if not any(_RECORD_PREFIX.search(path) or is_decision_text(texts[path]) for path in sample):
                del paths_by_folder[folder_path]
        self._folders = [_describe_folder(folder, own_paths) for folder, own_paths in paths_by_folder.items()]
        needed_paths = {*places.logs, *places.documents}
        for folder in self._folders:
            needed_paths.update(_take_sample(folder.names), _take_sample(folder.note_paths))
            if folder.index_path in paths:
                needed_paths.add(folder.index_path)
        self._texts = read_texts(needed_paths)

    def list_candidates(self) -> list[Candidate]:
        """Return the records, the preferred one first."""
        found_folders = filter(None, map(self._judge_folder, self._folders))
        folders = [one for one in join_parts(list(found_folders)) if one.is_named or one.entry_count > 1]
        files = [*map(self._judge_log, self._places.logs), *map(self._judge_document, self._places.documents)]
        candidates = [*folders]
        for file in filter(None, files):
            (path,) = file.paths
            if not any(self._is_part_of(path, folder) for folder in folders):
                candidates.append(file)
        return rank_candidates(candidates)

    def _is_part_of(self, path: str, folder: Candidate) -> bool:
        """Tell whether a file is in a folder of entries, or is its index."""
        is_inside = folder.covers(path) if folder.is_named else path in folder.entry_paths
        return is_inside or is_index_of_entries(self._texts[path], folder.entry_paths)

    def _judge_folder(self, folder: _Folder) -> Candidate | None:
        has_record_name = is_record_folder_name(folder.path)
        if has_record_name:
            kind = Kind.DECISIONS
        elif is_lesson_folder_name(folder.path):
            kind = Kind.LESSONS
        elif self._is_memory(folder):
            return self._judge_by_reading(folder, Kind.MEMORY)
        else:
            return self._judge_numbered_files(folder, Kind.DECISIONS, is_named=False)
        return self._judge_numbered_files(folder, kind, is_named=True) or self._judge_by_reading(folder, kind)

    def _judge_numbered_files(self, folder: _Folder, kind: Kind, is_named: bool) -> Candidate | None:
        """Return the folder as a record if its files with ids look like entries. A folder's name lowers the bar."""
        texts = {path: self._texts[path] for path in _take_sample(folder.names)}

        def is_entry(path: str) -> bool:
            text = texts[path]
            id = folder.names[path].id
            has_formal_id = _FORMAL_ID.match(id) is not None
            if is_named:
                is_dated_lesson = kind == Kind.LESSONS and parse_id(id).is_dated
                return has_formal_id or is_dated_lesson or is_decision_text(text) or has_status(text)
            if has_record_title(text) or (has_formal_id and id[0].isalpha()):
                return True
            return not is_work_folder(folder.path) and is_decision_text(text)

        if not is_true_of_most(is_entry, texts):
            return None
        keys = frozenset(parse_id(name.id) for name in folder.names.values())
        return Candidate((folder.path,), kind, len(folder.names), is_named, tuple(folder.names), keys)

    def _is_memory(self, folder: _Folder) -> bool:
        """Tell whether a folder is an agent's memory, and not the pages or the code of a feature called memory."""
        texts = {path: self._texts[path] for path in _take_sample(folder.note_paths)}
        index_text = self._texts.get(folder.index_path, "")
        is_indexed = is_true_of_most(lambda path: is_in_memory_index(path, index_text), texts)
        has_names = is_true_of_most(is_named_note, texts.values())
        if not folder.path:
            return is_indexed and has_names
        if not is_memory_folder_name(folder.path):
            return has_names and (is_indexed or is_note_folder_name(folder.path))
        is_for_agent = folder.path.startswith(".") or MEMORY_INDEX in self._paths or folder.index_path in self._paths
        return is_indexed or has_names or (is_for_agent and len(texts) > 1)

    def _judge_by_reading(self, folder: _Folder, kind: Kind) -> Candidate | None:
        """Return a folder as a record if a sample of its files gives entries, as notes or as the parts of a log."""
        sample = _take_sample(folder.note_paths)
        documents = {path: self._parse(path) for path in sample}
        texts = {path: self._texts[path] for path in (*sample, folder.index_path) if path in self._texts}
        names = {path: name for path, name in folder.names.items() if path in documents}
        if assign_note_ids(folder.path, texts, names, documents) or (names and kind == Kind.MEMORY):
            return Candidate((folder.path,), kind, len(folder.note_paths), True, tuple(folder.note_paths))
        if names:
            return None
        entries = read_entries(list(documents.values()), multi_entry_folder_files=documents).entries
        if kind == Kind.DECISIONS:
            entries = [entry for entry in entries if not entry.key.is_slug]
        paths_with_entries = {entry.place.path for entry in entries}
        if paths_with_entries and (kind == Kind.LESSONS or len(paths_with_entries) * 2 > len(sample)):
            return Candidate((folder.path,), kind, len(entries), is_named=True)
        return None

    def _judge_log(self, path: str) -> Candidate | None:
        """Return a file that is named as a log, if it has entries or an error that could hide them."""
        text = self._texts[path]
        name = classify_log_name(path)
        is_plain_name = is_plain_log_name(path)
        if is_named_note(text) or (name == "notes" and is_error_reference(text)):
            return None
        document = self._parse(path)
        entries = read_entries([document]).entries
        if name == "notes":
            is_log = (is_plain_name or has_log_title(text)) and _is_log_of_events(path, text, entries)
        elif is_plain_name:
            is_log = bool(entries) or any(find_markdown_errors(document))
        else:
            is_log = _has_ids_or_dates(entries)
        if not is_log:
            return None
        # Away from the root, plain headings about decisions may be a page that explains the design.
        is_plain_page = "/" in path and all(entry.key.is_slug for entry in entries)
        kind = Kind.DECISIONS if name == "decisions" and not is_plain_page else Kind.LESSONS
        return Candidate((path,), kind, len(entries), is_named=is_plain_name)

    def _judge_document(self, path: str) -> Candidate | None:
        """Return a file whose title or ids are those of a log, if it has entries with ids or dates."""
        if is_work_file(path):
            return None
        entries = read_entries([self._parse(path)]).entries
        return Candidate((path,), Kind.LESSONS, len(entries), is_named=False) if _has_ids_or_dates(entries) else None


def _has_name(folder: str, paths: Collection[str]) -> bool:
    """Tell whether a folder's name, or a MEMORY.md in it, says that it may be a record."""
    name_tests = (is_record_folder_name, is_lesson_folder_name, is_memory_folder_name, is_note_folder_name)
    return any(test(folder) for test in name_tests) or posixpath.join(folder, MEMORY_INDEX) in paths


def _list_folder_paths(folders: Collection[str], paths: Collection[str]) -> dict[str, list[str]]:
    """Return the files of each folder. Subfolders count only if the folder's name says that it is a record."""
    named_folders = {
        folder
        for folder in folders
        if is_record_folder_name(folder) or is_lesson_folder_name(folder) or is_memory_folder_name(folder)
    }
    paths_by_folder: dict[str, list[str]] = {folder: [] for folder in folders}
    for path in sorted(paths):
        owners = {get_containing_folder(path)}
        ancestor = path
        while ancestor := ancestor.rpartition("/")[0]:
            if ancestor in named_folders:
                owners.add(ancestor)
        for owner in owners & paths_by_folder.keys():
            paths_by_folder[owner].append(path)
    return paths_by_folder


def _describe_folder(folder: str, paths: list[str]) -> _Folder:
    templates = set(find_template_paths(paths, folder))
    own_paths = [path for path in paths if path not in templates]
    return _Folder(folder, find_entry_filenames(own_paths, folder), list_note_paths(own_paths, folder))


def _select_numbered(paths: list[str]) -> list[str]:
    return [path for path in paths if parse_entry_filename(get_entry_stem(path))]


def _take_sample(paths: Collection[str]) -> list[str]:
    """Return a few of the paths, evenly spread."""
    ordered = list(paths)
    count = min(len(ordered), _SAMPLE_SIZE)
    return [ordered[index * len(ordered) // count] for index in range(count)]


def _has_ids_or_dates(entries: Sequence[Entry]) -> bool:
    """Tell whether there are several entries with ids or dates. `## 1. Setup` may be a section's number."""
    labelled = [entry for entry in entries if not entry.key.is_slug and not _SECTION_NUMBER.fullmatch(entry.written_id)]
    return len(labelled) > 1


def _is_log_of_events(path: str, text: str, entries: Sequence[Entry]) -> bool:
    """Tell whether a file such as ERRORS.md tells what happened, and does not list what a program may report."""
    if not entries:
        return False
    if has_log_title(text) or sum(entry.key.is_dated for entry in entries) * 2 > len(entries):
        return True
    stem, _ = posixpath.splitext(posixpath.basename(path))
    is_kept_by_agent = path.startswith((".", "tasks/")) or (stem.isupper() and "/" not in path)
    if not is_kept_by_agent or entries[0].form == "row":
        return False
    if numbers := [entry.key.number for entry in entries if entry.key.is_numbered]:
        return min(numbers) <= 1 and max(numbers) <= 2 * len(numbers)
    return is_true_of_most(lambda title: len(title.split()) >= _MIN_LESSON_WORDS, [entry.title for entry in entries])
