"""The `link` rule checks that links reach a file or a site's page, and its anchor, and that external links answer."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from urllib.parse import unquote

from tallymark.model.facts import FactKind, Facts
from tallymark.model.faults import AppendText, Fault, NoFault
from tallymark.model.findings import Finding
from tallymark.model.links import Exemption, LinkTarget
from tallymark.model.record import LinkReference, Record
from tallymark.model.rule_definitions import Check, Rule
from tallymark.rules.link_causes import DeadLink, merge_by_cause
from tallymark.rules.link_messages import explain_dead_link
from tallymark.rules.link_renames import LinkFixer, check_imports
from tallymark.syntax.supersession import find_superseded_ids
from tallymark.util.git_urls import strip_url_credentials
from tallymark.util.text import MAX_GUESSES, format_count

_MAX_RELATED_PLACES = 20


def check(record: Record, facts: Facts) -> Iterator[Finding]:
    """Report each dead link or import, with one finding for each cause."""
    yield from check_imports(record, facts)
    exempt_links: dict[Exemption, list[LinkReference]] = defaultdict(list)
    targets = {}
    for link, target in facts.link_targets.items():
        if target.exemption:
            exempt_links[target.exemption].append(link)
        elif target.is_dead or target.line_suffix:
            targets[link] = target
    if targets:
        yield from merge_by_cause(record, list(_report_dead_links(record, facts, targets)))
    for exemption, links in exempt_links.items():
        yield _report_exempt_links(exemption, links)


def _report_dead_links(record: Record, facts: Facts, targets: dict[LinkReference, LinkTarget]) -> Iterator[DeadLink]:
    """Yield a finding for each link. It is a note in a superseded entry, and in a file that lychee leaves out."""
    fixer = LinkFixer(record, facts)
    superseded_keys = find_superseded_ids(record)
    for index, (link, target) in enumerate(targets.items()):
        error = explain_dead_link(link, target, should_suggest=index < MAX_GUESSES)
        decoded_target = unquote(link.target)
        finding = replace(error.to_finding("link", link.place), expected=decoded_target, about=decoded_target)
        if target.line_suffix and not target.is_dead:
            finding = fixer.add_line_edits(finding, link, target)
        elif target.renamed_to and not target.renamed_to.is_dead:
            finding = fixer.add_edits(finding, link, target, target.renamed_to.path)
        offset = record.to_offset(link.place)
        entries = record.entries_by_path.get(link.place.path, ()) if superseded_keys else ()
        entry = next((entry for entry in entries if entry.span.start <= offset < entry.span.end), None)
        if target.note_reason:
            finding = replace(finding, status="note", detail=target.note_reason)
        elif entry and entry.key in superseded_keys:
            finding = replace(finding, status="note", detail=f"it is in {entry.id}, which no longer applies")
        yield DeadLink(link, target, finding)


def _report_exempt_links(exemption: Exemption, links: Sequence[LinkReference]) -> Finding:
    first, *others = links
    return Finding(
        rule="link",
        status=exemption.status,
        message=f"{format_count(len(links), 'link')} like this {exemption.reason}",
        place=first.place,
        hint=exemption.hint,
        expected=unquote(first.target),
        related=tuple(link.place for link in others[:_MAX_RELATED_PLACES]),
    )


def check_external(record: Record, facts: Facts) -> Iterator[Finding]:
    """Report each external link that did not answer properly, and count in one note those that were not opened."""
    links = _list_external_links(record, facts)
    for link in links:
        if error := facts.external_link_results.get(link.target):
            url = strip_url_credentials(link.target)
            yield Finding(
                rule="link",
                status=error.status,
                message=f"{url}: {error.message}",
                place=link.place,
                hint=error.hint,
                about=url,
            )
    unopened_links = [link for link in links if link.target not in facts.external_link_results]
    if unopened_links:
        message = f"{format_count(len(unopened_links), 'external link')} not opened without --online"
        yield Finding(rule="link", status="note", message=message)


def _list_external_links(record: Record, facts: Facts) -> list[LinkReference]:
    """Return the links to the web, without those to this repository's own files, which are checked in the tree."""
    return [link for link in record.external_links if link not in facts.link_targets]


def _build_faults(record: Record) -> Iterator[Fault]:
    yield Fault("a link to no file", AppendText("See [this](planted-and-missing.md)."))


def _count_checked(record: Record, facts: Facts) -> dict[str, int]:
    opened_links = [link for link in _list_external_links(record, facts) if link.target in facts.external_link_results]
    import_count = facts.imports.found_count + len(facts.imports.missing)
    return {"links": len(facts.link_targets) + len(opened_links) + import_count}


RULE = Rule(
    checks=[
        Check(
            name="link",
            run=check,
            faults=_build_faults,
            needs=(FactKind.LINK_TARGETS,),
            is_in_use=lambda record: bool(record.links),
        ),
        Check(
            name="external-link",
            run=check_external,
            faults=NoFault("it needs the network"),
            needs=(FactKind.EXTERNAL_LINKS,),
            is_replayed=False,
        ),
    ],
    count_checked=_count_checked,
    should_report_unchecked=False,
)
