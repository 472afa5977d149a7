"""The records that were found in a repository: how the parts of one are joined, and which is preferred."""

import posixpath
from collections import defaultdict
from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from tallymark.model.ids import IdKey
from tallymark.parse.forms.attachments import find_translations
from tallymark.parse.record_names import (
    is_status_folder_name,
)
from tallymark.parse.record_places import is_inside

# The share of ids that must differ, for several folders to have one count. The rest are duplicates to report.
_MIN_UNIQUE_SHARE = 0.8


class Kind(Enum):
    """What a record is of."""

    DECISIONS = auto()
    LESSONS = auto()
    MEMORY = auto()


class Candidate(NamedTuple):
    """A record that was found."""

    paths: tuple[str, ...]  # A file, a folder, or several folders such as accepted/ and withdrawn/. The root is "".
    kind: Kind
    entry_count: int
    is_named: bool  # Whether its name says what it is.
    entry_paths: tuple[str, ...] = ()  # The files that are named as entries.
    keys: frozenset[IdKey] = frozenset()  # The ids of those.

    @property
    def rank(self) -> tuple[bool, int, bool, int, str]:
        """A key that sorts the preferred one first. Size counts only by its digits, so the order seldom changes."""
        path = self.paths[0]
        return self.kind != Kind.DECISIONS, -len(str(self.entry_count)), not self.is_named, path.count("/"), path

    def covers(self, path: str) -> bool:
        """Tell whether a path is one of its own, or is inside one."""
        return is_inside(path, self.paths)


def join_parts(folders: list[Candidate]) -> list[Candidate]:
    """Return the folders, with those joined that are the parts of one record, as accepted/ and withdrawn/ are."""
    records = {folder.paths[0]: folder for folder in folders}
    children: defaultdict[str, list[str]] = defaultdict(list)
    for path, folder in records.items():
        if path and not folder.is_named:
            children[posixpath.dirname(path)].append(path)
    for parent in sorted(children, reverse=True):  # Subfolders come before the folders that have them.
        top = [parent] if parent in records else []
        paths = [*top, *children[parent]]
        if not _has_one_count([records[path] for path in paths]):
            paths = [*top, *filter(is_status_folder_name, children[parent])]
        if parts := [records.pop(path) for path in paths]:
            records[paths[0]] = parts[0]._replace(
                paths=parts[0].paths if top else tuple(path for part in parts for path in part.paths),
                entry_count=sum(part.entry_count for part in parts),
                entry_paths=tuple(path for part in parts for path in part.entry_paths),
                keys=frozenset(key for part in parts for key in part.keys),
            )
    return list(records.values())


def _has_one_count(folders: Sequence[Candidate]) -> bool:
    """Tell whether the folders take their numbers from one series, which starts once and seldom repeats."""
    keys = [key for folder in folders for key in folder.keys]
    if len({key.series for key in keys}) != 1 or not all(key.is_numbered for key in keys):
        return False
    return sum(key.number == 1 for key in keys) <= 1 and len(set(keys)) >= _MIN_UNIQUE_SHARE * len(keys)


def rank_candidates(candidates: list[Candidate]) -> list[Candidate]:
    """Return the candidates, the preferred one first, without those that are translations of others."""
    translations = find_translations([candidate.paths[0] for candidate in candidates])
    originals = (candidate for candidate in candidates if candidate.paths[0] not in translations)
    return sorted(originals, key=lambda candidate: candidate.rank)
