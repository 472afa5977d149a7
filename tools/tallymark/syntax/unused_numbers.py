"""Find the numbers that a record's documents say have no entry on purpose, as in `0004 is reserved`."""

import posixpath
import re
from collections.abc import Iterator

from tallymark.model.document import Document, Span
from tallymark.model.findings import Place
from tallymark.model.ids import parse_id
from tallymark.model.record import Record
from tallymark.syntax.id_runs import read_id_run
from tallymark.syntax.record_words import DECISION_WORD
from tallymark.util.regexes import lazy_regex

# Matches `reserved` or `never used`.
_UNUSED_PATTERN = (
    r"reserved|skipped|unused|unassigned|vacant|left (?:blank|out)"
    r"|(?:never|not) (?:used|assigned|issued|written|merged)"
)
# A file can also be taken away, where a log keeps a retracted entry. This matches `withdrawn`.
_REMOVED_PATTERN = r"withdrawn|retired|abandoned|deleted|removed|dropped|renumbered"
_ANY_WORD = lazy_regex(rf"(?i){_UNUSED_PATTERN}|{_REMOVED_PATTERN}")
# Matches `*deliberately skipped`.
_WORD_PATTERN = (
    rf"[*_`(]*+(?:(?:intentionally|deliberately|currently|permanently|also|later|both|all) )?"
    rf"(?P<word>{_UNUSED_PATTERN}|(?P<removed>{_REMOVED_PATTERN}))\b"
)
# The end of a statement: `.` or ` for a rewrite`, but not ` support`, `'s cache` or ` from the database`
_END_PATTERN = (
    r"[*_`~\]]*+(?:[ \t]*+(?:[.,;:!()|\n–—]|- |\Z)|\s(?:for|by|in|on|at|as|to|and|but|so|when|because|before|after"
    r"|since|until|during|with(?:out)?|rather|instead|due|deliberately|intentionally|here|numbers?"
    r"|from (?:the|this|our) (?:folder|directory|repo|repository|record|log|series|sequence|tree))\b)"
)
_END = lazy_regex(rf"(?i){_END_PATTERN}")
# After ids: ` are reserved`, `: withdrawn` or ` (skipped)`, but not ` removed the cache`
_WORD_AFTER = lazy_regex(
    r"(?i)[*_`~\]]*+(?:\s++(?:is|are|was|were|ha(?:s|ve) been|stays?|remains?)\s++"
    rf"|[:.]?[\s*_]*+[-–—:(][\s*_]*+|\s++(?=\w+ (?:for|by)\b)){_WORD_PATTERN}{_END_PATTERN}"
)
# After the ids in a row's first cell: ` | A title | Reserved |`
_WORD_IN_ROW = lazy_regex(rf"(?i)[*_`~\]]*+(?: *+\|[^|\n]*+){{0,4}}? *+\| *+{_WORD_PATTERN}{_END_PATTERN}")
_ROW_START = lazy_regex(r"\n\| *+[*_`~\[]*+\Z")
# Before ids: `Reserved: ` or `skipped numbers `
_WORD_BEFORE = lazy_regex(rf"(?i)\b{_WORD_PATTERN}(?: numbers?| ids?)?[:*_]*+ [*_`~\[]*+\Z")
# A word before ids that keeps them from being the subject: the end of `Migration `, `the cache of ` or `If `
_OTHER_SUBJECT = lazy_regex(
    r"(?i)\b(?!(?:and|but|so|as|because|since|while|that|why|both|only|note|the|our|old|former|original|earlier|draft"
    r"|numbers?|ids?|slots?)\b)[a-z]++ [*_`~\[]*+\Z"
)
# What denies the word after it, or makes it a mere possibility: `never `, `should not have `, `If we `
_DENIAL = lazy_regex(r"(?i)(?:\b(?:never|not|no|nobody|if|unless|whether|would|could|might)|n['’]t) (?:\w+ ){0,2}\Z")
# The start of `ADRs 2`, `D-4` or `0004`
_ID_START = lazy_regex(r"(?i)(?<![^\W_])(?<![./-])(?:(?P<noun>[a-z]{1,32})[-– ]?#?(?=[0-9])|(?=0[0-9]))")
_ENTRY_NOUNS = ("DECISION", "NUMBER", "ENTRY", "ENTRIE", "RECORD")
_CONTEXT_LENGTH = 80


