"""Tell whether a record that was found has given way to another since the base, so that it is no longer checked."""

from collections.abc import Sequence

from tallymark.model.entries import Entry
from tallymark.model.errors import CheckError
from tallymark.model.findings import Place
from tallymark.model.record import Record
from tallymark.parse.record_discovery import format_sources
from tallymark.parse.selection import LEDGER_FILE
from tallymark.parse.usual_places import find_usual_place
from tallymark.util.text import format_count


def find_record_switch(old_record: Record, record: Record, commit: str) -> CheckError | None:
    """Return an error if no setting chose the old record, and the new one is not that one moved or extended.

    It is a note if the old one was outside the usual places and is intact, and the user has chosen the new one. So it
    is if the old entries are known only by their titles.
    """
    if old_record.config.entries or not record.entry_sources or old_record.entry_sources == record.entry_sources:
        return None
    titles = {entry.title for entry in record.entries}
    dropped = [entry for entry in old_record.entries if entry.title not in titles]
    if len(dropped) * 2 <= len(old_record.entries):
        return None
    is_chosen = bool(record.config.entries) or record.entry_sources == (LEDGER_FILE,)
    was_elsewhere = is_outside_usual_places(old_record.entry_sources)
    is_set_aside = is_chosen and was_elsewhere and _are_intact(dropped, old_record, record)
    if record.config.entries and not is_set_aside:
        return None
    old_sources = format_sources(old_record.entry_sources)
    message = (
        f"the entries are now taken from {format_sources(record.entry_sources)}, so nothing checks the "
        f"{format_count(len(old_record.entries), 'entry')} that {old_sources} had at {commit[:7]}"
    )
    hint = f"keep {old_sources} as it was, and name what is to be checked in `entries` in tallymark.yaml"
    is_harmless = is_set_aside or all(entry.key.is_slug for entry in dropped)
    return CheckError(message, hint, Place(old_record.entry_sources[0]), status="note" if is_harmless else "fail")


def is_outside_usual_places(sources: Sequence[str]) -> bool:
    """Tell whether a record is neither LEDGER.md nor in a usual place such as docs/adr."""
    return bool(sources) and sources[0] != LEDGER_FILE and not find_usual_place(sources[0])


def _are_intact(old_entries: Sequence[Entry], old_record: Record, record: Record) -> bool:
    """Tell whether each entry's file still has its title. A file that is no longer read counts as changed."""
    for entry in old_entries:
        document = record.documents.get(entry.place.path)
        old_heading = old_record.documents[entry.place.path].source.text[entry.heading.start : entry.heading.end]
        if document is None or old_heading not in document.source.text:
            return False
    return True
