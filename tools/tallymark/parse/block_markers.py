"""Find the markers of blocks that bind nothing: those with no partner, and those whose row takes no block."""

from collections.abc import Callable, Iterator

from tallymark.model.document import Document, Span, find_span_at
from tallymark.model.errors import CheckError
from tallymark.model.record import Marker
from tallymark.model.rows import BLOCK_VALUE, Claim, Pin
from tallymark.syntax.marker_comments import BLOCK_MARKER

# Returns the row that an id means in a document, given the id and the document's path.
RowFinder = Callable[[str, str], Claim | Pin | None]


def read_unbound_block_markers(document: Document, find_row: RowFinder) -> Iterator[Marker]:
    """Yield a marker with an error for each block whose row takes none, and for each start or end that has no pair."""
    for block in document.generated_blocks:
        row = find_row(block.id, document.path)
        if not (isinstance(row, Claim) and row.is_block):
            hint = f"write {BLOCK_VALUE} as the VALUE of a DERIVED row, or put `<!--={block.id}-->` after the value"
            error = CheckError(f"this is a block, but the VALUE of {block.id} is not {BLOCK_VALUE}", hint)
            yield Marker(block.id, block.place, text_before="", error=error)
    block_spans = [block.span for block in document.generated_blocks]
    for comment in document.comments:
        match = BLOCK_MARKER.fullmatch(document.source.text, *comment)
        if match and not find_span_at(block_spans, comment.start):
            error = _explain_lone_marker(document, comment, match["id"], is_start=match["edge"].lower() == "start")
            yield Marker(match["id"], document.source.to_place(comment.start), text_before="", error=error)


def _explain_lone_marker(document: Document, comment: Span, id: str, is_start: bool) -> CheckError:
    from tallymark.parse.generated_blocks import has_own_line

    if not has_own_line(document, comment):
        return CheckError("the marker of a block needs a line of its own", "move the other text to another line")
    if is_start:
        hint = f"put `<!--={id} end-->` on a line of its own after it, and close any code fence before that"
        return CheckError("this block has no end", hint)
    return CheckError("this block has no start", f"put `<!--={id} start-->` on a line of its own before it")
