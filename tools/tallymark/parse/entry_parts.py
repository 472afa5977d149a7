"""Tell when an id such as `E2-A` names a part of an entry, and not an entry of its own."""

import re
from collections.abc import Mapping, Sequence

from tallymark.model.document import Document
from tallymark.model.entries import Entry
from tallymark.model.ids import IdKey


class EntryParts:
    """Knows which ids with a letter are parts of a record's entries."""

    def __init__(self, entries: Sequence[Entry], documents: Mapping[str, Document]) -> None:
        self._documents = documents
        self._entry_by_key = {entry.key: entry for entry in entries}
        self._numbers_with_letters = {key._replace(letter="") for key in self._entry_by_key if key.letter}

    def is_part(self, written_id: str, key: IdKey) -> bool:
        """Tell whether an id that no entry has stands for a part of the entry with its number.

        `E2-A` does, unless other entries have that number and a letter. Otherwise, and for `E2a`, E2 must have a part
        with that label.
        """
        if not key.is_numbered or not key.letter or key in self._entry_by_key:
            return False
        whole_key = key._replace(letter="")
        if written_id[-1].isupper() and whole_key not in self._numbers_with_letters:
            return True
        entry = self._entry_by_key.get(whole_key)
        if not entry:
            return False
        # `(a)`, or `a)`, `E2a:` and `**E2-A**` at the start of a line.
        label = rf"(?im)\({key.letter}\)|^\W*+(?:(?:[a-z]*+[- ]?0*{key.number}-?){key.letter}\b|{key.letter}[.):])"
        prose = self._documents[entry.place.path].prose
        return re.compile(label).search(prose, entry.heading.end, entry.span.end) is not None


def strip_part_letter(written_id: str) -> str:
    """Return the id of the whole entry, such as the `E2` of `E2-A` or `E2a`."""
    return written_id[:-1].removesuffix("-")
