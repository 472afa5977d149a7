"""Husky, and any other tracked folder of hooks. The settings are a shell script, and the step is its first command."""

import json
import re
import shlex
from pathlib import Path, PurePosixPath

from tallymark.edit.changes import FileChange, detect_line_ending, write_atomically
from tallymark.git.repository import Repository
from tallymark.hooks.hook_folder import HookFolder, make_executable, read_or_empty
from tallymark.hooks.managers.manager import SCRIPT_NAME, HookManager, build_stdin_prologue
from tallymark.model.errors import CheckError
from tallymark.scaffold.git_files import list_ignored_paths

_DEFAULT_FOLDER = ".husky"
_GENERATED_FOLDER = "_"  # Husky writes this folder inside its own at each `npm install`.
_SHEBANG = b"#!/bin/sh\n"
_FIRST_LINE = "# `tallymark hook run` checks the record. It comes first, and passes git's input on to the lines below."
_LAST_LINE = "TALLYMARK_REFS"

# Matches "husky", "npm run build && husky install" or "npx husky .config/husky". The group is the folder.
_INSTALL_COMMAND = re.compile(r"(?:^|&&|;|npx|exec|yarn) *husky(?: +install)?(?: +([\w.][\w./-]*))? *(?:$|[&|;)])")
# Matches the lines that must stay first: "#!/bin/sh\n", and up to `. "$(dirname "$0")/_/husky.sh"\n` of husky 8.
_HEADER = re.compile(rb"(?ms)\A(?:.*?^(?:\.|source) [^\n]*/husky\.sh[^\n]*\n|#![^\n]*\n|)")
# Matches "#!/usr/bin/env bash" or "#!/bin/sh -e".
_SHELL_SHEBANG = re.compile(rb"#![^\n]*[/ ](?:ba|da|k|z)?sh\b")
# Matches the whole step, from its comment to the end of its here-document.
_STEP = re.compile(rf"(?ms)^{re.escape(_FIRST_LINE)}\r?\n.*?^{_LAST_LINE}(?:\r?\n|\Z)".encode())


class HookScript(HookManager):
    """A tracked pre-push script, in husky's folder or in one that core.hooksPath names."""

    can_create_settings = True
    script_prologue = build_stdin_prologue()

    def __init__(self, root: Path, folder: str, is_husky: bool) -> None:
        super().__init__(root, PurePosixPath(folder, "pre-push").as_posix())
        self.name = "husky" if is_husky else f"the tracked folder {folder}"
        self.script_path = PurePosixPath(folder, SCRIPT_NAME).as_posix()
        self.generated_folder = root / folder / _GENERATED_FOLDER
        self.input_remedy = (
            f'in {self.settings_path}, put `tallymark hook run "$@"` before any line that reads standard input'
        )
        self.step = (
            f"{_FIRST_LINE}\n"
            "tallymark_refs=$(cat)\n"
            f"""printf '%s' "$tallymark_refs" | sh {shlex.quote(self.script_path)} "$@" || exit\n"""
            f'[ -z "$tallymark_refs" ] || exec <<{_LAST_LINE}\n$tallymark_refs\n{_LAST_LINE}\n'
        )

    def add_step(self, settings: bytes) -> bytes:
        if self.has_step:
            return settings
        if b"\0" in settings or (settings.startswith(b"#!") and not _SHELL_SHEBANG.match(settings)):
            raise CheckError(f"{self.settings_path} is not a shell script", "have it do what the step above does")
        settings = settings or _SHEBANG
        line_end = detect_line_ending(settings)
        if settings.startswith(b"#!") and not settings.endswith(b"\n"):
            settings += line_end
        header = _HEADER.match(settings)
        start = header.end() if header else 0
        return settings[:start] + self.step.encode().replace(b"\n", line_end) + settings[start:]

    def remove_step(self, settings: bytes) -> bytes:
        rest = _STEP.sub(b"", settings)
        return b"" if rest.strip() == _SHEBANG.strip() else rest

    def is_set_up(self, hooks: HookFolder) -> bool:
        is_husky_9_installed = self.owns_folder(hooks) and (hooks.path / "h").is_file() and hooks.hook.is_file()
        return is_husky_9_installed or self._is_run_directly(hooks)

    def finish_installation(self, hooks: HookFolder, changes: list[FileChange]) -> None:
        super().finish_installation(hooks, changes)
        is_new = any(change.before is None and change.path == self.settings_path for change in changes)
        if is_new:
            make_executable(self.root / self.settings_path)
        if hooks.path.resolve() == self.generated_folder.resolve() and not hooks.path.exists():
            write_atomically(hooks.path / ".gitignore", b"*")  # Our own script goes there, until husky is run.

    def owns_folder(self, hooks: HookFolder) -> bool:
        """Tell whether git looks for hooks in this manager's folder."""
        return hooks.path.resolve() in (self.generated_folder.resolve(), self.generated_folder.parent.resolve())

    def _is_run_directly(self, hooks: HookFolder) -> bool:
        return hooks.hook.resolve() == (self.root / self.settings_path).resolve()


def find_hook_script(repository: Repository, hooks: HookFolder) -> HookScript | None:
    """Return the tracked script that git runs, or that it will run once husky is installed."""
    root = repository.root.resolve()
    hooks_path = hooks.path.resolve()
    if hooks_path.is_relative_to(root) and ".git" not in hooks_path.relative_to(root).parts:
        folder = hooks_path.relative_to(root)
        if folder.name == _GENERATED_FOLDER:
            return HookScript(root, folder.parent.as_posix(), is_husky=True)
        if folder.name == _DEFAULT_FOLDER or (hooks_path / _GENERATED_FOLDER / "husky.sh").is_file():
            return HookScript(root, folder.as_posix(), is_husky=True)
        if _is_repositorys_own_folder(repository, folder):
            return HookScript(root, folder.as_posix(), is_husky=False)
    if planned_folder := _read_planned_folder(root):
        return HookScript(root, planned_folder, is_husky=True)
    if (root / _DEFAULT_FOLDER).is_dir():
        return HookScript(root, _DEFAULT_FOLDER, is_husky=True)
    return None


def _is_repositorys_own_folder(repository: Repository, folder: Path) -> bool:
    """Tell whether git would commit a hook in the folder, and the clone's own configuration names that folder.

    One that the user's configuration names serves all their repositories, even if one of dotfiles tracks it.
    """
    if not repository.git.run_lines("config", "--local", "core.hooksPath", ok_codes=(0, 1)):
        return False
    return not list_ignored_paths(repository, [(folder / "pre-push").as_posix()])


def _read_planned_folder(root: Path) -> str | None:
    """Return the folder that a script of package.json will give to husky, if one installs it."""
    try:
        scripts = json.loads(read_or_empty(root / "package.json"))["scripts"]
        matches = [_INSTALL_COMMAND.search(scripts.get(name, "")) for name in ("prepare", "postinstall")]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None
    return next((match[1] or _DEFAULT_FOLDER for match in matches if match), None)
