"""Claims that a check passes: tests, the linter, the type checker or the build."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tallymark.agents.audit.check_programs import CheckKind
from tallymark.agents.audit.hedges import is_hedged
from tallymark.agents.audit.sentences import PlainSentence
from tallymark.agents.audit.word_lists import make_alternation, make_word_set
from tallymark.util.numerals import NUMBER_WORD_PATTERN
from tallymark.util.regexes import lazy_regex

PASS_CLAIM_KEYWORDS = tuple(
    make_word_set("pass green clean succe compil build lint type fail error issues exits exited happy ok")
)

_NOUNS: dict[CheckKind | None, str] = {
    "tests": make_alternation("test_(?:suites?|cases?|functions|run) tests? specs suite pytest jest vitest rspec"),
    "lint": make_alternation(
        "lint(?:ers?|ing)?(?:_checks?)? ruff eslint flake8 pylint clippy golangci-lint shellcheck rubocop"
    ),
    "types": make_alternation("type[_-]?check(?:s|ing|er)? mypy pyright tsc"),
    "build": make_alternation("builds? compilation"),
    None: "checks",
}
_NOUN = rf"(?<![\w./-])(?:{'|'.join(_NOUNS.values())})(?![\w/-]|\.\w)"
_NOUN_LIST = rf"{_NOUN}(?:(?:,? (?:and|&|\+)|,) (?:(?:all|the|unit) )*(?:{_NOUN}|fmt|format(?:ting)?|vet)){{0,5}}"
_WHICH = r"(?P<which> (?:in|for|under|you|I|we)(?: (?!to\b|not\b|if\b|wh|should|will|would|may|must)[\w./-]+){1,4}?)??"
_LINKS = make_alternation(
    r"""are is were was have has all both now still also already do does did ✅ ✓ [0-9/]+ ran_and run_and compiles?_and
    (?:added|updated|in_place)_and continues?_to remains? stays? c[ao]mes?_(?:back|out)"""
)
_BETWEEN = rf"(?: ?\([^()]{{1,60}}\))?(?::| [—–-]|,(?= all ))?(?: {_LINKS}){{0,4}}"
_SHOWS = (
    "(?:reports?|reported|shows?|showed|finds|found|gives|has|(?:c[ao]mes?_back|finishe[sd]|complete[sd]|ran)_with)"
)
_FAULTS = "(?:errors|issues|failures|problems|complaints|violations)"
_GOOD = make_alternation(
    rf"""pass(?:es|ed|ing)? green clean succeed(?:s|ed)? successful (?<![a-z]_)success happy OK
    (?:ran|runs?|complete[sd]?|finishe[sd]|went_through)_(?:successfully|clean(?:ly)?|without_(?:errors|warnings))
    exit(?:s|ed)_(?:with_)?(?:code_)?0 {_SHOWS}_(?:no|zero|0)_(?:\w+_or_)?{_FAULTS}"""
)
# In "the tests pass a context", it is another verb.
_NEXT = make_alternation(
    r"""now again too as with without after on for and but so \w+ly clean fine at across under except including here
    this_time already since because against apart along today left
    just from(?=_an?_(?:fresh|clean)) \w+_times in(?=_[0-9~]|_(?:under|both|all|about|the))"""
)
_ENDS = rf"(?=\s*(?:[^\w\s-]|- |\Z)|\s{_NEXT}\b)"
_PASSES = lazy_regex(rf"(?i)(?P<nouns>{_NOUN_LIST}){_WHICH}{_BETWEEN} (?P<good>{_GOOD}){_ENDS}")
_NONE = r"\b(?:no|zero|0)"
_OTHER_FORMS: dict[CheckKind, str] = {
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
_VAGUE = lazy_regex(r"(?i)\W*(?:all|everything)(?:'s| is| are)?(?: now)? (?:green|pass(?:es|ed|ing)?)(?: now)?\W*\Z")
_LEAD = lazy_regex(r"(?i)^|[,;:(—–]| - |\b(?:and|but|so|that|since|because|as|with|where|confirmed|verified|shows?)\b")
_WHOLE = make_word_set("all the every full whole entire complete our your my of project project's now also")
# These are not checks of ours, or not all of them.
_OTHERS = lazy_regex(
    r"(?i)\b(?:CI|PR|GitHub|pipeline|manual(?:ly)?|sanity|browser|its|their|upstream|health|hook)\b"
    r"|\A\W*after (?:all |the )*\Z|\b(?:most|some|only)\b|\b([0-9]+) ?(?:/|of(?: the)?|out of) ?(?!\1\b)[0-9]+"
)
_EARLIER = lazy_regex(
    r"(?i)(?: \w+){0,2},? \(?(?:[oi]n (?:main|master|the base|CI)|before|previously|earlier|without (?:my|the|this))\b"
)
_ADMITS = lazy_regex(
    r"(?i)\b(?:except|apart from|other than|aside from|[1-9][0-9]* (?:tests? |still )*fail\w*)\b"
    r"|\b(?:but|though|while)\b.*\bfail"
)


class PassClaim(NamedTuple):
    """With no `kind`, it says "checks". `scope` has the words that narrow it, and `admits` is true beside a failure.

    One that is not `is_sure` names no check, so it counts only if one was run.
    """

    kind: CheckKind | None
    scope_words: tuple[str, ...]
    has_admitted_failure: bool
    is_unambiguous: bool = True


def _scope(lead: str, noun: str) -> tuple[str, ...]:
    """A bare count, as in "39 tests pass", is narrower than all of them."""
    words = re.findall(r"[^\W_][\w./'-]*", lead.lower())
    counts = f"[0-9,/]+|{NUMBER_WORD_PATTERN}" if "all" in words else r"([0-9]+)/\1"
    narrow = [word for word in words if word not in _WHOLE and not re.fullmatch(counts, word)]
    return (*narrow, *["1"] * (noun.lower() in ("test", "test case") and "every" not in words))


def _is_stated(text: str, match: re.Match[str]) -> bool:
    return not is_hedged(text, *match.span()) and not _EARLIER.match(text, match.end())


def find_pass_claims(sentence: PlainSentence) -> Iterator[PassClaim]:
    text, small = sentence.text, sentence.text.lower()
    found: dict[CheckKind | None, tuple[str, ...]] = {}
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
        return iter([PassClaim(None, (), bool(_ADMITS.search(text)), is_unambiguous=False)])
    admits = bool(found and _ADMITS.search(text))
    return (PassClaim(kind, scope, admits) for kind, scope in found.items())
