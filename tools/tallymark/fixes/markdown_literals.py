"""Markdown that shows some text, and means nothing else."""

import re
from collections.abc import Iterable

from tallymark.syntax.labels import RELATION_VERB
from tallymark.util.regexes import lazy_regex

_CODE = r"(?<!`)(?P<ticks>`++)[^\n]+?(?<!`)(?P=ticks)(?!`)"
_ESCAPE = r"\\[^\w\s]"
_TAG = r"<(?=[A-Za-z/!?]|<{6})(?!https?://[^\s<>]+>)"
_MARKUP = rf"{_TAG}|\\(?![\w ])|`|\](?=[(\[])|&(?=#?\w+;)|(?<= )#(?=#*$)"
_EMPHASIS = {"*": r"\*", "~": "~", "_": r"(?<![^\W_])_|_(?![^\W_])"}
_FIELD = r"(?:\*\*\*?|__)(?=[^\s*:][^*:\n]{0,79}?(?::|(?:\*\*|__) ?:))"
_FENCE = r"^ {0,3}(?P<fence>```++|~~~++)[^\n`]*+\n(?:[^\n]*+\n)*? {0,3}(?P=fence)[`~]*[ \t]*$"
_INDENTED = r"(?<=\n\n)(?:(?: {4}|\t)[^\n]*+\n?)++"
_LINE_START = r"(?:^|(?<=^ )|(?<=^  )|(?<=^   )|(?<=^[-*+>] ))"
_STRUCTURE = r"#(?=#*(?:\s|$))|[-=](?=[-=]*[ \t]*$)|[>|](?=[>|]{6})|```+|~(?=~~)|\[(?=[^\]\n]{1,999}\]:)"
_CONTROL = lazy_regex("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def escape_control_characters(text: str) -> str:
    """With LF line ends, and each control character spelled out."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], re.sub("\r\n?", "\n", text))


def to_single_line(text: str) -> str:
    return re.sub("[ \t\n]+", " ", escape_control_characters(text)).strip()


def escape_matches(text: str, markup: str, *, skip_pattern: str = _CODE) -> str:
    """With a backslash before each character that `markup` matches, apart from those in code spans."""
    pattern = re.compile(rf"(?P<kept>{skip_pattern})|{markup}", re.DOTALL | re.MULTILINE)
    return pattern.sub(lambda match: match["kept"] or "".join(f"\\{character}" for character in match[0]), text)


def escape_markdown(text: str) -> str:
    """One line that shows as it was typed. Code spans stay code spans."""
    paired = (pattern for mark, pattern in _EMPHASIS.items() if text.count(mark) > 1)
    return escape_matches(to_single_line(text), "|".join([_MARKUP, r"<(?=\S+>)", *paired]))


def sanitize_inline(text: str) -> str:
    """One line that keeps its emphasis, code and links, but can hold no HTML and no field of its own."""
    return escape_matches(to_single_line(text), rf"{_TAG}|\\$|`|{_FIELD}", skip_pattern=rf"{_ESCAPE}|{_CODE}")


def quote_if_relation(markdown: str) -> str:
    """In quotes, if it could be read as the end of a relation."""
    verb = re.search(rf"(?<![^\W_]){RELATION_VERB.pattern}", markdown)
    names_one = verb and re.search(r"[0-9]|\]\(", markdown[verb.end() :])
    return '"{}"'.format(re.sub('["“”]', "'", markdown)) if names_one else markdown


def escape_table_cell(markdown: str) -> str:
    return markdown.replace("|", "\\|")


def to_yaml_scalar(text: str) -> str:
    import json

    line = to_single_line(text)
    return line if re.fullmatch(r"\w[\w .,;()/-]*", line) else json.dumps(line, ensure_ascii=False)


def sanitize_prose(text: str, fields: Iterable[str]) -> str:
    """Paragraphs, lists and closed code blocks as they are, with no heading, field, HTML or link definition.

    A line such as `Cause: the clock` stays as it is, unless it has the folded name of one of these `fields`.
    """
    names = "|".join(re.escape(name).replace(r"\ ", "[-_ ]") for name in fields)
    text = re.compile(
        rf"(?P<kept>{_FENCE}|{_INDENTED})|{_LINE_START}[*_]{{0,2}}(?i:{names})(?=:|\.(?:\*\*|__))", re.MULTILINE
    ).sub(lambda match: match["kept"] or f"{match[0]}\\", text)
    return escape_matches(
        text,
        rf"{_TAG}|{_LINE_START}(?:{_STRUCTURE}|{_FIELD})",
        skip_pattern=rf"{_FENCE}|{_INDENTED}|{_ESCAPE}|{_CODE}",
    )


def to_code_block(text: str) -> str:
    """A code block. Its indent does not show, and keeps its lines from a `grep '^### '`."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return "\n".join(f" {line}" if line else "" for line in (f"{fence}text", *text.split("\n"), fence))
