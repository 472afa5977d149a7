"""Reports for GitHub Actions: annotations in the log, and a summary for the run's page."""

import html
import re
from collections.abc import Iterator, Sequence

from tallymark.model.findings import Finding, Report
from tallymark.model.limits import MIB
from tallymark.output import text
from tallymark.output.terminal import escape_for_terminal
from tallymark.util.text import format_count, shorten

MAX_SUMMARY_BYTES = 1 * MIB  # GitHub drops a larger summary whole.
_LEVELS = {"fail": "error", "pending": "warning", "skip": "notice", "note": "notice"}
_LONGEST_CELL = 2000


def render(reports: Sequence[Report]) -> str:
    """GitHub shows ten annotations of a level, so the text follows with all the findings."""
    annotations = (_annotation(finding, report.url) for report in reports for finding in report.findings)
    return "".join(annotations) + text.render(reports)


def _annotation(finding: Finding, url: str | None) -> str:
    message = [f"{url}: {finding.place or ''}" if url else None, finding.message, finding.hint]
    place = {} if url else {"file": finding.path, "line": finding.line, "col": finding.column}
    properties = {**place, "title": f"{finding.status} {finding.subject}"}
    given = ",".join(f"{name}={_escaped(str(value), '[%:,]')}" for name, value in properties.items() if value)
    return f"::{_LEVELS[finding.status]} {given}::{'%0A'.join(_escaped(line, '%') for line in message if line)}\n"


def _escaped(value: str, special: str) -> str:
    return re.sub(special, lambda match: f"%{ord(match[0]):02X}", escape_for_terminal(value))


def render_step_summary(reports: Sequence[Report], max_bytes: int = MAX_SUMMARY_BYTES) -> str:
    """Markdown of at most `room` bytes. A record's text is only in `<code>`, where GitHub links and embeds nothing."""
    return "".join(part for report in reports for part in _summary(report, max_bytes // len(reports)))


def _summary(report: Report, room: int) -> Iterator[str]:
    origin = f"{_code(text.format_origin(report))}: " if report.url else ""
    head = (
        f"\n## tallymark: {report.verdict}\n\n{origin}"
        f"{text.format_status_counts(report)}. In all, {text.format_checked_counts(report)}.\n\n"
    )
    if (room := room - len(head.encode()) - 200) < 0:  # The rest is for the table's two ends, and the last line.
        return
    yield head
    if not report.findings:
        return
    yield "<table>\n<tr><th>Status</th><th>Rule</th><th>Place</th><th>Finding</th><th>Remedy</th></tr>\n"
    shown = 0
    for finding in report.findings:
        cells = (finding.subject, str(finding.place or ""), finding.message, finding.hint or "")
        row = f"<tr><td>{finding.status}</td>{''.join(f'<td>{_code(cell)}</td>' for cell in cells)}</tr>\n"
        if (room := room - len(row.encode())) < 0:
            break
        yield row
        shown += 1
    yield "</table>\n\n"
    if left := len(report.findings) - shown:
        yield f"The log has {format_count(left, 'more finding')}.\n"


def _code(value: str) -> str:
    escaped = html.escape(escape_for_terminal(shorten(value, _LONGEST_CELL)), quote=False)
    return (
        "<code>" + re.sub(r"[\[\]|`*_~\\$]", lambda match: f"&#{ord(match[0])};", escaped) + "</code>" if value else ""
    )
