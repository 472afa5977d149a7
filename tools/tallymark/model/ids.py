"""Parse and format ids such as `E11b`, `DRV-02`, `0012`, `20260301-use-queues` and `use-queues`."""

import re
import unicodedata
from collections.abc import Container
from functools import lru_cache
from typing import NamedTuple

from tallymark.util.regexes import lazy_regex

# Matches what follows the series in an id: `12`, `11b` or `11-B`.
ID_NUMBER_PATTERN = r"[0-9]{1,64}(?:[a-z]|-[A-Z](?!-[0-9]))?(?![^\W_])"
# Matches `E11b` or `DRV-02`.
ID_PATTERN = rf"[A-Z]{{1,32}}-?{ID_NUMBER_PATTERN}"
# The series of an entry whose id has no letters.
ADR_SERIES = "ADR"
# The series of an entry that is known only by its title or by its file's name.
SLUG_SERIES = "NOTE"
# Matches `20260301` or `2026-03-01`.
ID_DATE_PATTERN = r"(?:19|20)[0-9]{2}-?(?:0[1-9]|1[0-2])-?(?:0[1-9]|[12][0-9]|3[01])"
# Matches `E11b`, `E11-B`, `ADR #12` or `0012`.
_NUMBERED_ID = lazy_regex(
    r"(?:(?P<series>[A-Z]{1,32})-?|ADR #?|)(?P<number>[0-9]{1,64})(?:(?P<letter>[a-z])|-(?P<capital>[A-Z]))?"
)
# Matches the start of `20260301-use-queues` or `INC-2026-014`.
_DATED_ID = lazy_regex(
    r"(?:(?P<series>[A-Z]{1,32})-?)?"
    rf"(?:{ID_DATE_PATTERN}(?:[0-9]{{4,6}})?(?![0-9])|(?:19|20)[0-9]{{2}}-[0-9]{{2}})"
)
# Matches the `adr ` of `adr 12`, the `Decision #` of `Decision #12` and the `#` of `#12`.
_ADR_PREFIX = lazy_regex(r"(?i)^(?:adr|decision) *#?(?=[0-9])|^#")
# Matches the number that ends an id, with any letter after it: `012`, `12b` or `12-B`
_TRAILING_ID_NUMBER = lazy_regex(r"([0-9]+)(?:[a-z]|-[A-Z])?$")
# Matches the `e` of `e5` and the `drv` of `drv-02`.
_TYPED_SERIES = lazy_regex("^[A-Za-z]+(?=-?[0-9])")
# Matches `use-real-db`, `feedback_tests` or `größe`. A range of all the other characters would be slow to compile.
_SLUG = lazy_regex(r"(?!-)(?:[-a-z0-9_]|[^\x00-\x7f])++")
# What the key of a slug has in place of a number.
_SLUG_NUMBER = -2


class IdKey(NamedTuple):
    """The form in which ids are compared, so that `D-012` equals `D12` and `0012` equals `ADR-12`."""

    series: str  # Such as `E` or `DRV`. For a row's free-form id, this is the whole id.
    number: int = -1  # Negative for a dated id, a slug or a free-form id.
    letter: str = ""  # The `b` of `E11b`. For a dated id or a slug, this is the whole id in lower case.
    folder: str = ""  # For a row in a package's AGENTS.md, the package's folder. Its ids are its own.

    @property
    def is_numbered(self) -> bool:
        """Whether the id has a number in a series, as `E12` does."""
        return self.number >= 0

    @property
    def is_dated(self) -> bool:
        """Whether the id has a date in place of a number, as `20260301-use-queues` does."""
        return self.number == -1 and bool(self.letter)

    @property
    def is_slug(self) -> bool:
        """Whether the id is only the words of a title or of a file's name, as `use-real-db` is."""
        return self.number == _SLUG_NUMBER


