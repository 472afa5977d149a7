"""The verdict as an SVG. It has no text of the record."""

from tallymark.model.findings import Report

_COLOURS = {"holds": "#1a7f37", "fails": "#c9222b", "pending": "#946200"}
_LABEL = "record"


def render_badge(report: Report) -> str:
    """A check that was left out is said, since a bare `holds` would claim more than was seen."""
    skipped = sum(finding.status == "skip" for finding in report.findings)
    words = report.verdict + f", {skipped} skipped" * bool(skipped and report.verdict == "holds")
    left, right = (round(6.2 * len(text)) + 14 for text in (_LABEL, words))
    title = f"{_LABEL}: {words}" + (f" at {report.commit[:7]}" if report.commit else "")
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{left + right}" height="20" role="img" aria-label="{title}">'
        f'<title>{title}</title><clipPath id="all"><rect width="100%" height="20" rx="3"/></clipPath>'
        f'<g clip-path="url(#all)"><rect width="{left}" height="20" fill="#4a515b"/>'
        f'<rect x="{left}" width="{right}" height="20" fill="{_COLOURS[report.verdict]}"/></g>'
        '<g fill="#fff" font-family="Verdana,DejaVu Sans,sans-serif" font-size="11" text-anchor="middle">'
        f'<text x="{left / 2}" y="14">{_LABEL}</text><text x="{left + right / 2}" y="14">{words}</text></g></svg>\n'
    )
