"""Installing and removing the pre-push hook. A hook that was there is kept, and runs first."""

import os
import re
import shlex
import sys
from pathlib import Path
from typing import NamedTuple

from tallymark.edit.changes import write_atomically
from tallymark.git.repository import Repository
from tallymark.git.settings import HOOK_SETTING, TRUST_SETTING, has_hook_setting, remove_git_setting, write_git_setting
from tallymark.model.errors import CheckError
from tallymark.scaffold.bundle import find_running_bundle
from tallymark.scaffold.templates import render_template
from tallymark.system.processes import build_tallymark_command
from tallymark.util.text import format_count

_SIGNATURE = "Written by `tallymark hook install`"
_EARLIER_HOOK_NAME = "pre-push.before-tallymark"
# In a folder of hooks that several clones share, this file lists the git folder of each clone that has the hook on.
_CLONE_LIST_NAME = "pre-push.tallymark-clones"
_BUNDLE_COPY_NAME = "tallymark.pyz"

# Matches "#!/usr/bin/env bash\n" or "#!/bin/sh -e\n". The group is the shell's command line.
_SHELL_SHEBANG = re.compile(rb"#! *(/\S*/(?:env +)?(?:ba|da|k)?sh(?: +-\w+)*) *\n")
# Matches "$0", "argv" or "__FILE__", by which a program may read its own name, or the NUL byte of a binary file.
_OWN_NAME_REFERENCE = re.compile(rb"\0|\$\{?0|BASH_SOURCE|argv|(?i:__file)|PROGRAM_NAME|import\.meta")


class _HookPaths(NamedTuple):
    hook: Path  # Where tallymark's hook is, or will be.
    earlier_hook: Path  # Where the hook that it displaces is kept.


def install_pre_push_hook(folder: Path) -> list[str]:
    """Write the hook, turn it on for this clone, and trust the clone. Return lines that say what was done."""
    repository = Repository(folder)
    hook, earlier_hook = _find_hook_paths(repository)
    has_foreign_hook = os.path.lexists(hook) and not _is_our_hook(hook)
    if has_foreign_hook and os.path.lexists(earlier_hook) and _read_or_empty(earlier_hook) != _read_or_empty(hook):
        message = (
            f"another tool has replaced tallymark's {hook}, "
            f"and the hook from before that is still in {_EARLIER_HOOK_NAME}"
        )
        raise CheckError(message, "delete the one of the two that you no longer want, and install again")

    script = _prepare_script(repository, hook if has_foreign_hook else earlier_hook)
    write_git_setting(repository, HOOK_SETTING, True)
    if _is_in_shared_folder(repository, hook):
        _write_clone_list(hook, {*_read_clone_list(hook), _find_common_git_folder(repository)})
    if has_foreign_hook:
        hook.replace(earlier_hook)
    try:
        write_atomically(hook, script)
        hook.chmod(0o755)
    except BaseException:
        if has_foreign_hook:
            earlier_hook.replace(hook)
        raise
    write_git_setting(repository, TRUST_SETTING, True)
    return _describe_installation(repository, hook, earlier_hook)


def uninstall_pre_push_hook(folder: Path) -> list[str]:
    """Turn the hook off for this clone, and remove it unless another clone uses it. Return what was done."""
    repository = Repository(folder)
    hook, earlier_hook = _find_hook_paths(repository)
    if not _is_our_hook(hook):
        return [f"there is no hook of tallymark's at {_format_path(hook)}, so nothing was changed"]

    remove_git_setting(repository, HOOK_SETTING)
    other_clones = set(filter(has_hook_setting, _read_clone_list(hook)))
    _write_clone_list(hook, other_clones)
    if other_clones:
        clone_count = format_count(len(other_clones), "other clone")
        return [f"turned the hook off for this clone; {_format_path(hook)} stays for {clone_count}"]

    messages = [f"removed {_format_path(hook)}"]
    if _should_restore_earlier_hook(hook, earlier_hook):
        earlier_hook.replace(hook)
        messages.append("the hook from before it is back in its place")
    else:
        hook.unlink()
        earlier_hook.unlink(missing_ok=True)
    (_find_common_git_folder(repository) / _BUNDLE_COPY_NAME).unlink(missing_ok=True)
    return messages


def _describe_installation(repository: Repository, hook: Path, earlier_hook: Path) -> list[str]:
    messages = [f"installed {_format_path(hook)}: each commit that you push to a branch or tag is checked first"]
    if os.path.lexists(earlier_hook):
        is_executable = os.access(earlier_hook, os.X_OK)
        effect = "runs before it" if is_executable else "still does not run, as it is not executable"
        messages.append(f"the hook that was there is now {_format_path(earlier_hook)}, and {effect}")
    if not hook.resolve().is_relative_to(_find_common_git_folder(repository)):
        messages.append("core.hooksPath names that folder; the hook acts only in clones where `hook install` was run")
    return messages


