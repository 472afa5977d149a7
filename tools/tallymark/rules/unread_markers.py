"""The part of the `marker` rule that reports what looks like a marker, but is mistyped or stands where none is read."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace

from tallymark.model.document import CodeFence, Document, find_span_at
from tallymark.model.findings import Finding
from tallymark.model.ids import parse_user_id
from tallymark.model.record import Record
from tallymark.syntax.marker_comments import is_marker
from tallymark.util.regexes import lazy_regex

# Matches a marker, or an attempt at one: `<!-- DRV-01 -->`, `<!--: drv-1-->`, `<!—=DRV-01—>`, `<!--=DRV-01>`,
# `&lt;!--=DRV-01--&gt;`, `{/*=DRV-01*/}` or `<!-- PIN-01 in "v{}" -->`.
_MARKER_ATTEMPT = lazy_regex(
    r"(?:(?:<|&lt;)(?:!|(?=[-–—=]))|\{/\*)(?P<sign>[-–—\s=＝:#@$~`*{\[]{0,12}+)"
    r"(?P<id>[A-Za-z]{1,32}+[-_ ‐‑–]?[0-9]{1,9}+[a-z]?)\b(?P<rest>[^<>\n]{0,200}?)(?:>|&gt;|\*/\}|(?=<)|$)",
    re.MULTILINE,
)
_OPENINGS = ("<", "&lt;", "{/*")  # Each attempt starts with one. Looking for these first is much quicker.
# Matches what follows the id if the comment says nothing else: ` --`, `= --`, ` end --` or ` in "v{}" --`.
_NO_REMARK = lazy_regex(r"[\W_]*|.*\{\}.*|\W*(?:start|end)\W*")
# Matches what may stand for the hyphen of an id, such as the space of `DRV 01`.
_ID_SEPARATOR = lazy_regex("[_ ‐‑–]")
_MAX_DISTANCE_TO_NEXT_FENCE = 20_000
_EXAMPLE_LANGUAGES = ("md", "markdown", "mdx", "html")


def report_unread_markers(record: Record) -> Iterator[Finding]:
    """Report each mistyped or unread marker that names a claim or a pin, unless it is an example in code."""
    if not record.marker_targets:
        return
    for document in record.documents.values():
        if not any(opening in document.source.text for opening in _OPENINGS):
            continue
        findings: dict[object, Finding] = {}
        for match in _MARKER_ATTEMPT.finditer(document.source.text):
            id = _ID_SEPARATOR.sub("-", match["id"])
            row = record.marker_targets.get(record.find_key(id.upper(), document.path))
            row = row or record.marker_targets.get(parse_user_id(id))
            is_meant = "=" in match["sign"] or _NO_REMARK.fullmatch(match["rest"])
            if row and is_meant and (finding := _explain_attempt(record, document, match, row.id)):
                findings.setdefault(finding.place, finding)  # One open fence may hide many.
        yield from findings.values()


def _explain_attempt(record: Record, document: Document, match: re.Match[str], id: str) -> Finding | None:
    """Return why a text is not read as a marker, or None if it is read or is an example."""
    start = match.start()
    place = document.source.to_place(start)
    is_text = find_span_at(document.code_spans, start) or find_span_at(document.generated_spans, start)
    if is_text or _is_read(document, start):
        return None
    finding = Finding(rule="marker", status="note", message="", place=place, id=id)
    if span := find_span_at(document.fence_spans, start):
        fence = document.fences[bisect_left(document.fence_spans, span)]
        if not _is_hidden_by_mistake(document, fence, start) or _has_format_failure(record, document):
            return None
        return replace(
            finding,
            status="note" if fence.is_closed else "fail",
            message=f"this code fence is left open, so the marker on line {place.line} is not read",
            place=document.source.to_place(span.start),
            hint=f"end the block with a line of {fence.marker}",
            related=(place,),
        )
    comment = find_span_at(document.comments, start)
    for offset, closing in document.unclosed_html:
        block = find_span_at(document.blocks, offset)
        if block and offset < start < block.end and not _has_format_failure(record, document):
            message = f"this HTML is left open, so the marker on line {place.line} is not read"
            opening = document.source.to_place(offset)
            return replace(finding, status="fail", message=message, place=opening, hint=f"end it with {closing}")
    if comment and comment.start < start:
        return None  # It was commented out.
    if not find_span_at(document.blocks, start):
        message = "this marker is not read, because it is in indented code, front matter or a definition"
        return replace(finding, message=message, hint="move it into the text, or put an example in a code fence")
    message = f"this looks like a marker of {id}, but is not read as one"
    return replace(finding, message=message, hint=f"write it as `<!--={id}-->`, straight after the value")


def _is_read(document: Document, offset: int) -> bool:
    """Tell whether the comment that starts at an offset is read as a marker."""
    comment = find_span_at(document.comments, offset)
    if not comment or comment.start != offset:
        return False
    text = document.source.text[comment.start : comment.end]
    return is_marker(text)


def _is_hidden_by_mistake(document: Document, fence: CodeFence, offset: int) -> bool:
    """Tell whether a fence has an offset in it for want of a closing line.

    The next block's fence may have closed it. Then that block's opening line is in its body, or the last one is open.
    """
    if not fence.is_closed:
        return True
    if fence.info.lower() in _EXAMPLE_LANGUAGES:
        return False
    search_end = min(fence.body.end, offset + _MAX_DISTANCE_TO_NEXT_FENCE)
    # Matches the start of an opening line with a language, such as "\n~~~python".
    inner_opening = re.compile(rf"\n {{0,3}}{fence.marker}+ ?\w").search(document.source.text, offset, search_end)
    return inner_opening is not None or not document.fences[-1].is_closed


def _has_format_failure(record: Record, document: Document) -> bool:
    """Tell whether the `format` rule already reports that part of this file is not read."""
    return any(finding.path == document.path for finding in record.blocking_findings)
