"""Escape a user's text, so that it is shown as text and cannot become a part of the record's structure."""

import re
from collections.abc import Iterable

from tallymark.syntax.labels import RELATION_VERB_OR_IMPERATIVE, is_commonest_verb, is_everyday_verb
from tallymark.util.regexes import lazy_regex

# Text that is kept as it is.

# A code span: `make test`, with its backticks
_CODE_SPAN_PATTERN = r"(?<!`)(?P<ticks>`++)[^\n]+?(?<!`)(?P=ticks)(?!`)"
# A character that is already escaped: `\*`
_ESCAPED_CHARACTER_PATTERN = r"\\[^\w\s]"
# A fenced code block that is closed: "~~~sh\nmake\n~~~"
_FENCED_BLOCK_PATTERN = r"^ {0,3}(?P<fence>```++|~~~++)[^\n`]*+\n(?:[^\n]*+\n)*? {0,3}(?P=fence)[`~]*[ \t]*$"
# An indented code block: the last line of "Run:\n\n    make"
_INDENTED_BLOCK_PATTERN = r"(?<=\n\n)(?:(?: {4}|\t)[^\n]*+\n?)++"

# Text that is escaped.

# The `<` that opens `<div>` or `<<<<<<<`, but not the one that opens `<https://example.com>`
_TAG_START_PATTERN = r"<(?=[A-Za-z/!?]|<{6})(?!https?://[^\s<>]+>)"
# The `<` that opens `<https://example.com>`
_AUTOLINK_START_PATTERN = r"<(?=\S+>)"
# A tag's `<`, the backslash of `\*`, a backtick, the `]` of `[a](b)`, the `&` of `&amp;`, or the `#` of `Title #`
_INLINE_MARKUP_PATTERN = rf"{_TAG_START_PATTERN}|\\(?![\w ])|`|\](?=[(\[])|&(?=#?\w+;)|(?<= )#(?=#*$)"
# The marks of `*a*`, `~a~` and `_a_`, but not the underscore of `a_b`
_EMPHASIS_PATTERNS = {"*": r"\*", "~": "~", "_": r"(?<![^\W_])_|_(?![^\W_])"}
# The `**` that opens `**Status:**`
_BOLD_FIELD_START_PATTERN = r"(?:\*\*\*?|__)(?=[^\s*:][^*:\n]{0,79}?(?::|(?:\*\*|__) ?:))"
# The position where a line's text starts, also after up to three spaces, `- ` or `> `
_LINE_START_PATTERN = r"(?:^|(?<=^ )|(?<=^  )|(?<=^   )|(?<=^[-*+>] ))"
# The opening of `## Heading`, `---`, `>>>>>>>`, a code fence or `[label]: url`
_BLOCK_START_PATTERN = r"#(?=#*(?:\s|$))|[-=](?=[-=]*[ \t]*$)|[>|](?=[>|]{6})|```+|~(?=~~)|\[(?=[^\]\n]{1,999}\]:)"

