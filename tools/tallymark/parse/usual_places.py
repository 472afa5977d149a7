"""The usual places of a record that is not in LEDGER.md. They are preferred to any other, in a fixed order."""

from collections.abc import Iterator

from tallymark.git.tree import Tree
from tallymark.parse.files import decode_text

ADR_DIR_FILE = ".adr-dir"  # adr-tools writes the path of its folder in this file.
# In order of preference. Letter case is ignored.
USUAL_PLACES = (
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
_LOWERCASE_PLACES = tuple(map(str.lower, USUAL_PLACES))


def list_usual_places(tree: Tree) -> Iterator[str]:
    """Yield the paths that may hold entries: the folder that .adr-dir names, then the usual places that exist."""
    if tree.is_regular_file(ADR_DIR_FILE):
        named_path = decode_text(tree.read(ADR_DIR_FILE)).strip().replace("\\", "/")
        if named_path and (folder := tree.resolve_symlinks(named_path)):
            yield folder
    paths = [path for path in (*tree.files, *tree.untracked_paths) if path.lower().startswith(_LOWERCASE_PLACES)]
    for prefix in _LOWERCASE_PLACES:
        spellings = {path[: len(prefix)] for path in paths if _is_at_or_under(path, prefix)}
        yield from sorted(spellings)


def find_usual_place(path: str) -> str | None:
    """Return the usual place for entries that a path is at or under, as the path spells it."""
    if not path.lower().startswith(_LOWERCASE_PLACES):
        return None
    return next((path[: len(place)] for place in _LOWERCASE_PLACES if _is_at_or_under(path, place)), None)


def _is_at_or_under(path: str, lowercase_path: str) -> bool:
    """Tell whether a path is `lowercase_path` or is inside it, ignoring letter case."""
    start = path[: len(lowercase_path) + 1].lower()
    return f"{start}/".startswith(f"{lowercase_path}/")
