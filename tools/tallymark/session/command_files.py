"""Match what a shell command lists and reads against the files of a tree."""

import os
import posixpath
import shlex
from collections.abc import Collection, Iterable
from contextlib import suppress
from fnmatch import fnmatchcase

from tallymark.git.tree import Tree
from tallymark.model.errors import CheckError
from tallymark.shell.file_access import ROOT, SCRIPT_SUFFIXES, FileAccess, PathPattern, find_file_access
from tallymark.shell.other_languages import find_listed_folders, find_path_strings
from tallymark.util.regexes import lazy_regex

# The start of a script that a shell runs: `#!/usr/bin/env bash`.
_SHELL_SHEBANG = lazy_regex(r"#!.*\b(?:ba|da|z)?sh\b")
# The `@` of a recipe's `@ls jobs`, which make and just do not pass to the shell.
_RECIPE_PREFIX = lazy_regex(r"(?m)^[ \t]*[@+-]+")
_SCRIPT_MANIFESTS = ("package.json", "Makefile", "makefile", "GNUmakefile", "justfile", "Justfile")
_MAX_SCRIPTS = 16


class CommandFiles:
    """The folders that one command lists and the tracked files that it reads, also through the scripts that it runs."""

    def __init__(self, command: str, tree: Tree, folder: str = "") -> None:
        self._tree = tree
        self._seen_scripts: set[str] = set()
        self.listed: set[PathPattern] = set()
        self.read: set[PathPattern] = set()
        self.tested: set[PathPattern] = set()
        self.may_read_any_file = False
        self.git_subcommands: set[str] = set()
        if folder:
            command = f"cd {shlex.quote(f'./{folder}')}\n{command}"
            self.tested.add(PathPattern(folder))  # A sparse checkout may lack it.
        self._add_access(find_file_access(command))

    def _add_access(self, access: FileAccess) -> None:
        self.may_read_any_file |= access.may_read_any_file
        self.git_subcommands |= access.git_subcommands
        self.listed |= self._follow_symlinks(access.listed)
        self.tested |= self._follow_symlinks(access.tested)
        self.read |= self._follow_symlinks(access.searched)
        # A word that names nothing may be the value of an unknown option, in a search of the whole folder.
        if access.searched & access.listed and not any(map(self._exists, access.searched)):
            self.listed.add(PathPattern(ROOT))
        self.read |= {path for path in self._follow_symlinks(access.opened) if self._is_file_or_glob(path)}
        for path in self._follow_symlinks(access.arguments):
            if self._is_file_or_glob(path):
                self.read.add(path)
                self._add_script(path.text)
            elif path.text == ROOT or path.text in self._tree.folders:
                self.listed.add(path)
        for folder, name in sorted(access.project_scripts):
            for manifest in _SCRIPT_MANIFESTS:
                self._add_project_script(posixpath.normpath(posixpath.join(folder, manifest)), name)

    def _add_project_script(self, manifest: str, name: str) -> None:
        """Add what a script of package.json, or the recipe of a target, does."""
        if not self._tree.is_regular_file(manifest) or f"{manifest}#{name}" in self._seen_scripts:
            return
        from tallymark.parse.files import decode_text
        from tallymark.parse.manifests.scripts import read_scripts

        with suppress(CheckError):
            if body := read_scripts(manifest, decode_text(self._tree.read(manifest))).get(name):
                self._seen_scripts.add(f"{manifest}#{name}")
                folder = shlex.quote(posixpath.dirname(manifest) or ROOT)
                self._add_access(find_file_access(f"cd {folder}\n{_RECIPE_PREFIX.sub('', body).replace('$$', '$')}"))

    def _exists(self, path: PathPattern) -> bool:
        return path.is_glob or self._tree.has_path(path.text) or os.path.lexists(self._tree.repository.root / path.text)

    def _is_file_or_glob(self, path: PathPattern) -> bool:
        return path.is_glob or self._tree.is_regular_file(path.text)

    def _follow_symlinks(self, patterns: Collection[PathPattern]) -> set[PathPattern]:
        targets = (path._replace(text=self._tree.resolve_symlinks(path.text) or path.text) for path in patterns)
        return {*patterns, *targets}

    def _add_script(self, path: str) -> None:
        """Add what a tracked script does. Of one that is not shell, only the paths that it spells out are seen."""
        may_be_script = path.endswith(SCRIPT_SUFFIXES) or "." not in path.rpartition("/")[2]
        is_new = path not in self._seen_scripts and len(self._seen_scripts) < _MAX_SCRIPTS
        if not may_be_script or not is_new or not self._tree.is_regular_file(path):
            return
        self._seen_scripts.add(path)
        _, data = next(self._tree.read_all([path]))
        if not isinstance(data, bytes) or b"\0" in data:
            return
        text = data.decode(errors="replace").replace("\r\n", "\n")
        if path.endswith((".sh", ".bash")) or _SHELL_SHEBANG.match(text):
            self._add_access(find_file_access(text))
        else:
            self.listed |= {PathPattern(posixpath.normpath(folder)) for folder in find_listed_folders(text)}
            self.read |= {PathPattern(name) for name in find_path_strings(text) if self._tree.is_regular_file(name)}

    def tests_for_local_file(self) -> bool:
        """Tell whether it tests for a file that is on disk and is not tracked, as `test -d .venv && ...` does."""
        return any(self._exists(path) for path in self.tested if not path.is_glob and not self._is_tracked(path))

    def list_globs_in_tracked_folders(self) -> list[str]:
        """List the last part, such as `*.log`, of each glob that names files directly in a tracked folder."""
        globs = (path.text.rpartition("/") for path in (*self.listed, *self.read) if path.is_glob)
        return [name for folder, _, name in globs if folder in self._tree.folders]

    def _is_tracked(self, path: PathPattern) -> bool:
        return self._tree.has_path(self._tree.resolve_symlinks(path.text))

    def list_files(self, patterns: Iterable[PathPattern]) -> list[str]:
        """List the tracked files that the patterns cover."""
        files: dict[str, None] = {}  # An ordered set.
        for pattern in patterns:
            if pattern.text in self._tree.files:
                files[pattern.text] = None
            else:
                files |= dict.fromkeys(path for path in self._tree.files if is_covered(path, pattern))
        return list(files)


def is_covered(path: str, pattern: PathPattern) -> bool:
    """Tell whether a path is one that the pattern names, or is below one."""
    if not pattern.is_glob:
        return pattern.text in (ROOT, path) or path.startswith(f"{pattern.text}/")
    return path.count("/") >= pattern.text.count("/") and is_overlapping(path, pattern)


def is_overlapping(path: str, pattern: PathPattern) -> bool:
    """Tell whether the pattern covers a path or, if that is a folder, may name something inside it."""
    if pattern.text == ROOT:
        return True
    pairs = zip(path.split("/"), pattern.text.split("/"), strict=False)
    if not pattern.is_glob:
        return all(name == wanted for name, wanted in pairs)
    return all(_is_glob_match(name, wanted) for name, wanted in pairs)


def _is_glob_match(name: str, glob: str) -> bool:
    """Tell whether the shell may match one name with a glob. A class such as `[[:digit:]]` is taken to match."""
    if name.startswith(".") and not glob.startswith("."):
        return False
    return "[:" in glob or fnmatchcase(name, glob.replace("[^", "[!"))
