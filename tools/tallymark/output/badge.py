"""A report's verdict as an SVG badge. The badge contains no text from the record, so nothing needs escaping."""

from tallymark.model.findings import Report

_COLOURS = {"holds": "#1a7f37", "fails": "#c9222b", "pending": "#946200"}
_LABEL = "record"
_CHARACTER_WIDTH = 6.2  # An average, in pixels.
_PADDING = 14


def render_badge(report: Report) -> str:
    """Return the SVG. It mentions skipped checks, since a bare `holds` would claim more than was checked."""
    skipped_count = sum(finding.status == "skip" for finding in report.findings)
    message: str = report.verdict
    if skipped_count and report.verdict == "holds":
        message += f", {skipped_count} skipped"
    title = f"{_LABEL}: {message}"
    if report.commit:
        title += f" at {report.commit[:7]}"
    label_width = _estimate_width(_LABEL)
    message_width = _estimate_width(message)
    width = label_width + message_width
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="20" role="img" aria-label="{title}">'
        f'<title>{title}</title><clipPath id="all"><rect width="100%" height="20" rx="3"/></clipPath>'
        f'<g clip-path="url(#all)"><rect width="{label_width}" height="20" fill="#4a515b"/>'
        f'<rect x="{label_width}" width="{message_width}" height="20" fill="{_COLOURS[report.verdict]}"/></g>'
        '<g fill="#fff" font-family="Verdana,DejaVu Sans,sans-serif" font-size="11" text-anchor="middle">'
        f'<text x="{label_width / 2}" y="14">{_LABEL}</text>'
        f'<text x="{label_width + message_width / 2}" y="14">{message}</text></g></svg>\n'
    )


def _estimate_width(text: str) -> int:
    return round(_CHARACTER_WIDTH * len(text)) + _PADDING
