"""Where a record is, when neither LEDGER.md nor a setting says."""

from collections.abc import Callable, Iterator

from tallymark.git.tree import Tree
from tallymark.model.document import is_markdown
from tallymark.model.findings import Finding, Place
from tallymark.parse.files import decode_text
from tallymark.parse.forms.detection import ENTRY_FORMS_HINT
from tallymark.parse.forms.filenames import find_entry_filenames, get_entry_stem, is_template_path
from tallymark.util.text import format_list

ADR_DIR_FILE = ".adr-dir"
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


def list_markdown_files(tree: Tree, folder: str) -> list[str]:
    """The root is the folder with no name. Hidden folders there hold no entries."""
    inside = (path for path in tree.files if path.startswith(f"{folder}/") or (not folder and not path.startswith(".")))
    return sorted(filter(is_markdown, inside))


def list_entry_candidates(tree: Tree) -> Iterator[str]:
    """List the paths that may hold entries: the folder that .adr-dir names, then the usual places."""
    named = (
        decode_text(tree.read(ADR_DIR_FILE)).strip().replace("\\", "/") if tree.is_regular_file(ADR_DIR_FILE) else ""
    )
    if named and (folder := tree.resolve_symlinks(named)):
        yield folder
    starts = tuple(map(str.lower, DEFAULT_ENTRY_PATHS))
    paths = [path for path in (*tree.files, *tree.untracked_paths) if path.lower().startswith(starts)]
    for place in DEFAULT_ENTRY_PATHS:
        start, size = place.lower(), len(place)
        yield from sorted({path[:size] for path in paths if f"{path[: size + 1].lower()}/".startswith(f"{start}/")})


def discover_entries_path(tree: Tree, has_entries: Callable[[str], bool]) -> tuple[str | None, list[Finding]]:
    """The first usual place that has entries, and a note that says so."""
    found, empty, stems = list[str](), list[str](), list[str]()
    for path in dict.fromkeys(filter(None, map(tree.resolve_symlinks, list_entry_candidates(tree)))):
        if path in tree.folders:
            names = find_entry_filenames(
                (one for one in list_markdown_files(tree, path) if not is_template_path(one, path)), path
            )
            stems += map(get_entry_stem, names)
            (found if names else empty).append(path)
        elif tree.is_regular_file(path):
            (found if has_entries(path) else empty).append(path)
    found = [path for path in found if not _is_an_index(tree, path, stems)]
    if not found:
        return None, [
            Finding(
                rule="format", status="note", message=f"{path} has no entry", place=Place(path), hint=ENTRY_FORMS_HINT
            )
            for path in empty
        ]
    others = f"; {format_list(found[1:])} {'is' if len(found) == 2 else 'are'} not" if found[1:] else ""
    message = f"there is no LEDGER.md, so the entries are taken from {found[0]}{others}"
    hint = "to choose for yourself, give --entries PATH, or set `entries` in tallymark.yaml" if others else None
    return found[0], [Finding(rule="format", status="note", message=message, place=Place(found[0]), hint=hint)]


def _is_an_index(tree: Tree, path: str, stems: list[str]) -> bool:
    """Whether it is a file that links to most of a folder's entries."""
    if not stems or path in tree.folders:
        return False
    text = decode_text(tree.read(path))
    return sum(stem in text for stem in stems[:200]) * 2 > len(stems[:200])