def find_unused_numbers(record: Record, series: str, is_folder: bool) -> dict[int, tuple[Place, str]]:
    """Map each number of a series that is unused on purpose to the place that shows it, and to words for a message.

    The words follow the place, as in "README.md:3 says `reserved`". If each entry is a file (`is_folder`), a number
    also counts if its file was withdrawn or deleted, or if it heads a section of an older document.
    """
    numbers: dict[int, tuple[Place, str]] = {}
    folders = set(map(posixpath.dirname, record.entry_files)) | set(record.entry_sources)
    for document in record.documents.values():
        if is_folder and document.path not in record.entries_by_path:
            for heading in document.headings:
                key = parse_id(heading.text.partition(" ")[0].rstrip(".:"))
                if key.series == series and heading.text.startswith(series) and " " in heading.text:
                    numbers[key.number] = document.source.to_place(heading.start), "has it as a section"
        if not _ANY_WORD.search(document.prose):
            continue
        is_about_entries = posixpath.dirname(document.path) in folders
        for span, listed_numbers in _find_id_lists(document.source.text, series):
            word = _find_word_about(document, span)
            if word and (not word["removed"] or (is_folder and (is_about_entries or _is_named(document, span)))):
                explanation = document.source.to_place(word.start("word")), f"says `{word['word'].lower()}`"
                numbers |= dict.fromkeys(listed_numbers, explanation)
    return numbers


def _find_id_lists(text: str, series: str) -> Iterator[tuple[Span, list[int]]]:
    """Yield each list of ids of a series, with its numbers. A bare number can open one only if it is padded."""
    names = ("", series.removesuffix("S"), *_ENTRY_NOUNS)
    end = 0
    for match in _ID_START.finditer(text):
        is_of_series = (match["noun"] or "").upper().removesuffix("S") in names
        start = match.start() if is_of_series else match.end()
        is_padded_after_word = text.startswith(" 0", start - 1) and not (match["noun"] or "").isupper()
        if start >= end and (is_of_series or is_padded_after_word) and (ids := read_id_run(text, start, len(text))):
            end = ids[-1].end
            yield Span(start, end), [id.number for id in ids if id.series.removesuffix("S") in names]


def _find_word_about(document: Document, ids: Span) -> re.Match[str] | None:
    """Match the word, such as `reserved`, that the prose says of these ids themselves."""
    text = document.source.text
    context_start = max(ids.start - _CONTEXT_LENGTH, 0)
    word = _WORD_BEFORE.search(text, context_start, ids.start)
    if word:
        if _DENIAL.search(text, context_start, word.start()) or not _END.match(text, ids.end):
            return None
    elif not _OTHER_SUBJECT.search(text, context_start, ids.start):
        is_in_first_cell = _ROW_START.search(text, context_start, ids.start)
        word = _WORD_AFTER.match(text, ids.end) or (is_in_first_cell and _WORD_IN_ROW.match(text, ids.end))
    return word if word and document.prose.startswith(word["word"], word.start("word")) else None


def _is_named(document: Document, ids: Span) -> bool:
    """Tell whether ids are plainly those of entries: they have a series, or their line or heading speaks of ADRs."""
    source = document.source
    heading = document.find_heading_before(ids.start)
    line = source.text[max(source.find_line_start(ids.start), ids.start - _CONTEXT_LENGTH) : ids.end + _CONTEXT_LENGTH]
    context = (line.partition("\n")[0], heading.text if heading else "", document.path)
    return not source.text[ids.start].isdigit() or any(map(DECISION_WORD.search, context))
