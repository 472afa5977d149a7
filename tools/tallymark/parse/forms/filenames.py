"""Tell from their names which files of a folder are entries, such as 0012-title.md, and which are templates."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from tallymark.model.ids import ADR_SERIES, IdKey, parse_id
from tallymark.parse.forms.attachments import find_translations, is_appendix_name, is_in_asset_folder
from tallymark.syntax.record_words import PROPOSAL_SERIES_PATTERN
from tallymark.util.regexes import lazy_regex

MEMORY_INDEX = "MEMORY.md"
_MAX_STEMS_SEARCHED = 200
# The names that an entry's text has in a folder of its own. The first that is there is the entry.
_MAIN_FILE_STEMS = ("readme", "index", "adr", "decision", "proposal", "rfc", "design")
# The word for a template, in English and in other languages.
_TEMPLATE_PATTERN = (
    r"template|mod[eè]le|modell?o|gabarit|plantilla|vorlage|sjabloon|szablon|шаблон|模板|テンプレート|템플릿"
)

# `0012-use-queues`, `ADR-012b_title`, `org-adr-12`
_ENTRY_STEM = lazy_regex(
    r"(?:(?:[A-Za-z]{1,32}[-_ ]){0,3}?(?P<series>[A-Za-z]{1,32})(?P<joiner>[-_ ]?)|)"
    r"(?P<number>[0-9]{1,14})(?P<letter>[a-z]?)(?:[-_. –—]+(?P<slug>.*))?"
)
# A year, month, quarter or week: `2026`, `2026-03`, `2026-Q1`, `2026_w12`.
_CALENDAR_PERIOD = lazy_regex(r"(?:19|20)[0-9]{2}(?:[-_](?:[01][0-9]|[QqWw][0-9]+))?")
# The word in `email-template` or `TEMPLATES`.
_TEMPLATE_WORD = lazy_regex(r"(?i)(?<![a-z])templates?(?![a-z])")
# The word at either end of `template-short` or `adr-template`.
_TEMPLATE_WORD_AT_EDGE = lazy_regex(rf"(?i)^(?:{_TEMPLATE_PATTERN})\b|(?:{_TEMPLATE_PATTERN})$")
# A name that can only be that of a template for entries: `template`, `madr-minimal-template`.
_ENTRY_TEMPLATE_NAME = lazy_regex(
    r"(?i)[_.]?(?:(?:m?adr|decision|record|rfc|proposal|note|memory|short|long|full|minimal|bare)[-_ ])*"
    rf"(?:{_TEMPLATE_PATTERN})(?:[-_ ]adr)?"
)
# Letters in place of a number or date: `NNNN-title`, `adr-xxx`, `YYYYMMDD-title`.
_PLACEHOLDER_ID = lazy_regex(r"(?i)(?:[a-z]+[-_])?(?:n{3,4}|x{3,4}|yyyy\w*)(?![a-z])")
# The number of `999` or `ADR-0999`, but not that of ADR-1999.
_ALL_NINES = lazy_regex(r"(?<![1-8])9{3}")
# The leading zero in `adr-012`.
_LEADING_ZERO = lazy_regex("(?<![0-9])0[0-9]")
# `README`, `_index`
_INDEX_STEM = lazy_regex(r"(?i)_?(?:readme|index|toc|summary|contents|agents|claude|contributing|changelog)")
# A series that only proposals and decisions have: `RFC`, `EIP`, `PEP`.
_PROPOSAL_SERIES = lazy_regex(PROPOSAL_SERIES_PATTERN)


class EntryFilename(NamedTuple):
    """The parts of an entry's file name."""

    id: str
    id_spelling: str  # The start of the file's name, up to the end of its number.
    title_slug: str


def get_entry_stem(path: str) -> str:
    """Return the file's name without its extension, or the folder's name if the file stands for its folder.

    An entry that has images may be a folder, in which case the folder's name has the id.
    """
    folder, name = posixpath.split(path)
    return posixpath.basename(folder) if stands_for_folder(path) else posixpath.splitext(name)[0]


def stands_for_folder(path: str) -> bool:
    """Tell whether a file is known by its folder's name, as a README and `0012-use-queues/proposal.md` are."""
    folder, _, name = path.rpartition("/")
    stem = name.rpartition(".")[0].lower()
    if stem in ("readme", "index"):
        return True
    return stem in _MAIN_FILE_STEMS and parse_entry_filename(posixpath.basename(folder)) is not None


