"""Read the markers that have a template, such as `<!--=PIN-01 in "rev: v{}"-->`, and find the block after each."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from tallymark.model import limits
from tallymark.model.document import Document, Span, find_span_at
from tallymark.model.errors import CheckError
from tallymark.model.record import Marker
from tallymark.model.rows import Claim, Pin
from tallymark.parse.block_markers import RowFinder
from tallymark.parse.markers_and_links import read_following_text
from tallymark.syntax.marker_comments import TEMPLATE_MARKER, has_tilde
from tallymark.syntax.templates import PLACEHOLDER, describe_value_kind, find_template_values
from tallymark.util.regexes import lazy_regex
from tallymark.util.text import shorten

# `in "v{}"`, `in 'v{}'` or `in “v{}”`. The template may have quotes of its own.
_TEMPLATE_CLAUSE = lazy_regex(r"""in\s*+["'“”‘’„](?P<template>.*)["'“”‘’]\s*""")
# Blank lines, and the indent or the `> ` that opens the next line.
_BLANK_TEXT = lazy_regex(r"[\s>]*+")
# The spaces that end a line.
_LINE_END = lazy_regex(r"[ \t]*+\n")
# Indented code, or else the lines up to a blank one or a comment, such as `[badge]: https://example.com/v1.svg`.
_OTHER_BLOCK = lazy_regex(r"(?:\n*+(?: {4}|\t).*+\n)++|(?:(?!<!--).++\n)*+")


def read_template_markers(document: Document, find_row: RowFinder) -> Iterator[Marker]:
    """Yield a marker for each value that a template binds, and one for each comment that can bind none."""
    text = document.source.text
    matches = {span: match for span in document.comments if (match := TEMPLATE_MARKER.fullmatch(text, *span))}
    if not matches:
        return
    reader = _TemplateReader(document, find_row)
    for stack in _group_stacked_comments(document):
        stack_matches = [matches.pop(comment) for comment in stack if comment in matches]
        if stack_matches:
            yield from reader.read_stack(stack_matches, stack_end=stack[-1].end)
    for match in matches.values():
        hint = "move it to the line above the paragraph, list, table or code block that has the value"
        yield reader.make_unbound_marker(match, CheckError("a marker with a template needs a line of its own", hint))


def _group_stacked_comments(document: Document) -> list[list[Span]]:
    """Return the comments that have lines of their own, in groups that have only blank lines between them."""
    source = document.source
    stacks: list[list[Span]] = []
    for comment in document.comments:
        if not _LINE_END.match(source.text, comment.end):
            continue
        if not _BLANK_TEXT.fullmatch(source.text, source.find_line_start(comment.start), comment.start):
            continue
        if stacks and _BLANK_TEXT.fullmatch(source.text, stacks[-1][-1].end, comment.start):
            stacks[-1].append(comment)
        else:
            stacks.append([comment])
    return stacks


def _get_id(match: re.Match[str]) -> str:
    return match["id"] or match["text"]


def _parse_template(match: re.Match[str]) -> str:
    """Return a marker's template. Raise CheckError unless it is in quotes and has exactly one `{}`."""
    example = f'`<!--={_get_id(match)} in "version: {PLACEHOLDER}"-->`'
    clause = _TEMPLATE_CLAUSE.fullmatch(match["clause"])
    if not clause:
        raise CheckError("the marker's template must follow `in`, in quotes and on one line", f"write it as {example}")
    template = clause["template"]
    count = template.count(PLACEHOLDER)
    if count == 0:
        hint = f"write {PLACEHOLDER} where the value stands, as in {example}"
        raise CheckError(f'the template "{shorten(template)}" has no {PLACEHOLDER}', hint)
    if count > 1:
        hint = "write a marker for each value, one above the other"
        raise CheckError(f'the template "{shorten(template)}" has {PLACEHOLDER} {count} times, not once', hint)
    if len(template) > limits.MAX_TEMPLATE_LENGTH:
        raise CheckError(f"the template is past the limit of {limits.MAX_TEMPLATE_LENGTH} characters", "shorten it")
    return template


class _TemplateReader:
    """Matches the templates of one document against the blocks that follow them."""

    def __init__(self, document: Document, find_row: RowFinder) -> None:
        self._document = document
        self._find_row = find_row
        self._row_by_offset: dict[int, Claim | Pin] = {}  # For each character that is bound so far.

    def read_stack(self, matches: Sequence[re.Match[str]], stack_end: int) -> Iterator[Marker]:
        """Yield the markers of the comments that stand above one block."""
        block = self._find_next_block(stack_end)
        for match in matches[: limits.MAX_STACKED_TEMPLATES]:
            try:
                yield from self._bind_values(match, block)
            except CheckError as error:
                yield self.make_unbound_marker(match, error)
        for match in matches[limits.MAX_STACKED_TEMPLATES :]:
            message = f"this block is past the limit of {limits.MAX_STACKED_TEMPLATES} templates"
            yield self.make_unbound_marker(match, CheckError(message, "split the block"))

    def make_unbound_marker(self, match: re.Match[str], error: CheckError | None = None) -> Marker:
        """Return the marker of a comment that binds nothing."""
        return Marker(_get_id(match), self._document.source.to_place(match.start()), text_before="", error=error)

    def _bind_values(self, match: re.Match[str], block: Span) -> Iterator[Marker]:
        """Yield a marker for each value that is not yet bound. Raise CheckError if the template cannot be applied."""
        source = self._document.source
        id = _get_id(match)
        row = self._find_row(id, source.path)
        if row is None:
            yield self.make_unbound_marker(match)
            return
        template = _parse_template(match)
        is_rounded = has_tilde(match)
        spans = list(find_template_values(self._document, block, template, row, is_rounded))
        if not spans:
            hint = f"copy the text around the value from the block's source; {{}} stands for {describe_value_kind(row)}"
            raise CheckError(f'the template "{shorten(template)}" matches nothing in the next block', hint)
        for span in spans:
            value = source.text[span.start : span.end]
            other_row = next(filter(None, map(self._row_by_offset.get, range(*span))), None)
            if other_row is None:
                self._row_by_offset.update(dict.fromkeys(range(*span), row))
                following = read_following_text(self._document, span.end)
                place = source.to_place(span.start)
                yield Marker(id, place, value, value_span=span, is_rounded=is_rounded, text_after=following)
            elif other_row is not row:
                message = f"the template matches {shorten(value)}, which is already bound to {other_row.id}"
                raise CheckError(message, "add text to the templates, so that each matches only its own value")

    def _find_next_block(self, offset: int) -> Span:
        """Return the block that follows an offset. For a code fence it is the body, and in HTML the rest of it."""
        document = self._document
        source = document.source
        start = _BLANK_TEXT.match(source.text, offset).end()  # type: ignore[union-attr]
        line_start = source.find_line_start(start)
        if block := self._block_by_line_start.get(line_start):
            return block
        if block := find_span_at(document.blocks, start):
            return Span(start, block.end)
        return Span(start, _OTHER_BLOCK.match(source.text, line_start).end())  # type: ignore[union-attr]

    @cached_property
    def _block_by_line_start(self) -> dict[int, Span]:
        """The outermost block that starts on each line."""
        document = self._document
        find_line_start = document.source.find_line_start
        blocks = {find_line_start(span.start): span for span in document.blocks}
        blocks |= {find_line_start(table.span.start): table.span for table in document.tables}
        blocks |= {find_line_start(fence.span.start): fence.body for fence in document.fences}
        return blocks | {span.start: span for span in document.containers}
