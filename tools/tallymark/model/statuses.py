"""The statuses of an entry that has not been accepted, or not yet."""

from tallymark.util.regexes import lazy_regex

# Matches `~~verified~~`.
STRIKETHROUGH = lazy_regex(r"~~[^~]{1,2000}~~")
# A status that says of any entry that it was never accepted, or was taken back: `proposed`, `In review`, `Entwurf`.
_UNACCEPTED_PATTERN = (
    r"propos(?:ed|al|ing|[ée]e?|t[oa])|draft|rfc|rejected|withdrawn|declined|abandoned|undecided"
    r"|not (?:yet )?(?:accepted|approved|decided)"
    r"|(?:in|under|for|needs|awaiting|pending)[ _-](?:review|discussion|consideration|approval|acceptance|decision)"
    r"|propuest[oa]|borrador|rechazad[oa]|rascunho|rejeitad[oa]|brouillon|rejetée?|bozza|vorgeschlagen|vorschlag"
    r"|entwurf|abgelehnt|voorgesteld|afgewezen|предложено|черновик|отклонено|提案中?|提议|草案|草稿|제안됨?"
)
# A status that says so only of a decision. An error that is `open` or `deferred` is true, and may correct another.
_UNDECIDED_PATTERN = (
    r"open|pending|wip|work[ -]in[ -]progress|provisional|tentative|submitted|candidate|deferred|postponed"
    r"|on[ _-]hold|parked|paused|discussion|discussing|idea|tbd|cancell?ed|dropped|offen|pendiente|pendente"
)
# `🟡 Proposed`, `On hold`. A decision that is `pending implementation` has been made.
_FIRST_STATUS = lazy_regex(
    rf"(?i)\W*(?:(?P<status>{_UNACCEPTED_PATTERN})|(?P<undecided>{_UNDECIDED_PATTERN})(?! implementation))\b"
)
# The `→ Accepted` of `Proposed → Accepted`, or the `, rejected` of `proposed 1 May, rejected 3 May`.
_LATER_STATUS = lazy_regex(
    r"(?i)(?:[→>,;.(\n]|\bthen|\bnow|^\w+(?= )) *"
    r"(?:accepted|approved|adopted|implemented|superseded|deprecated|(?P<status>rejected|withdrawn|declined))\b"
)
# The `[Proposed]` of `Use queues [Proposed]`.
_STATUS_IN_TITLE = lazy_regex(rf"(?i)[\[(](?P<status>{_UNACCEPTED_PATTERN})[\])]")


def find_unaccepted_status(statuses: list[str], title: str, is_decision: bool) -> str | None:
    """Return a status such as `proposed` or `rejected`, in lower case, if it is an entry's latest, or else None.

    The title counts only for an entry that has no status.
    """
    if not statuses:
        in_title = _STATUS_IN_TITLE.search(title)
        return in_title["status"].lower() if in_title else None
    text = STRIKETHROUGH.sub("", " \n".join(statuses))
    first = _FIRST_STATUS.match(text)
    if not first or (first["undecided"] and not is_decision):
        return None
    later_statuses = [match["status"] for match in _LATER_STATUS.finditer(text)]
    latest = later_statuses[-1] if later_statuses else first["status"] or first["undecided"]
    return latest.lower() if latest else None