def parse_entry_filename(stem: str) -> EntryFilename | None:
    """Split a stem such as `0012-use-queues` into its id and title, or return None if it has no id."""
    if _CALENDAR_PERIOD.fullmatch(stem) or not (match := _ENTRY_STEM.fullmatch(stem)):
        return None
    prefix = (match["series"] or "").upper()
    if prefix == "DECISION":
        prefix = ""
    elif match["joiner"]:
        prefix += "-"
    slug = match["slug"] or ""
    dated_id = prefix + stem[match.start("number") :]
    if parse_id(dated_id).is_dated:
        return EntryFilename(dated_id, id_spelling=stem, title_slug=slug)
    id = prefix + match["number"] + match["letter"]
    return EntryFilename(id, id_spelling=stem[: match.end("letter")], title_slug=slug)


def is_index_file(path: str) -> bool:
    """Tell whether a file describes or lists its folder, as README.md, index.md and MEMORY.md do."""
    stem, _, _ = posixpath.basename(path).partition(".")
    return is_memory_index(path) or _INDEX_STEM.fullmatch(stem) is not None


def is_memory_index(path: str) -> bool:
    """Tell whether a file is a MEMORY.md, which lists the notes of an agent's memory."""
    return posixpath.basename(path) == MEMORY_INDEX


def is_index_of_entries(text: str, entry_paths: Iterable[str]) -> bool:
    """Tell whether a text names most of the entry files, as an index that links to them does."""
    stems = list(map(get_entry_stem, islice(entry_paths, _MAX_STEMS_SEARCHED)))
    return sum(1 for stem in stems if stem in text) * 2 > len(stems)


def is_template_path(path: str, folder: str) -> bool:
    """Tell whether a file of the folder is a template. `0000-adr-template.md` is; `0007-email-template.md` is not."""
    subfolders = posixpath.dirname(path[len(folder) :]).split("/")
    if any(subfolder.strip("_.").lower() in ("template", "templates") for subfolder in subfolders):
        return True
    stem = get_entry_stem(path)
    filename = parse_entry_filename(stem)
    if not filename:
        return bool(_TEMPLATE_WORD.search(stem) or _ENTRY_TEMPLATE_NAME.fullmatch(stem) or _PLACEHOLDER_ID.match(stem))
    has_placeholder_number = not re.search("[1-9]", filename.id) or _ALL_NINES.search(filename.id)
    if not has_placeholder_number:
        return False
    slug = filename.title_slug
    return bool(_TEMPLATE_WORD_AT_EDGE.search(slug)) or slug.lower() in ("title", "example")


def find_template_paths(paths: Sequence[str], folder: str) -> list[str]:
    """Return the paths of the folder that are templates.

    If no file has an id in its name, only unmistakable names count, because `email-templates.md` may then be a note,
    or the part of a ledger, that is about templates.
    """
    templates = [path for path in paths if is_template_path(path, folder)]
    filenames = filter(None, (parse_entry_filename(get_entry_stem(path)) for path in paths))
    if not any(map(is_memory_index, paths)) and any(map(_can_start_series, filenames)):
        return templates
    return [path for path in templates if _ENTRY_TEMPLATE_NAME.fullmatch(get_entry_stem(path))]


def find_entry_filenames(paths: Iterable[str], folder: str) -> dict[str, EntryFilename]:
    """Return the parsed name of each path that is an entry. `paths` are the folder's files, without its templates."""
    candidates = {}
    for path in paths:
        filename = parse_entry_filename(get_entry_stem(path))
        if filename and not _is_folder_index(path, filename, folder):
            candidates[path] = filename
    series = {parse_id(filename.id).series for filename in candidates.values() if _can_start_series(filename)}
    candidates = {path: filename for path, filename in candidates.items() if parse_id(filename.id).series in series}

    attachments = find_attachments(candidates, candidates, folder)
    key_counts = Counter(parse_id(filename.id) for filename in candidates.values())
    filenames = {}
    for path, filename in candidates.items():
        is_template = _ENTRY_TEMPLATE_NAME.fullmatch(filename.title_slug) and key_counts[parse_id(filename.id)] > 1
        if not is_template and path not in attachments:
            filenames[path] = filename
    return _assign_subfolder_series(filenames)


