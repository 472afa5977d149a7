"""Ids such as `E11b`, `DRV-02`, `0012` and `20260301-use-queues`."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from tallymark.util.regexes import lazy_regex

ID_NUMBER_PATTERN = r"[0-9]{1,64}(?:[a-z]|-[A-Z](?!-[0-9]))?(?![^\W_])"
ID_PATTERN = rf"[A-Z]{{1,32}}-?{ID_NUMBER_PATTERN}"
# The series of an entry whose id has no letters.
ADR_SERIES = "ADR"
ID_DATE_PATTERN = r"(?:19|20)[0-9]{2}-?(?:0[1-9]|1[0-2])-?(?:0[1-9]|[12][0-9]|3[01])"
_PARTS = lazy_regex(r"(?:([A-Z]{1,32})-?|ADR #?|)([0-9]{1,64})(?:([a-z])|-([A-Z]))?")
_STAMPED = lazy_regex(
    rf"(?:([A-Z]{{1,32}})-?)?(?:{ID_DATE_PATTERN}(?:[0-9]{{4,6}})?(?![0-9])|(?:19|20)[0-9]{{2}}-[0-9]{{2}})"
)


class IdKey(NamedTuple):
    """What makes two spellings one id: `D-012` is `D12`, and `0012` is `ADR-12`.

    An id that starts with a date has no number, and all of it for a letter. A row's free-form id is a series.
    """

    series: str
    number: int = -1
    letter: str = ""

    @property
    def is_numbered(self) -> bool:
        return self.number >= 0

    @property
    def is_dated(self) -> bool:
        return self.number < 0 and bool(self.letter)


@lru_cache(maxsize=1 << 16)
def parse_id(id: str) -> IdKey:
    if stamp := _STAMPED.match(id):
        return IdKey(stamp[1] or ADR_SERIES, letter=unicodedata.normalize("NFC", id).casefold())
    parts = _PARTS.fullmatch(id)
    if not parts:
        return IdKey(id)
    return IdKey(parts[1] or ADR_SERIES, int(parts[2]), (parts[3] or parts[4] or "").lower())


def parse_user_id(id: str) -> IdKey:
    """What a user means by `e5`, `adr 12` or `decision 12`."""
    id = re.sub(r"(?i)^(?:adr|decision) *#?(?=[0-9])|^#", "", id.strip())
    return parse_id(re.sub("^[A-Za-z]+(?=-?[0-9])", lambda match: match[0].upper(), id))


def normalize_series(name: str) -> str:
    """The series that a user means by `d`, `D` or `D-`."""
    return name.upper().removesuffix("-")


def get_id_prefix(id: str) -> str:
    """The series as this id spells it, with its hyphen."""
    return re.split("[0-9]", id, maxsplit=1)[0]


def format_id_like(neighbour: str, number: int) -> str:
    """An id for `number` with the prefix and the zero padding of `neighbour`."""
    prefix = get_id_prefix(neighbour)
    digits = re.sub("[^0-9]", "", neighbour)
    return prefix + str(number).zfill(len(digits) if digits.startswith("0") else 0)
