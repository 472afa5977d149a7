"""Tell when a record lacks an id for a reason that the text or the tree gives, so that a mention is no mistake."""

from collections.abc import Iterable

from tallymark.model.document import Document, find_span_at, is_markdown
from tallymark.model.ids import IdKey, parse_id, parse_user_id
from tallymark.parse.forms.filenames import get_entry_stem, parse_entry_filename
from tallymark.syntax.record_words import DECISION_WORD
from tallymark.util.regexes import lazy_regex

# The text before an id that is still to be written: `a future `, `to be recorded as `, `The next free number is `.
_PLANNED_BEFORE = lazy_regex(
    r"(?i)\b(?:future|planned|forthcoming|upcoming|reserved(?: for| as)?|unwritten|former|deleted|removed"
    r"|will (?:be|become)|to be (?:written|recorded|documented|decided) (?:as|in)"
    r"|next (?:free |available |unused )?(?:id|number|adr|entry|one)(?: is|:| will be)|there is no)[\s*_`(]++\Z"
)
# The text after an id that is still to be written, or is gone: ` (planned)`, ` is reserved`, ` | (missing)`.
_ABSENT_AFTER = lazy_regex(
    r"(?i)[*_`]*+\s*+(?:(?:\(|[–—]\s|:\s|\| ++\(?)[*_]*+|(?:is|was|has been|will be|has)\s)"
    r"(?:planned|reserved|forthcoming|deleted|removed|missing|skipped|unused|to be written|(?:not yet|never) "
    r"(?:been )?(?:written|used|merged|assigned)|tbd)"
    r"(?:[*_]*+\s*+(?:[.,;:)|]|\Z)|\s(?:for|in|on|by|and|when|because)\b)"
)
# A preposition, which makes the id after it no subject: the `of ` of `the cache of E9 was removed`.
_PREPOSITION_BEFORE = lazy_regex(r"(?i)\b(?:of|in|from|by|for|to|under|per)[\s*_`]++\Z")
# The id that opens a heading, with the mark before its title: `ADR-002 — `, `D7. `.
_ID_AND_MARK = lazy_regex(r"\[?(?P<id>(?:[A-Z]{1,32}-?|ADR )[0-9]{1,9}[a-z]?)\]?(?:[.:]| ?[–—·]| --?) ")
# The end of an id with a number that people choose for a sample: `-0123`, ` 1234`, `-0999`.
_SAMPLE_NUMBER = lazy_regex(r"(?:(?<![0-9])0+(?:123|999)|(?<![0-9])(?:1234|9999))\Z")
# `e.g. `, `for example, **`
_EXAMPLE_BEFORE = lazy_regex(r"(?i)\b(?:e\.g\.|example)[,:]?\s[*_`\"“]*\Z")
# The end of a word in lower case: `by `, `supersedes: `.
_WORD = lazy_regex("[a-z]{2}:? ")
_CONTEXT_LENGTH = 60


def is_said_to_be_absent(prose: str, start: int, end: int) -> bool:
    """Tell whether the words around an id say that its entry is planned, reserved or deleted."""
    before = prose[max(0, start - _CONTEXT_LENGTH) : start]
    if _PLANNED_BEFORE.search(before):
        return True
    after = _ABSENT_AFTER.match(prose[end : end + _CONTEXT_LENGTH].partition("\n\n")[0])
    return after is not None and ("(" in after[0] or not _PREPOSITION_BEFORE.search(before))


def is_sample_id(document: Document, start: int, end: int) -> bool:
    """Tell whether an id only shows how one is written, as in `superseded by ADR-0123` in backticks."""
    prose = document.prose
    code = find_span_at(document.code_spans, start)
    if code and _WORD.search(prose, max(code.start, start - _CONTEXT_LENGTH), start):
        return True
    return bool(_SAMPLE_NUMBER.search(prose, start, end) or _EXAMPLE_BEFORE.search(prose, max(0, start - 20), start))


def find_ids_outside_record(documents: Iterable[Document], paths: Iterable[str]) -> dict[IdKey, str]:
    """Return the path at which each id has an entry that the record leaves out, such as one in an archive.

    That is a file which is named for the id, or a heading in one of these documents that opens with it.
    """
    paths_by_key = {}
    for path in filter(is_markdown, paths):
        filename = parse_entry_filename(get_entry_stem(path))
        if filename and filename.title_slug[:1].isalpha() and DECISION_WORD.search(path):
            paths_by_key[parse_id(filename.id)] = path
    for document in documents:
        ids = [match["id"] for heading in document.headings if (match := _ID_AND_MARK.match(heading.text))]
        paths_by_key |= dict.fromkeys(map(parse_user_id, ids), document.path)
    return paths_by_key
