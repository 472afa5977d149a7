"""Ids such as `E11b` and `DRV-02`."""

import re
from functools import lru_cache
from typing import NamedTuple

ID = r"[A-Z]{1,32}-?[0-9]{1,64}(?:[a-z]|-[A-Z])?(?![^\W_])"
_PARTS = re.compile(r"([A-Z]{1,32})-?([0-9]{1,64})(?:([a-z])|-([A-Z]))?")


class Key(NamedTuple):
    """What makes two spellings one id: `D-012` is `D12`. A row's free-form id is a series with no number."""

    series: str
    number: int = -1
    letter: str = ""

    @property
    def numbered(self) -> bool:
        return self.number >= 0


@lru_cache(maxsize=1 << 16)
def key_of(id: str) -> Key:
    parts = _PARTS.fullmatch(id)
    if not parts:
        return Key(id)
    return Key(parts[1], int(parts[2]), (parts[3] or parts[4] or "").lower())


def series_of(name: str) -> str:
    """The series that a user means by `d`, `D` or `D-`."""
    return name.upper().removesuffix("-")


def prefix_of(id: str) -> str:
    """The series as this id spells it, with its hyphen."""
    return re.split("[0-9]", id, maxsplit=1)[0]


def spelled_like(neighbour: str, number: int) -> str:
    """An id for `number` with the prefix and the zero padding of `neighbour`."""
    prefix = prefix_of(neighbour)
    digits = re.sub("[^0-9]", "", neighbour)
    return prefix + str(number).zfill(len(digits) if digits.startswith("0") else 0)