def _should_restore_earlier_hook(hook: Path, earlier_hook: Path) -> bool:
    """Tell whether there is an earlier hook that the pre-commit framework has not already put back as `pre-push`."""
    if not os.path.lexists(earlier_hook):
        return False
    return hook.name == "pre-push" or _read_or_empty(earlier_hook) != _read_or_empty(hook.with_name("pre-push"))


def _find_hook_paths(repository: Repository) -> _HookPaths:
    hooks_folder = repository.resolve_git_path("hooks")
    if hooks_folder.exists() and not hooks_folder.is_dir():
        message = f"git looks for hooks in {hooks_folder}, which is no folder"
        raise CheckError(message, "unset core.hooksPath, or name a folder")
    hook = hooks_folder / "pre-push"
    # The pre-commit framework gives this name to the hook that it finds, and runs it from there.
    legacy_hook = hooks_folder / "pre-push.legacy"
    if _is_our_hook(legacy_hook) and b"pre_commit" in _read_or_empty(hook):
        hook = legacy_hook
    return _HookPaths(hook, hooks_folder / _EARLIER_HOOK_NAME)


def _find_common_git_folder(repository: Repository) -> Path:
    """Return the git folder that linked worktrees share."""
    return repository.resolve_git_path("config").parent.resolve()


def _is_in_shared_folder(repository: Repository, hook: Path) -> bool:
    """Tell whether the hook's folder is outside this clone, where other clones may use it too."""
    hooks_folder = hook.parent.resolve()
    clone_folders = (repository.root.resolve(), _find_common_git_folder(repository))
    return not any(hooks_folder.is_relative_to(folder) for folder in clone_folders)


def _read_clone_list(hook: Path) -> list[Path]:
    lines = _read_or_empty(hook.with_name(_CLONE_LIST_NAME)).splitlines()
    return [Path(os.fsdecode(line)) for line in lines]


def _write_clone_list(hook: Path, git_folders: set[Path]) -> None:
    """Write the list of the clones that use the hook, or delete it if there are none."""
    path = hook.with_name(_CLONE_LIST_NAME)
    if git_folders:
        write_atomically(path, b"".join(bytes(folder) + b"\n" for folder in sorted(git_folders)))
    else:
        path.unlink(missing_ok=True)


def _read_or_empty(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""


def _is_our_hook(path: Path) -> bool:
    return _SIGNATURE.encode() in _read_or_empty(path)


def _format_path(path: Path) -> str:
    """Return the path relative to the current folder if it is inside it, and otherwise as it is."""
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def _prepare_script(repository: Repository, earlier_hook: Path) -> bytes:
    """Return the hook's shell script. If tallymark runs from a bundle, also save a copy for the script to run."""
    if bundle := find_running_bundle():  # Another branch may lack the bundle, and the cache may be emptied.
        checker_path = _find_common_git_folder(repository) / _BUNDLE_COPY_NAME
        write_atomically(checker_path, bundle.read_bytes())
        python_arguments = '"$toolkit"'  # The script keeps `checker_path` in this variable.
    else:
        checker_path = Path(__file__).absolute().parents[1] / "cli.py"
        _, *arguments = build_tallymark_command()
        python_arguments = shlex.join(arguments)
    script = render_template(
        "pre-push.template",
        signature=_SIGNATURE,
        earlier=_EARLIER_HOOK_NAME,
        call=_build_earlier_hook_call(earlier_hook),
        setting=HOOK_SETTING,
        arguments=python_arguments,
        python=shlex.quote(Path(sys.executable).as_posix()),
        toolkit=shlex.quote(checker_path.as_posix()),
    )
    return os.fsencode(script)


def _build_earlier_hook_call(earlier_hook: Path) -> str:
    """Return the shell command with which our script runs the earlier hook.

    Husky's hook and many dispatchers choose their work by their own file name, and do nothing under another name.
    Such a hook must still see the name `pre-push`. A plain shell script is sourced with that name as its `$0`, and
    any other program is run from a temporary copy of the hooks folder.
    """
    text = _read_or_empty(earlier_hook)
    if not _OWN_NAME_REFERENCE.search(text):
        return '"$earlier" "$@"'
    shebang = _SHELL_SHEBANG.match(text)
    if shebang and b"BASH_SOURCE" not in text and not earlier_hook.is_symlink():
        shell = os.fsdecode(shebang[1])
        return f"""{shell} -c '. "$0.before-tallymark"' "$hooks/pre-push" "$@\""""
    return 'under_its_own_name "$@"'
