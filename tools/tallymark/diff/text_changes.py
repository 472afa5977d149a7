"""Where the words of an entry differ between two versions."""

import re
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from tallymark.diff.entry_identity import find_retitled_entries
from tallymark.diff.words import WORD_PATTERN, EditableSpan, EntryWording, WordingReader
from tallymark.model.entries import Entry
from tallymark.model.record import Record
from tallymark.util.regexes import lazy_regex
from tallymark.util.secret_detectors import Leak, mask_secrets

_HASH = lazy_regex(r"(?<![\w./-])(?:[\w./-]{1,200}@ ?)?([0-9a-f]{7,64})(?![^\W_])")
_TOKEN = lazy_regex(
    r"-----BEGIN [A-Z ]*KEY-----[^-]*-----END [A-Z ]*KEY-----|[\w+/-](?:[\w+/.-]*[\w+/-])?(?:={1,2}(?![\w\"'\[<*]))?"
)
# Eight letters and digits in a row that are no word, no number and no name in camel case.
_RANDOM = lazy_regex(
    r"(?<![^\W_])(?!(?:[^\W\d_]{1,19}|[0-9]{1,19}|[a-z]{0,19}(?:[A-Z][a-z]{2,}|[A-Z][0-9])+)(?![^\W_]))[A-Za-z0-9]{8}"
)
_NAMED = lazy_regex(r"(?i)(?:password|passwd|secret|token|key)[\"']? ?[:=][ \"']*\Z")
_REDACTION = lazy_regex(
    r"(?<![\w-])[\w-]{0,24}?(?:[\[<(][^\[<(\n]{0,40}?(?i:redacted|removed)[^\])>\n]{0,40}[\])>]|(?i:redacted)"
    r"|[*█•]{3,}\w{0,4}|[xX]{5,}|(?<=\w)(?:…|\.\.\.)\w{0,4})"
)
_AROUND = r"\w/\\:@.~-"
_STAND_IN = r"\S{0,200}?(?:[\[<(][^\])>]{0,40}[\])>]\S{0,200}?)??"
_SHOWN = 8


class Rewording(NamedTuple):
    """`offset` is where they first differ, in the newer entry's file. `was` and `now` are the words from there on."""

    entry: Entry
    offset: int
    old_words: str
    new_words: str


def find_edited_entries(old: Record, new: Record) -> Iterator[tuple[Sequence[Entry], Sequence[Entry]]]:
    """The entries that have one id in both records, and not the same text. There are several where an id repeats."""
    ours = {**new.entries_by_key, **{key: [entry] for key, entry in find_retitled_entries(old, new).items()}}
    for key, before in old.entries_by_key.items():
        texts = {old.get_item_text(entry).rstrip() for entry in before}
        if key in ours and not any(new.get_item_text(entry).rstrip() in texts for entry in ours[key]):
            yield before, ours[key]


def find_hash_strings(text: str) -> set[str]:
    return set(_HASH.findall(text))


def find_rewordings(old: Record, new: Record, replaceable: Container[str] = ()) -> Iterator[Rewording]:
    """One hash may take the place of another if both are `replaceable`."""
    if not (pairs := list(find_edited_entries(old, new))):
        return
    old_words, new_words = WordingReader(old), WordingReader(new)
    for before, after in pairs:
        found = []
        for one, other in ((one, other) for one in before[:2] for other in after[:2]):
            was, now = _excused(
                old_words.read_wording(one), new_words.read_wording(other), new.get_item_text(other), replaceable
            )
            if change := _difference(was, now):
                found.append(Rewording(other, other.span.start + change[0], *change[1:]))
        if len(found) == len(before[:2]) * len(after[:2]):
            yield found[0]


