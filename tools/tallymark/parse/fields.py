"""An entry's fields: labelled lines, YAML, sections such as `## Status`, and the cells of tables."""

import re
from bisect import bisect_left
from collections.abc import Callable, Container, Iterator
from contextlib import suppress

from tallymark.model.document import CodeFence, Document, Span, TableRow, find_span_at, find_spans_within
from tallymark.model.entries import Field, FieldForm
from tallymark.model.errors import CheckError
from tallymark.parse.forms.labels import DetectedEntry
from tallymark.parse.inlines import render_multiline, render_one_line
from tallymark.parse.yaml_text import YamlNode, read_yaml
from tallymark.syntax.labels import FIELD_LABEL, is_relation_field
from tallymark.util.regexes import lazy_regex
from tallymark.util.text import normalize_name

# A value goes on over a line end only where its sentence plainly does.
FIELD_VALUE_END = lazy_regex(r"\n(?<![,;:]\n)(?<!\b(?:in|of|by|to|at)\n)(?<!\b(?:and|the)\n) *+(?![a-z])|\\\n")
# A bullet is still in the prose where a non-breaking space follows it.
_OPENS_A_LINE = lazy_regex(rf"\n *+(?:[-*+•] )?{FIELD_LABEL.pattern} *+")
_OF_A_VERDICT = r"(?<= )(?=\*\*(?:Basis|Evidence|Expires|Reviewed by)\b)"
_SHARES_A_LINE = lazy_regex(rf"(?:(?<=[·•|] )|(?<=[.*_ ] )(?=\*\*|__)|{_OF_A_VERDICT}) *+{FIELD_LABEL.pattern} *+")
_AFTER_A_LEAD_IN = lazy_regex(rf"(?<=[·•|.*_] ) *+{FIELD_LABEL.pattern} *+")
_A_DIVIDER = lazy_regex("[·•|]")
_A_YAML_KEY = lazy_regex(r"(?m)^\w.*\n(?:[ -].*\n)*")
_MID_SENTENCE = lazy_regex(r"(?:,|\b(?:in|of|by|to|at|and|the|a|an|as|is|for|with))\Z")
# Any other heading or cell is a field only where tallymark.yaml names it.
_USUAL = ("status", "date", "deciders", "severity", "basis", "evidence", "expires", "rechecked", "reviewed by")

FieldNamePredicate = Callable[[str], bool]


def is_field_line(document: Document, line: int) -> bool:
    """Whether a field opens the line that starts there."""
    return _OPENS_A_LINE.match(document.prose, line - 1) is not None


def read_markdown_fields(document: Document, opening: DetectedEntry, named: Container[str]) -> list[Field]:
    """All but those in YAML, in the order in which they stand."""
    if opening.form == "row":
        return list(_own_cells(document, opening))

    def is_known(name: str) -> bool:
        return name in _USUAL or name in named or is_relation_field(name)

    span = Span(opening.body_start, opening.span.end)
    blocks = [*_sections(document, span, is_known), *(_tables(document, span, is_known) if document.tables else ())]
    return sorted([*_lines(document, opening, is_known), *blocks], key=lambda field: field.spans[0].start)


def _name(match: re.Match[str]) -> str:
    return "name" if match["name"] else "stopped" if match["stopped"] else "plain"


def _labels(document: Document, opening: DetectedEntry, is_known: FieldNamePredicate) -> Iterator[re.Match[str]]:
    prose, end = document.prose, opening.span.end
    if opening.form == "lead-in":
        shared = _AFTER_A_LEAD_IN.finditer(prose, opening.body_start, document.source.find_line_end(opening.body_start))
        yield from (one for one in shared if one["name"] or is_known(normalize_name(one[_name(one)])))
    for match in _OPENS_A_LINE.finditer(prose, opening.body_start, end):
        at = match.start(_name(match))
        block = find_span_at(document.blocks, at)
        if not block or find_span_at(document.code_spans, at):
            continue
        if not match["name"] and not is_known(normalize_name(match[_name(match)])):
            # Such words are a label only where a sentence could start.
            if match["plain"] and not prose[at].isupper() and document.source.text[match.start() + 1] not in "-*+":
                continue
            if block.start <= match.start() and _MID_SENTENCE.search(prose, max(0, match.start() - 6), match.start()):
                continue
            if not match["plain"] and match[0].rstrip()[-3] != ".":
                continue
        yield match
        line_end = prose.index("\n", match.end() - 1)
        if prose.count("**", match.end(), line_end) or _A_DIVIDER.search(prose, match.end(), line_end):
            shared = _SHARES_A_LINE.finditer(prose, match.end(), line_end)
            yield from (
                one for one in shared if not one["stopped"] and not find_span_at(document.code_spans, one.start())
            )


def _lines(document: Document, opening: DetectedEntry, is_known: FieldNamePredicate) -> Iterator[Field]:
    prose, matches = document.prose, list(_labels(document, opening, is_known))
    for match, following in zip(matches, [*matches[1:], None], strict=False):
        label, limit = Span(*match.span(_name(match))), following.start() if following else opening.span.end
        # Spaces after the name may stand for the bracket of a link, which belongs to the value.
        first = match.start() + len(match[0].rstrip(" "))
        last = max(first, min((find_span_at(document.blocks, label.start) or label).end, limit))
        if match["inside"] and (closing := prose.find(match["bold"], first, last)) >= 0:
            last = closing
        elif new_sentence := FIELD_VALUE_END.search(prose, match.end() + 1, last):
            last = new_sentence.start()
        if following and not following[0].startswith("\n") and last == limit:
            last = first + len(document.source.text[first:last].rstrip(" ·•|"))
        if not document.source.text[first:last].strip():
            first, last = _block_after(document, Span(last, limit)) or (first, last)
        if first == last and match["plain"] and not is_known(normalize_name(match["plain"])):
            continue
        form: FieldForm = "bold" if match["name"] else "plain"
        yield Field(
            normalize_name(prose[slice(*label)]),
            label,
            (_value(document, first, last),),
            (Span(first, last),),
            form,
            render_multiline,
        )