# A control character other than a tab or LF, a line separator, a direction override or a surrogate: "\x1b"
_CONTROL_CHARACTER = lazy_regex("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# The verb of a relation at the start of a word: `supersedes`, `Amended by` or `Amend`
_RELATION_WORD = lazy_regex(rf"(?<![^\W_]){RELATION_VERB_OR_IMPERATIVE.pattern}")
# What may be an id, directly after a verb: ` D2`, `: ADR 2`, ` [`. The group `mark` is a colon or a dash after it.
_ID_AFTER_VERB = lazy_regex(
    r"(?P<colon>[*_ ]*:)?[*_ ]*(?:\[|(?:[A-Z]+[- ]?#?|(?i:decision |entry |adr.))?[0-9][\w-]*)"
    r"(?P<mark>.*?(?:[:–—]| - ))?"
)
# A sign that a text names an entry: the digit of `E1`, or the `](` of a link
_DIGIT_OR_LINK = lazy_regex(r"[0-9]|\]\(")
# A YAML value that needs no quotes: `high (see docs/outage.md)`
_PLAIN_YAML_SCALAR = lazy_regex(r"\w[\w .,;()/-]*")
# How many characters after a verb an id is looked for. The reader of relations looks no further.
_MAX_ID_DISTANCE = 600


def escape_control_characters(text: str) -> str:
    """Return the text with LF line ends, and with each control character written as its Python escape."""
    text = re.sub("\r\n?", "\n", text)
    return _CONTROL_CHARACTER.sub(lambda match: ascii(match[0])[1:-1], text)


def to_single_line(text: str) -> str:
    """Return the text with its control characters escaped, and one space for each run of whitespace."""
    return re.sub("[ \t\n]+", " ", escape_control_characters(text)).strip()


def escape_matches(text: str, markup_pattern: str, *, skip_pattern: str = _CODE_SPAN_PATTERN) -> str:
    """Put a backslash before each character that `markup_pattern` matches, except inside matches of `skip_pattern`."""
    pattern = re.compile(rf"(?P<kept>{skip_pattern})|{markup_pattern}", re.DOTALL | re.MULTILINE)
    return pattern.sub(lambda match: match["kept"] or "".join(f"\\{character}" for character in match[0]), text)


def escape_markdown(text: str) -> str:
    """Return one line of Markdown that shows the text as it was typed. Code spans stay code spans."""
    # A mark that occurs only once cannot form emphasis.
    emphasis_patterns = [pattern for mark, pattern in _EMPHASIS_PATTERNS.items() if text.count(mark) > 1]
    markup_pattern = "|".join([_INLINE_MARKUP_PATTERN, _AUTOLINK_START_PATTERN, *emphasis_patterns])
    return escape_matches(to_single_line(text), markup_pattern)


def sanitize_inline(text: str) -> str:
    """Return the text as one line that keeps its emphasis, code and links, but has HTML and bold fields escaped."""
    return escape_matches(
        to_single_line(text),
        rf"{_TAG_START_PATTERN}|\\$|`|{_BOLD_FIELD_START_PATTERN}",
        skip_pattern=f"{_ESCAPED_CHARACTER_PATTERN}|{_CODE_SPAN_PATTERN}",
    )


def quote_if_relation(markdown: str) -> str:
    """Put the text in double quotes if it could be read as stating a relation, as `supersedes E1` could."""
    if not any(map(_may_state_relation, _RELATION_WORD.finditer(markdown))):
        return markdown
    single_quoted = re.sub('["“”]', "'", markdown)
    return f'"{single_quoted}"'


def _may_state_relation(verb: re.Match[str]) -> bool:
    """Tell whether an entry may be named after a verb. `Replace S3 soon` and `It overrides port 80` name none."""
    text = verb.string[verb.end() : verb.end() + _MAX_ID_DISTANCE]
    id = _ID_AFTER_VERB.match(text)
    if verb["imperative"] is not None:
        return id is not None and (not is_everyday_verb(verb[0]) or bool(id["colon"] or id["mark"]))
    if is_commonest_verb(verb[0]) and not id and ":" not in text:
        return False
    return _DIGIT_OR_LINK.search(text) is not None


def escape_table_cell(markdown: str) -> str:
    """Escape each pipe, which would otherwise end the cell."""
    return markdown.replace("|", "\\|")


def to_yaml_scalar(text: str) -> str:
    """Return the text as a one-line YAML value, in quotes if it has special characters."""
    import json

    line = to_single_line(text)
    return line if _PLAIN_YAML_SCALAR.fullmatch(line) else json.dumps(line, ensure_ascii=False)


def sanitize_prose(text: str, field_names: Iterable[str]) -> str:
    """Escape the headings, fields, HTML and link definitions in a text. Keep paragraphs, lists and closed code blocks.

    A line such as `Cause: the clock` is kept too, unless its normalized name is among `field_names`.
    """
    code_block_pattern = f"{_FENCED_BLOCK_PATTERN}|{_INDENTED_BLOCK_PATTERN}"
    names_pattern = "|".join(re.escape(name).replace(r"\ ", "[-_ ]") for name in field_names)
    # The `Status` of `Status: open`, or the `**Status` of `**Status.** open`. A backslash is put after it.
    label_pattern = rf"{_LINE_START_PATTERN}[*_]{{0,2}}(?i:{names_pattern})(?=:|\.(?:\*\*|__))"
    code_or_label = re.compile(f"(?P<kept>{code_block_pattern})|{label_pattern}", re.MULTILINE)
    text = code_or_label.sub(lambda match: match["kept"] or f"{match[0]}\\", text)
    return escape_matches(
        text,
        f"{_TAG_START_PATTERN}|{_LINE_START_PATTERN}(?:{_BLOCK_START_PATTERN}|{_BOLD_FIELD_START_PATTERN})",
        skip_pattern=f"{code_block_pattern}|{_ESCAPED_CHARACTER_PATTERN}|{_CODE_SPAN_PATTERN}",
    )


def choose_fence(text: str, character: str = "`") -> str:
    """Return a fence of backticks or tildes that nothing in the text can close."""
    longest_run = max(map(len, re.findall(f"{character}+", text)), default=0)
    return character * max(3, longest_run + 1)


def to_code_block(text: str) -> str:
    """Return the text in a fenced code block that is indented by one space.

    The indent is not rendered, and it keeps a search such as `grep '^### '` from matching the block's lines.
    """
    fence = choose_fence(text)
    lines = [f"{fence}text", *text.split("\n"), fence]
    return "\n".join(f" {line}" if line else "" for line in lines)
