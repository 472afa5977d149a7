"""Choose the path of a new entry in a folder that has one file for each entry."""

import os
import posixpath
import re
import unicodedata
from collections.abc import Sequence
from datetime import date

from tallymark.edit.conventions import FieldPairs, format_date_like
from tallymark.git.tree import Tree
from tallymark.model.entries import Entry
from tallymark.model.errors import CheckError
from tallymark.model.ids import make_slug_id, parse_id, replace_id_number
from tallymark.parse.forms.filenames import EntryFilename, get_entry_stem, parse_entry_filename, stands_for_folder
from tallymark.parse.inlines import render_one_line
from tallymark.util.regexes import lazy_regex
from tallymark.util.text import normalize_name

_MAX_SLUG_BYTES = 80
_MAX_WORDS_IN_NOTE_NAME = 8
# The start of a file name, up to the end of its date: `adr-2026-03-01` or `202603`
_DATED_NAME_START = lazy_regex(r"(?P<prefix>\D*)(?P<date>[0-9]{4}-?[0-9]{2}(?:-?[0-9]{2})?)")
# What separates the number from the title in a file name: `-` or ` - `
_PUNCTUATION = lazy_regex(r"[\W_]+")
# What shapes the letters or the emoji beside it, and does not end a word: a zero-width joiner, a variation selector
_INVISIBLE_JOINER = lazy_regex(r"[\u200d\ufe00-\ufe0f\u20e3]")


def choose_entry_path(example_entry: Entry | None, folder: str, *, id: str, title: str, day: date) -> str:
    """Return a path in the style of the example entry's. With no example, name a file in `folder` as adr-tools does."""
    example_path = example_entry.place.path if example_entry else posixpath.join(folder, "0001-a.md")
    example_stem = get_entry_stem(example_path)
    is_note = example_entry and example_entry.key.is_slug
    stem = id if is_note else _format_stem_like(example_stem, id, title, day)
    example_folder, example_filename = posixpath.split(example_path)
    if stands_for_folder(example_path):  # Each entry has a folder of its own, as in `0001-use-queues/README.md`.
        return posixpath.join(posixpath.dirname(example_folder), stem, example_filename)
    return posixpath.join(example_folder, stem + posixpath.splitext(example_filename)[1])


def require_free_path(tree: Tree, path: str) -> None:
    """Raise CheckError if a new file, or its new folder, would be an existing one on macOS or Windows."""
    hint = "give the entry another title"
    root = tree.repository.root
    folder = posixpath.dirname(path)
    new_path = folder if stands_for_folder(path) and folder not in tree.folders else path
    parent = posixpath.dirname(new_path)
    names_on_disk = os.listdir(root / parent) if (root / parent).is_dir() else []
    folded_path = _fold_path(new_path)
    for other in (*tree.files, *tree.folders, *(posixpath.join(parent, name) for name in names_on_disk)):
        if other != new_path and _fold_path(other) == folded_path:
            message = f"{new_path} and {other} would be one file on macOS or Windows, so nothing was written"
            raise CheckError(message, hint)
    if path in tree.files or os.path.lexists(root / path):
        raise CheckError(f"{path} is there already, so nothing was written", hint)


def _fold_path(path: str) -> str:
    return unicodedata.normalize("NFD", path).casefold()


def choose_note_id(neighbours: Sequence[Entry], title: str, fields: FieldPairs) -> str:
    """Return the id of a new note, which is its file's name: `use-real-db`, or `feedback_use_real_db` among such."""
    words = make_slug_id(title, _MAX_WORDS_IN_NOTE_NAME).split("-")
    underscore_count = sum(entry.id.count("_") for entry in neighbours)
    separator = "_" if underscore_count > sum(entry.id.count("-") for entry in neighbours) else "-"
    given_type = next((value for name, value in fields if normalize_name(name) == "type"), None)
    type_separators = [after_type for entry in neighbours if (after_type := _find_separator_after_type(entry))]
    slug = separator.join(words)
    if given_type and len(type_separators) * 2 > len(neighbours):
        slug = make_slug_id(given_type) + max(type_separators, key=type_separators.count) + slug
    return make_slug_id(_shorten_slug(slug, separator))


def _find_separator_after_type(note: Entry) -> str:
    """Return the `_` of `feedback_tests` if the note's type is `feedback`, and else nothing."""
    note_type = "".join(note.render_field("type"))
    return note.id.removeprefix(note_type)[:1] if note_type and note.id.startswith(note_type) else ""


def _format_stem_like(example_stem: str, id: str, title: str, day: date) -> str:
    """Return a file name without its extension, with the new number or date and, if the example has one, the title."""
    example = parse_entry_filename(example_stem) or EntryFilename(id="0001", id_spelling="0001", title_slug="a")
    separator = "_" if "_" in example_stem and "-" not in example.title_slug else "-"
    if parse_id(example.id).is_dated and (dated := _DATED_NAME_START.match(example_stem)):
        return dated["prefix"] + format_date_like(dated["date"], day) + separator + _make_slug(title, separator)
    written_id = replace_id_number(example.id_spelling, parse_id(id).number)
    match = _PUNCTUATION.match(example_stem.removeprefix(example.id_spelling))
    punctuation = match[0] if match else ""
    if not example.title_slug:
        return written_id + punctuation
    return written_id + (punctuation or separator) + _make_slug(title, separator)


def _make_slug(title: str, separator: str) -> str:
    """Join the title's words in lower case."""
    plain_title = unicodedata.normalize("NFC", re.sub("['’]", "", render_one_line(title)).lower())
    slug = separator.join(_split_words(plain_title)) or "untitled"
    return _shorten_slug(slug, separator)


def _shorten_slug(slug: str, separator: str) -> str:
    """Cut a long slug, at the end of a word if possible."""
    shortened = slug.encode()[: _MAX_SLUG_BYTES + 1].decode(errors="ignore")
    if shortened == slug:
        return slug
    return shortened.rpartition(separator)[0] or shortened


def _split_words(text: str) -> list[str]:
    """Return the runs of letters and digits, with the marks that combine with them, such as the vowels of Hindi."""
    kept: list[str] = []
    for character in _INVISIBLE_JOINER.sub("", text):
        is_mark_in_word = unicodedata.category(character).startswith("M") and kept and kept[-1] != " "
        kept.append(character if character.isalnum() or is_mark_in_word else " ")
    return "".join(kept).split()
