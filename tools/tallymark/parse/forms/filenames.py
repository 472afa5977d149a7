"""Which files of a folder are entries by their names, such as 0012-title.md, and which are templates."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from tallymark.model.ids import ADR_SERIES, parse_id
from tallymark.util.regexes import lazy_regex

_NAME = lazy_regex(
    r"(?:(?:[A-Za-z]{1,32}[-_ ]){0,3}?(?P<series>[A-Za-z]{1,32})(?P<joint>[-_ ]?)|)"
    r"(?P<number>[0-9]{1,14})(?P<letter>[a-z]?)(?:[-_. –—]+(?P<rest>.*))?"
)
_A_PERIOD = lazy_regex(r"(?:19|20)[0-9]{2}(?:[-_](?:[01][0-9]|[QqWw][0-9]+))?")
_TEMPLATE = lazy_regex(r"(?i)(?<![a-z])templates?(?![a-z])")
_ONLY_A_TEMPLATE = lazy_regex(r"(?i)(?:(?:m?adr|decision|record|short|long|full|minimal|bare)[-_ ])*template")
_PLACEHOLDER = lazy_regex(r"(?i)(?:[a-z]+[-_])?(?:n{3,4}|x{3,4}|yyyy\w*)(?![a-z])")
_INDEX = lazy_regex(r"(?i)_?(?:readme|index|toc|summary|contents|agents|claude|contributing|changelog)")
_A_TRANSLATION = lazy_regex(r"[._][a-z]{2}(?:[-_][A-Za-z]{2,4})?$")


class EntryFilename(NamedTuple):
    """`spelled` is the start of the file's name, up to the end of its number."""

    id: str
    id_spelling: str
    title_slug: str


def get_entry_stem(path: str) -> str:
    """An entry with its images may be a folder, whose name then has the id."""
    folder, name = posixpath.split(path)
    stem = posixpath.splitext(name)[0]
    return posixpath.basename(folder) if stem.lower() in ("readme", "index") else stem


def parse_entry_filename(stem: str) -> EntryFilename | None:
    match = None if _A_PERIOD.fullmatch(stem) else _NAME.fullmatch(stem)
    if not match:
        return None
    series = (match["series"] or "").upper()
    prefix = series + "-" * bool(match["joint"]) if series and series != "DECISION" else ""
    if parse_id(whole := prefix + stem[match.start("number") :]).is_dated:
        return EntryFilename(whole, stem, match["rest"] or "")
    return EntryFilename(prefix + match["number"] + match["letter"], stem[: match.end("letter")], match["rest"] or "")


def is_index_file(path: str) -> bool:
    return _INDEX.fullmatch(posixpath.basename(path).partition(".")[0]) is not None


def is_template_path(path: str, folder: str) -> bool:
    """`0007-email-template.md` is an entry, and `0000-adr-template.md` is not."""
    above = posixpath.dirname(path[len(folder) :])
    name = parse_entry_filename(stem := get_entry_stem(path))
    if any(part.strip("_.").lower() in ("template", "templates") for part in above.split("/")):
        return True
    if not name:
        return bool(_TEMPLATE.search(stem) or _PLACEHOLDER.match(stem))
    is_no_number = not re.sub("[^0-9]", "", name.id).strip("0") or re.search(r"(?<![1-8])9{3}", name.id)
    return bool(
        is_no_number
        and (re.search(r"(?i)^template\b|template$", name.title_slug) or name.title_slug.lower() == "title")
    )


def find_template_paths(paths: Sequence[str], folder: str) -> list[str]:
    """Where no file has an id for its name, `templates.md` may be the part of a ledger that is about those."""
    templates = [path for path in paths if is_template_path(path, folder)]
    if any(parse_entry_filename(get_entry_stem(path)) for path in paths):
        return templates
    return [path for path in templates if _ONLY_A_TEMPLATE.fullmatch(get_entry_stem(path))]


def find_entry_filenames(paths: Iterable[str], folder: str) -> dict[str, EntryFilename]:
    """`paths` are the folder's Markdown files, without its templates."""
    names = {
        path: name
        for path in paths
        if (name := parse_entry_filename(get_entry_stem(path)))
        and not (is_index_file(name.title_slug or "-") and parse_id(name.id).number == 0)
        and not (is_index_file(path) and posixpath.dirname(path) == folder)
    }
    sure = {parse_id(name.id).series for name in names.values() if _starts_a_series(name)}
    names = {path: name for path, name in names.items() if parse_id(name.id).series in sure}
    stems = {posixpath.splitext(path)[0] for path in names}
    taken = Counter(parse_id(name.id) for name in names.values())
    return _by_subfolder(
        {
            path: name
            for path, name in names.items()
            if not _is_attached(path, folder, stems)
            and not (_ONLY_A_TEMPLATE.fullmatch(name.title_slug) and taken[parse_id(name.id)] > 1)
        }
    )


def _starts_a_series(name: EntryFilename) -> bool:
    """`use-oauth-2` and `S3-buckets` do not."""
    key = parse_id(name.id)
    is_capitals = name.id_spelling.startswith(key.series)
    return (
        key.series == ADR_SERIES
        or bool(re.search("(?<![0-9])0[0-9]", name.id_spelling) and key.is_numbered)
        or (is_capitals and key.number <= 1)
    )


def _is_attached(path: str, folder: str, stems: set[str]) -> bool:
    """A translation beside an entry, or a file in an entry's own folder, other than the entry."""
    stem, above = posixpath.splitext(path)[0], posixpath.dirname(path)
    if (original := _A_TRANSLATION.sub("", stem)) != stem and original in stems:
        return True
    home = parse_entry_filename(posixpath.basename(above)) if above != folder else None
    return bool(
        home and (above in stems or (not is_index_file(path) and {f"{above}/README", f"{above}/index"} & stems))
    )


def _by_subfolder(names: Mapping[str, EntryFilename]) -> dict[str, EntryFilename]:
    """Where subfolders each count from 1, each is a series with the subfolder's name."""
    homes = {path: posixpath.dirname(posixpath.dirname(path) if is_index_file(path) else path) for path in names}
    firsts: defaultdict[str, set[str]] = defaultdict(set)
    for path, name in names.items():
        if (key := parse_id(name.id)).number == 1:
            firsts[key.series].add(homes[path])
    local = {(series, home) for series, found in firsts.items() for home in _but_the_top(sorted(found))}
    return {
        path: _renamed(name, homes[path]) if (parse_id(name.id).series, homes[path]) in local else name
        for path, name in names.items()
    }


def _but_the_top(homes: Sequence[str]) -> Sequence[str]:
    return homes[1:] if all(home.startswith(f"{homes[0]}/") or not homes[0] for home in homes[1:]) else homes


def _renamed(name: EntryFilename, home: str) -> EntryFilename:
    letters = re.sub("[^A-Z]", "", posixpath.basename(home).upper())[:32] or "X"
    return (
        name._replace(id=letters + re.sub("^[^0-9]*", "-", name.id, count=1)) if parse_id(name.id).is_numbered else name
    )
