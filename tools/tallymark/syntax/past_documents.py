"""Tell from its path that a document describes its own day, and is not kept up to date."""

from tallymark.util.regexes import lazy_regex

# Matches `CHANGELOG.md`, `plans/cache.md` or `review-2026-03-01.md`.
_PAST_DOCUMENT = lazy_regex(
    r"(?i)(?:^|/)(?:change[-_]?log|changes|history|news|release[-_]?notes)[^/]*$|[0-9]{4}-[0-9]{2}-[0-9]{2}"
    r"|(?:^|/)[._]?(?:plans?|reports?|reviews?|audits?|releases|sessions|handoffs?|archived?|blog|posts|versioned_docs)/"
)


def is_past_document(path: str) -> bool:
    """Tell whether a document is a changelog, a plan, a report or the like."""
    return _PAST_DOCUMENT.search(path) is not None
