"""Assembling the whole page, with the verdict at the top."""

import base64
import hashlib
from pathlib import Path

from tallymark.model.errors import CheckError
from tallymark.model.findings import Report
from tallymark.model.overview import Overview, find_most_severe_status
from tallymark.model.rules import STALE_RULES
from tallymark.model.version import __version__
from tallymark.model.witness_results import HistoryResult
from tallymark.output.html.checks import CheckTable, list_check_tables, render_check_table
from tallymark.output.html.corrections import render_corrections_section
from tallymark.output.html.entries import build_entry_anchors, render_entries_section
from tallymark.output.html.findings import render_finding_sections
from tallymark.output.html.markup import Markup, tag
from tallymark.output.html.timeline import render_timeline
from tallymark.output.text import format_checked_counts, format_status_counts

# The CSS class, the symbol and the headline for each verdict.
_VERDICT_HEADINGS = {
    "holds": ("holds", "✓", "The record holds"),
    "fails": ("fail", "✕", "The record fails"),
    "pending": ("pending", "?", "The record is not confirmed yet"),
}
_CAVEAT = "A claim holds when it agrees with the test beside it. That does not prove that the test is the right one."


def render_page(overview: Overview) -> str:
    """Return the HTML document, with its style sheet and its script inline."""
    style = _read_asset("page.css")
    script = _read_asset("page.js")
    entries = [*overview.entries, *overview.rows]
    entries_title = "Entries and other rows" if overview.rows else "Entries"
    anchors = build_entry_anchors(entries)
    corrections = render_corrections_section(entries, anchors)
    main = tag(
        "main",
        render_finding_sections(overview.report.findings),
        map(render_check_table, list_check_tables(overview)),
        corrections,
        render_timeline(overview.history) if overview.history else None,
        render_entries_section(entries_title, entries, anchors) if entries else None,
    )
    navigation = _render_navigation(overview, has_corrections=corrections is not None)
    footer = tag("footer", tag("p.hint", f"{_CAVEAT} Made by tallymark {__version__}."))
    body = tag("body", _render_header(overview), navigation, main, footer, tag("script", script))
    document = tag("html", _render_head(overview, style, script), body, lang="en")
    return f"<!doctype html>\n{document}\n"


def _read_asset(name: str) -> Markup:
    return Markup(Path(__file__).with_name(name).read_text("utf-8"))


def _render_head(overview: Overview, style: Markup, script: Markup) -> Markup:
    """Return the `<head>`, with a Content Security Policy that allows only this style sheet and this script."""
    policy = (
        f"default-src 'none'; style-src {_format_policy_hash(style)}; script-src {_format_policy_hash(script)}; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    return tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", name="generator", content=f"tallymark {__version__}"),
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("link", rel="icon", href="data:,"),
        tag("title", f"{overview.name}: {overview.report.verdict}"),
        tag("style", style),
    )


def _format_policy_hash(source: str) -> str:
    digest = hashlib.sha256(source.encode()).digest()
    return f"'sha256-{base64.b64encode(digest).decode()}'"


def _render_header(overview: Overview) -> Markup:
    report = overview.report
    css_class, symbol, headline = _VERDICT_HEADINGS[report.verdict]
    checked = format_checked_counts(report)
    if any(report.checked.values()):
        checked = f"Checked: {checked}"
    return tag(
        f"header.{css_class}",
        _render_origin(overview),
        tag("h1", tag("span.sign", symbol, aria_hidden="true"), headline),
        tag("p.tally", format_status_counts(report).capitalize()),
        tag("p.hint", checked),
    )


def _render_origin(overview: Overview) -> Markup:
    """Return the line that names the repository, the commit and the day of the check."""
    parts: list[str] = [tag("strong", overview.name), " at "]
    if commit := overview.report.commit:
        parts += ["commit ", tag("code", commit[:12], title=commit)]
    else:
        parts.append("no commit")
    if overview.has_uncommitted:
        parts.append(" with uncommitted changes")
    parts.append(f", on {overview.day}")
    return tag("p.origin", parts)


def _render_navigation(overview: Overview, has_corrections: bool) -> Markup:
    """Return a row of tiles, each of which sums up one section and links to it."""
    tiles = [_render_check_tile(table) for table in list_check_tables(overview)]
    if overview.report.checked["statements"]:
        tiles.append(_render_statements_tile(overview.report))
    if has_corrections:
        tiles.append(_render_corrections_tile(overview))
    if overview.history:
        tiles.append(_render_history_tile(overview.history))
    if overview.entries:
        current_count = sum(entry.state == "current" for entry in overview.entries)
        figure = f"{len(overview.entries):,}"
        tiles.append(_render_tile("entries", "Entries", figure=figure, caption=f"{current_count:,} current"))
    return tag("nav", tiles, aria_label="Parts of the record")


def _render_check_tile(table: CheckTable) -> Markup:
    holding_count = sum(row.status == "holds" for row in table.rows)
    findings = [finding for row in table.rows for finding in row.findings]
    status = find_most_severe_status(findings) or "holds"
    figure = f"{holding_count:,} of {len(table.rows):,}"
    return _render_tile(table.anchor, table.title, figure=figure, caption="hold", status=status)


def _render_statements_tile(report: Report) -> Markup:
    """Return the tile for the statements. It links to the findings, since those that hold are not listed."""
    findings = [finding for finding in report.findings if finding.rule in STALE_RULES]
    count = report.checked["statements"]
    holding_count = count - sum(finding.stale_span is not None for finding in findings)
    status = find_most_severe_status(findings)
    figure = f"{holding_count:,} of {count:,}"
    return _render_tile(status or "", "Statements", figure=figure, caption="hold", status=status or "holds")


def _render_corrections_tile(overview: Overview) -> Markup:
    corrections = [older for item in (*overview.entries, *overview.rows) for older in item.card.corrects]
    stated_count = sum(correction.is_stated for correction in corrections)
    prose_count = len(corrections) - stated_count
    caption = "stated"
    if prose_count:
        caption += f", and {prose_count:,} in prose"
    return _render_tile("corrections", "Corrections", figure=f"{stated_count:,}", caption=caption)


def _render_history_tile(history: HistoryResult | CheckError) -> Markup:
    commit_count = 0 if isinstance(history, CheckError) else len(history.dates_by_commit)
    caption = "commit replayed" if commit_count == 1 else "commits replayed"
    return _render_tile("history", "History", figure=f"{commit_count:,}", caption=caption)


def _render_tile(anchor: str, title: str, *, figure: str, caption: str, status: str = "") -> Markup:
    content = (tag("span", title), " ", tag("strong", figure), " ", tag("span", caption))
    return tag(f"a.tile.{status}", content, href=f"#{anchor}")