def is_redaction(was: str, now: str, leaks: Iterable[Leak]) -> bool:
    """Whether only leaks have changed, each with the path or address around it, into one word or a bracket."""
    fixed = [
        " ".join(part.split())
        for part in re.split(rf"(?<![{_AROUND}])[{_AROUND}]*+(?:\0\s*?[{_AROUND}]*+)+", mask_secrets(was, leaks, "\0"))
    ]
    pattern = "".join(rf"(?>{_STAND_IN} ?{re.escape(part)}) ?" for part in fixed[1:-1])
    whole = rf"{re.escape(fixed[0])} ?{pattern}{_STAND_IN} ?{re.escape(fixed[-1])}"
    return len(fixed) > 1 and re.fullmatch(whole, " ".join(now.split())) is not None


def _excused(
    old: EntryWording, new: EntryWording, typed: str, replaceable: Container[str]
) -> tuple[EntryWording, EntryWording]:
    """Both, with one sign for each hash that may be replaced and another for each credential that was redacted."""
    was, now = find_hash_strings(old.text), find_hash_strings(new.text)
    lengthened = {hash[:7] for hash in was if not hash.isdigit()} & {hash[:7] for hash in now}

    def hash(match: re.Match[str]) -> str:
        word = match[1]
        if (word in was) != (word in now):
            others = (one for one in was ^ now if one != word and one[:7] == word[:7])
            same = word[:7] in lengthened and any(one.startswith(word) or word.startswith(one) for one in others)
            word = word[:7] if same else "\1" if word in replaceable else word
        return word.ljust(len(match[0]))

    before, after = _HASH.sub(hash, old.text), _HASH.sub(hash, new.text)
    gone = {match[0] for match in _TOKEN.finditer(before) if _is_secret(match)} - set(_TOKEN.findall(after))
    # Stars are layout to `Words`, so redactions are looked for in the text as it was typed.
    marks = [match for match in _REDACTION.finditer(typed) if match[0] not in old.text] if gone else []
    if marks:
        before = _TOKEN.sub(lambda match: "\2".ljust(len(match[0])) if match[0] in gone else match[0], before)
        letters = list(after)
        for mark in marks:
            letters[mark.start() : mark.end()] = "\2".ljust(len(mark[0]))
        after = "".join(letters)
    return old._replace(text=before), new._replace(text=after)


def _is_secret(token: re.Match[str]) -> bool:
    return bool(_RANDOM.search(token[0]) or _NAMED.search(token.string, max(0, token.start() - 16), token.start()))


def _difference(old: EntryWording, new: EntryWording) -> tuple[int, str, str] | None:
    """The new text must be the old one's fixed words, with free parts between them."""
    if WORD_PATTERN.findall(old.text) == WORD_PATTERN.findall(
        new.text
    ):  # Rewrapped, which can move the end of a free part.
        return None
    required, done = old.frozen_words, 0
    parts = [EditableSpan(0, 0, (0,)), *new.editable_spans]
    for part, following in zip(parts, [*parts[1:], None], strict=True):
        limit = following.start if following else len(new.text)
        for end in part.possible_ends:
            words = WORD_PATTERN.findall(new.text, end, limit)
            if words == required[done : done + len(words) if following else None]:
                done += len(words)
                break
        else:
            return _first_difference(old, done, new, part.end, limit)
    return None


def _first_difference(old: EntryWording, done: int, new: EntryWording, start: int, limit: int) -> tuple[int, str, str]:
    required, found = old.frozen_word_matches[done:], list(WORD_PATTERN.finditer(new.text, start, limit))
    same = sum(1 for _ in takewhile(lambda pair: pair[0][0] == pair[1][0], zip(required, found, strict=False)))
    offset = found[same].start() if same < len(found) else len(new.text[:limit].rstrip())
    return offset, _excerpt(required[same:]), _excerpt(found[same:])


def _excerpt(words: list[re.Match[str]]) -> str:
    """What looks like a credential is not repeated, since it may have been taken out for that reason."""
    if not words:
        return ""
    text = _TOKEN.sub(lambda match: "\2".ljust(len(match[0])) if _is_secret(match) else match[0], words[0].string)
    line = text[words[0].start() :].lstrip(" ").partition("\n")[0].replace("\1", "HASH").replace("\2", "***").split()
    return " ".join(line[:_SHOWN]) + " ..." * (len(line) > _SHOWN) or "***"
