"""Writing and removing tallymark's own pre-push script. A hook that was there is kept, and runs first."""

import os
import re
from pathlib import Path

from tallymark.edit.changes import write_atomically
from tallymark.git.repository import Repository
from tallymark.git.settings import HOOK_SETTING, has_hook_setting
from tallymark.hooks.hook_folder import (
    EMPTY_INPUT_TEST,
    SIGNATURE,
    USER_HOOK_NAME,
    HookFolder,
    is_lefthook_hook,
    is_our_script,
    is_pre_commit_hook,
    read_or_empty,
)
from tallymark.hooks.launcher import find_common_git_folder, prepare_checker_call
from tallymark.model.errors import CheckError
from tallymark.scaffold.templates import render_template

# In a folder of hooks that several clones share, this file lists the git folder of each clone that has the hook on.
_CLONE_LIST_NAME = "pre-push.tallymark-clones"

# Matches "#!/usr/bin/env bash\n" or "#!/bin/sh -e\n". The group is the shell's command line.
_SHELL_SHEBANG = re.compile(rb"#! *(/\S*/(?:env +)?(?:ba|da|k)?sh(?: +-\w+)*) *\n")
# Matches "$0", "argv" or "__FILE__", by which a program may read its own name, or the NUL byte of a binary file.
_OWN_NAME_REFERENCE = re.compile(rb"\0|\$\{?0|BASH_SOURCE|argv|(?i:__file)|PROGRAM_NAME|import\.meta")


def require_room_for_script(hooks: HookFolder) -> None:
    """Raise if writing the script would lose a hook of the user's."""
    path = hooks.script_path
    if not _is_foreign_hook(path) or not os.path.lexists(hooks.user_hook):
        return
    if read_or_empty(hooks.user_hook) != read_or_empty(path):
        message = (
            f"another tool has replaced tallymark's {path}, and the hook from before that is still in {USER_HOOK_NAME}"
        )
        raise CheckError(message, "delete the one of the two that you no longer want, and install again")


def write_own_script(repository: Repository, hooks: HookFolder) -> None:
    """Put the script where a push will run it."""
    require_room_for_script(hooks)
    path = hooks.script_path
    has_foreign_hook = _is_foreign_hook(path)
    script = render_template(
        "pre-push.template",
        signature=SIGNATURE,
        user_hook=USER_HOOK_NAME,
        call=_build_user_hook_call(path if has_foreign_hook else hooks.user_hook),
        empty_input_test=EMPTY_INPUT_TEST,
        setting=HOOK_SETTING,
        **prepare_checker_call(repository),
    )
    if _is_shared_folder(repository, hooks):
        _write_clone_list(hooks, {*_read_clone_list(hooks), find_common_git_folder(repository)})
    if has_foreign_hook:
        path.replace(hooks.user_hook)
    try:
        write_atomically(path, os.fsencode(script))
        path.chmod(0o755)
    except BaseException:
        if has_foreign_hook:
            hooks.user_hook.replace(path)
        raise


def remove_own_scripts(hooks: HookFolder) -> bool:
    """Remove each copy of the script, and tell whether the hook from before it was put back."""
    scripts = hooks.list_our_scripts()
    for script in scripts:
        script.unlink()
    if os.path.lexists(hooks.hook) and _is_duplicate_hook(hooks):
        hooks.user_hook.unlink(missing_ok=True)
    if not scripts or not os.path.lexists(hooks.user_hook):
        return False
    hooks.user_hook.replace(scripts[0])
    return True


def prune_clone_list(hooks: HookFolder) -> set[Path]:
    """Forget the clones that no longer use a shared script, and return the git folders of the others."""
    clones = set(filter(has_hook_setting, _read_clone_list(hooks)))
    _write_clone_list(hooks, clones)
    return clones


def _is_shared_folder(repository: Repository, hooks: HookFolder) -> bool:
    """Tell whether the folder is outside this clone, where other clones may use it too."""
    clone_folders = (repository.root.resolve(), find_common_git_folder(repository))
    return not any(hooks.path.resolve().is_relative_to(folder) for folder in clone_folders)


def _is_foreign_hook(path: Path) -> bool:
    return os.path.lexists(path) and not is_our_script(path)


def _is_duplicate_hook(hooks: HookFolder) -> bool:
    """Tell whether the tool that wrote the user's hook has written it again, as `pre-push`."""
    return (
        read_or_empty(hooks.user_hook) == read_or_empty(hooks.hook)
        or (hooks.is_run_by_pre_commit and is_pre_commit_hook(hooks.user_hook))
        or (hooks.is_run_by_lefthook and is_lefthook_hook(hooks.user_hook))
    )


def _read_clone_list(hooks: HookFolder) -> list[Path]:
    lines = read_or_empty(hooks.path / _CLONE_LIST_NAME).splitlines()
    return [Path(os.fsdecode(line)) for line in lines]


def _write_clone_list(hooks: HookFolder, git_folders: set[Path]) -> None:
    """Write the list of the clones that use the hook, or delete it if there are none."""
    path = hooks.path / _CLONE_LIST_NAME
    if git_folders:
        write_atomically(path, b"".join(bytes(folder) + b"\n" for folder in sorted(git_folders)))
    else:
        path.unlink(missing_ok=True)


def _build_user_hook_call(user_hook: Path) -> str:
    """Return the shell command with which our script runs the user's hook.

    Many dispatchers choose their work by their own file name, and do nothing under another name. Such a hook must
    still see the name `pre-push`. A plain shell script is sourced with that name as its `$0`, and any other program
    is run from a temporary copy of the hooks folder.
    """
    text = read_or_empty(user_hook)
    if not _OWN_NAME_REFERENCE.search(text):
        return '"$user_hook" "$@"'
    shebang = _SHELL_SHEBANG.match(text)
    if shebang and b"BASH_SOURCE" not in text and not user_hook.is_symlink():
        shell = os.fsdecode(shebang[1])
        return f"""{shell} -c '. "$0.before-tallymark"' "$hooks/pre-push" "$@\""""
    return 'under_its_own_name "$@"'
