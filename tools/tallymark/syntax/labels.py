"""Patterns for the label of a field and the verb of a relation, shared by the parser, the diff and the editors."""

from collections.abc import Mapping

from tallymark.model.errors import CheckError
from tallymark.model.findings import Place
from tallymark.model.relations import Relation
from tallymark.util.regexes import lazy_regex, to_ascii_lowercase
from tallymark.util.values import get_first_clause

# Matches a word that gives the status of an entry, such as `resolved`.
STATUS_WORD_PATTERN = (
    "open|closed|resolved|fixed|retracted|superseded|amended|deprecated|obsolete|accepted|rejected|withdrawn"
)

# Matches up to four short words, such as `Caught by`.
_FEW_WORDS_PATTERN = r"[\w/'’-]{0,30}+(?: [\w/'’-]{1,30}+){0,3}"
# Matches the label of a field. One of three groups has the field's name:
# - `name` in `**Name:**`, in `**Name**:` (with the group `outside`) and in `**Name: value.**` (with the group `inside`)
# - `stopped` in `**Name.**`, and in a `**Name**` that ends its line
# - `plain` in `Name:` and `*Name:*`
FIELD_LABEL = lazy_regex(
    r"(?:(?P<bold>\*\*\*?|__)(?!receipt:[0-9a-f])(?:(?P<name>[^*:：\n]{1,80}?)"
    r"(?: ?[:：] *(?P=bold)|(?P<outside>(?P=bold)) ?[:：]|(?P<inside> ?:))"
    rf"|(?P<stopped>[A-Z]{_FEW_WORDS_PATTERN})(?:\.(?P=bold)|(?P=bold)(?= *\n)))"
    rf"|(?P<italic>[*_]?)(?P<plain>[^\W\d_]{_FEW_WORDS_PATTERN}?)(?: \([^()\n]{{1,60}}\))?"
    r"(?:(?P=italic) ?(?::(?![^\s*_\[])|：)|:(?P=italic)(?!\S)))"
)

# The relation that a verb states, by its first three letters.
_RELATION_BY_PREFIX: Mapping[str, Relation] = {"ame": "amends", "sup": "supersedes", "ret": "retracts"}
# The same by the first four letters, for verbs that are also everyday words. These need an id directly after them.
_EVERYDAY_RELATION_BY_PREFIX: Mapping[str, Relation] = {
    "refi": "amends",
    "revi": "amends",
    "repl": "supersedes",
    "reve": "supersedes",
    "obso": "supersedes",
    "corr": "amends",
    "over": "supersedes",
}
# Matches `Amend`, `supersed` or `revis`.
VERB_STEM_PATTERN = (
    r"[AaCcOoRrSs](?i:(?<=a)mend|(?<=c)orrect|(?<=s)uper[sc]ee?d|(?<=r)(?:etract|efin|evis|eplac|evers)"
    r"|(?<=o)(?:bsolet|verrid|verrul|verturn))"
)
# How those stems start, for `find_matches_at_stems`.
VERB_STEMS = (b"amend", b"correct", b"super", b"retract", b"refin", b"revis", b"replac", b"revers", b"obsolet", b"over")
# Matches `in part`, `Partially` or `in one respect`.
PARTLY_PATTERN = r"(?i:in part|partly|partially|in (?:one|two|some|this|that) respects?)"
# Matches what may stand between `superseded` and `by`, such as ` (in part)`, ` on 2026-03-01` or nothing.
VERB_ASIDE_PATTERN = (
    rf"(?: *+(?:\([^()\n]{{0,80}}\)|,? ?(?:"
    rf"{PARTLY_PATTERN}|in full|fully),?|(?::[*_]* )?(?:on )?[0-9]{{4}}-[0-9-]{{5}}))?"
)
# Matches the ending of `amendment to`, `correction of` or `replacement for`, but not of `amendment of 2026-03-01`.
_NOUN_ENDING_PATTERN = r"(?:(?<=amend)ments?|(?<=ct)ions?)[ _-](?:to|of(?! [0-9]{4}-))|(?<=replac)ement[ _-]for"
# Matches the ending of `amends`, `supersedes`, `superseding`, `supersede of` or one of those nouns.
_FORWARD_ENDING_PATTERN = rf"e?s|(?<=[sc]ed)(?:ing|e of)|{_NOUN_ENDING_PATTERN}"
# Matches the ending of `amended in part by` or `overridden by`.
_BACKWARD_ENDING_PATTERN = rf"(?:ed|(?<=rid)den){VERB_ASIDE_PATTERN}[\s*_:(-]{{0,20}}by"
# Matches the ending of the imperatives `amend` and `supersede`. `Obsolete` and `reverse` are adjectives.
_IMPERATIVE_ENDING_PATTERN = r"(?<=mend|ract|rect|turn)|(?<=[sce]ed|rid|rul|lac|vis)e"
# Matches `Supersedes`, with the group `forward`, or `amended in part by`, without it.
RELATION_VERB = lazy_regex(
    rf"{VERB_STEM_PATTERN}(?i:(?P<forward>{_FORWARD_ENDING_PATTERN})|{_BACKWARD_ENDING_PATTERN})(?![^\W_])"
)
# The same, or `Supersede` with the groups `forward` and `imperative`.
RELATION_VERB_OR_IMPERATIVE = lazy_regex(
    rf"{VERB_STEM_PATTERN}(?i:(?P<forward>{_FORWARD_ENDING_PATTERN}|(?P<imperative>{_IMPERATIVE_ENDING_PATTERN}))"
    rf"|{_BACKWARD_ENDING_PATTERN})(?![^\W_])"
)
# Matches `amended by`, `partly supersedes`, `supersedes (in part)` or `supersede`.
_RELATION_FIELD_NAME = lazy_regex(
    rf"(?:{PARTLY_PATTERN} )?(?:{RELATION_VERB.pattern}|amend|super[sc]ede|retract|overrule)"
    rf"(?: \(?{PARTLY_PATTERN}\)?)?"
)
# Matches in `Amendment to` and `retraction of`.
_NOUN_ENDING = lazy_regex(rf"(?i){_NOUN_ENDING_PATTERN}")


def get_verb_relation(verb: str) -> Relation:
    """Return the relation that a match of RELATION_VERB states."""
    verb = to_ascii_lowercase(verb)
    return _RELATION_BY_PREFIX.get(verb[:3]) or _EVERYDAY_RELATION_BY_PREFIX[verb[:4]]


def is_everyday_verb(verb: str) -> bool:
    """Tell whether a match of RELATION_VERB is also common in ordinary prose, as `replaces` and any noun are."""
    return to_ascii_lowercase(verb[:4]) in _EVERYDAY_RELATION_BY_PREFIX or _NOUN_ENDING.search(verb) is not None


def is_commonest_verb(verb: str) -> bool:
    """Tell whether a verb is so common in prose, as `overrides` is, that it counts only with an id right after it."""
    return to_ascii_lowercase(verb[:4]) in ("corr", "over") or _NOUN_ENDING.search(verb) is not None


def is_relation_field(name: str) -> bool:
    """Tell whether a field with this normalized name states a relation."""
    return _RELATION_FIELD_NAME.fullmatch(name) is not None


def require_single_clause(text: str, place: Place | None = None) -> str:
    """Return a value that fields will be compared with, or raise CheckError if it has more than one clause."""
    first_clause = get_first_clause(text)
    if first_clause != text.removesuffix("."):
        hint = f"only a field's first clause is compared, so write `{first_clause}`"
        raise CheckError(f"`{text}` has more than one clause, so nothing can match it", hint, place)
    return text
