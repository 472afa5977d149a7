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

    It is a note if the user has replaced a guess and left it intact, or if its entries are known only by their titles.
    """
    if old_record.config.entries or not record.entry_sources or old_record.entry_sources == record.entry_sources:
        return None
    titles = {entry.title for entry in record.entries}
    dropped = [entry for entry in old_record.entries if entry.title not in titles]
    if len(dropped) * 2 <= len(old_record.entries):
        return None
    is_chosen = bool(record.config.entries) or record.entry_sources == (LEDGER_FILE,)
    is_guess_replaced = is_chosen and is_guess(old_record.entry_sources) and _are_intact(dropped, old_record, record)
    if record.config.entries and not is_guess_replaced:
        return None
    old_sources = format_sources(old_record.entry_sources)
    message = (
        f"the entries are now taken from {format_sources(record.entry_sources)}, so nothing checks the "
        f"{format_count(len(old_record.entries), 'entry')} that {old_sources} had at {commit[:7]}"
    )
    hint = f"keep {old_sources} as it was, and name what is to be checked in `entries` in tallymark.yaml"
    is_harmless = is_guess_replaced or all(entry.key.is_slug for entry in dropped)
    return CheckError(message, hint, Place(old_record.entry_sources[0]), status="note" if is_harmless else "fail")


def is_guess(sources: Sequence[str]) -> bool:
    """Tell whether sources that no setting names were found by their looks, and not in a usual place."""
    return bool(sources) and sources[0] != LEDGER_FILE and not find_usual_place(sources[0])


def _are_intact(old_entries: Sequence[Entry], old_record: Record, record: Record) -> bool:
    """Tell whether each entry's file still has its title. A file that is no longer read counts as changed."""
    for entry in old_entries:
        document = record.documents.get(entry.place.path)
        old_heading = old_record.documents[entry.place.path].source.text[entry.heading.start : entry.heading.end]
        if document is None or old_heading not in document.source.text:
            return False
    return True
