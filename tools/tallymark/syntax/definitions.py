"""Recognise, in source code of any language, the line that defines a name, and guess what the name became."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from tallymark.util.regexes import lazy_regex
from tallymark.util.text_search import iter_word_offsets

_MAX_CONTEXT_LENGTH = 200
_MAX_NEW_WORDS = 300  # After a larger change, a similar name is no sign of a rename.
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
# Matches in the text before a flag that is being declared, such as `parser.add_argument("` or `if arg == "`.
_OPTION_WORD = lazy_regex(r"(?i)add_argument|option|flag|argv|\bcase\b|==|includes\(")
# Matches `"-v", "`, before the long form of a flag.
_SHORT_FLAG = lazy_regex(r"""["']-\w["']?, ["']?\Z""")
_WORD = lazy_regex(r"[A-Za-z_][\w-]*")


class Definition(NamedTuple):
    """A line of code, divided around a name."""

    before: str
    name: str
    after: str
    is_declaration: bool = False  # False if the line only has the name as a string, or reads it from the environment.


def _iter_code_lines(text: str, spellings: Iterable[str]) -> Iterator[Definition]:
    """Yield each use of one of the spellings that is not in a line of comment."""
    uses = sorted((offset, spelling) for spelling in spellings for offset in iter_word_offsets(text, spelling))
    for start, spelling in uses:
        end = start + len(spelling)
        before = text[max(0, start - _MAX_CONTEXT_LENGTH) : start].rpartition("\n")[2]
        after = text[end : end + _MAX_CONTEXT_LENGTH].partition("\n")[0]
        if not _COMMENT_START.match(before):
            yield Definition(before, spelling, after)


def has_in_string(text: str, name: str) -> bool:
    """Tell whether code has a name between quotes."""
    lines = _iter_code_lines(text, [name])
    return any(quote in line.before and quote in line.after for line in lines for quote in "\"'`")


def find_definition(text: str, spellings: Iterable[str]) -> Definition | None:
    """Return the first line that declares one of the spellings of a name, or else the first that uses it as a key."""
    first_use = None
    for line in _iter_code_lines(text, spellings):
        if _is_declaration(line):
            return line._replace(is_declaration=True)
        if not first_use and _is_used_as_key(line):
            first_use = line
    return first_use


def _is_declaration(line: Definition) -> bool:
    if line.before.endswith("--"):
        return line.after.startswith((")", "|", "=*")) or _OPTION_WORD.search(line.before) is not None
    if _KEYWORD_BEFORE.search(line.before):
        return True
    return bool(_MEMBER_BEFORE.fullmatch(line.before) and _MEMBER_AFTER.match(line.after))


def _is_used_as_key(line: Definition) -> bool:
    """Tell whether a name is a whole string, or a variable of the environment."""
    if line.name.isupper() and line.before.endswith((".", "$", "${")):
        return True
    opening = line.before.removesuffix("--")
    # A flag among other words is an argument of another program.
    if opening != line.before and opening[:-1].strip(" ([") and not _SHORT_FLAG.search(opening):
        return False
    return opening.endswith(("'", '"')) and line.after.startswith(("'", '"', " <", " [", "="))


def guess_successor(definition: Definition, old_text: str, new_text: str) -> str | None:
    """Return a new word of a file that stands where the name stood, or else one that is much like the name."""
    from difflib import get_close_matches

    before, name, after, _ = definition
    new_words, new_lines = _list_additions(old_text, new_text)
    if len(new_words) > _MAX_NEW_WORDS:
        return None
    lines = (line for line in new_lines if line.startswith(before) and line.endswith(after))
    in_same_place = new_words.intersection(line[len(before) : len(line) - len(after)] for line in lines)
    if len(in_same_place) == 1 and len((before + after).strip()) > 2:
        return in_same_place.pop()
    return next(iter(get_close_matches(name, sorted(new_words), n=1, cutoff=0.7)), None)


@lru_cache(maxsize=1)  # One change may remove many names.
def _list_additions(old_text: str, new_text: str) -> tuple[set[str], set[str]]:
    """Return the words and the lines that only the new text has."""
    new_words = set(_WORD.findall(new_text)) - set(_WORD.findall(old_text))
    return new_words, set(new_text.split("\n")) - set(old_text.split("\n"))
