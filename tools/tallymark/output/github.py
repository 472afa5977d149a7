"""Reports for GitHub Actions: annotations in the log, and a summary for the run's page."""

import html
from collections.abc import Iterator, Sequence

from tallymark.model.findings import Finding, Report
from tallymark.model.limits import MIB
from tallymark.output import text
from tallymark.output.terminal import escape_for_terminal
from tallymark.util.regexes import lazy_regex
from tallymark.util.text import format_count, shorten

MAX_SUMMARY_BYTES = 1 * MIB  # GitHub drops a larger summary entirely.
_RESERVED_BYTES = 200  # For the start and the end of a summary's table, and for its last line.
_MAX_CELL_LENGTH = 2000
_LEVELS = {"fail": "error", "pending": "warning", "skip": "notice", "note": "notice"}
# A character that must be percent-encoded in a property of an annotation, such as the `,` in `a,b.md`.
_PROPERTY_SPECIAL = lazy_regex("[%:,]")
# A character that Markdown may interpret, such as `[` or `*`.
_MARKDOWN_SPECIAL = lazy_regex(r"[\[\]|`*_~\\$]")


def render(reports: Sequence[Report]) -> str:
    """Return an annotation for each finding, and then the text report, since GitHub shows only ten of each level."""
    annotations = (_format_annotation(finding, report.url) for report in reports for finding in report.findings)
    return "".join(annotations) + text.render(reports)


def _format_annotation(finding: Finding, clone_url: str | None) -> str:
    """Return the workflow command for a finding. One from a clone has its place in the message, not in properties."""
    lines = [finding.message, finding.detail, finding.hint]
    properties: dict[str, object] = {}
    if clone_url:
        lines.insert(0, f"{clone_url}: {finding.place or ''}")
    else:
        properties = {"file": finding.path, "line": finding.line, "col": finding.column}
    properties["title"] = f"{finding.status} {finding.subject}"
    property_list = ",".join(f"{name}={_escape_property(str(value))}" for name, value in properties.items() if value)
    message = "%0A".join(_escape_message(line) for line in lines if line)
    return f"::{_LEVELS[finding.status]} {property_list}::{message}\n"


def _escape_property(value: str) -> str:
    return _PROPERTY_SPECIAL.sub(lambda match: f"%{ord(match[0]):02X}", escape_for_terminal(value))


def _escape_message(line: str) -> str:
    return escape_for_terminal(line).replace("%", "%25")


def render_step_summary(reports: Sequence[Report], max_bytes: int = MAX_SUMMARY_BYTES) -> str:
    """Return a Markdown summary of at most `max_bytes`, which the reports share equally.

    Text from a record appears only inside `<code>`, where GitHub links and embeds nothing.
    """
    return "".join(part for report in reports for part in _iter_summary_parts(report, max_bytes // len(reports)))


def _iter_summary_parts(report: Report, max_bytes: int) -> Iterator[str]:
    """Yield a heading and a table of as many findings as fit, or nothing if even the heading does not fit."""
    origin = f"{_format_code(text.format_origin(report))}: " if report.url else ""
    heading = (
        f"\n## tallymark: {report.verdict}\n\n{origin}"
        f"{text.format_status_counts(report)}. In all, {text.format_checked_counts(report)}.\n\n"
    )
    free_bytes = max_bytes - len(heading.encode()) - _RESERVED_BYTES
    if free_bytes < 0:
        return
    yield heading
    if not report.findings:
        return
    yield "<table>\n<tr><th>Status</th><th>Rule</th><th>Place</th><th>Finding</th><th>Remedy</th></tr>\n"
    omitted_count = len(report.findings)
    for finding in report.findings:
        row = _format_summary_row(finding)
        free_bytes -= len(row.encode())
        if free_bytes < 0:
            break
        yield row
        omitted_count -= 1
    yield "</table>\n\n"
    if omitted_count:
        yield f"The log has {format_count(omitted_count, 'more finding')}.\n"


def _format_summary_row(finding: Finding) -> str:
    values = (finding.subject, str(finding.place or ""), finding.message, finding.hint or "")
    cells = "".join(f"<td>{_format_code(value)}</td>" for value in values)
    return f"<tr><td>{finding.status}</td>{cells}</tr>\n"


def _format_code(value: str) -> str:
    """Return the value as a `<code>` element in which neither HTML nor Markdown takes effect."""
    if not value:
        return ""
    escaped = html.escape(escape_for_terminal(shorten(value, _MAX_CELL_LENGTH)), quote=False)
    escaped = _MARKDOWN_SPECIAL.sub(lambda match: f"&#{ord(match[0])};", escaped)
    return f"<code>{escaped}</code>"
