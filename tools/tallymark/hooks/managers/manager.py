"""What tallymark must know of a hook manager, and the changes to the tree that add or remove its step."""

import re
from abc import ABC, abstractmethod
from pathlib import Path

from tallymark.edit.changes import FileChange
from tallymark.hooks.hook_folder import HookFolder, is_our_script, make_executable, read_or_empty
from tallymark.hooks.launcher import LAUNCHER_NAME
from tallymark.model.errors import CheckError
from tallymark.model.findings import Place
from tallymark.scaffold.templates import render_template

SCRIPT_NAME = "tallymark.sh"
STEP_COMMENT = "# `tallymark hook run` checks the record."

# Matches a line that is no comment and runs tallymark, such as `tallymark hook run "$@"` or `- id: tallymark`.
_CHECKER_CALL = re.compile(
    rb"(?m)^[^#\n]*(?:tallymark\.sh|(?:tallymark|check_agents\.py)\S* hook run|\bid\W+tallymark)"
)


class StepRefusedError(CheckError):
    """The step cannot be added to a manager's settings. `step` is the text to add by hand."""

    def __init__(self, error: CheckError, manager: "HookManager") -> None:
        message = f"{manager.name} owns the hooks, and the step was not added to its settings: {error.message}"
        remedy = error.hint or "add the step above, which calls `tallymark hook run`, by hand"
        place = error.place or Place(manager.settings_path)
        super().__init__(message, f"{remedy}, and run `tallymark hook install` again", place)
        self.step = manager.step


class HookManager(ABC):
    """One manager's settings in a working tree. Its step calls a short script, which is committed with them."""

    name: str
    script_path: str  # From the repository's root.
    script_prologue: str  # Shell code that turns the manager's call into the arguments and input of `hook run`.
    can_create_settings = False
    sees_every_ref = True  # If its step does not, our own script is needed beside it.
    step: str  # As it is written in the settings.
    input_remedy: str  # How to have the manager tell `hook run` what is pushed.

    def __init__(self, root: Path, settings_path: str) -> None:
        self.root = root
        self.settings_path = settings_path

    @abstractmethod
    def add_step(self, settings: bytes) -> bytes:
        """Return the settings with the step, which they may have already. Raise CheckError if it cannot be added."""

    @abstractmethod
    def remove_step(self, settings: bytes) -> bytes:
        """Return the settings without the step that `add_step` writes."""

    @abstractmethod
    def is_set_up(self, hooks: HookFolder) -> bool:
        """Tell whether the manager is installed in this clone, so that its pre-push hook runs its steps."""

    @property
    def has_step(self) -> bool:
        """Whether the settings run tallymark, by our step or by one that the user wrote."""
        return _CHECKER_CALL.search(read_or_empty(self.root / self.settings_path)) is not None

    def runs_step(self, hooks: HookFolder) -> bool:
        """Tell whether a push from this clone runs tallymark through this manager."""
        return self.has_step and self.is_set_up(hooks) and not hooks.is_skipped_by_git

    def finish_installation(self, hooks: HookFolder, changes: list[FileChange]) -> None:
        """Do what else the step needs, once it is written."""
        if any(change.path == self.script_path for change in changes):
            make_executable(self.root / self.script_path)  # Otherwise lefthook does, and so changes a tracked file.

    def plan_installation(self) -> list[FileChange]:
        """Return the changes that add the step and its script."""
        try:
            settings = self._plan_change(self.settings_path, b"", "the step that checks each push")
            if settings.before is None and not self.can_create_settings:
                raise CheckError(f"{self.settings_path} does not exist")
            settings = settings._replace(after=self.add_step(settings.before or b""))
            changes = [settings]
            if self._calls_script(settings.after):
                changes.append(self._plan_script())
        except CheckError as error:
            raise StepRefusedError(error, self) from error
        return [change for change in changes if not _is_same_text(change.before, change.after)]

    def plan_removal(self) -> list[FileChange]:
        """Return the changes that remove the step and its script."""
        settings = self._plan_change(self.settings_path, b"", "the step that checked each push")
        if not self._calls_script(settings.before or b""):
            changes = []
        else:
            after = self.remove_step(settings.before or b"")
            if self._calls_script(after):
                hint = "take it out by hand, and run `tallymark hook uninstall` again"
                raise CheckError(
                    f"the step in {settings.path} cannot be removed automatically", hint, Place(settings.path)
                )
            changes = [settings._replace(after=after, is_removal=self.can_create_settings and not after)]
        if is_our_script(self.root / self.script_path):
            changes.append(self._plan_change(self.script_path, b"", "what that step ran")._replace(is_removal=True))
        return changes

    def _calls_script(self, settings: bytes) -> bool:
        return SCRIPT_NAME.encode() in settings

    def _plan_script(self) -> FileChange:
        values = {"manager": self.name, "prologue": self.script_prologue, "launcher": LAUNCHER_NAME}
        text = render_template("manager-step.template", **values)
        change = self._plan_change(self.script_path, text.encode(), "what that step runs")
        if change.before is not None and not is_our_script(self.root / change.path):
            raise CheckError(f"{self.script_path} is another script", "rename it")
        return change

    def _plan_change(self, name: str, after: bytes, description: str) -> FileChange:
        root = self.root.resolve()
        path = (root / name).resolve()
        if not path.is_relative_to(root) or ".git" in path.relative_to(root).parts:
            raise CheckError(f"{name} leads out of the repository", "put the file itself there")
        if path.exists() and not path.is_file():
            raise CheckError(f"{name} is not a file", "move it away")
        before = path.read_bytes() if path.exists() else None
        return FileChange(path.relative_to(root).as_posix(), before, after, description)


def build_stdin_prologue(on_empty_input: str = "exit 0 # Git names no ref when there is nothing to push.") -> str:
    """Return the prologue of a script to which the manager passes git's arguments and input."""
    return (
        "refs=\n"
        "if [ ! -t 0 ]; then\n"
        "  refs=$(cat)\n"
        f'  [ -n "$refs" ] || {on_empty_input}\n'
        "fi\n"
        "exec <<EOF\n$refs\nEOF\n"
        'set -- -- ${1:+"$1"}'
    )


def _is_same_text(before: bytes | None, after: bytes) -> bool:
    """Tell whether a file is as it should be, but for the line ends that a checkout may have given it."""
    return before is not None and before.splitlines() == after.splitlines()
