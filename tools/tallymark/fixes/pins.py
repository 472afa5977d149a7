"""Build the edits that move a pin to the version that its file has now."""

from tallymark.fixes.links import update_link_targets
from tallymark.model.document import Span
from tallymark.model.errors import CheckError
from tallymark.model.facts import PinLookup
from tallymark.model.findings import Edit
from tallymark.model.record import Record
from tallymark.model.rows import LocatedText, Pin
from tallymark.util.regexes import lazy_regex
from tallymark.util.values import strip_version_prefix

# A version, a tag or a range that Markdown shows as it is typed: `1.2.0+cpu`, `release/v1` or `>=1.2`.
_PLAIN_VERSION = lazy_regex(r"(?!.*__)[A-Za-z0-9^>=~](?:[\w.+/@!=,:-]{0,198}[A-Za-z0-9])?")
# What may stand in a cell before its text: `**`, a backtick, or the `[` of a link.
_OPENING_MARKS = lazy_regex(r"[ *_`\[]*+")


def move_pin(record: Record, pin: Pin, lookup: PinLookup) -> list[Edit]:
    """Return the edits to a pin's VERSION and COMMIT. Raise CheckError if they might leave the row false."""
    edits = []
    if lookup.new_version and lookup.new_version != pin.version.text:
        edits += _update_cell(record, pin.version, lookup.new_version)
    if old_commit := pin.commit.text.lower():
        if not lookup.new_commit:
            raise CheckError("the file gives no one commit for COMMIT")
        if not lookup.new_commit.startswith(old_commit):
            edits += _update_cell(record, pin.commit, lookup.new_commit[: len(old_commit)])
    return edits


def _update_cell(record: Record, cell: LocatedText, value: str) -> list[Edit]:
    """Return the edits that put a value into a cell, and into the cell's link if that repeats it."""
    if not _PLAIN_VERSION.fullmatch(value):
        raise CheckError("what the file says is no plain version")
    document = record.documents[cell.place.path]
    text = document.source.text
    marks = _OPENING_MARKS.match(text, record.to_offset(cell.place))
    if not marks or not text.startswith(cell.text, marks.end()):
        raise CheckError("the cell has markup inside its text")
    span = Span(marks.end(), marks.end() + len(cell.text))
    link_edits = update_link_targets(document, span, strip_version_prefix(cell.text), strip_version_prefix(value))
    return [Edit(document.path, span.start, span.end, value), *link_edits]
