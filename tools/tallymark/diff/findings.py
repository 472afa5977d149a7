"""Compare the findings before an edit with those after it."""

from collections import Counter
from collections.abc import Iterable

from tallymark.model.findings import Finding
from tallymark.util.regexes import lazy_regex

# "12" and "; see above" in "repeats line 12; see above"
_NUMBER_OR_REMARK = lazy_regex(r"\b[0-9]+\b|;.*")


def find_new_findings(before: Iterable[Finding], after: Iterable[Finding]) -> list[Finding]:
    """Return the findings that an edit has added.

    Numbers in a message and remarks after a semicolon are ignored, because an edit also changes those of old findings.
    """
    unmatched = Counter(map(_make_comparison_key, before))
    new_findings = []
    for finding in after:
        key = _make_comparison_key(finding)
        unmatched[key] -= 1
        if unmatched[key] < 0:
            new_findings.append(finding)
    return new_findings


def _make_comparison_key(finding: Finding) -> tuple[str | None, ...]:
    return finding.rule, finding.id, finding.path, finding.about, _NUMBER_OR_REMARK.sub("", finding.message)
