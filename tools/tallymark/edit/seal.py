"""Adding the row that fixes a section's text."""

from tallymark.edit.draft import Draft
from tallymark.facts.leaks import Searcher
from tallymark.fixes.tables import new_rows, new_table
from tallymark.model.errors import Refusal
from tallymark.model.ids import key_of, spelled_like
from tallymark.model.record import Record
from tallymark.model.rows import Seal, Sealed
from tallymark.parse.sections import section_of, split_section
from tallymark.parse.selection import AGENTS, RESEARCH, SOURCES


def add_seal(draft: Draft, section: str, until: str) -> Seal:
    """Gives the row, which may have been there already."""
    record, snapshot, until = draft.record, draft.snapshot, until.rpartition("#")[2].lower()
    name, anchor = split_section(section)
    path = snapshot.tree.locate(draft.session.from_root(name))
    document = snapshot.parse(path, snapshot.tree.read(path))
    part = section_of(document, anchor, until)
    searcher = Searcher(snapshot.config.disclosure, snapshot.config.timeout)
    if leaks := searcher.leaks(document.source.text[slice(*part.span)]):
        place = document.source.place(part.span.start + leaks[0].start)
        raise Refusal(f"this section has {leaks[0].name}, and could never lose it", "take that out first", place)
    for seal, other in record.seals.items():
        if isinstance(other, Sealed) and other[:2] == part[:2]:
            if seal.sha256.text == part.digest:
                return seal
            hint = "put the text back; only if that row is not published yet, delete it and seal again"
            raise Refusal(f"{seal.id} seals this section, and its text has changed since", hint, seal.sha256.place)
    row = {"id": _free_id(record), "section": f"`{path}#{anchor.lower()}`", "sha256": f"`{part.digest}`"}
    _write(draft, row | ({"until": f"`{until}`"} if until else {}), part)
    if not (added := [seal for seal in draft.record.seals if seal.key == key_of(row["id"])]):
        raise Refusal(
            "the new row would not be read as one, so nothing was written", "add it to a SEALED table by hand"
        )
    return added[0]


def _free_id(record: Record) -> str:
    series = next((seal.key.series for seal in reversed(list(record.seals)) if seal.key.numbered), "SEAL")
    last = record.highest.get(series)
    return spelled_like(last.id, last.key.number + 1) if last else "SEAL-01"


def _write(draft: Draft, row: dict[str, str], part: Sealed) -> None:
    """The row cannot stand in a text that is sealed."""
    record = draft.record

    def is_free(path: str, offset: int) -> bool:
        return not record.seal_at(path, offset) and not (
            path == part.path and part.span.start < offset <= part.span.end
        )

    for table in reversed(record.listings):
        if row.keys() <= set(table.columns) and is_free(table.path, table.table.span.start):
            return draft.edit(new_rows(record, table, [row]))
    for name in (AGENTS, SOURCES, RESEARCH):
        document = record.documents.get(draft.snapshot.tree.resolve(name) or name)
        if not document or is_free(document.path, len(document.source.text.rstrip())):
            return draft.add_section(name, "SEALED", new_table([{"id": "", "section": "", "until": ""} | row]))
    raise Refusal("each record file ends in sealed text, so the row has no place", "add a SEALED table by hand")
