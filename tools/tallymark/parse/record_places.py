"""Tell from paths alone where a record may be, so that only a few files of a large repository need to be read."""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from tallymark.model.document import is_markdown
from tallymark.parse.forms.filenames import (
    get_containing_folder,
    get_entry_stem,
    is_memory_index,
    parse_entry_filename,
)
from tallymark.parse.forms.log_names import classify_log_name, is_plain_log_name
from tallymark.parse.record_names import (
    is_foreign_folder,
    is_lesson_folder_name,
    is_memory_folder_name,
    is_note_folder_name,
    is_record_folder_name,
    is_work_folder,
)
from tallymark.util.regexes import lazy_regex

# How many folders deep a file may be, to be the log of the whole project by its name.
_MAX_LOG_DEPTH = 3
# Folders whose names say nothing. A log there, or in a hidden top folder, may have any name.
_GENERAL_FOLDERS = ("", "doc", "docs")
# Files that have another job, though they may quote the ids of a record.
_OTHER_STEMS = ("readme", "index", "agents", "claude", "gemini", "contributing", "changelog", "research", "sources")
# The name of a file that tells what is planned, or is not meant as true: `release-plan`, `adr-example`.
_WORK_FILE_STEM = lazy_regex(r"(?i).*(?:plan|todo|roadmap|example|sample|template)s?")


class Places(NamedTuple):
    """The paths that are worth a look."""

    folders: list[str]
    logs: list[str]  # Files with the name of a log.
    documents: list[str]  # Files near the root, which may be logs under any name.


def list_places(paths: Iterable[str]) -> Places:
    """Return the folders and files among or above these paths that may hold a record."""
    paths_by_folder: defaultdict[str, list[str]] = defaultdict(list)
    for path in filter(may_be_record_file, paths):
        paths_by_folder[get_containing_folder(path)].append(path)
    places = Places(folders=[], logs=[], documents=[])
    folders: set[str] = set()
    for folder, folder_paths in paths_by_folder.items():
        if folder not in _GENERAL_FOLDERS and is_foreign_folder(folder):
            continue
        record_folder = _find_record_folder(folder, folder_paths)
        if record_folder is not None:
            folders.add(record_folder)
        if folder.count("/") < _MAX_LOG_DEPTH:
            _add_files(places, folder, folder_paths)
    return Places(sorted(folders), sorted(places.logs), sorted(places.documents))


def list_logs_to_start(paths: Collection[str]) -> list[str]:
    """Return the files that are surely meant for a log, even while it is empty: lessons.md, or a folder's MEMORY.md."""
    places = list_places(paths)
    logs = [path for path in places.logs if is_plain_log_name(path) and classify_log_name(path) != "notes"]
    folders = [folder for folder in places.folders if is_memory_folder_name(folder) or is_note_folder_name(folder)]
    return logs + [path for path in paths if is_memory_index(path) and posixpath.dirname(path) in folders]


def may_be_record_file(path: str) -> bool:
    """Tell whether a file is Markdown, and not one of Cursor's rules, which are numbered like decisions."""
    return is_markdown(path) and not path.lower().endswith(".mdc")


def is_inside(path: str, sources: Iterable[str]) -> bool:
    """Tell whether a path is one of these files and folders, or is inside one."""
    return any(f"{path}/".startswith(f"{source}/") for source in sources)


def _find_record_folder(folder: str, paths: Collection[str]) -> str | None:
    """Return the folder whose record these files of one folder may be a part of."""
    has_numbered_file = any(parse_entry_filename(get_entry_stem(path)) for path in filter(_has_digit, paths))
    if folder in _GENERAL_FOLDERS:
        return folder if has_numbered_file or any(map(is_memory_index, paths)) else None
    if any(map(is_memory_index, paths)) or is_memory_folder_name(folder):
        parent = posixpath.dirname(folder)
        return parent if is_memory_folder_name(parent) else folder
    ancestor = folder
    while ancestor:
        if is_record_folder_name(ancestor) or is_lesson_folder_name(ancestor):
            return ancestor
        ancestor = posixpath.dirname(ancestor)
    if has_numbered_file or is_note_folder_name(folder):
        return folder
    parent = posixpath.dirname(folder)
    return parent if is_memory_folder_name(parent) else None


def _has_digit(path: str) -> bool:
    return any(digit in path for digit in "0123456789")


def _add_files(places: Places, folder: str, paths: Iterable[str]) -> None:
    if "/" in folder and is_work_folder(folder):
        return  # The decisions of one plan or feature are not those of the project.
    is_near_root = folder.lower() in _GENERAL_FOLDERS or (folder.startswith(".") and "/" not in folder)
    for path in paths:
        stem = posixpath.basename(path).partition(".")[0]
        if stem.lower() in _OTHER_STEMS or path.lower() == "ledger.md":
            continue
        if classify_log_name(path) != "other":
            places.logs.append(path)
        elif is_near_root:
            places.documents.append(path)


def is_work_file(path: str) -> bool:
    """Tell whether a file is named as a plan, an example or a template."""
    return _WORK_FILE_STEM.fullmatch(get_entry_stem(path)) is not None
