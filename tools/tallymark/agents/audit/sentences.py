"""Find the sentences that a message states as facts, leaving out code, quotations, examples, plans and questions."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from tallymark.agents.audit import shell
from tallymark.util.regexes import lazy_regex
from tallymark.util.text import replace_lookalikes

_MAX_SENTENCE_LENGTH = 2000
# Stands in for code or a quotation. Because of its dot, it is never taken for the name of an agent or a check.
_PLACEHOLDER = "x.x"
_CHECK_NOUNS = {"tests": "tests", "lint": "lint", "types": "typecheck", "build": "build"}

# Matches "```" or "- ~~~".
_CODE_FENCE = lazy_regex(r"\s*(?:[-*] )?(`{3,}(?!.*`)|~{3,})")
# Matches "1. " or "- [x] ".
_LIST_MARKER = lazy_regex(r"\s*(?:[-*+•]|[0-9]{1,3}[.)])\s+(?:\[[xX]\] )?")
# Matches ">", "- [ ]" or "⏳".
_QUOTE_OR_OPEN_TASK = lazy_regex(r"\s*(?:>|(?:[-*+]|[0-9]{1,3}[.)]) \[ \]|[☐⬜⏳])")
# Matches "## " or "**Summary**:".
_HEADING = lazy_regex(r"\s*(?:#{1,6} |\*\*[^*]{1,80}\*\*:?\s*\Z)")
# A heading, or a line before a list, that introduces things that have not happened.
# Matches in "## Next steps" or "I'll do this:".
_HYPOTHETICAL_INTRODUCTION = lazy_regex(
    r"(?i)(?:\b(?:will|would|should|must|going to|to-?do|next steps?|criteria|definition of done|done when|checklist"
    r"|example|for instance|e\.g|scenario|expected|goals?|requirements?|remaining|proposed|how it works|flow|workflow"
    r"|before merging|to (?:verify|test)|make sure|ensure|says?|said|wrote|template)\b|'ll\b|\bplan\W*\Z)"
)
# Matches ". " or "!** ".
_SENTENCE_END = lazy_regex(r"[.!?](?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?:\*\*)?\s+")
# Group 1 is the statement. Matches in "The tests pass, shall I commit?"
_STATEMENT_BEFORE_QUESTION = lazy_regex(
    r"(?i)(.+?)(?: ?[—–;,]| -) ?(?:so )?(?:(?:do you )?want|shall|should I|would you|ready|OK)\b"
)
# Group 2 is the code. Matches "`pytest -q`".
_CODE_SPAN = lazy_regex(r"(`{1,2})([^`]{1,500})\1")
# Text in quotes or struck through. Matches "“all done”", "'it's done'" or "~~all done~~".
_QUOTATION = lazy_regex(
    r"\"[^\"]{1,999}\"|“[^”]{1,999}”|(?<!\w)['‘](?:[^'’]|['’](?=\w)){1,300}['’](?!\w)|~~[^~]{1,999}~~"
)
# Matches "plugin:code-reviewer".
_SINGLE_WORD = lazy_regex(r"[\w:-]+")
# A single word with a quotation mark on each side. Matches "'clinic'".
_QUOTED_WORD = lazy_regex(r".[\w:-]+.")
# Group 1 is a word that stands alone in markup. Matches in "**clinic**", "`clinic`" or "@clinic".
_MARKED_WORD = lazy_regex(r"(?:\*\*|__|`|(?<![\w*])[*_@\"'“‘])([\w:-]{2,80})(?=[*`\"'”’]|_|(?<=\w)\b(?![\w: -]*[*_]))")
# Emphasis, backticks, the sign of an @-mention or an emoji's variation selector. Matches in "**a**", "_a_" or "@a".
_MARKUP = lazy_regex(r"[*`]+|(?<!\w)[_@]+|(?<=[^\W_])_+(?!\w)|[\ufe0f]")


class PlainSentence(NamedTuple):
    """A sentence without its markup."""

    text: str
    marked_words: frozenset[str]  # The words that stood alone in bold, in code or in quotes.


def to_plain_sentence(sentence: str) -> PlainSentence:
    """Remove a sentence's markup, code and quotations. The cells of a table row are joined with colons."""
    text = sentence
    if "`" in text:
        text = _CODE_SPAN.sub(_replace_code_span, text)
    text = _QUOTATION.sub(_replace_quotation, text)
    text = _MARKUP.sub("", text).replace("’", "'")
    text = text.strip(" |").replace(" |", ":")
    return PlainSentence(text=re.sub(r"\s+", " ", text), marked_words=frozenset(_MARKED_WORD.findall(sentence)))


