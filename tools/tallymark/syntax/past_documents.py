"""Tell that a document describes its own day, and is not kept up to date.

A name such as `history.md` or `plans/` is enough to leave a document out of a search. To excuse what is known to be
wrong in it takes more, which `is_changelog`, `is_archived` and `is_dated_report` ask for.
"""

from tallymark.model.document import Document
from tallymark.util.regexes import lazy_regex

_DATE_PATTERN = r"[0-9]{4}-[0-9]{2}-[0-9]{2}"
_CHANGELOG_PATTERN = r"change[-_]?logs?|release[-_]?notes"
# With the words that may name a changelog, or something else.
_PAST_WORD_PATTERN = rf"{_CHANGELOG_PATTERN}|changes|history|news|releases"
_REPORT_PATTERN = r"(?:plan|report|review|audit|session|handoff)s?"

# Matches `docs/news.md`, `changelog-api.md` or `release-notes/spring.md`.
_CHANGELOG_NAME = lazy_regex(rf"(?i)(?:^|/)[._]?(?:(?:{_CHANGELOG_PATTERN})(?![a-z])|(?:{_PAST_WORD_PATTERN})\.\w+$)")
# Matches the names that only a changelog has: `a/CHANGELOG.fr.md`, `NEWS.md` at the root, or `changelogs/v1.2.md`.
_SURE_CHANGELOG_NAME = lazy_regex(
    r"(?:^|/)(?:CHANGE_?LOG|RELEASE[-_]?NOTES)(?:[._-][a-z]{2}(?:[-_]\w\w)?)?\.\w+$"
    r"|^(?:CHANGES|HISTORY|NEWS|(?i:changelog|release[-_]?notes))\.\w+$"
    rf"|(?i:(?:^|/)(?:{_CHANGELOG_PATTERN})[/_-](?:[\w/-]*[/_-])?v?[0-9]++(?:\.[0-9x]|-[0-9]|\.\w+$))"
)
# Matches the heading of a release: `[1.2.0] - 2026-03-01`, `Version 1.2` or `2026-03-01`.
_RELEASE_HEADING = lazy_regex(
    rf"(?i)\bv[0-9]|[0-9]\.[0-9]++\.[0-9]|^\W*(?:version |release )?[0-9]++\.[0-9]++\W*(?:$|[(0-9])|{_DATE_PATTERN}"
)
# Matches the name of a document about other versions, such as `CHANGELOG.md` or `migration-guide.md`.
_RELEASE_DOCUMENT = lazy_regex(
    rf"(?i)(?:^|/)(?:{_PAST_WORD_PATTERN}|migrating|migration|upgrading|upgrade)"
    r"(?:[-_](?:guide|notes|v?[0-9][\w.-]*))?\.\w+$"
)
# Matches a file in `archive/`, `docs-archive/`, `v1_archived/` or `versioned_docs/`, but not the README of that folder.
_ARCHIVED_FILE = lazy_regex(
    r"(?i)(?:^|/)[._]*(?:(?:docs?[._-])?archive|(?:[\w-]*[._-])?archived|versioned_docs)/(?!(?:readme|_?index)\.\w+$)"
)
# Matches a folder in which `archive/` names a package or a feature: `src/` or `commands/`.
_PRODUCT_FOLDER = lazy_regex(
    r"(?:^|/)(?:src|lib|pkg|internal|cmd|packages|crates|commands|skills|api|reference|features)/"
)
# Matches the plan or the report of one day, such as `plans/2026-03-01-a.md` or `audit-2026-03-01/a.md`.
_DATED_REPORT = lazy_regex(rf"(?i)^(?=.*{_DATE_PATTERN}).*(?<![a-z])(?:{_REPORT_PATTERN}|summary)(?![a-z])")
# Matches `HISTORY.md`, `plans/cache.md`, `blog/a.md` or `notes-2026-03-01.md`.
_PAST_PATH = lazy_regex(
    rf"(?i){_DATE_PATTERN}|(?:^|/)[._]?(?:(?:{_PAST_WORD_PATTERN})(?![a-z])"
    rf"|(?:{_REPORT_PATTERN}|archived?|blog|posts|versioned_docs)/)"
)
# Matches a plan, a report or a log that an agent left, such as `.claude/plans/a.md` or `.claude/audit-2026-03-01.md`.
_AGENT_WORK_FILE = lazy_regex(
    rf"(?i)(?:^|/)\.claude/(?!skills/|commands/|agents/|rules/).*?(?:(?<![^/])(?:{_REPORT_PATTERN}"
    rf"|prps?|prds?|epics|issues|tasks|specs|research|completed|done|logs|history|worktrees)/|{_DATE_PATTERN})"
)


def is_past_document(path: str) -> bool:
    """Tell whether a path suggests a changelog, a plan, a report or the like."""
    return _PAST_PATH.search(path) is not None


def is_release_document(path: str) -> bool:
    """Tell whether a file is named as a changelog or a guide to upgrading, which speak of other versions."""
    return _RELEASE_DOCUMENT.search(path) is not None


def is_agent_work_file(path: str) -> bool:
    """Tell whether a file in `.claude/` is what an agent left from its work, and no instruction."""
    return _AGENT_WORK_FILE.search(path) is not None


def is_changelog(document: Document) -> bool:
    """Tell whether a document has a name that only a changelog has, or a likely one and the heading of a release."""
    if _SURE_CHANGELOG_NAME.search(document.path):
        return True
    headings = (heading.text for heading in document.headings)
    return bool(_CHANGELOG_NAME.search(document.path)) and any(map(_RELEASE_HEADING.search, headings))


def is_archived(path: str) -> bool:
    """Tell whether a file was put away in an archive."""
    folder = _ARCHIVED_FILE.search(path)
    return folder is not None and not _PRODUCT_FOLDER.search(path, 0, folder.start() + 1)


def is_dated_report(path: str) -> bool:
    """Tell whether a path has both a date and a word such as `plan` or `review`."""
    return _DATED_REPORT.search(path) is not None
