"""Compare the findings before an edit with those after it."""

import re
from collections import Counter
from collections.abc import Iterable

from tallymark.model.findings import (
    Finding,
)


def find_new_findings(before: Iterable[Finding], after: Iterable[Finding]) -> list[Finding]:
    """The findings that an edit has added. Line numbers and remarks are left aside, since it changes those too."""

    def gist(finding: Finding) -> tuple[str | None, ...]:
        return finding.rule, finding.id, finding.path, finding.about, re.sub(r"\b[0-9]+\b|;.*", "", finding.message)

    earlier, added = Counter(map(gist, before)), []
    for finding in after:
        earlier[gist(finding)] -= 1
        if earlier[gist(finding)] < 0:
            added.append(finding)
    return added
