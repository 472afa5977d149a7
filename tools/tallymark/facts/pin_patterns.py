"""Run a pin's MATCH on a text, and tell whether what it finds is in a comment."""

import re

from tallymark.facts.user_patterns import GroupMatch, UserPattern
from tallymark.model.errors import CheckError
from tallymark.model.facts import PinLookup
from tallymark.model.rows import Pin
from tallymark.syntax.comments import find_comment_around
from tallymark.util.values import is_same_version, strip_version_prefix


def match_version(pin: Pin, path: str | None, text: str, timeout: float) -> PinLookup:
    """Return the version that the pin's MATCH finds first. A path says how the text's comments are written."""
    pattern = UserPattern(pin.match.text, timeout)
    if not pattern.group_count:
        raise CheckError("MATCH has no group", r"put brackets around the version, as in `version = (\S+)`")
    match = pattern.find_first_group(text)
    if not match:
        return PinLookup(matched_versions=())
    version = text[match.start : match.end]
    lookup = PinLookup(matched_versions=(version,))
    comment = find_comment_around(path, text, match.start) if path else None
    if comment and not _does_ask_for_comment(pin.match.text, match, comment):
        return lookup._replace(comment_line=text.count("\n", 0, match.start) + 1)
    if is_same_version(version, pin.version.text):
        return lookup
    has_prefix = strip_version_prefix(pin.version.text) != pin.version.text
    return lookup._replace(new_version=version.strip() if has_prefix else strip_version_prefix(version))


def _does_ask_for_comment(pattern: str, match: GroupMatch, comment: re.Match[str]) -> bool:
    r"""Tell whether a pattern spells out the start of the comment that it matched, as `@\w+ # (\S+)` does."""
    return match.match_start <= comment.start() and comment["opening"] in pattern.replace("\\", "")
