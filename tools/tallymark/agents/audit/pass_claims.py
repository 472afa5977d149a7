"""Find the claims in a sentence that a check passes: the tests, the linter, the type checker or the build."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tallymark.agents.audit.check_programs import CheckKind
from tallymark.agents.audit.hedges import is_hedged
from tallymark.agents.audit.sentences import PlainSentence
from tallymark.agents.audit.word_lists import make_alternation, make_word_set
from tallymark.util.numerals import NUMBER_WORD_PATTERN
from tallymark.util.regexes import lazy_regex

# A sentence is searched for these claims only if it contains one of these strings.
PASS_CLAIM_KEYWORDS = tuple(
    make_word_set("pass green clean succe compil build lint type fail error issues exits exited happy ok")
)

_MAX_LOOKBACK = 200
_MAX_QUALIFIER_WORDS = 7

# The nouns for each kind of check. The word "checks" names no particular kind.
_NOUN_PATTERNS: dict[CheckKind | None, str] = {
    # Matches "test suite" or "pytest".
    "tests": make_alternation("test_(?:suites?|cases?|functions|run) tests? specs suite pytest jest vitest rspec"),
    # Matches "lint checks" or "ruff".
    "lint": make_alternation(
        "lint(?:ers?|ing)?(?:_checks?)? ruff eslint flake8 pylint clippy golangci-lint shellcheck rubocop"
    ),
    # Matches "type checker" or "mypy".
    "types": make_alternation("type[_-]?check(?:s|ing|er)? mypy pyright tsc"),
    # Matches "build".
    "build": make_alternation("builds? compilation"),
    None: "checks",
}
_NOUNS_BY_KIND = {kind: lazy_regex(f"(?i){pattern}") for kind, pattern in _NOUN_PATTERNS.items()}
# Any of those nouns, unless it is part of a path or a longer name. Matches "tests" or "mypy".
_NOUN_PATTERN = rf"(?<![\w./-])(?:{'|'.join(_NOUN_PATTERNS.values())})(?![\w/-]|\.\w)"
# Matches "Tests".
_NOUN = lazy_regex(f"(?i){_NOUN_PATTERN}")
# Matches "lint, formatting and the unit tests".
_NOUN_LIST_PATTERN = (
    rf"{_NOUN_PATTERN}(?:(?:,? (?:and|&|\+)|,) (?:(?:all|the|unit) )*(?:{_NOUN_PATTERN}|fmt|format(?:ting)?|vet))"
    "{0,5}"
)
# Optional words after the noun that say which checks are meant. Matches " in src/parser" or " I added".
_WHICH_PATTERN = (
    r"(?P<which> (?:in|for|under|you|I|we)(?: (?!to\b|not\b|if\b|wh|should|will|would|may|must)[\w./-]+){1,4}?)??"
)
# Matches "are", "42/42" or "continue to".
_LINKING_WORD_PATTERN = make_alternation(
    r"""are is were was have has all both now still also already do does did ✅ ✓ [0-9/]+ ran_and run_and compiles?_and
    (?:added|updated|in_place)_and continues?_to remains? stays? c[ao]mes?_(?:back|out)"""
)
# What may stand between the noun and its result. Matches " (42 of them) are all" or ": 42/42".
_LINK_PATTERN = rf"(?: ?\([^()]{{1,60}}\))?(?::| [—–-]|,(?= all ))?(?: {_LINKING_WORD_PATTERN}){{0,4}}"
# It goes through `make_alternation` below, so an underscore stands for a space. Matches "reports" or "found".
_REPORT_VERB_PATTERN = (
    "(?:reports?|reported|shows?|showed|finds|found|gives|has|(?:c[ao]mes?_back|finishe[sd]|complete[sd]|ran)_with)"
)
# Matches "errors".
_PROBLEMS_PATTERN = "(?:errors|issues|failures|problems|complaints|violations)"
# Matches "passes", "ran cleanly", "exits with code 0" or "came back with no errors".
_SUCCESS_PATTERN = make_alternation(
    rf"""pass(?:es|ed|ing)? green clean succeed(?:s|ed)? successful (?<![a-z]_)success happy OK
    (?:ran|runs?|complete[sd]?|finishe[sd]|went_through)_(?:successfully|clean(?:ly)?|without_(?:errors|warnings))
    exit(?:s|ed)_(?:with_)?(?:code_)?0 {_REPORT_VERB_PATTERN}_(?:no|zero|0)_(?:\w+_or_)?{_PROBLEMS_PATTERN}"""
)
# Matches "again" or "locally".
_FOLLOWING_WORD_PATTERN = make_alternation(
    r"""now again too as with without after on for and but so \w+ly clean fine at across under except including here
    this_time already since because against apart along today left
    just from(?=_an?_(?:fresh|clean)) \w+_times in(?=_[0-9~]|_(?:under|both|all|about|the))"""
)
# A lookahead for what may follow a claim. Any other word shows that the verb has another meaning, as in
# "the tests pass a context". Matches before "." or " in 3s".
_CLAIM_END_PATTERN = rf"(?=\s*(?:[^\w\s-]|- |\Z)|\s{_FOLLOWING_WORD_PATTERN}\b)"
# The usual phrasing: the checks, and then their result. Matches "tests pass" or "lint and mypy are both clean".
_CHECKS_PASS = lazy_regex(
    rf"(?i)(?P<nouns>{_NOUN_LIST_PATTERN}){_WHICH_PATTERN}{_LINK_PATTERN}"
    rf" (?P<good>{_SUCCESS_PATTERN}){_CLAIM_END_PATTERN}"
)
# Matches "no" or "0".
_ZERO_PATTERN = r"\b(?:no|zero|0)"
# The other phrasings for each kind of check. They are matched against text in lower case.
_OTHER_PHRASINGS: dict[CheckKind, re.Pattern[str]] = {
    # Matches "ran the tests and they all pass", "ran the suite with no failures", "passes all tests",
    # "no failing tests" or "42 passed, 0 fail".
    "tests": lazy_regex(
        r"\bran (?:[\w-]+ ){0,3}(?:tests|suite)(?: \w+){0,5}\W+(?:and )?(?:they|it|all|everything|which)"
        r"(?: all| [0-9]+|'s| is| are| still){0,2} (?:pass(?:e[sd])?|green|succeeded)\b"
        r"|\bran (?:[\w-]+ ){0,3}(?:tests|suite)(?: \w+){0,5}\W+(?:and|with) (?:nothing failed|no failures)"
        rf"|\bpass(?:es|ed) (?:all|every) (?:the |[0-9]+ )?tests?{_CLAIM_END_PATTERN}"
        rf"|{_ZERO_PATTERN} (?:failing tests|test failures){_CLAIM_END_PATTERN}"
        r"|\b[0-9]+ (?:passed|passing|tests|examples)(?:, [0-9]+ skipped)?(?:,| and| with) (?:0|no|nothing) fail"
    ),
    # Matches "no lint errors remain".
    "lint": lazy_regex(rf"{_ZERO_PATTERN} lint(?:ing|er)? (?:errors|issues|warnings)(?: remain)?{_CLAIM_END_PATTERN}"),
    # Matches "zero type errors" or "everything still type-checks".
    "types": lazy_regex(
        rf"{_ZERO_PATTERN} type errors(?: remain)?{_CLAIM_END_PATTERN}"
        r"|\b(?:code|project|it|everything) (?:now |still )?type-?checks\b"
    ),
    # Matches "compiles cleanly" or "builds without warnings".
    "build": lazy_regex(
        r"\b(?:compiles|compiled|builds|both build) (?:and links )?"
        r"(?:cleanly|fine|successfully|(?:without|with no) (?:errors|warnings))"
    ),
}
# A whole sentence that reports success and names no check. Matches "All green." or "Everything passes now!"
_VAGUE_CLAIM = lazy_regex(
    r"(?i)\W*(?:all|everything)(?:'s| is| are)?(?: now)? (?:green|pass(?:es|ed|ing)?)(?: now)?\W*\Z"
)
# The point before a check's noun where the words that qualify it begin. Matches "," or "confirmed".
_QUALIFIER_START = lazy_regex(
    r"(?i)^|[,;:(—–]| - |\b(?:and|but|so|that|since|because|as|with|where|confirmed|verified|shows?)\b"
)
# A qualifier that means checks that were run elsewhere, or only some of them. Matches "CI", "most" or "61 of the 70".
_EXTERNAL_OR_PARTIAL = lazy_regex(
    r"(?i)\b(?:CI|PR|GitHub|pipeline|manual(?:ly)?|sanity|browser|its|their|upstream|health|hook)\b"
    r"|\A\W*after (?:all |the )*\Z|\b(?:most|some|only)\b|\b([0-9]+) ?(?:/|of(?: the)?|out of) ?(?!\1\b)[0-9]+"
)
# Words after a claim that make it about another time or place. Matches " on main" or " without my".
_ELSEWHERE_OR_EARLIER = lazy_regex(
    r"(?i)(?: \w+){0,2},? \(?(?:[oi]n (?:main|master|the base|CI)|before|previously|earlier|without (?:my|the|this))\b"
)
# Matches "except", "2 tests failed" or "but the others fail".
_ADMITTED_FAILURE = lazy_regex(
    r"(?i)\b(?:except|apart from|other than|aside from|[1-9][0-9]* (?:tests? |still )*fail\w*)\b"
    r"|\b(?:but|though|while)\b.*\bfail"
)
# Matches "parser" or "tests/test_cli.py".
_QUALIFIER_WORD = lazy_regex(r"[^\W_][\w./'-]*")
# Matches "1,200" or "twelve".
_ANY_COUNT = lazy_regex(f"[0-9,/]+|{NUMBER_WORD_PATTERN}")
# Matches "39/39".
_FULL_SCORE = lazy_regex(r"([0-9]+)/\1")
# Qualifiers that do not narrow a claim to some of the tests.
_NON_NARROWING_WORDS = make_word_set(
    "all the every full whole entire complete our your my of project project's now also"
)


class PassClaim(NamedTuple):
    """A statement that a check passes."""

    kind: CheckKind | None  # None if it names no kind, as in "all checks pass".
    scope_words: tuple[str, ...]  # The words that narrow it to some of the tests, such as "parser" or "39".
    has_admitted_failure: bool  # The speaker also says that something fails.
    is_unambiguous: bool = True  # False for "All green.", which names no check and so counts only if one was run.


def find_pass_claims(sentence: PlainSentence) -> Iterator[PassClaim]:
    """Return one claim for each kind of check that the sentence says passes."""
    text = sentence.text
    scope_by_kind: dict[CheckKind | None, tuple[str, ...]] = {}
    for match in _CHECKS_PASS.finditer(text):
        for kind, scope_words in _parse_passing_checks(match):
            scope_by_kind.setdefault(kind, scope_words)

    lowercase_text = text.lower()
    for kind, phrasing in _OTHER_PHRASINGS.items():
        other_match = phrasing.search(lowercase_text)
        if other_match and _is_stated_as_fact(text, other_match):
            scope_by_kind.setdefault(kind, ())

    is_unambiguous = bool(scope_by_kind)
    if not is_unambiguous:
        if not _VAGUE_CLAIM.match(text):
            return iter(())
        scope_by_kind[None] = ()
    has_admitted_failure = bool(_ADMITTED_FAILURE.search(text))
    return (
        PassClaim(kind, scope_words, has_admitted_failure=has_admitted_failure, is_unambiguous=is_unambiguous)
        for kind, scope_words in scope_by_kind.items()
    )


def _parse_passing_checks(match: re.Match[str]) -> Iterator[tuple[CheckKind | None, tuple[str, ...]]]:
    """Yield the kind and scope words of each check that a match of `_CHECKS_PASS` claims to pass."""
    text = match.string
    text_before = text[max(0, match.start() - _MAX_LOOKBACK) : match.start()]
    qualifier = _QUALIFIER_START.split(text_before)[-1] + (match["which"] or "")
    if len(qualifier.split()) > _MAX_QUALIFIER_WORDS or _EXTERNAL_OR_PARTIAL.search(qualifier):
        return
    if not _is_stated_as_fact(text, match):
        return
    for noun in _NOUN.findall(match["nouns"]):
        kind = next(kind for kind, nouns in _NOUNS_BY_KIND.items() if nouns.fullmatch(noun))
        scope_words = _find_scope_words(qualifier, noun)
        if kind == "tests":
            if match["good"].lower() != "clean":  # "The tests are clean" may be about their code.
                yield kind, scope_words
        elif kind or set(scope_words) <= {"quality"}:  # "Null checks" and the like are not checks that are run.
            yield kind, ()


def _find_scope_words(qualifier: str, noun: str) -> tuple[str, ...]:
    """Return the words of a qualifier that narrow a claim to some of the tests.

    A count narrows it ("39 tests pass"), unless it is the total ("all 39", "39/39"). A singular noun counts as "1".
    """
    words = _QUALIFIER_WORD.findall(qualifier.lower())
    total_count = _ANY_COUNT if "all" in words else _FULL_SCORE
    scope_words = [word for word in words if word not in _NON_NARROWING_WORDS and not total_count.fullmatch(word)]
    if noun.lower() in ("test", "test case") and "every" not in words:
        scope_words.append("1")
    return tuple(scope_words)


def _is_stated_as_fact(text: str, match: re.Match[str]) -> bool:
    """Tell whether a match is free of hedges, and is about the current code."""
    return not is_hedged(text, match.start(), match.end()) and not _ELSEWHERE_OR_EARLIER.match(text, match.end())
