"""Recognise, in source code of any language, the line that defines a name, and guess what the name became."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from tallymark.util.regexes import lazy_regex

_MAX_CONTEXT_LENGTH = 200
# Matches the end of the text before a name that is being defined: `def `, `func (p *Parser) ` or `export const `.
_KEYWORD_BEFORE = lazy_regex(
    r"\b(?:def|defn|class|func|fn|fun|function\*?|sub|const|let|var|val|type|struct|enum|interface|trait|static|mut|"
    r"define|macro_rules!|module|mod|namespace|record|object|export|readonly|TABLE|EXISTS|ENV|ARG)(?: \([^()]*\))? +\Z"
)
# Matches a line's text before a member's name: indentation, and modifiers or a type, as in `  public void `.
_MEMBER_BEFORE = lazy_regex(
    r"[\s-]*+(?!(?:return|await|new|if|else|throw|import|from)\b)(?:[\w<>\[\]*&:,?]++ ++)*+[*&]?(?:self\.|this\.)?"
)
# Matches the text after the name of a member that is being defined: ` = `, `?: `, `(a) {`, `,` or a field's type.
_MEMBER_AFTER = lazy_regex(
    r"\??\s*(?:=(?!=)|:(?!:))|(?:<.*>)?\((?:.*\)[^;()]*\{|[^()]*\)?: \w.*)\s*$|\s+[\w*\[\]]+(?:\s+`.*|\s*=.*)?$|,?$"
)
# Matches the start of a comment line, such as `# ` or ` * `.
_COMMENT_START = lazy_regex(r"\s*(?:#(?!define)|//|/\*|\*|--\s|<!--)")
_WORD = lazy_regex(r"[A-Za-z_][\w-]*")


class Definition(NamedTuple):
    """A line of code, divided around the name that it defines."""

    before: str
    name: str
    after: str


def find_definition(text: str, spellings: Iterable[str]) -> Definition | None:
    """Return the first line that defines one of the spellings of a name, or reads it as a setting."""
    alternatives = "|".join(map(re.escape, spellings))
    for match in re.finditer(rf"(?<!\w)(?:{alternatives})(?!\w)", text):
        before = text[max(0, match.start() - _MAX_CONTEXT_LENGTH) : match.start()].rpartition("\n")[2]
        after = text[match.end() : match.end() + _MAX_CONTEXT_LENGTH].partition("\n")[0]
        if not _COMMENT_START.match(before) and _is_definition(before, match[0], after):
            return Definition(before, match[0], after)
    return None


def _is_definition(before: str, name: str, after: str) -> bool:
    is_whole_string = before.removesuffix("--").endswith(("'", '"')) and after.startswith(("'", '"', " <", " [", "="))
    is_shell_option = before.endswith("--") and after.startswith((")", "|", "=*"))
    is_environment_variable = name.isupper() and before.endswith((".", "$", "${"))
    if is_whole_string or is_shell_option or is_environment_variable or _KEYWORD_BEFORE.search(before):
        return True
    return bool(_MEMBER_BEFORE.fullmatch(before) and _MEMBER_AFTER.match(after))


def guess_successor(definition: Definition, old_text: str, new_text: str) -> str | None:
    """Return a new word of a file that stands where the name stood, or else one that is much like the name."""
    from difflib import get_close_matches

    before, name, after = definition
    new_words = set(_WORD.findall(new_text)) - set(_WORD.findall(old_text))
    lines = (line for line in new_text.split("\n") if line.startswith(before) and line.endswith(after))
    in_same_place = new_words.intersection(line[len(before) : len(line) - len(after)] for line in lines)
    if len(in_same_place) == 1 and len((before + after).strip()) > 2:
        return str(in_same_place.pop())
    return next(iter(get_close_matches(name, sorted(new_words), n=1, cutoff=0.7)), None)
