"""Tell whether a command would see something else in the user's working tree than in a reader's clone."""

import os
from collections.abc import Collection
from enum import Enum, auto
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from tallymark.git.checkout import is_clean_checkout
from tallymark.git.client import Git
from tallymark.git.command_settings import has_unresettable_output_setting
from tallymark.git.disk_state import DiskState
from tallymark.session.command_files import CommandFiles, is_covered, is_overlapping
from tallymark.shell.git_usage import GitUsage, classify_git_usage

if TYPE_CHECKING:
    from tallymark.session.snapshots import Snapshot

# These print the same whatever attributes a file has, and whichever program is set to compare it.
_PLAIN_GIT_SUBCOMMANDS = {"ls-files", "ls-tree", "rev-list", "rev-parse", "status", "config", "ls-remote", "remote"}
_MAX_FILES_ALWAYS_COMPARED = 1000
_CLONED_REFS = ("refs/heads/", "refs/remotes/", "refs/tags/")


class LocalDifference(Enum):
    """Why the working tree is the wrong place for a command."""

    SPARSE = auto()  # It lacks a tracked file.
    IGNORED = auto()  # It has an ignored file in a folder that the command lists.
    CONVERTED = auto()  # A file has other bytes than git stores.
    GIT_FOLDER = auto()  # `.git` has settings, rules or refs that a clone does not get.


class LocalDifferences:
    """Finds the differences that matter to a command. It asks git only about what that command looks at."""

    def __init__(self, snapshot: "Snapshot") -> None:
        self._snapshot = snapshot
        self._repository = snapshot.repository
        self.disk_state = DiskState(snapshot.tree)

    def find(self, command: str, files: CommandFiles) -> LocalDifference | None:
        """Return the first difference that the command may see, or None if it can run in the working tree."""
        tree = self._snapshot.tree
        if self.lacks_file_for(files):
            return LocalDifference.SPARSE
        folders = [pattern for pattern in files.listed if pattern.text not in tree.files]
        if any(is_overlapping(path, each) for each in folders for path in self.disk_state.ignored_paths):
            return LocalDifference.IGNORED
        if is_clean_checkout(self._repository.root):  # As under `witness`. A copy of it would be no different.
            return None
        if self._has_converted_file(tree.files if files.may_read_any_file else files.list_files(files.read)):
            return LocalDifference.CONVERTED
        if files.git_subcommands and self._sees_private_git_data(command, files.git_subcommands):
            return LocalDifference.GIT_FOLDER
        return None

    def lacks_file_for(self, files: CommandFiles) -> bool:
        """Tell whether a sparse checkout leaves out a file that a command may list, read or test for."""
        missing_paths = self._snapshot.tree.sparse_paths
        if files.may_read_any_file:
            return bool(missing_paths)
        patterns = files.listed | files.read | files.tested
        return any(is_covered(path, pattern) for pattern in patterns for path in missing_paths)

    def _has_converted_file(self, paths: Collection[str]) -> bool:
        """Tell whether one of the files has other bytes on disk than it has in any clone."""
        if len(paths) > _MAX_FILES_ALWAYS_COMPARED and not self._may_convert_files:
            return False
        converted_paths = self.disk_state.find_converted(paths)
        if not converted_paths or _has_rules(self._resolve_info_file("attributes")):
            return bool(converted_paths)
        git = Git(self._repository.root, "-c", f"core.attributesFile={os.devnull}")
        fields = git.run_lines("check-attr", "-z", "--stdin", "eol", stdin=converted_paths)
        return any(value != "crlf" for value in fields[2::3])  # A file with `eol=crlf` has that in every clone.

    @cached_property
    def _may_convert_files(self) -> bool:
        """Whether a setting or an attribute may have git convert a file."""
        names = {setting.name for setting in self._snapshot.snapshots.git_settings}
        has_attributes = any(path.endswith(".gitattributes") for path in self._snapshot.tree.files)
        has_setting = not names.isdisjoint(["core.autocrlf", "core.attributesfile"])
        return has_setting or has_attributes or _has_rules(self._resolve_info_file("attributes"))

    def _sees_private_git_data(self, command: str, subcommands: set[str]) -> bool:
        if subcommands - _PLAIN_GIT_SUBCOMMANDS and self._has_private_output_rules:
            return True
        reads_ignore_rules = "check-ignore" in subcommands or ("ls-files" in subcommands and "--exclude-" in command)
        if reads_ignore_rules and self._has_private_ignore_rules:
            return True
        return GitUsage.REFS in classify_git_usage(command) and self._has_private_refs

    @cached_property
    def _has_private_output_rules(self) -> bool:
        settings = self._snapshot.snapshots.git_settings
        return has_unresettable_output_setting(settings) or _has_rules(self._resolve_info_file("attributes"))

    @cached_property
    def _has_private_ignore_rules(self) -> bool:
        if any(setting.name == "core.excludesfile" for setting in self._snapshot.snapshots.git_settings):
            return True
        default_file = Path(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"), "git/ignore")
        return _has_rules(default_file) or _has_rules(self._resolve_info_file("exclude"))

    @cached_property
    def _has_private_refs(self) -> bool:
        """Whether it has a ref that `--all` would show and a clone lacks, such as a stash, a note or a replace ref."""
        names = self._repository.git.run_lines("for-each-ref", "--format=%(refname)")
        return not all(name.startswith(_CLONED_REFS) for name in names)

    def _resolve_info_file(self, name: str) -> Path:
        git_folder = self._repository.root / ".git"
        return git_folder / "info" / name if git_folder.is_dir() else self._repository.resolve_git_path(f"info/{name}")


def _has_rules(file: Path) -> bool:
    """Tell whether a file exists, and has more than comments."""
    try:
        return any(line.strip() and not line.startswith(b"#") for line in file.read_bytes().splitlines())
    except OSError:
        return False
