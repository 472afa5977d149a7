"""`append-only`: a published entry does not vanish, and a new one does not take a number that is published."""

import re
from collections.abc import Iterator

from tallymark.model.facts import Base, Facts, Headline
from tallymark.model.findings import Finding, Place
from tallymark.model.record import Record
from tallymark.model.wording import shortened


def check(record: Record, facts: Facts) -> Iterator[Finding]:
    base = facts.base
    yield from (doubt.finding("append-only") for doubt in base.doubts)
    if base.entries is None:
        return
    present = {entry.key for entry in record.entries}
    yield from (_vanished(base, frozen) for key, frozen in sorted(base.entries.items()) if key not in present)
    for entry in record.entries:
        theirs = (base.upstream or {}).get(entry.key)
        if theirs and entry.key not in base.entries:
            ours = Headline.of(entry, record.documents[entry.place.path])
            if _title(ours) != _title(theirs):
                message = f"the default branch has since given this number to `{shortened(theirs.text)}`"
                hint = "merge that branch, and give this entry the next free number"
                yield Finding("append-only", "fail", message, entry.place, entry.id, hint)


def _vanished(base: Base, frozen: Headline) -> Finding:
    commit = str(base.commit)[:7]
    message = f"the published commit {commit} has `{shortened(frozen.text)}`, and it is gone"
    hint = f"copy it back from `git show {commit}:{frozen.place.path}`; if it is wrong, mark it RETRACTED"
    if base.rewritten:
        hint = f"this work is not built on {commit}: merge that commit or rebase onto it, and keep its entries"
    return Finding("append-only", "fail", message, Place(frozen.place.path), frozen.id, hint)


def _title(headline: Headline) -> list[str]:
    """The words after the id. An entry that was merged by a squash may since have been retracted."""
    return [word for word in re.findall(r"\w+", headline.text.removeprefix(headline.id).lower()) if word != "retracted"]