def _value(document: Document, start: int, end: int) -> str:
    text = document.source.text[start:end].strip()
    return re.sub(r"\n[ \t>]*", "\n", text) if "\n" in text else text


def _block_after(document: Document, span: Span) -> Span | None:
    """The paragraph or list item under a label that stands alone."""
    block = next(iter(find_spans_within(document.blocks, span)), None)
    return None if not block or document.find_headings_in(block) or block.end > span.end else block


def _sections(document: Document, span: Span, is_known: FieldNamePredicate) -> Iterator[Field]:
    """The value is the section's first paragraph, and the span is all of the section."""
    headings = document.find_headings_in(span)
    for heading, following in zip(headings, [*headings[1:], None], strict=False):
        name, _, said = heading.text.partition(":")
        if not is_known(name := normalize_name(name.lstrip("0123456789. "))):
            continue
        end = document.source.find_line_start(following.start) if following else span.end
        blocks = [
            one
            for one in find_spans_within(document.blocks, Span(heading.end, end))
            if document.prose[slice(*one)].strip()
        ]
        label = Span(heading.start, heading.end)
        if said.strip():
            label = Span(heading.start, document.prose.index(":", heading.start))
            blocks = [Span(label.end + 1, heading.end)]
        blocks = blocks or [Span(heading.end, heading.end)]
        yield Field(
            name,
            label,
            (_value(document, *blocks[0]),),
            (Span(blocks[0].start, blocks[-1].end),),
            "section",
            render_multiline,
        )


def _tables(document: Document, span: Span, is_known: FieldNamePredicate) -> Iterator[Field]:
    """A table of `| Status | Accepted |`, or one with the names in its head and a single row."""
    for table in document.find_tables_in(span):
        pairs = [row.cells for row in (table.head, *table.rows) if len(row.cells) == 2]
        across = list(zip(table.head.cells, table.rows[0].cells, strict=False)) if len(table.rows) == 1 else []
        names = {normalize_name(render_one_line(cell.raw)) for cell in table.head.cells}
        if across and sum(map(is_known, names)) > 1:
            pairs = list(across)
        elif len(table.head.cells) != 2 or (names & {"meaning", "description", "count"} and "status" in names):
            continue
        for label, cell in pairs:
            if is_known(name := normalize_name(render_one_line(label.raw).rstrip(":"))):
                yield Field(name, label.span, (cell.raw,), (cell.span,), "cell", render_multiline)


def _own_cells(document: Document, opening: DetectedEntry) -> Iterator[Field]:
    table = document.tables[bisect_left(document.tables, opening.span.start, key=lambda one: one.span.end)]
    row: TableRow = table.rows[bisect_left(table.rows, opening.span.start, key=lambda one: one.span.start)]
    for label, cell in zip(table.head.cells, row.cells, strict=False):
        if cell.start != opening.heading.start:
            yield Field(
                normalize_name(render_one_line(label.raw)),
                label.span,
                (cell.raw.replace("\\|", "|"),),
                (cell.span,),
                "cell",
                render_multiline,
            )


def find_yaml_fence(document: Document, opening: DetectedEntry) -> CodeFence | None:
    """A YAML block directly under a heading."""
    index = bisect_left(document.fences, opening.heading.end, key=lambda fence: fence.span.start)
    for fence in document.fences[index : index + 1] if opening.heading.level else ():
        is_yaml = fence.is_closed and fence.info.lower() in ("yaml", "yml")
        between = Span(opening.heading.end, fence.span.start)
        if is_yaml and between.end < opening.span.end and not document.prose[slice(*between)].strip():
            return fence
    return None


def recover_yaml_fields(document: Document, span: Span) -> Iterator[Field]:
    """Of a header that cannot be read whole, each key that can be read by itself."""
    for key in _A_YAML_KEY.finditer(document.source.text, *span):
        with suppress(CheckError):
            yield from read_yaml_fields(document, Span(*key.span()))


def read_yaml_fields(document: Document, span: Span) -> list[Field]:
    source, fields = document.source, {}
    header = read_yaml(source, span)
    if header.value and not isinstance(header.value, dict):
        hint = "write lines of `name: value`, or put a sentence between the heading and a sample"
        raise CheckError(
            "a YAML block directly under an entry's heading is its header, but this has no keys",
            hint,
            source.to_place(header.span.start),
        )
    for key, pair in header.value.items() if isinstance(header.value, dict) else ():
        name = normalize_name(re.sub("(?<=ed)By$", " by", key))
        if name in fields:
            raise CheckError(
                f"the key `{key}` is repeated", "keep one, or give it a list", source.to_place(pair.key_span.start)
            )
        scalars = list(_scalars(pair.node)) or [YamlNode("", pair.node.span)]
        values = tuple(_escaped(str(scalar.value)) for scalar in scalars)
        fields[name] = Field(
            name, pair.key_span, values, tuple(scalar.span for scalar in scalars), "yaml", render_multiline
        )
    return list(fields.values())


def _escaped(text: str) -> str:
    """Markdown that shows this text."""
    return re.sub(r"([*_`\[\]<&\\])", r"\\\1", text)


def _scalars(node: YamlNode) -> Iterator[YamlNode]:
    if isinstance(node.value, str):
        yield node
    else:
        for child in node.value if isinstance(node.value, list) else (pair.node for pair in node.value.values()):
            yield from _scalars(child)
