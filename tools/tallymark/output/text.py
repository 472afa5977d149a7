"""A Report as text: each finding with its place, its line and its remedy, then what was checked."""

from collections import Counter
from collections.abc import Iterator

from tallymark.model.findings import Finding, Report
from tallymark.model.wording import counted, listed
from tallymark.output.terminal import inert

_STYLES = {"fail": "1;31", "fails": "1;31", "pending": "1;33", "skip": "36", "note": "34", "holds": "1;32"}
_STYLES |= {"place": "1", "margin": "2"}
_WIDEST_LINE = 160
_NOUNS = {
    "entries": "entry",
    "claims": "claim",
    "invariants": "invariant",
    "assertions": "assertion",
    "markers": "marker",
    "citations": "citation",
    "relations": "relation",
    "pins": "pin",
    "links": "link",
}


def render(report: Report, colour: bool = False) -> str:
    def paint(text: str, style: str) -> str:
        return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if colour else text

    def lines(finding: Finding) -> Iterator[str]:
        # GitHub Actions obeys a line that starts with `::`, as a file's name may.
        place = f"{'./' if (finding.path or '').lstrip().startswith(':') else ''}{finding.place}:"
        subject = inert(" ".join(filter(None, [finding.rule, finding.id])))
        head = f"{paint(finding.status, finding.status)} {subject}: {inert(finding.message)}"
        yield f"{paint(inert(place), 'place')} {head}" if finding.place else head
        if finding.source:
            yield f"{paint(f'{finding.line:>5} |', 'margin')} {inert(_excerpt(finding.source, finding.column or 1))}"
        if finding.related:
            places = dict.fromkeys(str(place._replace(column=None)) for place in finding.related)
            yield f"      {paint('=', 'margin')} see also {inert(listed(places))}"
        if finding.hint:
            yield f"      {paint('=', 'margin')} {inert(finding.hint)}"
        yield ""

    verdict = f"{paint(report.verdict, report.verdict)}: {_tally(report)}"
    return "\n".join([*(line for finding in report.findings for line in lines(finding)), _checked(report), verdict, ""])


def _excerpt(line: str, column: int) -> str:
    start = max(0, min(column - _WIDEST_LINE // 2, len(line) - _WIDEST_LINE))
    end = start + _WIDEST_LINE
    return ("..." if start else "") + line[start:end] + ("..." if end < len(line) else "")


def _checked(report: Report) -> str:
    parts = {name: counted(report.checked[name], noun) for name, noun in _NOUNS.items() if report.checked[name]}
    if report.checked["repositories"]:
        parts["citations"] += f" in {counted(report.checked['repositories'], 'repository')}"
    return ", ".join(parts.values()) or "nothing was checked"


def _tally(report: Report) -> str:
    found = Counter(finding.status for finding in report.findings)
    parts = [
        counted(found["fail"], "failure") if found["fail"] else "nothing is false",
        found["pending"] and f"{found['pending']} not confirmed yet",
        found["skip"] and f"{found['skip']} skipped",
        found["note"] and counted(found["note"], "note"),
    ]
    return ", ".join(part for part in parts if part)
