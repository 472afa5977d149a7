"""Find the files that the repository's own settings for lychee, a link checker, leave out."""

import posixpath
from collections.abc import Iterator
from contextlib import suppress

from tallymark.facts.user_patterns import UserPattern
from tallymark.model.errors import CheckError
from tallymark.parse.sites.site_files import SiteFiles, get_texts
from tallymark.session.snapshots import Snapshot
from tallymark.syntax.file_roles import is_foreign
from tallymark.util.globs import Glob


def find_files_left_out(snapshot: Snapshot, paths: set[str]) -> Iterator[tuple[str, str]]:
    """Yield each of these files that the `exclude_path` of a lychee.toml matches, with the path of that."""
    files = SiteFiles(snapshot.tree, {})
    for settings_path in snapshot.tree.files:
        if posixpath.basename(settings_path) not in ("lychee.toml", ".lychee.toml") or is_foreign(settings_path):
            continue
        with suppress(CheckError):  # Lychee does not run with such a file, so it leaves nothing out.
            folder = posixpath.dirname(settings_path)
            for pattern in filter(None, get_texts(files.read_settings(settings_path), "exclude_path")):
                yield from ((path, settings_path) for path in _match_paths(snapshot, pattern, paths, folder))


def _match_paths(snapshot: Snapshot, pattern: str, paths: set[str], folder: str) -> set[str]:
    """Return the paths that a pattern matches: as a path for older versions of lychee, or as a regular expression."""
    glob = Glob(pattern)
    names = {path: path.removeprefix(f"{folder}/") for path in paths}
    matches = {path for path, name in names.items() if glob.matches(path) or glob.matches(name)}
    with suppress(CheckError):
        regex = UserPattern(pattern, snapshot.config.timeout)
        matches.update(path for path, name in names.items() if regex.count_lines([path, f"./{path}", name]))
    return matches
