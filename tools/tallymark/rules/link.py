"""The `link` rule checks that links reach a file or a site's page, and its anchor, and that external links answer."""

from collections.abc import Iterator
from urllib.parse import unquote

from tallymark.model.facts import FactKind, Facts
from tallymark.model.faults import AppendText, Fault, NoFault
from tallymark.model.findings import Finding
from tallymark.model.links import LinkTarget, format_line_range
from tallymark.model.record import LinkReference, Record
from tallymark.model.rule_definitions import Check, Rule
from tallymark.rules.link_renames import check_imports
from tallymark.util.git_urls import strip_url_credentials
from tallymark.util.text import format_count


def check(record: Record, facts: Facts) -> Iterator[Finding]:
    """Report each dead link or import, with one finding for each cause."""
    yield from check_imports(record, facts)
    targets = {link: target for link, target in facts.link_targets.items() if target.is_dead or target.line_suffix}
    if targets:
        from tallymark.rules.dead_links import report_dead_links  # A run in which every link holds does not need it.

        yield from report_dead_links(record, facts, targets)
    yield from (_report_moved_lines(link, target) for link, target in facts.link_targets.items() if target.moved_lines)


def _report_moved_lines(link: LinkReference, target: LinkTarget) -> Finding:
    lines = format_line_range(target.moved_lines)
    return Finding(
        rule="link",
        status="note",
        message=f"the text that {target.path} had at {target.anchor} when this link was written is now at {lines}",
        place=link.place,
        hint=f"write #{lines}, or link to the file at a commit, where its lines cannot move",
        expected=target.anchor,
        actual=lines,
        about=unquote(link.target),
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
    """Return the links to the web, without the citations and those to files that are checked in the tree."""
    cited_places = facts.citation_set.places
    return [link for link in record.external_links if link not in facts.link_targets and link.place not in cited_places]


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
            needs_if={FactKind.CITATIONS: lambda record: any(found.needs_known_repository for found in record.hashes)},
            is_replayed=False,
        ),
    ],
    count_checked=_count_checked,
    should_report_unchecked=False,
)
