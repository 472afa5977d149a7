"""The page as a whole, with the verdict first."""

import base64
import hashlib
from collections import Counter
from pathlib import Path

from tallymark.model.overview import Overview, find_most_severe_status
from tallymark.model.version import __version__
from tallymark.output import text
from tallymark.output.html import checks, findings
from tallymark.output.html.corrections import render_corrections_section
from tallymark.output.html.entries import build_entry_anchors, render_entries_section
from tallymark.output.html.markup import Markup, tag
from tallymark.output.html.timeline import render_timeline

_VERDICTS = {
    "holds": ("holds", "✓", "The record holds"),
    "fails": ("fail", "✕", "The record fails"),
    "pending": ("pending", "?", "The record is not confirmed yet"),
}
_CAVEAT = "A claim holds when it agrees with the test beside it. That does not prove that the test is the right one."


def _asset(name: str) -> tuple[Markup, str]:
    """Its text, and the digest by which the page's policy allows it and nothing else."""
    source = Path(__file__).with_name(name).read_text("utf-8")
    return Markup(source), f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _header(page: Overview) -> Markup:
    report = page.report
    status, sign, words = _VERDICTS[report.verdict]
    commit = ["commit ", tag("code", report.commit[:12], title=report.commit)] if report.commit else ["no commit"]
    return tag(
        f"header.{status}",
        tag(
            "p.origin",
            tag("strong", page.name),
            " at ",
            commit,
            " with uncommitted changes" * page.has_uncommitted,
            f", on {page.day}",
        ),
        tag("h1", tag("span.sign", sign, aria_hidden="true"), words),
        tag("p.tally", text.format_status_counts(report).capitalize()),
        tag("p.hint", "Checked: " * any(report.checked.values()) + text.format_checked_counts(report)),
    )


def _tile(id: str, title: str, figure: str, rest: str, status: str = "") -> Markup:
    return tag(
        f"a.tile.{status}", tag("span", title), " ", tag("strong", figure), " ", tag("span", rest), href=f"#{id}"
    )


def _tiles(page: Overview, has_picture: bool) -> Markup:
    tiles = []
    for kind in checks.list_check_tables(page):
        holding = sum(row.status == "holds" for row in kind.rows)
        status = find_most_severe_status([found for row in kind.rows for found in row.findings]) or "holds"
        tiles.append(_tile(kind.title.lower(), kind.title, f"{holding:,} of {len(kind.rows):,}", "hold", status))
    if has_picture:
        ties = Counter(tie.is_stated for entry in (*page.entries, *page.rows) for tie in entry.card.corrects)
        rest = "stated" + f", and {ties[False]:,} in prose" * bool(ties[False])
        tiles.append(_tile("corrections", "Corrections", f"{ties[True]:,}", rest))
    if page.history:
        commits = 0 if isinstance(page.history, Exception) else len(page.history.dates_by_commit)
        tiles.append(_tile("history", "History", f"{commits:,}", f"commit{'s' * (commits != 1)} replayed"))
    if page.entries:
        current = sum(entry.state == "current" for entry in page.entries)
        tiles.append(_tile("entries", "Entries", f"{len(page.entries):,}", f"{current:,} current"))
    return tag("nav", tiles, aria_label="Parts of the record")


def render_page(page: Overview) -> str:
    (style, style_digest), (script, script_digest) = _asset("page.css"), _asset("page.js")
    policy = f"default-src 'none'; style-src {style_digest}; script-src {script_digest}; img-src data:; base-uri 'none'"
    head = (
        tag("meta", charset="utf-8"),
        tag("meta", name="generator", content=f"tallymark {__version__}"),
        tag("meta", http_equiv="Content-Security-Policy", content=f"{policy}; form-action 'none'"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("link", rel="icon", href="data:,"),
        tag("title", f"{page.name}: {page.report.verdict}"),
        tag("style", style),
    )
    entries, title = [*page.entries, *page.rows], "Entries" + " and other rows" * bool(page.rows)
    anchors = build_entry_anchors(entries)
    corrections = render_corrections_section(entries, anchors)
    main = tag(
        "main",
        findings.render_finding_sections(page.report.findings),
        map(checks.render_check_table, checks.list_check_tables(page)),
        corrections,
        render_timeline(page.history) if page.history else None,
        render_entries_section(title, entries, anchors) if entries else None,
    )
    footer = tag("footer", tag("p.hint", f"{_CAVEAT} Made by tallymark {__version__}."))
    body = tag("body", _header(page), _tiles(page, corrections is not None), main, footer, tag("script", script))
    return f"<!doctype html>\n{tag('html', tag('head', head), body, lang='en')}\n"
