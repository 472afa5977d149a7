"""Tell what the names of folders say about whether they hold a record."""

import posixpath

from tallymark.parse.forms.log_names import DECISIONS_PATTERN
from tallymark.syntax.file_roles import FIXTURE_FOLDER_PATTERN, VENDOR_FOLDER_PATTERN
from tallymark.syntax.record_words import PROPOSAL_FOLDER_PATTERN
from tallymark.util.regexes import lazy_regex

# `ADR`, `.decisions`, `05-architecture-decision-records`, `keps`, `design-proposals`
_RECORD_FOLDER = lazy_regex(
    rf"(?i)(?:.*[-_. ])?(?:m?adrs?|{DECISIONS_PATTERN}|d[eé]cisions?(?:[-_ ]?(?:record|logs))?"
    rf"|{PROPOSAL_FOLDER_PATTERN})"
)
# `lessons-learned`, `.learnings`, `postmortems`. A folder of `lessons` or `gotchas` is more often a course or a guide.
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
# A package that is named for what it does, with the folder of packages that it is in: `apps/blog`, `test-runner`.
_PACKAGE_FOLDER = lazy_regex(
    r"(?i)(?<![^/])(?:(?:packages|apps|services|libs|crates|modules|plugins|projects|components|tools)/(?:@[^/]+/)?"
    rf"(?![._]|(?:tests?|templates|{FIXTURE_FOLDER_PATTERN}|{VENDOR_FOLDER_PATTERN}|externals?|deps)(?![^/])"
    r"|(?:[^/]*[-_])?(?:fixtures?|examples?|samples?|demos?|starters?|template(?![^/]))(?![^-_/])|[^/]*\{\{)[^/]+"
    r"|(?:test|template)[-_](?:runner|utils|helpers|engine|harness|framework|kit|service|tools))(?![^/])"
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
    return _has_foreign_name(folder) and _has_foreign_name(_PACKAGE_FOLDER.sub("", folder))


def _has_foreign_name(folder: str) -> bool:
    return any(map(_FOREIGN_FOLDER.fullmatch, folder.split("/")))


def is_work_folder(folder: str) -> bool:
    """Tell whether a folder is, or is inside, one of plans, tasks, reports or chapters."""
    return any(map(_WORK_FOLDER.fullmatch, folder.split("/")))


def is_note_folder_name(folder: str) -> bool:
    """Tell whether a folder has a name that an agent's notes may have, and so may much else."""
    return posixpath.basename(folder).lower().lstrip("._") in ("notes", "lessons", "knowledge", "feedback")
