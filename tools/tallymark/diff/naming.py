"""Find the entries that name another one, as an entry does that explains why the other was changed or deleted."""

import posixpath
import re
from collections.abc import Iterator

from tallymark.model.entries import Entry
from tallymark.model.ids import ADR_SERIES, IdKey, parse_id
from tallymark.model.record import Record

# What may stand before an ADR's number: `ADR-`, `ADR #`, `decision ` or the folder in `docs/adr/0002`.
_ADR_PREFIX_PATTERN = r"(?i:adr|decision)[ /#-]{0,2}"


def find_naming_entries(record: Record, id: str, file_name: str = "") -> Iterator[Entry]:
    """Yield the other entries that have the id in any spelling, or state a relation to it.

    `file_name` is that of an entry which is a file of its own, and names it too.
    """
    key = parse_id(id)
    pattern = _build_name_pattern(id, key, file_name)
    related_keys = {parse_id(end.item_id) for end in record.relation_ends if parse_id(end.other_id) == key}
    for entry in record.entries:
        if entry.key != key and (entry.key in related_keys or pattern.search(record.get_item_text(entry))):
            yield entry


def find_new_naming_entry(old: Record, new: Record, old_entry: Entry) -> Entry | None:
    """Return an entry that names one of the old record's, and that the old record lacks."""
    entries = find_naming_entries(new, old_entry.id, get_own_file_name(old_entry))
    return next((entry for entry in entries if entry.key not in old.entries_by_key), None)


def get_own_file_name(entry: Entry) -> str:
    """Return the name, without its extension, of the file that is this one entry. It is empty for any other entry."""
    if entry.form != "file":
        return ""
    stem, _ = posixpath.splitext(posixpath.basename(entry.place.path))
    return stem if any(map(str.isdigit, stem)) else ""


def _build_name_pattern(id: str, key: IdKey, file_name: str) -> re.Pattern[str]:
    spellings = [re.escape(file_name)] if file_name else []
    if key.is_slug and not {"-", "_"} & set(id):  # One word names an entry only in a link.
        spellings.append(rf"(?i:(?:\[\[|#){re.escape(id)}|{re.escape(id)}\.md)")
    elif not key.is_numbered:
        spellings.append(f"(?i:{re.escape(id)})")
    else:
        letter = f"(?i:-?{key.letter})" if key.letter else ""
        prefix = _ADR_PREFIX_PATTERN if key.series == ADR_SERIES else f"{re.escape(key.series)}-?"
        spellings.append(f"{prefix}0*{key.number}{letter}")
        if id.startswith("0"):  # A bare number names an entry only with its zeros, as in `0002`.
            spellings.append(re.escape(id))
    return re.compile(rf"(?<![^\W_])(?:{'|'.join(spellings)})(?![^\W_])")
