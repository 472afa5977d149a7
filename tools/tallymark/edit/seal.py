"""Seal a section of a file, by adding a row with the hash of its text."""

from tallymark.edit.draft import Draft
from tallymark.facts.leaks import LeakSearcher
from tallymark.fixes.tables import append_table_rows, format_markdown_table
from tallymark.model.document import Document
from tallymark.model.errors import CheckError
from tallymark.model.ids import format_id_like, parse_id
from tallymark.model.paths import AGENTS_FILE
from tallymark.model.record import Record
from tallymark.model.rows import Seal, SealedSection
from tallymark.parse.sections import read_sealed_section, split_path_and_anchor
from tallymark.parse.selection import RESEARCH_FILE, SOURCES_FILE
from tallymark.session.snapshots import Snapshot


def add_seal(draft: Draft, section: str, until: str) -> Seal:
    """Add a seal for the section `PATH#ANCHOR` and return it, or return the seal that the section already has.

    `until` names the heading at which the sealed text ends, and may be empty.
    """
    record = draft.record
    snapshot = draft.snapshot
    until_anchor = until.rpartition("#")[2].lower()
    user_path, anchor = split_path_and_anchor(section)
    path = snapshot.tree.require_tracked_file(draft.snapshots.session.resolve_user_path(user_path))
    document = snapshot.parse(path, snapshot.tree.read(path))
    sealed_section = read_sealed_section(document, anchor, until_anchor)
    _require_no_leaks(snapshot, document, sealed_section)
    if existing_seal := _find_existing_seal(record, sealed_section):
        return existing_seal
    row = {
        "id": _choose_seal_id(record),
        "section": f"`{path}#{anchor.lower()}`",
        "sha256": f"`{sealed_section.digest}`",
    }
    if until_anchor:
        row["until"] = f"`{until_anchor}`"
    _add_seal_row(draft, row, sealed_section)
    for seal in draft.record.seals:
        if seal.key == parse_id(row["id"]):
            return seal
    raise CheckError("the new row would not be read as one, so nothing was written", "add it to a SEALED table by hand")


def _require_no_leaks(snapshot: Snapshot, document: Document, section: SealedSection) -> None:
    """Raise CheckError if the section has a leak, which could not be removed once the text is sealed."""
    start, end = section.span
    searcher = LeakSearcher(snapshot.config.disclosure, snapshot.config.timeout)
    if leaks := searcher.find_leaks(document.source.text[start:end]):
        place = document.source.to_place(start + leaks[0].start)
        raise CheckError(f"this section has {leaks[0].name}, and could never lose it", "take that out first", place)


def _find_existing_seal(record: Record, section: SealedSection) -> Seal | None:
    """Return the seal that covers exactly this section, if any. Raise CheckError if the text has changed since."""
    for seal, other in record.seals.items():
        if isinstance(other, SealedSection) and other.path == section.path and other.span == section.span:
            if seal.sha256.text == section.digest:
                return seal
            hint = "put the text back; only if that row is not published yet, delete it and seal again"
            raise CheckError(f"{seal.id} seals this section, and its text has changed since", hint, seal.sha256.place)
    return None


def _choose_seal_id(record: Record) -> str:
    """Return the next id in the series of the last numbered seal."""
    series = next((seal.key.series for seal in reversed(list(record.seals)) if seal.key.is_numbered), "SEAL")
    last_item = record.last_item_by_series.get(series)
    return format_id_like(last_item.id, last_item.key.number + 1) if last_item else "SEAL-01"


def _add_seal_row(draft: Draft, row: dict[str, str], section: SealedSection) -> None:
    """Add the row to the last table that has its columns, or else to a new table. It must not be in sealed text."""
    record = draft.record

    def is_unsealed(path: str, offset: int) -> bool:
        is_in_new_section = path == section.path and section.span.start < offset <= section.span.end
        return not record.find_seal_at(path, offset) and not is_in_new_section

    for table in reversed(record.tables):
        is_of_root = table.path not in record.package_files
        if is_of_root and row.keys() <= set(table.columns) and is_unsealed(table.path, table.table.span.start):
            draft.apply_edits(append_table_rows(record, table, [row]))
            return
    for name in (AGENTS_FILE, SOURCES_FILE, RESEARCH_FILE):
        document = record.documents.get(draft.snapshot.tree.resolve_symlinks(name) or name)
        if not document or is_unsealed(document.path, len(document.source.text.rstrip())):
            # A new table always has an UNTIL column, which comes before SHA256.
            full_row = {"id": "", "section": "", "until": ""} | row
            draft.add_section(name, "SEALED", format_markdown_table([full_row]))
            return
    raise CheckError("each record file ends in sealed text, so the row has no place", "add a SEALED table by hand")
