"""Tell from a file's text, without parsing it, whether it looks like a decision, a proposal or an agent's note."""

from collections.abc import Callable, Collection

from tallymark.parse.forms.log_names import has_log_title
from tallymark.syntax.record_words import PROPOSAL_SECTION_PATTERN
from tallymark.util.regexes import lazy_regex

# What may stand before a label on its line: `## 2. `, `- **` or `| `.
_LINE_START_PATTERN = r"^[^\w\n]{0,12}+(?:[0-9]{1,2}\.?[^\w\n]{1,4}+)?"
# What ends a label: the `:` of `Status: x`, the end of a padded cell, or the end of a heading's line.
_LABEL_END_PATTERN = r"[*_ ]{0,4}+(?:[:：.]| {0,80}+\||$)"
_STATUS_PATTERN = r"status|stage|state|statut|estado|stato|статус|状态|狀態|ステータス|상태"
_DECISION_PATTERN = (
    r"(?:the )?d[eé]cisi[oó]n(?:s|e| outcome)?|decisão|entscheidung|besluit|beslut|decyzja|решение|决策|决定|決定|결정"
)
_CONTEXT_PATTERN = (
    r"[ck]ontext[eo]?(?: and [\w ]{1,30})?|contesto|kontekst|background|problem(?: statement)?|consequences|rationale"
    r"|контекст|背景|コンテキスト|배경"
)
_VERDICT_PATTERN = (
    r"accepted|proposed|super[sc]eded|rejected|deprecated|withdrawn|decided|adopted|implementable|provisional"
    r"|accepté|acep?tad[ao]|aceit[ao]|accettat|akzeptiert|angenommen|принят|已接受|已采纳|承認|採用"
)


def _make_label_pattern(names_pattern: str) -> str:
    return rf"(?im){_LINE_START_PATTERN}(?:{names_pattern}){_LABEL_END_PATTERN}"


# `## Status`, `**Status:**`
_STATUS = lazy_regex(_make_label_pattern(_STATUS_PATTERN))
# `Status: Accepted`, `## Status\n\n✅ Proposed`
_STATUS_WITH_VERDICT = lazy_regex(rf"{_make_label_pattern(_STATUS_PATTERN)}\W{{0,20}}+(?:{_VERDICT_PATTERN})")
# `## Decision`, `## Decision Outcome`
_DECISION = lazy_regex(_make_label_pattern(_DECISION_PATTERN))
# `## Context and Problem Statement`
_CONTEXT = lazy_regex(_make_label_pattern(_CONTEXT_PATTERN))
# `## Motivation`
_MOTIVATION = lazy_regex(_make_label_pattern("motivation"))
# `## Drawbacks`, `## Detailed design`
_PROPOSAL_SECTION = lazy_regex(_make_label_pattern(PROPOSAL_SECTION_PATTERN))
# `# ADR 12: Title`, `title: "KEP-0001: Title"`
_RECORD_TITLE = lazy_regex(
    r"(?m)^(?:#|title:) [\"'\[]?(?:[A-Z]+-)?(?:M?ADR|RF[CD]|(?!STEP|TIP)[A-Z]{1,3}[EI]P)[- #]{0,2}[0-9]"
)
# Front matter that has a line such as `name: Use a real database`.
_NAME_IN_FRONT_MATTER = lazy_regex(r"---[ \t]*\n(?:(?!---).*\n){0,40}?name:")
_MOVED_PATTERN = r"(?:moved|renamed|renumbered|relocated)"
# `Moved to [the new name](0007-a.md)`, `renumbered as ADR 7`, `redirect_to: /a`, but not `Moved to Postgres`
_MOVED_TO_ENTRY = lazy_regex(
    rf"(?im)\b{_MOVED_PATTERN}(?: to| as)?[\s:*_`]{{1,9}}+(?:\[[^\]\n]{{0,200}}\]\((?!\w+:)[^)\s]*[0-9]|[^\s\[]*\.md\b"
    r"|\[?(?:adr|rf[cd]|[a-z]{1,3}[ei]p)[- #]?[0-9]|\[?0[0-9]{2})|^redirect(?:_to)?:"
)
# `This page has moved`, `Moved.`, `Moved to https://example.org/a`, `Moved to the new folder, as a.md`
_MOVED = lazy_regex(
    r"(?im)\b(?:file|page|document|record|proposal|content|adr|rfc|[a-z]{1,3}[ei]p|this)\b[^.\n]{0,20}?"
    rf" (?:has|was|is|been) {_MOVED_PATTERN}(?: (?:to|as|here)\b|[ *_]*(?:[.:)]|$))"
    rf"|(?:^[\W_]{{0,12}}+|[:—–(] ?|\bit (?:has|was|is|has been) ){_MOVED_PATTERN}"
    r"(?:[ *_]*(?:[.:)]|$)| here\b| (?:to|as)\b(?:\W{1,3}https?://[^/\s]+/\w|[\s\S]*(?:\.md\b|\]\((?!\w+:))))"
)
# A text whose first heading is `# Error codes` or `# Handling errors`.
_ERROR_REFERENCE_TITLE = lazy_regex(
    r"(?i)(?:(?!#).*\n){0,20}# .{0,60}\b(?:codes?|reference|messages|handling|catalog(?:ue)?|types|api|common|index)\b"
)
# `## ADR-001: Title`, `### [LRN-20260301-001] Title`, `## D-012 — Title`
_RECORD_ID_HEADING = lazy_regex(r"\n#{2,4} [\[*]{0,2}(?:(?:ADR|DEC|DECISION|Decision|LRN|LESSON)[- ]?#?[0-9]|D-0[0-9])")
_MIN_RECORD_IDS = 3
_MAX_STUB_LENGTH = 800


