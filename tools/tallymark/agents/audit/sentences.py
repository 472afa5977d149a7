"""The sentences that an agent states as its own: not code, quotations, examples, plans or questions."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from tallymark.agents.audit import shell
from tallymark.util.regexes import lazy_regex
from tallymark.util.text import replace_lookalikes

_FENCE = lazy_regex(r"\s*(?:[-*] )?(`{3,}(?!.*`)|~{3,})")
_ITEM = lazy_regex(r"\s*(?:[-*+•]|[0-9]{1,3}[.)])\s+(?:\[[xX]\] )?")
_NOT_STATED = lazy_regex(r"\s*(?:>|(?:[-*+]|[0-9]{1,3}[.)]) \[ \]|[☐⬜⏳])")
_HEADING = lazy_regex(r"\s*(?:#{1,6} |\*\*[^*]{1,80}\*\*:?\s*\Z)")
# What stands under such a heading, or in a list after such a line, has not happened.
_AHEAD = lazy_regex(
    r"(?i)(?:\b(?:will|would|should|must|going to|to-?do|next steps?|criteria|definition of done|done when|checklist"
    r"|example|for instance|e\.g|scenario|expected|goals?|requirements?|remaining|proposed|how it works|flow|workflow"
    r"|before merging|to (?:verify|test)|make sure|ensure|says?|said|wrote|template)\b|'ll\b|\bplan\W*\Z)"
)
_END = lazy_regex(r"[.!?](?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?:\*\*)?\s+")
_THEN_ASKS = lazy_regex(r"(?i)(.+?)(?: ?[—–;,]| -) ?(?:so )?(?:(?:do you )?want|shall|should I|would you|ready|OK)\b")
_CODE = lazy_regex(r"(`{1,2})([^`]{1,500})\1")
_QUOTE = lazy_regex(r"\"[^\"]{1,999}\"|“[^”]{1,999}”|(?<!\w)['‘](?:[^'’]|['’](?=\w)){1,300}['’](?!\w)|~~[^~]{1,999}~~")
_MARKED = lazy_regex(r"(?:\*\*|__|`|(?<![\w*])[*_@\"'“‘])([\w:-]{2,80})(?=[*`\"'”’]|_|(?<=\w)\b(?![\w: -]*[*_]))")
_SIGNS = lazy_regex(r"[*`]+|(?<!\w)[_@]+|(?<=[^\W_])_+(?!\w)|[\ufe0f]")
_NOUNS = {"tests": "tests", "lint": "lint", "types": "typecheck", "build": "build"}
_LONGEST = 2000


class PlainSentence(NamedTuple):
    """`plain` has no markup, and `marked` has the words that stood alone in bold, in code or in quotes."""

    text: str
    marked_words: frozenset[str]


def _stated_lines(text: str) -> Iterator[str]:
    fence, section, lead = "", False, False
    for line in replace_lookalikes(text).split("\n"):
        opening = _FENCE.match(line)
        if fence or opening:
            fence = opening[1] if opening and not fence else "" if opening and opening[1].startswith(fence) else fence
        elif _HEADING.match(line):
            section, lead = bool(_AHEAD.search(line[:_LONGEST].replace("’", "'"))), False
            yield from () if section else [line.strip(" #")]
        elif item := _ITEM.match(line):
            yield from (
                ()
                if section or lead or _NOT_STATED.match(line) or _NOT_STATED.match(line, item.end())
                else [line[item.end() :]]
            )
        elif line.strip():
            is_row, was_lead, end = line.lstrip().startswith("|"), lead, line[-_LONGEST:].rstrip("* ")
            lead = (lead and is_row) or (
                end.endswith(":") and bool(_AHEAD.search(_END.split(end)[-1].replace("’", "'")))
            )
            if not (_NOT_STATED.match(line) or (is_row and (section or was_lead))):
                yield line.strip()


def _in_place_of_code(span: re.Match[str]) -> str:
    """A check's command reads as what it checks, and other code of several words as one word that claims nothing."""
    kinds = {kind for step in shell.analyze_command_line(span[2]).steps for kind in step.check_kinds}
    if kinds and not re.search(r"pass|fail", span[2]):
        return " and ".join(_NOUNS[kind] for kind in sorted(kinds)) if len(kinds) < len(_NOUNS) else "checks"
    return span[2] if re.fullmatch(r"[\w:-]+", span[2]) else "x.x"


def to_plain_sentence(sentence: str) -> PlainSentence:
    text = _CODE.sub(_in_place_of_code, sentence) if "`" in sentence else sentence
    text = _QUOTE.sub(lambda quote: quote[0][1:-1] if re.fullmatch(r".[\w:-]+.", quote[0]) else "x.x", text)
    text = _SIGNS.sub("", text).replace("’", "'").strip(" |")
    return PlainSentence(re.sub(r"\s+", " ", text.replace(" |", ":")), frozenset(_MARKED.findall(sentence)))


def has_any_keyword(text: str, signs: Sequence[str]) -> bool:
    return any(map(text.lower().__contains__, signs))


def find_stated_sentences(text: str, signs: Sequence[str]) -> Iterator[str]:
    """Those that have one of the signs, which spares the work on all others. A question may follow a statement."""
    small = text.lower()
    if not (signs := [sign for sign in signs if sign in small]):
        return
    for line in (line for line in _stated_lines(text) if has_any_keyword(line, signs)):
        whole = _QUOTE.sub(lambda quote: "x" * len(quote[0]), _CODE.sub(lambda span: "x" * len(span[0]), line))
        starts = [0, *(end.end() for end in _END.finditer(whole)), len(line)]
        for written in (line[start:end].strip() for start, end in pairwise(starts)):
            if len(written) <= _LONGEST and written.rstrip("*)").endswith("?"):
                written = stated[1] if (stated := _THEN_ASKS.match(written)) else ""
            if len(written) <= _LONGEST and has_any_keyword(written, signs):
                yield written
