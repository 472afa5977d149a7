"""How a field's name and a correction's verb are written. Readers, comparers and writers share these patterns."""

from collections.abc import Mapping

from tallymark.model.errors import CheckError
from tallymark.model.findings import Place
from tallymark.model.relations import Relation
from tallymark.util.regexes import lazy_regex
from tallymark.util.values import get_first_clause

STATUS_WORD_PATTERN = (
    "open|closed|resolved|fixed|retracted|superseded|amended|deprecated|obsolete|accepted|rejected|withdrawn"
)

_FEW_WORDS = r"[\w/'’-]{0,30}+(?: [\w/'’-]{1,30}+){0,3}"
# `**Name:**`, `**Name**:` and `**Name: value.**`; then `**Name.**`; then `Name:` and `*Name:*`.
FIELD_LABEL = lazy_regex(
    r"(?:(?P<bold>\*\*\*?|__)(?!receipt:[0-9a-f])(?:(?P<name>[^*:：\n]{1,80}?)"
    r"(?: ?[:：] *(?P=bold)|(?P<outside>(?P=bold)) ?[:：]|(?P<inside> ?:))"
    rf"|(?P<stopped>[A-Z]{_FEW_WORDS})(?:\.(?P=bold)|(?P=bold)(?= *\n)))"
    rf"|(?P<italic>[*_]?)(?P<plain>[^\W\d_]{_FEW_WORDS}?)(?: \([^()\n]{{1,60}}\))?"
    r"(?:(?P=italic) ?(?::(?![^\s*_\[])|：)|:(?P=italic)(?!\S)))"
)

# By the first letters of the verb. A loose one is also an everyday word, which needs an id straight after it.
_RELATIONS: Mapping[str, Relation] = {"ame": "amends", "sup": "supersedes", "ret": "retracts"}
_LOOSE: Mapping[str, Relation] = {
    "refi": "amends",
    "revi": "amends",
    "repl": "supersedes",
    "reve": "supersedes",
    "obso": "supersedes",
}
VERB_STEM_PATTERN = r"[AaOoRrSs](?i:(?<=a)mend|(?<=s)uper[sc]ee?d|(?<=r)(?:etract|efin|evis|eplac|evers)|(?<=o)bsolet)"
VERB_STEMS = (b"amend", b"super", b"retract", b"refin", b"revis", b"replac", b"revers", b"obsolet")
PARTLY_PATTERN = r"(?i:in part|partly|partially)"
VERB_ASIDE_PATTERN = (
    rf"(?: *+(?:\([^()\n]{{0,80}}\)|,? ?(?:"
    rf"{PARTLY_PATTERN}|in full|fully),?|(?::[*_]* )?(?:on )?[0-9]{{4}}-[0-9-]{{5}}))?"
)
_FORWARD = r"e?s|(?<=[sc]ed)(?:ing|e of)"
RELATION_VERB = lazy_regex(
    rf"{VERB_STEM_PATTERN}(?i:(?P<forward>{_FORWARD})|ed{VERB_ASIDE_PATTERN}[\s*_:(-]{{0,20}}by)(?![^\W_])"
)
_NAME = lazy_regex(rf"(?:{PARTLY_PATTERN} )?{RELATION_VERB.pattern}(?: \(?{PARTLY_PATTERN}\)?)?")


def get_verb_relation(verb: str) -> Relation:
    return _RELATIONS.get(verb[:3].lower()) or _LOOSE[verb[:4].lower()]


def is_everyday_verb(verb: str) -> bool:
    return verb[:4].lower() in _LOOSE


def is_relation_field(name: str) -> bool:
    """Whether a field of this folded name would be the end of a relation."""
    return _NAME.fullmatch(name) is not None


def require_single_clause(text: str, place: Place | None = None) -> str:
    """A value that fields are to be compared with."""
    if get_first_clause(text) != text.removesuffix("."):
        hint = f"only a field's first clause is compared, so write `{get_first_clause(text)}`"
        raise CheckError(f"`{text}` has more than one clause, so nothing can match it", hint, place)
    return text
