"""Find the lines that a branch wrote about its own entries, and that kept the old ids when those were renumbered.

Such an id exists, so nothing in the commit shows that it is wrong. Only the clone that rebased knows.
"""

import re
from collections.abc import Iterator, Sequence

from tallymark.facts.renumbering.ambiguous_mentions import find_lines_left_as_written
from tallymark.facts.renumbering.new_ids import find_applied_ids
from tallymark.facts.renumbering.references import Renumberer
from tallymark.facts.renumbering.sides import load_sides
from tallymark.git.merges import MergeOperation
from tallymark.model.findings import Place
from tallymark.model.ids import ADR_SERIES, IdKey, get_id_prefix, parse_id
from tallymark.model.renumbering import OutdatedMention
from tallymark.session.snapshots import Snapshot


def find_outdated_mentions(snapshot: Snapshot, operations: Sequence[MergeOperation]) -> list[OutdatedMention]:
    """Return the old ids that these rebases and merges have left in the snapshot, one for each line."""
    mentions: dict[Place, OutdatedMention] = {}
    for operation in operations:
        sides = load_sides(snapshot.snapshots, operation)
        if sides and (new_ids := find_applied_ids(sides, snapshot.record)):
            for mention in _find_mentions(Renumberer(sides, new_ids), snapshot):
                mentions.setdefault(mention.place, mention)
    return list(mentions.values())


def _find_mentions(renumberer: Renumberer, snapshot: Snapshot) -> Iterator[OutdatedMention]:
    record = snapshot.record
    new_ids = renumberer.rewriter.new_ids

    def describe(place: Place, line: str, *, is_rewritable: bool, is_certain: bool) -> OutdatedMention:
        key = next((key for key in new_ids if _compile_number_pattern(key).search(line)), next(iter(new_ids)))
        old_id = renumberer.sides.moving_record.items_by_key[key].id
        return OutdatedMention(place, old_id, new_ids[key], is_rewritable=is_rewritable, is_certain=is_certain)

    for edit in renumberer.renumber_merged_record(record, (), is_moving=True):
        source = record.documents[edit.path].source
        place = Place(edit.path, source.to_place(edit.start).line)
        yield describe(place, source.text[edit.start : edit.end], is_rewritable=True, is_certain=True)
    for place, line in find_lines_left_as_written(renumberer, snapshot):
        is_certain = _has_unmistakable_id(renumberer, line) and not _is_sealed(snapshot, place)
        yield describe(place, line, is_rewritable=False, is_certain=is_certain)


def _compile_number_pattern(key: IdKey) -> re.Pattern[str]:
    series = "" if key.series == ADR_SERIES else f"{key.series}-?"
    return re.compile(rf"(?i){series}(?<![0-9])0*{key.number}(?![0-9])")


def _has_unmistakable_id(renumberer: Renumberer, line: str) -> bool:
    """Tell whether a line has an old id such as `ADR-0002` or `DRV-02`, and not one such as `E5`, which may be a code.

    An id that another of the branch's entries has now may have been corrected by hand, and one beside a URL may be
    another project's.
    """
    new_ids = renumberer.rewriter.new_ids
    new_keys = set(map(parse_id, new_ids.values()))
    for key, new_id in new_ids.items():
        prefix = "(?:ADR[- ]?|adr/)" if key.series == ADR_SERIES else get_id_prefix(new_id)
        is_distinctive = key.series == ADR_SERIES or prefix.endswith("-")
        if (
            is_distinctive
            and key not in new_keys
            and re.search(rf"\b{prefix}0*{key.number}{key.letter}(?![\w-])", line)
        ):
            return "://" not in line
    return False


def _is_sealed(snapshot: Snapshot, place: Place) -> bool:
    document = snapshot.record.documents.get(place.path)
    if not document or not place.line:
        return False
    line_end = document.source.find_line_end(document.source.line_starts[place.line - 1])
    return snapshot.record.find_seal_at(place.path, line_end) is not None
