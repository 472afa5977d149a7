"""Reports as text: each finding with its place, its source line and its hint, and then what was checked."""

from collections import Counter
from collections.abc import Iterator, Sequence

from tallymark.model.findings import Finding, Place, Report, combine_reports
from tallymark.output.terminal import escape_for_terminal
from tallymark.util.text import format_count, format_list, to_singular

# The ANSI codes for each status, each verdict, and two parts of the layout.
_STYLES = {
    "fail": "1;31",
    "fails": "1;31",
    "pending": "1;33",
    "skip": "36",
    "note": "34",
    "holds": "1;32",
    "place": "1",
    "margin": "2",
}
_MAX_EXCERPT_LENGTH = 160
_ELLIPSIS = "..."
# The order in which counts are shown. Any further kind that a rule counts follows these.
_COUNT_ORDER = (
    "entries",
    "claims",
    "invariants",
    "assertions",
    "verdicts",
    "seals",
    "markers",
    "citations",
    "relations",
    "pins",
    "links",
    "receipts",
    "reviews",
)


def render(reports: Sequence[Report], use_colour: bool = False) -> str:
    """Return the reports as text. If there are several, the most severe verdict follows them."""
    lines = [line for report in reports for line in _iter_report_lines(report, use_colour)]
    if len(reports) > 1:
        verdict = combine_reports(reports).verdict
        count = sum(report.verdict == verdict for report in reports)
        lines += [f"{_paint(verdict, verdict, use_colour)}: {count} of {len(reports)} repositories", ""]
    return "\n".join(lines)


def format_findings(findings: Sequence[Finding], use_colour: bool = False) -> str:
    """Return the findings as text, without the counts and the verdict of a report."""
    return "".join(f"{line}\n" for finding in findings for line in _iter_finding_lines(finding, use_colour))


def _iter_report_lines(report: Report, use_colour: bool) -> Iterator[str]:
    if report.url:
        yield _paint(escape_for_terminal(f"a fresh clone of {format_origin(report)}"), "place", use_colour)
    yield from report.table.split("\n")[:-1]  # A table ends with a newline.
    for finding in report.findings:
        yield from _iter_finding_lines(finding, use_colour)
    yield format_checked_counts(report)
    yield f"{_paint(report.verdict, report.verdict, use_colour)}: {format_status_counts(report)}"
    yield ""


def _iter_finding_lines(finding: Finding, use_colour: bool) -> Iterator[str]:
    status = _paint(finding.status, finding.status, use_colour)
    headline = f"{status} {escape_for_terminal(finding.subject)}: {escape_for_terminal(finding.message)}"
    if finding.place:
        place = escape_for_terminal(f"{format_place(finding.place)}:")
        headline = f"{_paint(place, 'place', use_colour)} {headline}"
    yield headline
    if finding.source:
        margin = _paint(f"{finding.line:>5} |", "margin", use_colour)
        excerpt = excerpt_line(finding.source, finding.column or 1)
        yield f"{margin} {escape_for_terminal(excerpt)}"
    bullet = _paint("=", "margin", use_colour)
    if finding.related:
        places = dict.fromkeys(map(format_path_and_line, finding.related))
        yield f"      {bullet} see also {escape_for_terminal(format_list(places))}"
    if finding.detail:
        yield f"      {bullet} {escape_for_terminal(finding.detail)}"
    if finding.hint:
        yield f"      {bullet} {escape_for_terminal(finding.hint)}"
    yield ""


def _paint(text: str, style: str, use_colour: bool) -> str:
    return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if use_colour else text


def format_place(place: Place) -> str:
    """Return `path:line:column` for the start of a line of output.

    A path that starts with a colon gets `./` in front, because GitHub Actions obeys a line that starts with `::`.
    """
    prefix = "./" if place.path.lstrip().startswith(":") else ""
    return f"{prefix}{place}"


def format_path_and_line(place: Place) -> str:
    """Return the place as `path:line`, without its column."""
    return str(place._replace(column=None))


def format_origin(report: Report) -> str:
    """Return the URL that was cloned for the report, with the commit if it is known."""
    return f"{report.url} at {report.commit[:7]}" if report.commit else str(report.url)


def excerpt_line(line: str, column: int) -> str:
    """Return the part of a long line around the column. A short line, or an earlier excerpt, is left as it is."""
    if len(line) <= _MAX_EXCERPT_LENGTH + 2 * len(_ELLIPSIS):
        return line
    start = max(0, min(column - _MAX_EXCERPT_LENGTH // 2, len(line) - _MAX_EXCERPT_LENGTH))
    end = start + _MAX_EXCERPT_LENGTH
    prefix = _ELLIPSIS if start else ""
    suffix = _ELLIPSIS if end < len(line) else ""
    return prefix + line[start:end] + suffix


def format_checked_counts(report: Report) -> str:
    """Return the report's summary, or else its counts that are not 0, as in `2 entries, 1 claim`."""
    counts = dict.fromkeys(_COUNT_ORDER, 0) | dict(report.checked)
    repository_count = counts.pop("repositories")
    parts = {kind: _format_kind_count(count, kind) for kind, count in counts.items() if count}
    if repository_count:
        parts["citations"] += f" in {format_count(repository_count, 'repository')}"
    # A report that another copy of tallymark printed may have any text as a kind.
    return report.summary or escape_for_terminal(", ".join(parts.values())) or "nothing was checked"


def _format_kind_count(count: int, plural: str) -> str:
    """Return the count with its noun, which is given as a regular plural such as `claims` or `entries`."""
    return f"{count} {to_singular(plural) if count == 1 else plural}"


def format_status_counts(report: Report) -> str:
    """Return the number of findings of each status, as in `1 failure, 2 skipped` or `nothing is false, 1 note`."""
    counts = Counter(finding.status for finding in report.findings)
    parts = []
    if counts["fail"]:
        parts.append(format_count(counts["fail"], "failure"))
    elif report.success_message:
        parts.append(report.success_message)
    if counts["pending"]:
        parts.append(f"{counts['pending']} not confirmed yet")
    if counts["skip"]:
        parts.append(f"{counts['skip']} skipped")
    if counts["note"]:
        parts.append(format_count(counts["note"], "note"))
    return ", ".join(parts)
