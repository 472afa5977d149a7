"""Tell what the names of files and folders say about whether they hold a record."""

import posixpath
import re
from typing import Literal

from tallymark.syntax.file_roles import FIXTURE_FOLDER_PATTERN, VENDOR_FOLDER_PATTERN
from tallymark.syntax.record_words import PROPOSAL_FOLDER_PATTERN
from tallymark.util.regexes import lazy_regex

# What a file is a log of. ERRORS.md is "unsure", since it may as well list the codes of a program's errors.
LogName = Literal["decisions", "lessons", "unsure"]

# `DECISION_LOG`, `decisionLog`, `lessons-learned`, `ERRORS`, or with a topic, `03-api-decisions`
_LOG_STEM = lazy_regex(
    r"(?i)[._]?(?:[0-9]{1,3}[-_. ])?(?!open|pending)(?P<topic>[a-z]+[-_ ])??"
    r"(?:(?:architectur(?:e|al)|design|tech(?:nical)?|key|project|agents?|ai|claude)[-_ ]?)?"
    r"(?:(?P<decisions>adrs?|d[eé]cisions|decision(?=[-_ .]?(?:log|rec|reg|jour))"
    r"|decisiones|decis[oõ]es|entscheidungen)"
    r"|(?P<lessons>lessons(?:[-_ ]?learn(?:ed|t))?|learnings|mistakes|corrections|errata|gotchas|post[-_]?mortems"
    r"|(?:error|mistake|correction|lesson|learning|incident|failure)s?(?=[-_ .]?(?:log|ledger|jour)))"
    r"|errors|failures|incidents|findings|ledger|memory)"
    r"(?:[-_ .]?(?:log|ledger|records?|register|journal))?"
)
# Each name of a log has one of these. Looking for them first saves most runs the time to compile the pattern.
_LOG_STEM_PARTS = (
    *("adr", "cision", "decis", "entscheid", "lesson", "learning", "mistake", "correction", "err", "gotcha"),
    *("mortem", "incident", "failure", "finding", "ledger", "memory"),
)
# `ADR`, `.decisions`, `05-architecture-decision-records`, `keps`, `design-proposals`
_RECORD_FOLDER = lazy_regex(
    r"(?i)(?:.*[-_. ])?(?:m?adrs?|d[eé]cisions?(?:[-_ ]?(?:records?|logs?))?|decisiones|decis[oõ]es|entscheidungen"
    rf"|{PROPOSAL_FOLDER_PATTERN})"
)
# `lessons-learned`, `.learnings`, `postmortems`
_LESSON_FOLDER = lazy_regex(
    r"(?i)[._]?(?:lessons[-_ ]learn(?:ed|t)|learnings|mistakes|corrections|incidents|post[-_]?mortems)"
)
# `memory`, `.memories`, `agent-memory`
_MEMORY_FOLDER = lazy_regex(r"(?i)[._]?(?:(?:agents?|ai|auto|claude|codex|project|shared|team)[-_]?)?memor(?:y|ies)")
# A folder that sorts the entries of the one above it: `accepted`, `withdrawn`, `2026`.
_STATUS_FOLDER = lazy_regex(
    r"(?i)_?(?:accepted|active|approved|archived?|deprecated|drafts?|final|implemented|proposed|rejected|superseded"
    r"|withdrawn|(?:19|20)[0-9]{2})"
)
# A folder whose files are not this project's own, or not meant as true: `vendor`, `test-fixtures`, `_posts`.
_FOREIGN_FOLDER = lazy_regex(
    r"(?i)[._]*(?:(?:.*[-_])?(?:tests?|fixtures?|examples?|samples?|templates?|snapshots?|mocks?|demos?|scaffolds?)"
    r"|(?:tests?|examples?|samples?|fixtures?|templates?)[-_].*|e2e|evals?|benchmarks?|golden|boilerplate"
    rf"|skeleton|starters?|{FIXTURE_FOLDER_PATTERN}|{VENDOR_FOLDER_PATTERN}|externals?|deps|upstream"
    r"|i18n|l10n|locales?|translations?|versioned_docs|posts|blog|news|changesets?|changelogs?|migrations?"
    r"|skills|commands|prompts|specify|.*\{\{.*)_*"
)
# A folder of numbered or dated files that may have a status, and are no record: `plans`, `user-guide`.
_WORK_FOLDER = lazy_regex(
    r"(?i)(?:.*[-_. ])?(?:plans?|planning|specs?|brainstorms?|tasks?|todos?|issues?|tickets?|stories|epics?|sprints?"
    r"|phases?|milestones?|features?|changes|initiatives|backlog|prds?|prps?|requirements|roadmaps?|reviews?|audits?"
    r"|reports?|research|spikes?|meetings?|minutes|sessions?|handoffs?|releases?|tutorials?|guides?|chapters?|courses?"
    r"|exercises?|playbooks?|runbooks?)"
)


def is_record_folder_name(folder: str) -> bool:
    """Tell whether a folder is named for decisions or proposals."""
    return _RECORD_FOLDER.fullmatch(posixpath.basename(folder)) is not None


def is_lesson_folder_name(folder: str) -> bool:
    """Tell whether a folder is named for what went wrong, or for what was learned from it."""
    return _LESSON_FOLDER.fullmatch(posixpath.basename(folder)) is not None


def is_memory_folder_name(folder: str) -> bool:
    """Tell whether a folder has a name such as memory, .memories or agent-memory."""
    return _MEMORY_FOLDER.fullmatch(posixpath.basename(folder)) is not None


def is_status_folder_name(folder: str) -> bool:
    """Tell whether a folder is named for a status or a year, and so has a part of a record."""
    return _STATUS_FOLDER.fullmatch(posixpath.basename(folder)) is not None


def is_foreign_folder(folder: str) -> bool:
    """Tell whether a folder is, or is inside, one of fixtures, examples, copies, translations or posts."""
    return any(map(_FOREIGN_FOLDER.fullmatch, folder.split("/")))


def is_work_folder(folder: str) -> bool:
    """Tell whether a folder is, or is inside, one of plans, tasks, reports or chapters."""
    return any(map(_WORK_FOLDER.fullmatch, folder.split("/")))


def is_note_folder_name(folder: str) -> bool:
    """Tell whether a folder has a name that an agent's notes may have, and so may much else."""
    return posixpath.basename(folder).lower().lstrip("._") in ("notes", "lessons", "knowledge", "feedback")


def classify_log_name(path: str) -> LogName | None:
    """Return what a file's name says that it is a log of, or None if it says nothing."""
    stem, _ = posixpath.splitext(posixpath.basename(path))
    match = _match_log_stem(stem)
    if not match:
        return None
    if match["decisions"]:
        return "decisions"
    return "lessons" if match["lessons"] else "unsure"


def is_plain_log_name(path: str) -> bool:
    """Tell whether a file has a log's name with no topic before it: lessons.md has, and piano-lessons.md has not."""
    stem, _ = posixpath.splitext(posixpath.basename(path))
    match = _match_log_stem(stem)
    return match is not None and not match["topic"]


def _match_log_stem(stem: str) -> re.Match[str] | None:
    lowercase_stem = stem.lower()
    return _LOG_STEM.fullmatch(stem) if any(part in lowercase_stem for part in _LOG_STEM_PARTS) else None
