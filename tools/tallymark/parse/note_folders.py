"""Read a folder whose files have no numbers, such as an agent's memory, as an entry for each file."""

import posixpath
from collections import Counter
from collections.abc import Collection, Mapping

from tallymark.model.document import Document
from tallymark.model.ids import make_slug_id, parse_id
from tallymark.parse.entries import read_entries
from tallymark.parse.forms.attachments import find_translations, is_in_asset_folder
from tallymark.parse.forms.file_entries import identify_files_by_heading
from tallymark.parse.forms.file_shapes import has_status, is_decision_text, is_named_note, is_true_of_most
from tallymark.parse.forms.filenames import (
    EntryFilename,
    get_entry_stem,
    is_index_file,
    is_memory_index,
    parse_entry_filename,
    stands_for_folder,
)
from tallymark.parse.forms.log_names import is_plain_log_name
from tallymark.parse.record_names import is_lesson_folder_name, is_memory_folder_name
from tallymark.util.regexes import lazy_regex

# A number that may be the first word of a title: `3d` or `404`, but not `1`, `012` or a date.
_CHANCE_NUMBER = lazy_regex("(?!1$)[1-9][0-9]{0,3}[a-z]?")
# The end of `user_id` or `ship-it`.
_SHORT_LAST_WORD = lazy_regex("^[^.]*[-_][a-z]{2}$")


def assign_note_ids(
    folder: str, texts: Mapping[str, str], names: Mapping[str, EntryFilename], documents: Mapping[str, Document]
) -> dict[str, EntryFilename]:
    """Return an id for each file if the folder has notes or decisions that are known by name, and else nothing."""
    note_texts = {path: texts[path] for path in list_note_paths(texts, folder)}
    # A note may have a name, such as summary.md, that an index has elsewhere.
    note_texts |= {path: text for path, text in texts.items() if is_named_note(text) and _may_be_note(path)}
    if _is_numbered_on_purpose(names, note_texts):
        return {}
    index_text = "".join(text for path, text in texts.items() if is_memory_index(path))
    if not folder:  # The root has files of all sorts.
        note_texts = {path: text for path, text in note_texts.items() if "/" not in path}
        note_texts = {path: text for path, text in note_texts.items() if _is_note_or_decision(path, text, index_text)}
    if is_true_of_most(is_named_note, note_texts.values()):
        return name_files_by_stem(list(note_texts), folder)
    is_like_notes = is_true_of_most(lambda path: _is_note_or_decision(path, texts[path], index_text), note_texts)
    is_for_notes = is_memory_folder_name(folder) or is_lesson_folder_name(folder)
    if not is_like_notes and not is_for_notes:
        return {}
    note_documents = {path: documents[path] for path in note_texts if path in documents}
    if len(dict(identify_files_by_heading(note_documents, {}))) * 2 > len(note_texts):
        return {}
    logs = [path for path, document in note_documents.items() if _is_log(document)]
    if logs and (not is_like_notes or len(logs) * 2 > len(note_texts)):
        return {}
    if not is_for_notes and not index_text:  # Beside decisions there may be a page on how to write them.
        note_texts = {path: text for path, text in note_texts.items() if is_decision_text(text) or has_status(text)}
    return name_files_by_stem(list(note_texts), folder)


def _may_be_note(path: str) -> bool:
    return is_index_file(path) and not is_memory_index(path) and not stands_for_folder(path)


def list_note_paths(paths: Collection[str], folder: str) -> list[str]:
    """Return the paths that are neither indexes nor attachments. A README alone in a subfolder is its entry."""
    file_counts = Counter(map(posixpath.dirname, paths))
    # Among names that are only words, `user_id.md` is no translation of `user.md`, though `user.id.md` is.
    translations = {path for path in find_translations(paths) if not _SHORT_LAST_WORD.search(get_entry_stem(path))}
    note_paths = []
    for path in paths:
        parent = posixpath.dirname(path)
        is_entry_folder = stands_for_folder(path) and parent != folder and file_counts[parent] == 1
        is_attachment = path in translations or is_in_asset_folder(path, folder)
        if not is_attachment and (is_entry_folder or not is_index_file(path)):
            note_paths.append(path)
    return note_paths


def is_in_memory_index(path: str, index_text: str) -> bool:
    """Tell whether the text of MEMORY.md names a file, as `a.md` or as `[[a]]`."""
    return posixpath.basename(path) in index_text or f"[[{get_entry_stem(path)}" in index_text


def _is_numbered_on_purpose(names: Mapping[str, EntryFilename], note_texts: Mapping[str, str]) -> bool:
    """Tell whether the ids in the names are real, and not chance, as in `3d-models` among names that have none."""
    other_texts = [text for path, text in note_texts.items() if path not in names]
    if is_true_of_most(is_named_note, other_texts):
        return len(names) > len(other_texts)
    has_sure_id = not all(_CHANCE_NUMBER.fullmatch(name.id) for name in names.values())
    return has_sure_id or len(names) * 2 > len(other_texts)


def _is_note_or_decision(path: str, text: str, index_text: str) -> bool:
    return is_named_note(text) or is_in_memory_index(path, index_text) or is_decision_text(text)


def _is_log(document: Document) -> bool:
    """Tell whether a file is named as a log is, or has entries with ids or dates. `## 1. Context` is only a section."""
    if is_plain_log_name(document.path):
        return True
    entries = read_entries([document], multi_entry_folder_files=[document.path]).entries
    forms = [entry.form for entry in entries if not entry.key.is_slug]
    return "heading" in forms or len(forms) > 1


def name_files_by_stem(paths: list[str], folder: str) -> dict[str, EntryFilename]:
    """Give each file its name as its id. Where a name repeats, the id starts with the file's subfolder."""
    names = {path: _name_file(get_entry_stem(path)) for path in paths}
    id_counts = Counter(name.id for name in names.values())
    for path, name in names.items():
        if id_counts[name.id] > 1 and parse_id(name.id).is_slug:
            stem_path, _ = posixpath.splitext(path[len(folder) :])
            names[path] = name._replace(id=make_slug_id(stem_path))
    return names


def _name_file(stem: str) -> EntryFilename:
    """Return a dated id for a name that starts with a date, and else a slug: `3d-models` has no number."""
    filename = parse_entry_filename(stem)
    if filename and stem[0].isdigit() and parse_id(filename.id).is_dated:
        return filename
    return EntryFilename(make_slug_id(stem), id_spelling="", title_slug=stem)