def is_decision_text(text: str) -> bool:
    """Tell whether a text has the title, the status or the sections of a decision or a proposal."""
    if has_record_title(text) or _STATUS_WITH_VERDICT.search(text):
        return True
    if _DECISION.search(text) and (_CONTEXT.search(text) or _STATUS.search(text)):
        return True
    return bool(_MOTIVATION.search(text) and _PROPOSAL_SECTION.search(text))


def is_full_decision_text(text: str) -> bool:
    """Tell whether a text has both a decision and a status such as Accepted, which a page about decisions has not."""
    return bool(_STATUS_WITH_VERDICT.search(text) and _DECISION.search(text))


def has_record_title(text: str) -> bool:
    """Tell whether a text has a title such as `ADR 12: Title`."""
    return _RECORD_TITLE.search(text) is not None


def is_like_log(text: str) -> bool:
    """Tell whether a text has the title of a log, or several headings with ids that only entries have."""
    return has_log_title(text) or len(_RECORD_ID_HEADING.findall(text)) >= _MIN_RECORD_IDS


def is_error_reference(text: str) -> bool:
    """Tell whether the title of a text says that it explains a program's errors."""
    return _ERROR_REFERENCE_TITLE.match(text) is not None and not has_log_title(text)


def has_status(text: str) -> bool:
    """Tell whether a text has a Status field or section, whatever it says."""
    return _STATUS.search(text) is not None


def is_named_note(text: str) -> bool:
    """Tell whether a text has `name:` in its front matter, as the notes in an agent's memory do."""
    return _NAME_IN_FRONT_MATTER.match(text) is not None


def is_moved_stub(text: str) -> bool:
    """Tell whether a text only says that its contents are now somewhere else.

    One that has a status such as Accepted must name the entry that it has become.
    """
    if len(text) > _MAX_STUB_LENGTH or _DECISION.search(text) or _CONTEXT.search(text):
        return False
    return bool(_MOVED_TO_ENTRY.search(text) or (_MOVED.search(text) and not _STATUS_WITH_VERDICT.search(text)))


def is_true_of_most(predicate: Callable[[str], object], texts: Collection[str]) -> bool:
    """Tell whether a predicate holds for more than half of the texts."""
    return sum(1 for text in texts if predicate(text)) * 2 > len(texts)