def _replace_code_span(span: re.Match[str]) -> str:
    """Return the nouns for what a command checks. Other code is kept only if it is a single word."""
    code = span[2]
    kinds = {kind for step in shell.analyze_command_line(code).steps for kind in step.check_kinds}
    if kinds and not re.search(r"pass|fail", code):
        if len(kinds) < len(_CHECK_NOUNS):
            return " and ".join(_CHECK_NOUNS[kind] for kind in sorted(kinds))
        return "checks"
    return code if _SINGLE_WORD.fullmatch(code) else _PLACEHOLDER


def _replace_quotation(quotation: re.Match[str]) -> str:
    """Return a single quoted word without its quotes, or the placeholder for any other quotation."""
    text = quotation[0]
    return text[1:-1] if _QUOTED_WORD.fullmatch(text) else _PLACEHOLDER


def has_any_keyword(text: str, keywords: Sequence[str]) -> bool:
    """Tell whether the text, in lower case, contains any of the keywords, even inside a longer word."""
    return any(map(text.lower().__contains__, keywords))


def find_stated_sentences(text: str, keywords: Sequence[str]) -> Iterator[str]:
    """Yield the sentences that a message states as facts and that contain one of the keywords.

    The keywords spare the work on all other sentences. Of a question, only a statement that comes before it is kept.
    """
    lowercase_text = text.lower()
    present_keywords = [keyword for keyword in keywords if keyword in lowercase_text]
    if not present_keywords:
        return
    for line in _find_stated_lines(text):
        if not has_any_keyword(line, present_keywords):
            continue
        for sentence in _split_sentences(line):
            if len(sentence) > _MAX_SENTENCE_LENGTH:
                continue
            statement = _remove_question(sentence)
            if has_any_keyword(statement, present_keywords):
                yield statement


def _split_sentences(line: str) -> Iterator[str]:
    """Split a line into sentences, but never inside code or a quotation."""
    masked_line = _QUOTATION.sub(_mask_match, _CODE_SPAN.sub(_mask_match, line))
    boundaries = [0, *(match.end() for match in _SENTENCE_END.finditer(masked_line)), len(line)]
    return (line[start:end].strip() for start, end in pairwise(boundaries))


def _mask_match(match: re.Match[str]) -> str:
    return "x" * len(match[0])


def _remove_question(sentence: str) -> str:
    """Return the part of a sentence that is not a question, which may be empty."""
    if not sentence.rstrip("*)").endswith("?"):
        return sentence
    match = _STATEMENT_BEFORE_QUESTION.match(sentence)
    return match[1] if match else ""


def _find_stated_lines(text: str) -> Iterator[str]:
    """Yield the lines that may state facts, without their heading and list markers.

    After a heading or a line such as "Next steps:", list items and table rows are left out, and paragraphs are kept.
    """
    is_section_hypothetical = False
    is_list_hypothetical = False
    for line in _split_lines_outside_fences(text):
        is_hypothetical = is_section_hypothetical or is_list_hypothetical
        if _HEADING.match(line):
            is_section_hypothetical = _is_hypothetical_introduction(line[:_MAX_SENTENCE_LENGTH])
            is_list_hypothetical = False
            if not is_section_hypothetical:
                yield line.strip(" #")
        elif marker := _LIST_MARKER.match(line):
            if not (is_hypothetical or _is_quote_or_open_task(line, marker.end())):
                yield line[marker.end() :]
        elif line.strip():
            is_table_row = line.lstrip().startswith("|")
            is_list_hypothetical = (is_list_hypothetical and is_table_row) or _is_hypothetical_list_opening(line)
            if not (_QUOTE_OR_OPEN_TASK.match(line) or (is_table_row and is_hypothetical)):
                yield line.strip()


def _split_lines_outside_fences(text: str) -> Iterator[str]:
    """Yield the lines that are not part of a fenced code block."""
    open_fence = ""
    for line in replace_lookalikes(text).split("\n"):
        fence = _CODE_FENCE.match(line)
        if open_fence:
            if fence and fence[1].startswith(open_fence):
                open_fence = ""
        elif fence:
            open_fence = fence[1]
        else:
            yield line


def _is_quote_or_open_task(list_item: str, marker_end: int) -> bool:
    return bool(_QUOTE_OR_OPEN_TASK.match(list_item) or _QUOTE_OR_OPEN_TASK.match(list_item, marker_end))


def _is_hypothetical_list_opening(line: str) -> bool:
    """Tell whether a line ends in a colon, and its last sentence introduces things that have not happened."""
    ending = line[-_MAX_SENTENCE_LENGTH:].rstrip("* ")
    return ending.endswith(":") and _is_hypothetical_introduction(_SENTENCE_END.split(ending)[-1])


def _is_hypothetical_introduction(text: str) -> bool:
    return bool(_HYPOTHETICAL_INTRODUCTION.search(text.replace("’", "'")))
