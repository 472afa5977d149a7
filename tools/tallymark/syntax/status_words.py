"""Sort the words for an entry's status into groups, as an index does in its sections and its columns."""

from tallymark.util.regexes import lazy_regex
from tallymark.util.values import get_first_word

IN_FORCE = "accepted"
PROPOSED = "proposed"
SUPERSEDED = "superseded"
REJECTED = "rejected"
# The groups that an index may leave out on purpose.
INACTIVE_GROUPS = frozenset((PROPOSED, SUPERSEDED, REJECTED))
_WORDS_BY_GROUP = {
    IN_FORCE: "accepted active adopted approved current decided final implemented",
    PROPOSED: "draft drafts proposal proposed provisional wip",
    SUPERSEDED: "archive archived deprecated historical inactive obsolete outdated replaced retired retracted "
    "superceded superseded",
    REJECTED: "abandoned declined deferred rejected withdrawn",
    "open": "open outstanding pending unresolved",
    "closed": "closed fixed resolved",
}
_GROUP_BY_WORD = {word: group for group, words in _WORDS_BY_GROUP.items() for word in words.split()}
# Matches `accepted` or `draft`.
STATUS_WORD_PATTERN = f"(?:{'|'.join(_GROUP_BY_WORD)})"
# Matches `draft` or `rejected`.
INACTIVE_WORD_PATTERN = f"(?:{'|'.join(word for word, group in _GROUP_BY_WORD.items() if group in INACTIVE_GROUPS)})"
_IN_FORCE_PATTERN = (
    rf"(?:in (?:force|effect|use)|valid|appl(?:y|ies|icable)|{_WORDS_BY_GROUP[IN_FORCE].replace(' ', '|')})"
)
# `no longer in force`, `not yet accepted` or `Superseded`. Each named group is the group of statuses that it means.
_STATUS_PHRASE = lazy_regex(
    rf"(?i)\b(?:(?P<proposed>not yet {_IN_FORCE_PATTERN}|(?:in|under) (?:review|discussion|consideration))"
    r"|(?P<rejected>(?:not|never) (?:accepted|adopted|approved))"
    rf"|(?P<superseded>(?:no longer |formerly |previously |not (?!implemented|decided|final)|non-){_IN_FORCE_PATTERN})"
    rf"|not {STATUS_WORD_PATTERN}|(?P<accepted>in (?:force|effect))|{STATUS_WORD_PATTERN})\b"
)


def is_status_column(column: str) -> bool:
    """Tell whether a normalized column name is one such as `status`, `current status` or `state`."""
    return not {"status", "state"}.isdisjoint(column.split())


def find_status_column(columns: tuple[str, ...]) -> int | None:
    """Return the position of the column for the entry's own status. `Status` goes before `Rollout status`."""
    positions = [position for position, column in enumerate(columns) if is_status_column(column)]
    return min(positions, key=lambda position: len(columns[position]), default=None)


def find_named_statuses(text: str) -> set[str]:
    """Return the groups of the statuses that a text names."""
    matches = _STATUS_PHRASE.finditer(text)
    return {match.lastgroup or _GROUP_BY_WORD.get(match[0].lower(), "") for match in matches} - {""}


def classify_status(status: str) -> str:
    """Return the group of a status. One of no known group is a group of its own, and an empty one is in force."""
    word = get_first_word(status)
    phrase = _STATUS_PHRASE.match(status, status.find(word))
    return (phrase and phrase.lastgroup) or _GROUP_BY_WORD.get(word.lower(), word.lower() or IN_FORCE)
