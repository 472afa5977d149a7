"""Find the entries of a repository that has no LEDGER.md and no setting that names them."""

from collections.abc import Callable, Iterator

from tallymark.git.tree import Tree
from tallymark.model.document import is_markdown
from tallymark.model.findings import Finding, Place
from tallymark.parse.files import decode_text
from tallymark.parse.forms.detection import ENTRY_FORMS_HINT
from tallymark.parse.forms.filenames import find_entry_filenames, get_entry_stem, is_template_path
from tallymark.util.text import format_list

ADR_DIR_FILE = ".adr-dir"  # adr-tools writes the path of its folder in this file.
# In order of preference. Letter case is ignored.
DEFAULT_ENTRY_PATHS = (
    "DECISIONS.md",
    "docs/adr",
    "doc/adr",
    "docs/decisions",
    "docs/DECISIONS.md",
    "docs/adrs",
    "docs/architecture/decisions",
    "doc/architecture/decisions",
    "docs/architecture/adr",
    "adr",
)
_LOWERCASE_DEFAULT_PATHS = tuple(map(str.lower, DEFAULT_ENTRY_PATHS))
_MAX_STEMS_SEARCHED = 200


def list_markdown_files(tree: Tree, folder: str) -> list[str]:
    """Return the sorted Markdown files under a folder. For the root, which is "", hidden paths are left out."""
    if folder:
        paths = (path for path in tree.files if path.startswith(f"{folder}/"))
    else:
        paths = (path for path in tree.files if not path.startswith("."))
    return sorted(filter(is_markdown, paths))


def list_entry_candidates(tree: Tree) -> Iterator[str]:
    """Yield the paths that may hold entries: the folder that .adr-dir names, then the default paths that exist."""
    if tree.is_regular_file(ADR_DIR_FILE):
        named_path = decode_text(tree.read(ADR_DIR_FILE)).strip().replace("\\", "/")
        if named_path and (folder := tree.resolve_symlinks(named_path)):
            yield folder
    paths = [path for path in (*tree.files, *tree.untracked_paths) if path.lower().startswith(_LOWERCASE_DEFAULT_PATHS)]
    for prefix in _LOWERCASE_DEFAULT_PATHS:
        spellings = {path[: len(prefix)] for path in paths if _is_at_or_under(path, prefix)}
        yield from sorted(spellings)


def find_default_entry_path(path: str) -> str | None:
    """Return the default place for entries that a path is at or under, as the path spells it."""
    if not path.lower().startswith(_LOWERCASE_DEFAULT_PATHS):
        return None
    return next((path[: len(place)] for place in _LOWERCASE_DEFAULT_PATHS if _is_at_or_under(path, place)), None)


def _is_at_or_under(path: str, lowercase_path: str) -> bool:
    """Tell whether a path is `lowercase_path` or is inside it, ignoring letter case."""
    start = path[: len(lowercase_path) + 1].lower()
    return f"{start}/".startswith(f"{lowercase_path}/")


def discover_entries_path(tree: Tree, has_entries: Callable[[str], bool]) -> tuple[str | None, list[Finding]]:
    """Return the first candidate that has entries, and a note that names it.

    If none has any, return None and a note for each candidate. `has_entries` is asked about files, not folders.
    """
    paths_with_entries = []
    empty_paths = []
    entry_stems: list[str] = []
    resolved_paths = filter(None, map(tree.resolve_symlinks, list_entry_candidates(tree)))
    for path in dict.fromkeys(resolved_paths):
        if path in tree.folders:
            stems = _list_entry_stems(tree, path)
            entry_stems += stems
            is_empty = not stems
        elif tree.is_regular_file(path):
            is_empty = not has_entries(path)
        else:
            continue
        if is_empty:
            empty_paths.append(path)
        else:
            paths_with_entries.append(path)
    paths_with_entries = [path for path in paths_with_entries if not _is_index_of_entries(tree, path, entry_stems)]
    if not paths_with_entries:
        return None, [_make_note(path, f"{path} has no entry", ENTRY_FORMS_HINT) for path in empty_paths]
    chosen_path, *other_paths = paths_with_entries
    return chosen_path, [_describe_choice(chosen_path, other_paths)]


def _list_entry_stems(tree: Tree, folder: str) -> list[str]:
    """Return the names, without suffixes, of the files in a folder that are named as entries."""
    paths = (path for path in list_markdown_files(tree, folder) if not is_template_path(path, folder))
    return [get_entry_stem(path) for path in find_entry_filenames(paths, folder)]


def _is_index_of_entries(tree: Tree, path: str, entry_stems: list[str]) -> bool:
    """Tell whether a path is a file that names most of the entry files, as an index that links to them does."""
    if not entry_stems or path in tree.folders:
        return False
    text = decode_text(tree.read(path))
    sample = entry_stems[:_MAX_STEMS_SEARCHED]
    named_count = sum(1 for stem in sample if stem in text)
    return named_count * 2 > len(sample)


def _describe_choice(chosen_path: str, other_paths: list[str]) -> Finding:
    message = f"there is no LEDGER.md, so the entries are taken from {chosen_path}"
    if not other_paths:
        return _make_note(chosen_path, message, hint=None)
    verb = "is" if len(other_paths) == 1 else "are"
    hint = "to choose for yourself, give --entries PATH, or set `entries` in tallymark.yaml"
    return _make_note(chosen_path, f"{message}; {format_list(other_paths)} {verb} not", hint)


def _make_note(path: str, message: str, hint: str | None) -> Finding:
    return Finding(rule="format", status="note", message=message, place=Place(path), hint=hint)
