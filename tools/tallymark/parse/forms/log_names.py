"""Tell whether a file's name or title says that it is a log, and of what."""

import posixpath
import re
from typing import Literal

from tallymark.model.document import Document
from tallymark.util.regexes import lazy_regex

# What a file is a log of. `notes`, such as ERRORS.md, may be a log, or a document with sections.
LogKind = Literal["lessons", "decisions", "notes", "other"]

_DECISIONS_WORDS = ("decisions", "décisions", "decisiones", "decisões", "decisoes", "entscheidungen")
_LESSONS_WORDS = (
    *("lessons", "learnings", "mistakes", "corrections", "gotchas", "pitfalls", "errata"),
    *("lecciones", "aprendizajes", "lições", "leçons"),
)
# What a log of lessons has, where a word such as `log` follows.
_EVENT_WORDS = ("lesson", "learning", "mistake", "correction", "error", "incident", "failure")
_LOG_WORD_PATTERN = r"[-_ .]?(?:log|ledger|register|journal)"
# `decisions`, `decision-log`, `decision records`
DECISIONS_PATTERN = rf"(?:{'|'.join(_DECISIONS_WORDS)}|d[eé]cisions?(?:{_LOG_WORD_PATTERN}|[-_ .]?records))"
_LESSONS_LEARNED_PATTERN = r"lessons[-_ ]?learn(?:ed|t)"
_EVENT_LOG_PATTERN = rf"(?:{'|'.join(_EVENT_WORDS)})s?{_LOG_WORD_PATTERN}"
# `gotchas`, `lessons-learned`, `error log`
_LESSONS_PATTERN = rf"(?:{_LESSONS_LEARNED_PATTERN}|{_EVENT_LOG_PATTERN}|{'|'.join(_LESSONS_WORDS)})"

# `DECISION_LOG`, `decisionLog`, `lessons-learned`, `ERRORS`, or with a topic, `03-api-decisions`
_LOG_STEM = lazy_regex(
    r"(?i)[._]?(?:[0-9]{1,3}[-_. ])?(?!open|pending)(?P<topic>[a-z]+[-_ ])??"
    r"(?:(?:architectur(?:e|al)|design|tech(?:nical)?|key|project|agents?|ai|claude)[-_ ]?)?"
    rf"(?:(?P<decisions>adrs?|decision[-_ .]?record|{DECISIONS_PATTERN})"
    rf"|(?P<lessons>{_LESSONS_PATTERN}|post[-_]?mortems)|errors|failures|incidents|findings|ledger|memory)"
    rf"(?:{_LOG_WORD_PATTERN}|[-_ .]?records?)?"
)
# Each name of a log has one of these. Looking for them first saves most runs the time to compile the pattern.
_LOG_STEM_PARTS = (
    *(*_DECISIONS_WORDS, *_LESSONS_WORDS, *_EVENT_WORDS),
    *("adr", "cision", "mortem", "finding", "ledger", "memory"),
)
# The word in `api-gotchas.md` or `Acme error log`.
_LESSONS_WORD = lazy_regex(rf"(?i)(?<![a-z]){_LESSONS_PATTERN}(?![a-z])|教训|教訓|교훈")
# The word in `DECISIONS.md` or `Acme decision log`.
_DECISIONS_WORD = lazy_regex(rf"(?i)(?<![a-z]){DECISIONS_PATTERN}(?![a-z])")
# `ERRORS.md`, `dev-journal.md`
_NOTES_NAME = lazy_regex(
    r"(?i)errors\.|(?:.*[-_.])?(?:notes|journal|log|memory|insights|findings|incidents|knowledge|postmortems|til)\."
)
# The first heading of a text, if it is near the top and of the first level: `# Title`.
_FIRST_HEADING = lazy_regex(r"(?:(?!#).*\n){0,20}# (?P<title>.*)")
# `Decision log`, `Lessons learned so far`, `Acme: mistakes`, but not `How we make decisions`
_LOG_TITLE = lazy_regex(
    rf"(?i).{{0,60}}\b(?:decisions?{_LOG_WORD_PATTERN}|decision records"
    rf"|{_EVENT_LOG_PATTERN}|{_LESSONS_LEARNED_PATTERN})\b"
    rf"|(?:.{{0,40}}[:—–-] |\w+ )?(?:{DECISIONS_PATTERN}|{_LESSONS_PATTERN}) *$"
)
# The word in `Notes on the build` or `What we learned`.
_COLLECTION_WORD = lazy_regex(r"(?i)\b(?:learn(?:ed|t)|notes|journal|insights|findings|rules|tips|things)\b")


def classify_log_name(path: str) -> LogKind:
    """Return what a file's whole name says that it is a log of. That is enough to look for a record in it."""
    match = _match_log_stem(path)
    if not match:
        return "other"
    if match["decisions"]:
        return "decisions"
    return "lessons" if match["lessons"] else "notes"


def is_plain_log_name(path: str) -> bool:
    """Tell whether a file has a log's name with no topic before it: lessons.md has, and piano-lessons.md has not."""
    match = _match_log_stem(path)
    return match is not None and not match["topic"]


def _match_log_stem(path: str) -> re.Match[str] | None:
    stem, _ = posixpath.splitext(posixpath.basename(path))
    return _LOG_STEM.fullmatch(stem) if _has_log_word(stem) else None


def _has_log_word(text: str) -> bool:
    lowercase_text = text.lower()
    return any(part in lowercase_text for part in _LOG_STEM_PARTS)


def classify_log(document: Document, is_standalone: bool) -> LogKind:
    """Return the kind of log that any word in the name or the title of a record's file says it is.

    The title of a file in a folder of entries may be that of one entry, so it does not count.
    """
    name = posixpath.basename(document.path)
    title = document.headings[0].text if document.headings and is_standalone else ""
    if _LESSONS_WORD.search(name) or _LESSONS_WORD.search(title):
        return "lessons"
    if _LESSONS_WORD.fullmatch(posixpath.basename(posixpath.dirname(document.path)).lstrip(".")):
        return "lessons"
    if _DECISIONS_WORD.search(name) or (_DECISIONS_WORD.search(title) and name != "LEDGER.md"):
        return "decisions"
    return "notes" if _NOTES_NAME.match(name) else "other"


def has_log_title(text: str) -> bool:
    """Tell whether the title of a text says that it is a log of decisions, errors or lessons."""
    heading = _FIRST_HEADING.match(text)
    return heading is not None and _has_log_word(heading["title"]) and _LOG_TITLE.match(heading["title"]) is not None


def may_be_log_title(title: str) -> bool:
    """Tell whether a heading has a word for a whole log, as `Notes on the build` has and `Pin each image` has not."""
    return any(regex.search(title) for regex in (_LESSONS_WORD, _DECISIONS_WORD, _COLLECTION_WORD))
