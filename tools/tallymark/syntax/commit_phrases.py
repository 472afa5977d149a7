"""Tell whether the words before a hex string say that it is a commit, as `Fixed in` does."""

from bisect import bisect_right

from tallymark.model.document import Document, Span, find_span_at
from tallymark.util.regexes import lazy_regex

# What a commit becomes: `landed` as, `cherry-picked` as.
_LANDING_VERB_PATTERN = (
    r"(?:re-?)?(?:landed|committed|applied)|(?:squash-)?merged|squashed|cherry-picked|back-?ported|rebased|reverted"
    r"|shipped|integrated|pushed"
)
# What a commit does: `fixed` in, `introduced` by.
_CHANGE_VERB_PATTERN = (
    r"(?:re-?)?(?:fixed|introduced|added|implemented|written|worked)|hot-?fixed|resolved|solved|addressed|corrected"
    r"|repaired|patched|mended|mitigated|closed|broken?|regressed|caused|removed|deleted|dropped|changed|renamed|moved"
    r"|refactored|restored|undone|rolled\sback|backed\sout|done|(?:fix|revert|regression)(?:\sis|\swas)?"
)
# The marks between such words and a hash: `:** (`.
_GAP_PATTERN = r"[\s*_`:(]++"
# `Fixed in`, `reverted it again with`, `landed on main as`, `bisected to`, `Reverts`, `main at`
_PHRASE_PATTERN = (
    rf"(?:(?P<landing>{_LANDING_VERB_PATTERN})|{_CHANGE_VERB_PATTERN})[*_]*+"
    r"(?:\s++(?:it|this|that|them|here|again|later|first|properly|for\sgood|(?:on|in|to|into)\s`?(?:main|master)`?))*"
    r"[\s_-]++(?:in|by|with|via|(?(landing)(?:as|at)|in))"
    r"|bisected(?:\sit)?\sto|reverts|reverted|revert\sof|cherry-pick(?:ed\sfrom|\sof)|fix(?:es)?(?=[*_]*+:)"
    r"|(?:main|master|(?-i:HEAD))`?(?:\sis|\swas)?\sat"
)
# Such a phrase, and any earlier hashes of a list: `Fixed in `, `**Landed as:** 1a2b3c4 and `.
_PHRASE_BEFORE = lazy_regex(
    rf"(?i)(?<![^\W_])(?<!-)(?:{_PHRASE_PATTERN}){_GAP_PATTERN}"
    r"(?:[0-9a-f]{7,40}+[*_`\s]*+(?:,\s*+and|[,/+&→]|and|then|\.\.\.?)[*_`\s]*+)*\Z"
)
# A hash as git abbreviates it, or a whole one: `1a2b3c4`.
_USUAL_HASH = lazy_regex(r"[0-9a-f]{7,12}|[0-9a-f]{40}")
# The other things whose ids have 12 hex digits: `migration`, `Docker image`.
_OTHER_ID_NOUN = lazy_regex(r"(?i)\b(?:alembic|migration|image|container|docker|layer)s?\b")
_OTHER_ID_LENGTH = 12
# A word after a hex string that says what else it is: ` (run id)`, ` (sha256)`.
_OTHER_KIND_AFTER = lazy_regex(
    r"(?i)[*_`]*+\s\((?:an?\s|the\s)?(?:\w+\s)?(?:run|job|build|digest|checksum|sha-?256|md5)\b"
)
# The start of a sentence that is about someone else's work: `The upstream bug was `.
_UPSTREAM_SENTENCE = lazy_regex(r"(?i)\bupstream\b(?:(?!\b(?:we|our|us|here)\b)[^.;!?])*+\Z")
# The `..HEAD` after the start of a range.
_RANGE_TO_HEAD = lazy_regex(r"\.\.\.?HEAD\b")
_CONTEXT_LENGTH = 200
_OPENING_QUOTES = ('"', "“", "‘")


def is_called_commit(document: Document, span: Span) -> bool:
    """Tell whether the words before a hex string, or the name of its column or its YAML key, make it a commit."""
    prose = document.prose
    after = prose[span.end : span.end + _CONTEXT_LENGTH].partition("\n")[0]
    if not _USUAL_HASH.fullmatch(prose, *span) or _OTHER_KIND_AFTER.match(after):
        return False
    if _RANGE_TO_HEAD.match(after):
        return True
    before = _read_text_before(document, span.start)
    phrase = _PHRASE_BEFORE.search(before)
    if not phrase:
        return False
    earlier_text = before[: phrase.start()]
    code = find_span_at(document.code_spans, span.start)
    is_in_same_code = code is not None and code.start < span.start - len(phrase[0])
    is_quotation = is_in_same_code or earlier_text.endswith(_OPENING_QUOTES)
    if is_quotation or _UPSTREAM_SENTENCE.search(earlier_text):
        return False
    return span.end - span.start != _OTHER_ID_LENGTH or not _OTHER_ID_NOUN.search(earlier_text + after)


def _read_text_before(document: Document, offset: int) -> str:
    """Return the end of the paragraph before an offset. A cell starts with its column's name, and YAML with its key."""
    earliest = max(0, offset - _CONTEXT_LENGTH)
    block = find_span_at(document.blocks, offset)
    if not block:
        return document.source.text[max(earliest, document.source.find_line_start(offset)) : offset].replace('"', " ")
    return f"{_find_column_name(document, offset)}: {document.prose[max(earliest, block.start) : offset]}"


def _find_column_name(document: Document, offset: int) -> str:
    """Return the heading of the column that an offset is in, or an empty string outside a table."""
    index = bisect_right(document.tables, offset, key=lambda table: table.span.start)
    if not index or offset >= document.tables[index - 1].span.end:
        return ""
    table = document.tables[index - 1]
    index = bisect_right(table.rows, offset, key=lambda row: row.span.start)
    cells = zip(table.head.cells, table.rows[index - 1].cells if index else (), strict=False)
    return next((head.raw for head, cell in cells if cell.start <= offset < cell.span.end), "")
