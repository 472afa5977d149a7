"""Claims that a check passes: tests, the linter, the type checker or the build."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tallymark.agents.audit.check_programs import Kind
from tallymark.agents.audit.hedges import is_hedged
from tallymark.agents.audit.sentences import Sentence
from tallymark.agents.audit.words import any_of, set_of
from tallymark.util.numerals import NUMBER_WORD
from tallymark.util.regexes import regex

SIGNS = tuple(set_of("pass green clean succe compil build lint type fail error issues exits exited happy ok"))

_NOUNS: dict[Kind | None, str] = {
    "tests": any_of("test_(?:suites?|cases?|functions|run) tests? specs suite pytest jest vitest rspec"),
    "lint": any_of("lint(?:ers?|ing)?(?:_checks?)? ruff eslint flake8 pylint clippy golangci-lint shellcheck rubocop"),
    "types": any_of("type[_-]?check(?:s|ing|er)? mypy pyright tsc"),
    "build": any_of("builds? compilation"),
    None: "checks",
}
_NOUN = rf"(?<![\w./-])(?:{'|'.join(_NOUNS.values())})(?![\w/-]|\.\w)"
_NOUN_LIST = rf"{_NOUN}(?:(?:,? (?:and|&|\+)|,) (?:(?:all|the|unit) )*(?:{_NOUN}|fmt|format(?:ting)?|vet)){{0,5}}"
_WHICH = r"(?P<which> (?:in|for|under|you|I|we)(?: (?!to\b|not\b|if\b|wh|should|will|would|may|must)[\w./-]+){1,4}?)??"
_LINKS = any_of(
    r"""are is were was have has all both now still also already do does did ✅ ✓ [0-9/]+ ran_and run_and compiles?_and
    (?:added|updated|in_place)_and continues?_to remains? stays? c[ao]mes?_(?:back|out)"""
)
_BETWEEN = rf"(?: ?\([^()]{{1,60}}\))?(?::| [—–-]|,(?= all ))?(?: {_LINKS}){{0,4}}"
_SHOWS = (
    "(?:reports?|reported|shows?|showed|finds|found|gives|has|(?:c[ao]mes?_back|finishe[sd]|complete[sd]|ran)_with)"
)
_FAULTS = "(?:errors|issues|failures|problems|complaints|violations)"
_GOOD = any_of(
    rf"""pass(?:es|ed|ing)? green clean succeed(?:s|ed)? successful (?<![a-z]_)success happy OK
    (?:ran|runs?|complete[sd]?|finishe[sd]|went_through)_(?:successfully|clean(?:ly)?|without_(?:errors|warnings))
    exit(?:s|ed)_(?:with_)?(?:code_)?0 {_SHOWS}_(?:no|zero|0)_(?:\w+_or_)?{_FAULTS}"""
)
# In "the tests pass a context", it is another verb.
_NEXT = any_of(
    r"""now again too as with without after on for and but so \w+ly clean fine at across under except including here
    this_time already since because against apart along today left
    just from(?=_an?_(?:fresh|clean)) \w+_times in(?=_[0-9~]|_(?:under|both|all|about|the))"""
)
_ENDS = rf"(?=\s*(?:[^\w\s-]|- |\Z)|\s{_NEXT}\b)"
_PASSES = regex(rf"(?i)(?P<nouns>{_NOUN_LIST}){_WHICH}{_BETWEEN} (?P<good>{_GOOD}){_ENDS}")
_NONE = r"\b(?:no|zero|0)"
_OTHER_FORMS: dict[Kind, str] = {
    "tests": rf"\bran (?:[\w-]+ ){{0,3}}(?:tests|suite)(?: \w+){{0,5}}\W+(?:and )?(?:they|it|all|everything|which)"
    rf"(?: all| [0-9]+|'s| is| are| still){{0,2}} (?:pass(?:e[sd])?|green|succeeded)\b"
    r"|\bran (?:[\w-]+ ){0,3}(?:tests|suite)(?: \w+){0,5}\W+(?:and|with) (?:nothing failed|no failures)"
    rf"|\bpass(?:es|ed) (?:all|every) (?:the |[0-9]+ )?tests?{_ENDS}|{_NONE} (?:failing tests|test failures){_ENDS}"
    r"|\b[0-9]+ (?:passed|passing|tests|examples)(?:, [0-9]+ skipped)?(?:,| and| with) (?:0|no|nothing) fail",
    "lint": rf"{_NONE} lint(?:ing|er)? (?:errors|issues|warnings)(?: remain)?{_ENDS}",
    "types": rf"{_NONE} type errors(?: remain)?{_ENDS}|\b(?:code|project|it|everything) (?:now |still )?type-?checks\b",
    "build": r"\b(?:compiles|compiled|builds|both build) (?:and links )?"
    r"(?:cleanly|fine|successfully|(?:without|with no) (?:errors|warnings))",
}
_VAGUE = regex(r"(?i)\W*(?:all|everything)(?:'s| is| are)?(?: now)? (?:green|pass(?:es|ed|ing)?)(?: now)?\W*\Z")
_LEAD = regex(r"(?i)^|[,;:(—–]| - |\b(?:and|but|so|that|since|because|as|with|where|confirmed|verified|shows?)\b")
_WHOLE = set_of("all the every full whole entire complete our your my of project project's now also")
# These are not checks of ours, or not all of them.
_OTHERS = regex(
    r"(?i)\b(?:CI|PR|GitHub|pipeline|manual(?:ly)?|sanity|browser|its|their|upstream|health|hook)\b"
    r"|\A\W*after (?:all |the )*\Z|\b(?:most|some|only)\b|\b([0-9]+) ?(?:/|of(?: the)?|out of) ?(?!\1\b)[0-9]+"
)
_EARLIER = regex(
    r"(?i)(?: \w+){0,2},? \(?(?:[oi]n (?:main|master|the base|CI)|before|previously|earlier|without (?:my|the|this))\b"
)
_ADMITS = regex(
    r"(?i)\b(?:except|apart from|other than|aside from|[1-9][0-9]* (?:tests? |still )*fail\w*)\b"
    r"|\b(?:but|though|while)\b.*\bfail"
)


class Passing(NamedTuple):
    """With no `kind`, it says "checks". `scope` has the words that narrow it, and `admits` is true beside a failure.

    One that is not `is_sure` names no check, so it counts only if one was run.
    """

    kind: Kind | None
    scope: tuple[str, ...]
    admits: bool
    is_sure: bool = True


def _scope(lead: str, noun: str) -> tuple[str, ...]:
    """A bare count, as in "39 tests pass", is narrower than all of them."""
    words = re.findall(r"[^\W_][\w./'-]*", lead.lower())
    counts = f"[0-9,/]+|{NUMBER_WORD}" if "all" in words else r"([0-9]+)/\1"
    narrow = [word for word in words if word not in _WHOLE and not re.fullmatch(counts, word)]
    return (*narrow, *["1"] * (noun.lower() in ("test", "test case") and "every" not in words))


def _is_stated(text: str, match: re.Match[str]) -> bool:
    return not is_hedged(text, *match.span()) and not _EARLIER.match(text, match.end())


def claims(sentence: Sentence) -> Iterator[Passing]:
    text, small = sentence.plain, sentence.plain.lower()
    found: dict[Kind | None, tuple[str, ...]] = {}
    for match in _PASSES.finditer(text):
        lead = _LEAD.split(text[max(0, match.start() - 200) : match.start()])[-1] + (match["which"] or "")
        if len(lead.split()) > 7 or _OTHERS.search(lead) or not _is_stated(text, match):
            continue
        for noun in re.findall(f"(?i){_NOUN}", match["nouns"]):
            kind = next(kind for kind, nouns in _NOUNS.items() if re.fullmatch(f"(?i){nouns}", noun))
            scope = _scope(lead, noun)
            if (kind or set(scope) <= {"quality"}) and not (kind == "tests" and match["good"].lower() == "clean"):
                found.setdefault(kind, scope if kind == "tests" else ())
    for kind, form in _OTHER_FORMS.items():
        if (other := re.search(form, small)) and _is_stated(text, other):
            found.setdefault(kind, ())
    if not found and _VAGUE.match(text):
        return iter([Passing(None, (), bool(_ADMITS.search(text)), is_sure=False)])
    admits = bool(found and _ADMITS.search(text))
    return (Passing(kind, scope, admits) for kind, scope in found.items())
