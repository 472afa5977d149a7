"""Count the items of the list that a number introduces.

This works on lines of text and not on a parsed document, because it runs on every old version of a document.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, takewhile

from tallymark.util.regexes import lazy_regex

_MAX_LINES = 2000
_MAX_LINE_LENGTH = 2000
_MAX_INTRODUCTION_LENGTH = 200

_LINE = lazy_regex(r".+")
# Matches `- `, `2. `, `**2. `, `2-4. ` or `### 2. `, at the start of an item.
_ITEM_START = lazy_regex(
    r"(?P<indent>[ \t>]*+)(?:(?P<bullet>[-*+•]) |"
    r"(?:#+ |\*\*)*(?P<number>[0-9]{1,4})(?:[-–](?P<last>[0-9]{1,4}))?[.):] )"
)
# Matches the `## ` of a heading.
_HEADING_START = lazy_regex(r"(#{1,6}) ")
# Matches the second line of a table, such as `| --- | :-: |`.
_TABLE_DELIMITER = lazy_regex(r"[ \t>]*+\|?(?: *+:?-++:? *+\|)++(?: *+:?-++:? *+)?$")
# Matches the end of a sentence that is followed by another, such as `. T`.
_SENTENCE_BREAK = lazy_regex(r"[.!?;]\**\s+\S")
# Matches the end of the text before a number that points at a list, such as `the following `.
_POINTS_AT_LIST = lazy_regex(r"(?i)\b(?:following|these) \**\Z")
# Matches a list straight after a noun, such as ` (a, b and c)` or `: a, b and c.`.
_INLINE_LIST = lazy_regex(
    r"\**(?: \((?P<bracketed>(?:[^()\n]|\([^()\n]*\))+)\)|(?::| —| –| -)\** (?P<rest>(?:[^.\n]|\.\S)+)(?:\.|$))"
)
# Matches a remark in brackets or a code span, whose commas separate no items.
_NESTED_TEXT = lazy_regex(r"`[^`]*`|\([^()]*\)")
# Matches `, `, `, and ` or ` or `.
_ITEM_SEPARATOR = lazy_regex(r",\s+(?:and |or )?| and | or ")
# Matches `...`, `etc` or `e.g.`, which show that a list is not complete.
_INCOMPLETE_LIST = lazy_regex(r"\.\.\.|…|\b(?:etc|e\.g|more|others|including|such as)\b")


def count_introduced_items(text: str, number_start: int, noun_end: int) -> int | None:
    """Return the size of the list or table that a count introduces, or None if it introduces none.

    The offsets are those of the count's number and of the end of its noun.
    """
    before = text[max(0, number_start - _MAX_LINE_LENGTH) : number_start].rpartition("\n")[2]
    lines = text[noun_end : noun_end + _MAX_LINE_LENGTH].split("\n")
    if inline_size := _count_inline_items(lines[0]):
        return inline_size
    heading = _HEADING_START.match(before)
    paragraph_size = 1 if heading else _measure_paragraph(lines)
    after = " ".join(lines[:paragraph_size]).rstrip("*_ ")
    is_last_sentence = len(after) <= _MAX_INTRODUCTION_LENGTH and not _SENTENCE_BREAK.search(after)
    if not (heading or _POINTS_AT_LIST.search(before[-20:]) or (is_last_sentence and after.endswith(":"))):
        return None
    following = _iter_filled_lines(text, noun_end + sum(len(line) + 1 for line in lines[:paragraph_size]))
    own_item = None if heading else _ITEM_START.match(before)
    min_indent = len(own_item["indent"]) + 1 if own_item else 0
    return _count_block_items(following, min_indent, heading_level=len(heading[1]) if heading else 0) or None


def _count_inline_items(text: str) -> int | None:
    match = _INLINE_LIST.match(text)
    if not match:
        return None
    items_text = _NESTED_TEXT.sub("x", match["bracketed"] or match["rest"])
    items = _ITEM_SEPARATOR.split(items_text)
    is_list_of_names = all(0 < len(item.split()) <= 3 for item in items)
    if len(items) < 2 or not is_list_of_names or _INCOMPLETE_LIST.search(items_text):
        return None
    return len(items)


def _measure_paragraph(lines: Sequence[str]) -> int:
    """Return how many of the lines belong to the paragraph that the first one is in."""
    for index, line in enumerate(lines[1:], 1):
        if not line.strip() or _ITEM_START.match(line) or line.lstrip().startswith(("|", "#", "```")):
            return index
    return len(lines)


def _iter_filled_lines(text: str, start: int) -> Iterator[str]:
    """Iterate over the lines from an offset on that are not blank, up to the limit."""
    lines = (line[0] for line in _LINE.finditer(text, start))
    return islice(filter(str.strip, lines), _MAX_LINES)


def _count_block_items(lines: Iterator[str], min_indent: int, heading_level: int) -> int:
    """Count the items of the list, table, code block or run of headings that the lines start with."""
    first_line = next(lines, "")
    second_line = next(lines, "")
    all_lines = chain(filter(None, [first_line, second_line]), lines)
    first_heading = _HEADING_START.match(first_line)
    first_level = len(first_heading[1]) if first_heading else 0
    if first_item := _ITEM_START.match(first_line):
        indent = len(first_item["indent"])
        if indent < min_indent:
            return 0
        if first_item["bullet"]:
            return _count_bullets(all_lines, indent)
        return _count_numbered_items(all_lines, indent, ending_level=first_level or 6)
    if _TABLE_DELIMITER.match(second_line):
        return _count_table_rows(lines)
    if first_line.lstrip().startswith("```"):
        return _count_commands(islice(all_lines, 1, None))
    return _count_headings(all_lines, first_level) if first_level > heading_level else 0


def _count_bullets(lines: Iterable[str], indent: int) -> int:
    count = 0
    for line in lines:
        item = _ITEM_START.match(line)
        if item and item["bullet"] and len(item["indent"]) == indent:
            count += 1
        elif len(line) - len(line.lstrip(" \t>")) <= indent:
            break
    return count


def _count_numbered_items(lines: Iterable[str], indent: int, ending_level: int) -> int:
    """Count the items of a numbered list, up to a heading of the ending level or above.

    Paragraphs may stand between the items, if the numbers go on after those.
    """
    count = 0
    last_number = None
    is_interrupted = False
    for line in _drop_code_blocks(lines):
        item = _ITEM_START.match(line)
        if item and item["number"] and len(item["indent"]) == indent:
            number = int(item["number"])
            if is_interrupted and last_number is not None and number != last_number + 1:
                break
            last_number = int(item["last"] or number)
            count += max(1, last_number - number + 1)
            is_interrupted = False
        elif (heading := _HEADING_START.match(line)) and len(heading[1]) <= ending_level:
            break
        elif len(line) - len(line.lstrip(" \t>")) <= indent:
            is_interrupted = True
    return count


def _count_table_rows(lines: Iterable[str]) -> int:
    """Count the rows up to the end of the table, or up to the head of another one."""
    count = 0
    for line in takewhile(lambda line: "|" in line, lines):
        if _TABLE_DELIMITER.match(line):
            return count - 1
        count += 1
    return count


def _count_commands(lines: Iterable[str]) -> int:
    """Count the lines of a code block that are not comments, and do not go on in the next line."""
    count = 0
    for line in lines:
        if line.lstrip().startswith("```"):
            break
        if not line.lstrip().startswith("#") and not line.endswith("\\"):
            count += 1
    return count


def _count_headings(lines: Iterable[str], level: int) -> int:
    count = 0
    for line in _drop_code_blocks(lines):
        heading = _HEADING_START.match(line)
        if heading and len(heading[1]) < level:
            break
        if heading and len(heading[1]) == level:
            count += 1
    return count


def _drop_code_blocks(lines: Iterable[str]) -> Iterator[str]:
    is_in_block = False
    for line in lines:
        if line.lstrip().startswith("```"):
            is_in_block = not is_in_block
        elif not is_in_block:
            yield line
