"""`hook install` and `uninstall`: a step in each hook manager's settings, and our own script where that is needed."""

import os
from collections.abc import Iterator, Sequence
from contextlib import nullcontext, suppress
from pathlib import Path

from tallymark.edit.changes import FileChange, write_changes
from tallymark.edit.write_lock import hold_write_lock
from tallymark.git.repository import Repository
from tallymark.git.settings import HOOK_SETTING, TRUST_SETTING, remove_git_setting, write_git_setting
from tallymark.hooks.hook_folder import HookFolder, find_hook_folder, is_our_script, make_executable
from tallymark.hooks.launcher import find_common_git_folder, remove_launcher, write_launcher
from tallymark.hooks.managers.detection import list_hook_managers, list_hook_owners
from tallymark.hooks.managers.manager import HookManager
from tallymark.hooks.own_script import prune_clone_list, remove_own_scripts, require_room_for_script, write_own_script
from tallymark.model.errors import CheckError
from tallymark.scaffold.git_files import force_stage_files, list_ignored_paths
from tallymark.util.text import format_count, format_list

_EFFECT = "each commit that you push to a branch or tag is checked first"


def install_pre_push_hook(folder: Path) -> list[str]:
    """Have each push from this clone checked, and trust the clone. Return lines that say what was done."""
    repository = Repository(folder)
    hooks = find_hook_folder(repository)
    had_script = is_our_script(hooks.script_path)
    remove_own_scripts(hooks)  # It may stand where a manager's hook belongs.
    try:
        messages = _install_steps_and_script(repository, hooks)
    except (CheckError, OSError):
        if had_script:
            write_own_script(repository, hooks)
        raise
    if hooks.is_skipped_by_git:
        make_executable(hooks.hook)
        messages.insert(0, f"made {_format_path(hooks.hook)} executable, since git skips a hook that is not")
    write_git_setting(repository, HOOK_SETTING, True)
    write_git_setting(repository, TRUST_SETTING, True)
    return messages


def uninstall_pre_push_hook(folder: Path) -> list[str]:
    """Remove the steps, and the script unless another clone uses it. Return lines that say what was done."""
    repository = Repository(folder)
    hooks = find_hook_folder(repository)
    managers = list_hook_managers(repository, hooks)
    changes = [change for manager in managers for change in manager.plan_removal()]
    _write_to_tree(repository, changes)
    _remove_empty_folders(repository.root, changes)
    remove_git_setting(repository, HOOK_SETTING)
    remove_launcher(repository)

    messages = list(_describe_changes(changes))
    if changes:
        messages.append("once you commit that, the step is gone for your teammates too")
    if other_clones := prune_clone_list(hooks):
        clone_count = format_count(len(other_clones), "other clone")
        messages.append(f"turned the hook off for this clone; {_format_path(hooks.hook)} stays for {clone_count}")
    else:
        messages += _remove_scripts(hooks)
    messages += _remove_unused_scripts(repository, hooks)
    kept_paths = [manager.settings_path for manager in managers if manager.has_step]
    messages += (f"{path} still runs tallymark, by a step that `hook install` did not write" for path in kept_paths)
    return messages or [f"there is no hook of tallymark's at {_format_path(hooks.hook)}, so nothing was changed"]


def _install_steps_and_script(repository: Repository, hooks: HookFolder) -> list[str]:
    managers = list_hook_owners(repository, hooks)
    changes_by_manager = {manager: manager.plan_installation() for manager in managers}
    needs_script = not any(manager.sees_every_ref and manager.is_set_up(hooks) for manager in managers)
    if needs_script:
        require_room_for_script(hooks)

    _write_to_tree(repository, [change for changes in changes_by_manager.values() for change in changes])
    messages: list[str] = []
    for manager, changes in changes_by_manager.items():
        manager.finish_installation(hooks, changes)
        messages += _describe_changes(changes)
        messages += _stage_ignored_script(repository, manager)
        messages.append(_describe_step(manager, changes))
    if managers:
        write_launcher(repository)
    if needs_script:
        write_own_script(repository, hooks)
        return [*messages, *_describe_script(repository, hooks)]
    return [*messages, *_remove_unused_scripts(repository, hooks), _EFFECT]


def _write_to_tree(repository: Repository, changes: Sequence[FileChange]) -> None:
    if not changes:
        return
    for line in repository.git.run_lines("ls-files", "-z", "-t", "--", *(change.path for change in changes)):
        state, _, path = line.partition(" ")
        if state == "S" and not (repository.root / path).exists():  # A new file would replace the tracked one.
            raise CheckError(f"{path} is tracked, but not checked out", "run `git sparse-checkout disable` first")
    with hold_write_lock(repository, nullcontext):
        write_changes(repository.root, changes)


def _stage_ignored_script(repository: Repository, manager: HookManager) -> list[str]:
    """Stage a step's script if git would commit the step without it."""
    paths = [manager.settings_path, manager.script_path]
    if not (repository.root / manager.script_path).is_file() or list_ignored_paths(repository, paths) != paths[1:]:
        return []
    force_stage_files(repository, [manager.script_path])
    return [f"staged {manager.script_path}, which git would otherwise ignore"]


def _remove_unused_scripts(repository: Repository, hooks: HookFolder) -> list[str]:
    """Remove a script that was left in git's own folder of hooks when core.hooksPath was set."""
    default_hooks = HookFolder(find_common_git_folder(repository) / "hooks")
    return [] if default_hooks.path.resolve() == hooks.path.resolve() else _remove_scripts(default_hooks)


def _remove_scripts(hooks: HookFolder) -> list[str]:
    messages = [f"removed {_format_path(script)}" for script in hooks.list_our_scripts()]
    if remove_own_scripts(hooks):
        messages.append("the hook from before it is back in its place")
    return messages


def _remove_empty_folders(root: Path, changes: Sequence[FileChange]) -> None:
    for change in changes:
        with suppress(OSError):  # The folder is not empty.
            for folder in Path(change.path).parents[:-1]:
                (root / folder).rmdir()


def _describe_changes(changes: Sequence[FileChange]) -> Iterator[str]:
    for change in changes:
        verb = "created" if change.before is None else "changed"
        yield f"{'removed' if change.is_removal else verb} {change.path}: {change.description}"


def _describe_step(manager: HookManager, changes: Sequence[FileChange]) -> str:
    if not changes:
        return f"{manager.settings_path} has the step already"
    paths = format_list(change.path for change in changes)
    return f"commit {paths}, and {manager.name} runs the step for your teammates too"


def _describe_script(repository: Repository, hooks: HookFolder) -> Iterator[str]:
    yield f"installed {_format_path(hooks.script_path)}: {_EFFECT}"
    if os.path.lexists(hooks.user_hook):
        is_executable = os.access(hooks.user_hook, os.X_OK)
        effect = "runs before it" if is_executable else "still does not run, as it is not executable"
        yield f"the hook that was there is now {_format_path(hooks.user_hook)}, and {effect}"
    if not hooks.hook.resolve().is_relative_to(find_common_git_folder(repository)):
        yield "core.hooksPath names that folder; the hook acts only in clones where `hook install` was run"


def _format_path(path: Path) -> str:
    """Return the path relative to the current folder if it is inside it, and otherwise as it is."""
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
