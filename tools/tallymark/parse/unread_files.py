"""Judge the files without an id that stand among the entry files of a folder: each is an entry, or may get a note."""

import posixpath
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from tallymark.model.document import Document
from tallymark.model.findings import Finding, Place
from tallymark.parse.forms.file_shapes import has_status, is_decision_text, is_full_decision_text, is_moved_stub
from tallymark.parse.forms.filenames import (
    EntryFilename,
    find_attachments,
    get_containing_folder,
    get_entry_stem,
    is_index_file,
    is_index_of_entries,
    is_template_path,
    parse_entry_filename,
    stands_for_folder,
)
from tallymark.parse.record_names import is_foreign_folder, is_record_folder_name
from tallymark.util.regexes import lazy_regex

# The name of a file that is about the folder or the project: `LICENSE`, `0000-index`, `_sidebar`.
_FOLDER_FILE_STEM = lazy_regex(
    r"(?i)(?:0+[-_ ])?(?:(?:adr|decisions?)[-_ ])?"
    r"(?:readme|index|toc|log|licen[cs]e|code[-_]of[-_]conduct|security|owners|_sidebar|_navbar)"
)


def find_unnumbered_decisions(
    folder: str, all_paths: Iterable[str], documents: Mapping[str, Document], entry_names: Mapping[str, EntryFilename]
) -> list[str]:
    """Return the files beside the entries that are plainly decisions, although they have no id."""
    entry_folders = set(map(get_containing_folder, entry_names)) - {""}
    texts = _read_other_files(folder, all_paths, documents, entry_names)
    paths = (path for path in texts if get_containing_folder(path) in entry_folders)
    return [path for path in paths if is_full_decision_text(texts[path])]


def report_unread_files(
    folder: str, all_paths: Iterable[str], documents: Mapping[str, Document], entry_names: Mapping[str, EntryFilename]
) -> Iterator[Finding]:
    """Yield a note for each file that may be an entry.

    That is any file beside the entries. In a folder that has files of all sorts, it is one that looks like an entry.
    """
    texts = _read_other_files(folder, all_paths, documents, entry_names)
    if not texts:
        return
    if any(name.id_spelling for name in entry_names.values()):
        reason = "its name has no id like those of the others"
        hint = "if it is one, name it like its neighbours"
    else:
        reason = "it has neither a status nor a decision, as the others have"
        hint = "if it is one, give it a status"
    entry_counts = Counter(map(get_containing_folder, entry_names))
    other_counts = Counter(map(get_containing_folder, texts))
    for path, text in texts.items():
        parent = get_containing_folder(path)
        if not folder:
            may_be_entry = parent in entry_counts and is_decision_text(text)
        elif is_foreign_folder(parent[len(folder) :]) and parent not in entry_counts:
            may_be_entry = False
        else:
            may_be_entry = is_decision_text(text) or has_status(text) or _is_in_numbered_folder(path, entry_counts)
        is_for_entries = is_record_folder_name(folder) or entry_counts[parent] >= other_counts[parent]
        is_beside_entries = parent and parent in entry_counts and is_for_entries
        is_index = len(entry_names) > 1 and is_index_of_entries(text, entry_names)
        if may_be_entry or (is_beside_entries and not is_index):
            yield Finding(
                rule="format",
                status="note",
                message=f"this file is not read as an entry, because {reason}",
                place=Place(path),
                hint=hint,
            )


def _read_other_files(
    folder: str, all_paths: Iterable[str], documents: Mapping[str, Document], entry_names: Mapping[str, EntryFilename]
) -> dict[str, str]:
    """Return the text of each file that is no entry, attachment, index, template or stub."""
    paths = [path for path in all_paths if path not in entry_names]
    attachments = find_attachments(paths, entry_names, folder) if paths else set()
    texts = {path: _remove_code_fences(documents[path]) if path in documents else "" for path in paths}
    return {
        path: text
        for path, text in texts.items()
        if path not in attachments and not _has_other_role(path, folder, text)
    }


def _remove_code_fences(document: Document) -> str:
    """Return a file's text without its fenced code, which may quote an entry or a template."""
    text = document.source.text
    starts = [0, *(span.end for span in document.fence_spans)]
    ends = [*(span.start for span in document.fence_spans), len(text)]
    return "\n".join(text[start:end] for start, end in zip(starts, ends, strict=True))


def _has_other_role(path: str, folder: str, text: str) -> bool:
    """Tell whether a file is an index, a template or a stub. The README of a subfolder may be a decision."""
    is_entry_folder = stands_for_folder(path) and posixpath.dirname(path) != folder and is_decision_text(text)
    if is_index_file(path) and not is_entry_folder:
        return True
    stem = get_entry_stem(path)
    filename = parse_entry_filename(stem)
    is_template = is_template_path(path, folder) or (filename and is_template_path(f"{filename.title_slug}.md", ""))
    return bool(is_template or _FOLDER_FILE_STEM.fullmatch(stem) or is_moved_stub(text))


def _is_in_numbered_folder(path: str, entry_folders: Mapping[str, int]) -> bool:
    """Tell whether a file is in a folder such as `0012-use-queues` that stands among entries and has none."""
    parent = posixpath.dirname(path)
    has_id = parse_entry_filename(posixpath.basename(parent)) is not None
    return has_id and parent not in entry_folders and posixpath.dirname(parent) in entry_folders
