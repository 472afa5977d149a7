"""A Report as text: each finding with its place, its line and its remedy, then what was checked."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

from tallymark.model.findings import Finding, Place, Report, combine_reports
from tallymark.output.terminal import escape_for_terminal
from tallymark.util.text import format_count, format_list

_STYLES = {"fail": "1;31", "fails": "1;31", "pending": "1;33", "skip": "36", "note": "34", "holds": "1;32"}
_STYLES |= {"place": "1", "margin": "2"}
_WIDEST_LINE = 160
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


def _paint(colour: bool, text: str, style: str) -> str:
    return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if colour else text


def format_place(place: Place) -> str:
    """GitHub Actions obeys a line that starts with `::`, as a file's name may."""
    return f"{'./' if place.path.lstrip().startswith(':') else ''}{place}"


def _lines(finding: Finding, colour: bool) -> Iterator[str]:
    paint = partial(_paint, colour)
    head = (
        f"{paint(finding.status, finding.status)} "
        f"{escape_for_terminal(finding.subject)}: {escape_for_terminal(finding.message)}"
    )
    yield f"{paint(escape_for_terminal(format_place(finding.place) + ':'), 'place')} {head}" if finding.place else head
    if finding.source:
        yield (
            f"{paint(f'{finding.line:>5} |', 'margin')} "
            f"{escape_for_terminal(excerpt_line(finding.source, finding.column or 1))}"
        )
    if finding.related:
        places = dict.fromkeys(str(place._replace(column=None)) for place in finding.related)
        yield f"      {paint('=', 'margin')} see also {escape_for_terminal(format_list(places))}"
    if finding.hint:
        yield f"      {paint('=', 'margin')} {escape_for_terminal(finding.hint)}"
    yield ""


def format_findings(some: Sequence[Finding], colour: bool = False) -> str:
    return "".join(f"{line}\n" for finding in some for line in _lines(finding, colour))


def render(reports: Sequence[Report], colour: bool = False) -> str:
    paint = partial(_paint, colour)

    def whole(report: Report) -> Iterator[str]:
        if report.url:
            yield paint(escape_for_terminal(f"a fresh clone of {format_origin(report)}"), "place")
        yield from report.table.split("\n")[:-1]
        yield from (line for finding in report.findings for line in _lines(finding, colour))
        yield from (
            format_checked_counts(report),
            f"{paint(report.verdict, report.verdict)}: {format_status_counts(report)}",
            "",
        )

    parts = [line for report in reports for line in whole(report)]
    if len(reports) > 1:
        verdicts, worst = Counter(report.verdict for report in reports), combine_reports(reports).verdict
        parts += [f"{paint(worst, worst)}: {verdicts[worst]} of {len(reports)} repositories", ""]
    return "\n".join(parts)


def format_origin(report: Report) -> str:
    return f"{report.url} at {report.commit[:7]}" if report.commit else str(report.url)


def excerpt_line(line: str, column: int) -> str:
    """The part of a line around the column. That of an excerpt is the excerpt itself."""
    if len(line) <= _WIDEST_LINE + 6:
        return line
    start = max(0, min(column - _WIDEST_LINE // 2, len(line) - _WIDEST_LINE))
    end = start + _WIDEST_LINE
    return ("..." if start else "") + line[start:end] + ("..." if end < len(line) else "")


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
    if count != 1:
        return f"{count} {plural}"
    if plural.endswith("ies"):
        return f"1 {plural.removesuffix('ies')}y"
    if plural.endswith(("ches", "shes", "sses", "xes")):
        return f"1 {plural.removesuffix('es')}"
    return f"1 {plural.removesuffix('s')}"


def format_status_counts(report: Report) -> str:
    found = Counter(finding.status for finding in report.findings)
    parts = [
        format_count(found["fail"], "failure") if found["fail"] else report.success_message,
        found["pending"] and f"{found['pending']} not confirmed yet",
        found["skip"] and f"{found['skip']} skipped",
        found["note"] and format_count(found["note"], "note"),
    ]
    return ", ".join(part for part in parts if part)
