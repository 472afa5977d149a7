"""Find where the words of an entry differ between two versions of a record."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import product, zip_longest
from typing import NamedTuple

from tallymark.diff.editable_spans import EditableSpan
from tallymark.diff.entry_identity import find_retitled_entries
from tallymark.diff.lines import count_common_prefix
from tallymark.diff.renamed_paths import NO_RENAMES, PathMask, RenamedPaths
from tallymark.diff.words import WORD_PATTERN, EntryWording, WordingReader
from tallymark.model.entries import Entry
from tallymark.model.record import Record
from tallymark.model.repositories import is_same_commit
from tallymark.util.regexes import lazy_regex
from tallymark.util.secret_detectors import Leak, mask_secrets

_MAX_EXCERPT_WORDS = 8
_MAX_ENTRIES_PER_ID = 2
_MAX_SECRET_LABEL_LENGTH = 16

# Control characters that stand in for text that may change, so that both versions compare as equal.
_HASH_PLACEHOLDER = "\1"
_SECRET_PLACEHOLDER = "\2"

# "1234abc", "org/repo@1234abc", or the hash in "blob/1234abc/a.py"
_HASH = lazy_regex(r"(?:(?<![\w./-])(?:[\w./-]{1,200}@ ?)?|(?<=/))(?P<hash>[0-9a-f]{7,64})(?![^\W_])")
# "tiger7", "dGlnZXI3Cg==", or a whole key in PEM format
_TOKEN = lazy_regex(
    r"-----BEGIN [A-Z ]*KEY-----[^-]*-----END [A-Z ]*KEY-----|[\w+/-](?:[\w+/.-]*[\w+/-])?(?:={1,2}(?![\w\"'\[<*]))?"
)
# "a1B2c3D4": eight letters and digits in a row that are not a word, a number or a name in camel case
_RANDOM_CHARACTERS = lazy_regex(
    r"(?<![^\W_])(?!(?:[^\W\d_]{1,19}|[0-9]{1,19}|[a-z]{0,19}(?:[A-Z][a-z]{2,}|[A-Z][0-9])+)(?![^\W_]))[A-Za-z0-9]{8}"
)
# "password=" at the end of the text before a token
_SECRET_LABEL = lazy_regex(r"(?i)(?:password|passwd|secret|token|key)[\"']? ?[:=][ \"']*\Z")
# "[redacted]", "<key removed>", "ghp_****", "xxxxx" or "ghp_...c3D4"
_REDACTION = lazy_regex(
    r"(?<![\w-])[\w-]{0,24}?(?:[\[<(][^\[<(\n]{0,40}?(?i:redacted|removed)[^\])>\n]{0,40}[\])>]|(?i:redacted)"
    r"|[*█•]{3,}\w{0,4}|[xX]{5,}|(?<=\w)(?:…|\.\.\.)\w{0,4})"
)
_PATH_CHARACTERS = r"\w/\\:@.~-"
# "/home/\0/notes", where "\0" is a masked leak
_MASKED_LEAK_IN_PATH = lazy_regex(rf"(?<![{_PATH_CHARACTERS}])[{_PATH_CHARACTERS}]*+(?:\0\s*?[{_PATH_CHARACTERS}]*+)+")
# "REDACTED" or "[a private host]"
_LEAK_REPLACEMENT_PATTERN = r"\S{0,200}?(?:[\[<(][^\])>]{0,40}[\])>]\S{0,200}?)??"


class Rewording(NamedTuple):
    """The first difference between the words of two versions of an entry."""

    old_entry: Entry
    entry: Entry  # The newer version.
    offset: int  # Where the versions first differ, in the newer entry's file.
    old_words: str  # An excerpt of each version from there on.
    new_words: str


def find_edited_entries(old: Record, new: Record) -> Iterator[tuple[Sequence[Entry], Sequence[Entry]]]:
    """Yield the old and the new entries of each id whose text has changed. There are several if an id repeats."""
    new_entries_by_key = dict(new.entries_by_key)
    for key, entry in find_retitled_entries(old, new).items():
        new_entries_by_key[key] = [entry]
    for key, old_entries in old.entries_by_key.items():
        if key not in new_entries_by_key:
            continue
        new_entries = new_entries_by_key[key]
        old_texts = {old.get_item_text(entry).rstrip() for entry in old_entries}
        if not any(new.get_item_text(entry).rstrip() in old_texts for entry in new_entries):
            yield old_entries, new_entries


def count_hash_strings(text: str) -> Counter[str]:
    """Count the hexadecimal strings in the text that could be commit hashes."""
    return Counter(_HASH.findall(text))


def find_rewordings(
    old: Record, new: Record, replaceable: Container[str] = (), renamed_paths: RenamedPaths = NO_RENAMES
) -> Iterator[Rewording]:
    """Yield the first difference in each entry whose frozen words have changed. A draft has none.

    One hash may take the place of another if both are in `replaceable`, and a path may follow a rename.
    """
    edited = [pair for pair in find_edited_entries(old, new) if not all(entry.is_draft for entry in pair[0])]
    if not edited:
        return
    old_reader = WordingReader(old)
    new_reader = WordingReader(new)
    path_mask = PathMask(renamed_paths)
    for old_entries, new_entries in edited:
        rewordings = []
        for old_entry, new_entry in product(old_entries[:_MAX_ENTRIES_PER_ID], new_entries[:_MAX_ENTRIES_PER_ID]):
            old_wording, new_wording = _mask_allowed_edits(
                _mask_paths(old_reader.read_wording(old_entry), old.get_item_text(old_entry), path_mask),
                _mask_paths(new_reader.read_wording(new_entry), new.get_item_text(new_entry), path_mask),
                new_source=new.get_item_text(new_entry),
                replaceable=replaceable,
            )
            rewordings.append(_compare_wordings(old_wording, new_wording, old_entry, new_entry))
        # If an id repeats, it counts as reworded only if every pair of its entries differs.
        if (first := rewordings[0]) and all(rewordings):
            yield first._replace(
                old_words=path_mask.reveal(first.old_words), new_words=path_mask.reveal(first.new_words)
            )


def _mask_paths(wording: EntryWording, source: str, path_mask: PathMask) -> EntryWording:
    return wording._replace(text=path_mask.apply(wording.text, source))


def is_redaction(old_text: str, new_text: str, leaks: Iterable[Leak]) -> bool:
    """Tell whether the only change is that each leak in the old text became one word or a phrase in brackets.

    The path or address around a leak may be replaced along with it.
    """
    kept_parts = _MASKED_LEAK_IN_PATH.split(mask_secrets(old_text, leaks, "\0"))
    if len(kept_parts) == 1:
        return False
    first, *middle, last = (re.escape(" ".join(part.split())) for part in kept_parts)
    middle_pattern = "".join(rf"(?>{_LEAK_REPLACEMENT_PATTERN} ?{part}) ?" for part in middle)
    pattern = rf"{first} ?{middle_pattern}{_LEAK_REPLACEMENT_PATTERN} ?{last}"
    return re.fullmatch(pattern, " ".join(new_text.split())) is not None


def _mask_allowed_edits(
    old: EntryWording, new: EntryWording, *, new_source: str, replaceable: Container[str]
) -> tuple[EntryWording, EntryWording]:
    """Return both wordings with placeholders for replaceable hashes and redacted credentials. Offsets are kept."""
    old_text, new_text = _mask_changed_hashes(old.text, new.text, replaceable)
    removed_secrets = {token[0] for token in _TOKEN.finditer(old_text) if _is_secret(token)}
    removed_secrets -= set(_TOKEN.findall(new_text))
    if removed_secrets:
        # A wording has no asterisks, since they count as layout, so redactions are looked for in the source.
        redactions = [match for match in _REDACTION.finditer(new_source) if match[0] not in old.text]
        if redactions:
            removed_tokens = [token for token in _TOKEN.finditer(old_text) if token[0] in removed_secrets]
            old_text = _mask_as_secrets(old_text, removed_tokens)
            new_text = _mask_as_secrets(new_text, redactions)
    return old._replace(text=old_text), new._replace(text=new_text)


def _mask_changed_hashes(old_text: str, new_text: str, replaceable: Container[str]) -> tuple[str, str]:
    """Return both texts in a form that hides the allowed changes to hashes.

    A hash that was only lengthened or shortened is cut to seven characters, and a replaceable one becomes a
    placeholder. The repository in front of a hash is dropped.
    """
    old_hashes = set(count_hash_strings(old_text))
    new_hashes = set(count_hash_strings(new_text))
    changed_hashes = old_hashes ^ new_hashes
    # A string of digits may be a number, which must not grow.
    old_prefixes = {hash[:7] for hash in old_hashes if not hash.isdigit()}
    shared_prefixes = old_prefixes & {hash[:7] for hash in new_hashes}

    def is_resized(hash: str) -> bool:
        if hash[:7] not in shared_prefixes:
            return False
        return any(other != hash and is_same_commit(hash, other) for other in changed_hashes)

    def mask_hash(match: re.Match[str]) -> str:
        hash = match["hash"]
        if hash in changed_hashes and is_resized(hash):
            hash = hash[:7]
        elif hash in replaceable:
            hash = _HASH_PLACEHOLDER
        return hash.ljust(len(match[0]))

    return _HASH.sub(mask_hash, old_text), _HASH.sub(mask_hash, new_text)


def _mask_as_secrets(text: str, matches: Iterable[re.Match[str]]) -> str:
    """Return the text with a placeholder, padded to the same length, at the position of each match."""
    characters = list(text)
    for match in matches:
        characters[match.start() : match.end()] = _SECRET_PLACEHOLDER.ljust(len(match[0]))
    return "".join(characters)


def _is_secret(token: re.Match[str]) -> bool:
    """Tell whether a token looks random, or follows a label such as `password=`."""
    if _RANDOM_CHARACTERS.search(token[0]):
        return True
    label_start = max(0, token.start() - _MAX_SECRET_LABEL_LENGTH)
    return _SECRET_LABEL.search(token.string, label_start, token.start()) is not None


def _compare_wordings(old: EntryWording, new: EntryWording, old_entry: Entry, new_entry: Entry) -> Rewording | None:
    """Return the first difference, or None if the new text is the old frozen words with editable spans among them."""
    # Rewrapping can move the end of an editable span, so first see whether any word has changed at all.
    if WORD_PATTERN.findall(old.text) == WORD_PATTERN.findall(new.text):
        return None
    required_words = old.frozen_words
    matched_count = 0
    # Each pass checks the words between two editable spans. An empty span stands for the start of the entry.
    spans = [EditableSpan(0, 0, possible_ends=(0,)), *new.editable_spans]
    for span, next_span in zip_longest(spans, new.editable_spans):
        limit = next_span.start if next_span else len(new.text)
        for end in span.possible_ends:
            words = WORD_PATTERN.findall(new.text, end, limit)
            # After the last span, all the remaining words are required.
            required_end = matched_count + len(words) if next_span else len(required_words)
            if words == required_words[matched_count:required_end]:
                matched_count += len(words)
                break
        else:
            old_words = old.frozen_word_matches[matched_count:]
            return _describe_difference(old_words, new.text, old_entry, new_entry, start=span.end, limit=limit)
    return None


def _describe_difference(
    old_words: Sequence[re.Match[str]], new_text: str, old_entry: Entry, new_entry: Entry, *, start: int, limit: int
) -> Rewording:
    """Locate and quote the first difference between the old words and those of `new_text[start:limit]`."""
    new_words = list(WORD_PATTERN.finditer(new_text, start, limit))
    same_count = count_common_prefix((word[0] for word in old_words), (word[0] for word in new_words))
    offset = new_words[same_count].start() if same_count < len(new_words) else len(new_text[:limit].rstrip())
    return Rewording(
        old_entry=old_entry,
        entry=new_entry,
        offset=new_entry.span.start + offset,
        old_words=_format_excerpt(old_words[same_count:]),
        new_words=_format_excerpt(new_words[same_count:]),
    )


def _format_excerpt(words: Sequence[re.Match[str]]) -> str:
    """Return a few words of the line, from the first of `words` on.

    Anything that looks like a credential is masked, since it may have been removed for that reason.
    """
    if not words:
        return ""
    text = words[0].string
    text = _mask_as_secrets(text, filter(_is_secret, _TOKEN.finditer(text)))
    line, _, _ = text[words[0].start() :].lstrip(" ").partition("\n")
    line_words = line.replace(_HASH_PLACEHOLDER, "HASH").replace(_SECRET_PLACEHOLDER, "***").split()
    excerpt = " ".join(line_words[:_MAX_EXCERPT_WORDS])
    if len(line_words) > _MAX_EXCERPT_WORDS:
        excerpt += " ..."
    return excerpt or "***"
