"""Edit the template of an index line, which is its text with a placeholder for each part, such as the title."""

import re
from collections.abc import Container

from tallymark.model.document import Span
from tallymark.util.regexes import lazy_regex

# Characters from the private use area stand for the parts of a line while it is taken apart.
LINK_START, LINK_END, TITLE, ID, PATH, STATUS, DATE, SUMMARY = map(chr, range(0xE000, 0xE008))
PLACEHOLDER = lazy_regex("[\ue000-\ue007]")
# A run of text that is none of those parts, from its first word to its last: the `old (v2)` of ` — old (v2)`
_OTHER_WORDS = lazy_regex(
    r"[^\s\ue000-\ue007*_`~:;,.·|–—()\[\]/-](?:[^\ue000-\ue007]*[^\s\ue000-\ue007*_`:;,·|–—(\[/-])?"
)
# What is left where a part was dropped, and is marked by NUL: ` — *(NUL)*`, `, NUL` or the `NUL: ` that opens a line
_EMPTY_BRACKETS = lazy_regex(r"\(\0[\0,;: ]*\)?|\[\0\]|(\*\*|__|[*_`])\0\1")
_LEADING_GAP = lazy_regex(r"(^|[\ue000(])\0[\0\s:;,.·–—-]*")
_TRAILING_GAP = lazy_regex(r"(?<![\s:;,·–—-])[\s:;,·–—-]*+\0\.?")
# The marks that open a remark at the end of a text: ` _(`
_OPENING_MARKS = lazy_regex(r" [*_`(\[]++$")
# The dash or the colon that ends `** — `
_SUMMARY_SEPARATOR = lazy_regex("[-–—:] *$")
# The innermost pair of brackets: `(a)`
_BRACKET_PAIR = lazy_regex(r"\([^()\[\]]*\)|\[[^()\[\]]*\]")
# A bracket, or two parts that run into each other
_BROKEN_MARKUP = lazy_regex(r"[()\[\]]|[\ue002-\ue007]\ue001?\ue000?[\ue002-\ue007]")
_LETTER = lazy_regex(r"[^\W\d_]")


def unwrap_link(text: str, span: Span, start_mark: str, end_mark: str) -> str:
    """Replace the brackets and the target of a link with two marks. An image or a bare URL leaves no words."""
    link = text[span.start : span.end]
    rest = text[span.end :]
    label = ""
    if link.lower().startswith("<a "):
        label, _, rest = rest.partition("</a>")
    elif link.startswith("[") and not link.startswith("[!["):
        label = link[1 : max(link.rfind("]("), link.rfind("][")) if link.endswith(")") or "][" in link else -1]
    elif not start_mark:
        label = "\0"
    return f"{text[: span.start]}{start_mark}{label}{end_mark}{rest}"


def is_in_link(text: str, placeholder: str) -> bool:
    return placeholder in text.partition(LINK_START)[2].partition(LINK_END)[0]


def is_name_cell(text: str) -> bool:
    return any(placeholder in text for placeholder in (LINK_START, ID, PATH, TITLE))


def mark_title(text: str) -> str:
    """Take the first words in a link, or else the first words at all, for a title in other words."""
    runs = [match for match in _OTHER_WORDS.finditer(text) if _LETTER.search(match[0])]
    runs_in_link = [match for match in runs if text.find(LINK_START) < match.start() < text.find(LINK_END)]
    match = next(iter(runs_in_link or runs), None)
    return text[: match.start()] + TITLE + text[match.end() :] if match else text


def mark_title_cell(text: str) -> str:
    marked = text if TITLE in text else mark_title(text)
    return marked if TITLE in marked else TITLE


def mark_summary(text: str) -> str:
    """Take the words that end a line, after a dash or a colon, for a summary of the entry."""
    start = max(text.rfind(placeholder) for placeholder in (TITLE, LINK_END, STATUS, DATE)) + 1
    match = _OTHER_WORDS.search(text, start)
    if not match or not _SUMMARY_SEPARATOR.search(text, start, match.start()):
        return text
    return text[: match.start()] + SUMMARY


def drop_other_words(template: str, empty_parts: Container[str]) -> str:
    """Remove all the words of a template, and the placeholders for which there is no value."""
    text = _OTHER_WORDS.sub(_drop_words, _drop_description(template))
    return _close_gaps(PLACEHOLDER.sub(lambda match: "\0" if match[0] in empty_parts else match[0], text))


def _drop_description(text: str) -> str:
    """Cut a template at the first other words after the entry's name. A later date or status belongs to them."""
    name_end = max(text.rfind(placeholder) for placeholder in (LINK_END, TITLE, ID, PATH, SUMMARY)) + 1
    words = _OTHER_WORDS.search(text, name_end)
    return _OPENING_MARKS.sub("", text[: words.start()]) + "\0" if words else text


def _drop_words(words: re.Match[str]) -> str:
    """Return the NUL that marks dropped words, and their last bracket if it closes one that was opened before them."""
    text = words[0]
    is_closing = text[-1] in ")]" and text.count(")") + text.count("]") > text.count("(") + text.count("[")
    return f"\0{text[-1]}" if is_closing else "\0"


def _close_gaps(text: str) -> str:
    """Remove the NUL that marks each dropped part, with the punctuation that set it off."""
    count = 1
    while count:
        text, count = _EMPTY_BRACKETS.subn("\0", text)
    text = _TRAILING_GAP.sub("", _LEADING_GAP.sub(r"\1", text))
    for mark in ("**", "`"):  # Its other half may have been among the dropped words.
        if text.count(mark) % 2:
            text = "".join(text.rsplit(mark, 1))
    return text.strip()


def is_well_formed(template: str) -> bool:
    """Tell whether a template's brackets are in pairs, its link is whole, and its parts are set off from each other."""
    is_link_whole = template.count(LINK_START) == template.count(LINK_END)
    count = 1
    while count:
        template, count = _BRACKET_PAIR.subn(" ", template)
    return is_link_whole and not _BROKEN_MARKUP.search(template)
