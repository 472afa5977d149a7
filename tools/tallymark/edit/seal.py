"""Adding the row that fixes a section's text."""

from tallymark.edit.draft import Draft
from tallymark.facts.leaks import LeakSearcher
from tallymark.fixes.tables import append_table_rows, format_markdown_table
from tallymark.model.errors import CheckError
from tallymark.model.ids import format_id_like, parse_id
from tallymark.model.record import Record
from tallymark.model.rows import Seal, SealedSection
from tallymark.parse.sections import read_sealed_section, split_path_and_anchor
from tallymark.parse.selection import AGENTS_FILE, RESEARCH_FILE, SOURCES_FILE


def add_seal(draft: Draft, section: str, until: str) -> Seal:
    """Gives the row, which may have been there already."""
    record, snapshot, until = draft.record, draft.snapshot, until.rpartition("#")[2].lower()
    name, anchor = split_path_and_anchor(section)
    path = snapshot.tree.require_tracked_file(draft.snapshots.session.resolve_user_path(name))
    document = snapshot.parse(path, snapshot.tree.read(path))
    part = read_sealed_section(document, anchor, until)
    searcher = LeakSearcher(snapshot.config.disclosure, snapshot.config.timeout)
    if leaks := searcher.find_leaks(document.source.text[slice(*part.span)]):
        place = document.source.to_place(part.span.start + leaks[0].start)
        raise CheckError(f"this section has {leaks[0].name}, and could never lose it", "take that out first", place)
    for seal, other in record.seals.items():
        if isinstance(other, SealedSection) and other[:2] == part[:2]:
            if seal.sha256.text == part.digest:
                return seal
            hint = "put the text back; only if that row is not published yet, delete it and seal again"
            raise CheckError(f"{seal.id} seals this section, and its text has changed since", hint, seal.sha256.place)
    row = {"id": _free_id(record), "section": f"`{path}#{anchor.lower()}`", "sha256": f"`{part.digest}`"}
    _write(draft, row | ({"until": f"`{until}`"} if until else {}), part)
    if not (added := [seal for seal in draft.record.seals if seal.key == parse_id(row["id"])]):
        raise CheckError(
            "the new row would not be read as one, so nothing was written", "add it to a SEALED table by hand"
        )
    return added[0]


def _free_id(record: Record) -> str:
    series = next((seal.key.series for seal in reversed(list(record.seals)) if seal.key.is_numbered), "SEAL")
    last = record.last_item_by_series.get(series)
    return format_id_like(last.id, last.key.number + 1) if last else "SEAL-01"


def _write(draft: Draft, row: dict[str, str], part: SealedSection) -> None:
    """The row cannot stand in a text that is sealed."""
    record = draft.record

    def is_free(path: str, offset: int) -> bool:
        return not record.find_seal_at(path, offset) and not (
            path == part.path and part.span.start < offset <= part.span.end
        )

    for table in reversed(record.tables):
        if row.keys() <= set(table.columns) and is_free(table.path, table.table.span.start):
            return draft.apply_edits(append_table_rows(record, table, [row]))
    for name in (AGENTS_FILE, SOURCES_FILE, RESEARCH_FILE):
        document = record.documents.get(draft.snapshot.tree.resolve_symlinks(name) or name)
        if not document or is_free(document.path, len(document.source.text.rstrip())):
            return draft.add_section(
                name, "SEALED", format_markdown_table([{"id": "", "section": "", "until": ""} | row])
            )
    raise CheckError("each record file ends in sealed text, so the row has no place", "add a SEALED table by hand")
