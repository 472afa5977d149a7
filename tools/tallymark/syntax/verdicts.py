"""The words for a verdict's status, basis and expiry, and the functions that parse them."""

from datetime import date

from tallymark.model.errors import CheckError
from tallymark.model.statuses import STRIKETHROUGH
from tallymark.syntax.labels import PARTLY_PATTERN
from tallymark.util.regexes import lazy_regex
from tallymark.util.text import shorten
from tallymark.util.values import find_date, get_first_clause, get_first_word

VERDICT_FIELDS = ("status", "basis", "expires")
VERIFIED_STATUSES = ("verified", "settled")
# The bases that can support a verified status.
SOUND_BASES = ("derived", "consumer")
KNOWN_BASES = (*SOUND_BASES, "writer", "testimony", "hypothesis")
# An entry with one of these statuses is not in force, so it does not replace another.
INACTIVE_STATUSES = ("proposed", "draft", "rejected", "withdrawn")
_NO_EXPIRY_WORDS = ("never", "none", "no", "n/a", "no expiry")

# Matches the start of `Superseded by E5` or `**deprecated**`, but not of `Superseded in part`.
_WITHDRAWN = lazy_regex(
    rf"(?i)\W*+(?:super[sc]eded|obsolete|deprecated|withdrawn|replaced|retired)(?!.*\b{PARTLY_PATTERN}\b)"
)
# Matches struck-out text, a leading `:white_check_mark:` or `[x]`, and the `re-` of `re-verified`.
_VERDICT_DECORATION = lazy_regex(rf"(?i){STRIKETHROUGH.pattern}|^:[\w+-]+:|^\[x\]|\bre-?(?=verified)")
# Matches a date such as `03/04/2026`, in which either of the first two numbers could be the month.
_AMBIGUOUS_DATE = lazy_regex(r"(?<![0-9./-])(0?[1-9]|1[0-2])[-/](0?[1-9]|1[0-2])[-/][0-9]{4}")


def parse_verdict_word(text: str) -> str:
    """Return the first word of a status or a basis that is not struck out, in lower case."""
    return get_first_word(_VERDICT_DECORATION.sub("", text)).lower()


def is_withdrawn(status: str) -> bool:
    """Tell whether a status says that its entry no longer applies, as `deprecated` does."""
    return _WITHDRAWN.match(_VERDICT_DECORATION.sub("", status)) is not None


def parse_expiry(expires: str) -> date | CheckError:
    """Return the last day on which a verdict is valid, `date.max` if it never expires, or an error if it is unclear."""
    expires = STRIKETHROUGH.sub("", expires).strip() or expires
    excerpt = shorten(expires.rstrip("."), 60)
    ambiguous_date = _AMBIGUOUS_DATE.search(expires)
    if ambiguous_date and int(ambiguous_date[1]) != int(ambiguous_date[2]):
        return CheckError(f"its expiry `{excerpt}` may have the day or the month first", "write it as YYYY-MM-DD")
    if last_day := find_date(expires):
        return last_day
    if get_first_clause(expires).lower() in _NO_EXPIRY_WORDS:
        return date.max
    return CheckError(f"its expiry `{excerpt}` is no date", "write its last day as YYYY-MM-DD, or `never`")