@lru_cache(maxsize=1 << 16)
def parse_id(id: str) -> IdKey:
    """Return the key of an id as a record writes it. Text of no known shape is a free-form id."""
    if dated := _DATED_ID.match(id):
        return IdKey(dated["series"] or ADR_SERIES, letter=unicodedata.normalize("NFC", id).casefold())
    numbered = _NUMBERED_ID.fullmatch(id)
    if not numbered:
        is_slug = _SLUG.fullmatch(id) and id == id.lower()
        return IdKey(SLUG_SERIES, _SLUG_NUMBER, unicodedata.normalize("NFC", id)) if is_slug else IdKey(id)
    letter = numbered["letter"] or numbered["capital"] or ""
    return IdKey(numbered["series"] or ADR_SERIES, int(numbered["number"]), letter.lower())


def find_nearest_key(id: str, path: str, package_keys: Container[IdKey]) -> IdKey:
    """Return the key that an id has in a file or folder: that of the nearest package with such a row, or the root's.

    An id such as `packages/a:DRV-01` is that package's from anywhere.
    """
    package, _, bare_id = id.rpartition(":")
    if package and (named_key := parse_id(bare_id)._replace(folder=package)) in package_keys:
        return named_key
    return find_key_above(parse_id(id), path, package_keys)


def find_key_above(key: IdKey, path: str, package_keys: Container[IdKey]) -> IdKey:
    """Return the key in the nearest package at or above a path that has such a row, or the key itself if none has."""
    folder = path
    while package_keys and folder:
        if (package_key := key._replace(folder=folder)) in package_keys:
            return package_key
        folder = folder.rpartition("/")[0]
    return key


def qualify_id(id: str, key: IdKey) -> str:
    """Return an id as a user types it from anywhere: `DRV-01` at the root, and `packages/a:DRV-01` in a package."""
    return f"{key.folder}:{id}" if key.folder and ":" not in id else id


def parse_user_id(id: str) -> IdKey:
    """Return the key of an id as a user may type it, such as `e5`, `adr 12` or `decision 12`."""
    bare_id = _ADR_PREFIX.sub("", id.strip())
    key = parse_id(_TYPED_SERIES.sub(lambda match: match[0].upper(), bare_id))
    literal_key = parse_id(id.strip())
    return literal_key if literal_key.is_slug and not (key.is_numbered or key.is_dated) else key


def make_slug_id(name: str, max_words: int | None = None) -> str:
    """Return the id for a title or for a file's name without its extension: `Use a real DB` gives `use-a-real-db`.

    A name that would be read as a number or a date, such as `404`, gets the prefix `note-`.
    """
    letters = unicodedata.normalize("NFC", name.lower()).replace("'", "").replace("’", "")
    words = "".join(character if _is_kept_in_slug(character) else " " for character in letters).split()
    slug = "-".join(words[:max_words])
    return slug if parse_id(slug).is_slug else f"note-{slug}".removesuffix("-")


def _is_kept_in_slug(character: str) -> bool:
    is_emoji_selector = character == "\ufe0f"
    return character == "_" or (unicodedata.category(character)[0] in "LMN" and not is_emoji_selector)


def normalize_series(name: str) -> str:
    """Return the series that a user means by `d`, `D` or `D-`."""
    return name.upper().removesuffix("-")


def get_id_prefix(id: str) -> str:
    """Return the text before an id's first digit, such as the `DRV-` of `DRV-02`."""
    return re.split("[0-9]", id, maxsplit=1)[0]


def format_id_like(neighbour: str, number: int) -> str:
    """Return an id for `number` with the prefix and the zero padding of `neighbour`."""
    prefix = get_id_prefix(neighbour)
    digits = re.sub("[^0-9]", "", neighbour)
    width = len(digits) if digits.startswith("0") else 0
    return prefix + str(number).zfill(width)


def replace_id_number(written_id: str, number: int) -> str:
    """Return an id such as `ADR 0012` or `Decision 12` with another number. Zero padding is kept."""

    def format_number(match: re.Match[str]) -> str:
        old_digits = match[1]
        return str(number).zfill(len(old_digits)) if old_digits.startswith("0") else str(number)

    return _TRAILING_ID_NUMBER.sub(format_number, written_id)
