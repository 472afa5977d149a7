"""The part of the `link` rule that turns dead links into failures and notes."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from urllib.parse import unquote

from tallymark.model.entries import Entry
from tallymark.model.facts import Facts
from tallymark.model.findings import Finding, Place
from tallymark.model.ids import IdKey
from tallymark.model.links import Exemption, LinkTarget
from tallymark.model.record import LinkReference, Record
from tallymark.rules.link_causes import DeadLink, merge_by_cause
from tallymark.rules.link_messages import explain_dead_link
from tallymark.rules.link_renames import LinkFixer
from tallymark.syntax.supersession import find_superseded_ids
from tallymark.syntax.verdicts import is_withdrawn
from tallymark.util.text import MAX_GUESSES, format_count


def report_dead_links(record: Record, facts: Facts, targets: Mapping[LinkReference, LinkTarget]) -> Iterator[Finding]:
    """Yield one finding for each cause of dead links, and one note for each kind of exempt link."""
    fixer = LinkFixer(record, facts)
    superseded_keys = find_superseded_ids(record)
    exempt_links: dict[Exemption, list[LinkReference]] = defaultdict(list)
    dead_links: list[DeadLink] = []
    for link, target in targets.items():
        if target.exemption:
            exempt_links[target.exemption].append(link)
            continue
        finding = _report_dead_link(fixer, link, target, should_suggest=len(dead_links) < MAX_GUESSES)
        if target.note_reason:
            finding = replace(finding, status="note", detail=target.note_reason)
        elif entry := _find_superseded_entry(record, link.place, superseded_keys):
            finding = replace(finding, status="note", detail=f"it is in {entry.id}, which no longer applies")
        dead_links.append(DeadLink(link, target, finding))
    yield from merge_by_cause(record, dead_links)
    for exemption, links in exempt_links.items():
        yield _report_exempt_links(exemption, links)


def _report_dead_link(fixer: LinkFixer, link: LinkReference, target: LinkTarget, should_suggest: bool) -> Finding:
    """Return the finding for one link, with the edits that are sure to repair it."""
    error = explain_dead_link(link, target, should_suggest)
    decoded_target = unquote(link.target)
    finding = replace(error.to_finding("link", link.place), expected=decoded_target, about=decoded_target)
    if target.line_suffix and not target.is_dead:
        return fixer.add_line_edits(finding, link, target)
    if target.renamed_to and not target.renamed_to.is_dead:
        return fixer.add_edits(finding, link, target, target.renamed_to.path)
    return finding


def _find_superseded_entry(record: Record, place: Place, superseded_keys: Collection[IdKey]) -> Entry | None:
    """Return the entry that has a place in it, if that entry no longer applies."""
    offset = record.to_offset(place)
    entries = record.entries_by_path.get(place.path, ())
    index = bisect_right(entries, offset, key=lambda entry: entry.span.start)
    if not index or offset >= entries[index - 1].span.end:
        return None
    entry = entries[index - 1]
    status = " ".join(entry.render_field("status"))
    return entry if entry.key in superseded_keys or is_withdrawn(status) else None


def _report_exempt_links(exemption: Exemption, links: Sequence[LinkReference]) -> Finding:
    first, *others = links
    return Finding(
        rule="link",
        status=exemption.status,
        message=f"{format_count(len(links), 'link')} like this {exemption.reason}",
        place=first.place,
        hint=exemption.hint,
        expected=unquote(first.target),
        related=tuple(link.place for link in others),
    )