def find_attachments(paths: Collection[str], entry_names: Mapping[str, EntryFilename], folder: str) -> set[str]:
    """Return those of the paths that are translations or appendices of entries, assets, or in an entry's folder."""
    main_files: dict[str, str] = {}  # By the folder that each stands for, or that has its name.
    for path in sorted(entry_names, key=_rank_as_main_file):
        main_files.setdefault(posixpath.dirname(path) if stands_for_folder(path) else posixpath.splitext(path)[0], path)
    main_places = {
        _get_place(path, name) for path, name in entry_names.items() if not is_appendix_name(name.title_slug)
    }
    keys_outside_assets = {
        parse_id(name.id) for path, name in entry_names.items() if not is_in_asset_folder(path, folder)
    }
    attachments = find_translations({*paths, *entry_names}).intersection(paths)
    for path in paths:
        name = entry_names.get(path) or parse_entry_filename(get_entry_stem(path))
        is_appendix = name and is_appendix_name(name.title_slug) and _get_place(path, name) in main_places
        owners = (main_files.get(parent, path) for parent in _list_folders_between(folder, path))
        has_own_id = path in entry_names and parse_id(entry_names[path].id) not in keys_outside_assets
        is_asset = is_in_asset_folder(path, folder) and not has_own_id
        if is_appendix or is_asset or any(owner != path for owner in owners):
            attachments.add(path)
    return attachments


def _rank_as_main_file(path: str) -> int:
    """Rank `0012-a.md` before `0012-a/README.md`, and that before `0012-a/design.md`."""
    stem, _ = posixpath.splitext(posixpath.basename(path))
    return _MAIN_FILE_STEMS.index(stem.lower()) if stands_for_folder(path) else -1


def _get_place(path: str, filename: EntryFilename) -> tuple[str, IdKey]:
    return get_containing_folder(path), parse_id(filename.id)


def _list_folders_between(folder: str, path: str) -> Iterator[str]:
    """Yield the folders that hold a path, up to `folder` and without it."""
    while len(path := posixpath.dirname(path)) > len(folder):
        yield path


def _is_folder_index(path: str, filename: EntryFilename, folder: str) -> bool:
    """Tell whether a file is `0000-index.md` or similar, or the README of a folder whose own name has a number."""
    if is_index_file(filename.title_slug) and parse_id(filename.id).number == 0:
        return True
    return stands_for_folder(path) and posixpath.dirname(path) == folder


def _can_start_series(filename: EntryFilename) -> bool:
    """Tell whether a name shows that its series is real. `use-oauth-2` and `S3-buckets` do not."""
    key = parse_id(filename.id)
    if key.series == ADR_SERIES or _PROPOSAL_SERIES.fullmatch(key.series):
        return True
    if key.is_numbered and _LEADING_ZERO.search(filename.id_spelling):
        return True
    is_upper_case = filename.id_spelling.startswith(key.series)
    return is_upper_case and key.number <= 1


def _assign_subfolder_series(filenames: Mapping[str, EntryFilename]) -> dict[str, EntryFilename]:
    """Give each subfolder a series of its own name, if several folders count the same series from 1."""
    folders_counting_from_one: defaultdict[str, set[str]] = defaultdict(set)
    for path, filename in filenames.items():
        key = parse_id(filename.id)
        if key.number == 1:
            folders_counting_from_one[key.series].add(get_containing_folder(path))
    subfolders = {series: _drop_top_folder(folders) for series, folders in folders_counting_from_one.items()}
    renamed = dict(filenames)
    for path, filename in filenames.items():
        key = parse_id(filename.id)
        folder = get_containing_folder(path)
        if key.is_numbered and folder in subfolders.get(key.series, ()):
            renamed[path] = _rename_after_folder(filename, folder)
    return renamed


def get_containing_folder(path: str) -> str:
    """Return the folder that holds an entry. A README stands for its folder, so it is held by the next one up."""
    folder, _, _ = path.rpartition("/")
    return posixpath.dirname(folder) if stands_for_folder(path) else folder


def _drop_top_folder(folders: set[str]) -> set[str]:
    """Return the folders without the one that contains all the others, if there is one."""
    top = min(folders)
    others = folders - {top}
    if not top or all(folder.startswith(f"{top}/") for folder in others):
        return others
    return folders


def _rename_after_folder(filename: EntryFilename, folder: str) -> EntryFilename:
    """Replace the series of an id with the letters of a folder's name, so that `0001` in api/ is `API-0001`."""
    series = re.sub("[^A-Z]", "", posixpath.basename(folder).upper())[:32] or "X"
    number = re.sub("^[^0-9]*", "", filename.id)
    return filename._replace(id=f"{series}-{number}")
