"""Installing and removing the pre-push hook. A hook that was there is kept, and runs first."""

import os
import re
import shlex
import sys
from pathlib import Path

from tallymark.edit.changes import write_atomically
from tallymark.git.repository import Repository
from tallymark.git.settings import HOOK_SETTING, TRUST_SETTING, has_hook_setting, remove_git_setting, write_git_setting
from tallymark.model.errors import CheckError
from tallymark.scaffold.bundle import find_running_bundle
from tallymark.scaffold.templates import render_template
from tallymark.system.processes import build_tallymark_command
from tallymark.util.text import format_count

_SIGNATURE = "Written by `tallymark hook install`"
_EARLIER = "pre-push.before-tallymark"
# In a folder of hooks that several clones share: the git folder of each clone that has installed the hook.
_CLONES = "pre-push.tallymark-clones"
_KEPT_BUNDLE = "tallymark.pyz"
_SHELL_SCRIPT = re.compile(rb"#! *(/\S*/(?:env +)?(?:ba|da|k)?sh(?: +-\w+)*) *\n")
_READS_ITS_NAME = re.compile(rb"\0|\$\{?0|BASH_SOURCE|argv|(?i:__file)|PROGRAM_NAME|import\.meta")


def install_pre_push_hook(folder: Path) -> list[str]:
    """Write the hook, turn it on for this clone, and trust the clone. Return what was done, a sentence to a line."""
    repository, hook, earlier = _find(folder)
    foreign = os.path.lexists(hook) and not _is_ours(hook)
    if foreign and os.path.lexists(earlier) and _content(earlier) != _content(hook):
        message = f"another tool has replaced tallymark's {hook}, and the hook from before that is still in {_EARLIER}"
        raise CheckError(message, "delete the one of the two that you no longer want, and install again")
    script = _script(repository, hook if foreign else earlier)
    write_git_setting(repository, HOOK_SETTING, True)
    if _is_shared(repository, hook):
        _write_clones(hook, {*_read_clones(hook), _git_folder(repository)})
    if foreign:
        hook.replace(earlier)
    try:
        write_atomically(hook, script)
        hook.chmod(0o755)
    except BaseException:
        if foreign:
            earlier.replace(hook)
        raise
    write_git_setting(repository, TRUST_SETTING, True)
    done = [f"installed {_shown(hook)}: each commit that you push to a branch or tag is checked first"]
    if os.path.lexists(earlier):
        runs = "runs before it" if os.access(earlier, os.X_OK) else "still does not run, as it is not executable"
        done.append(f"the hook that was there is now {_shown(earlier)}, and {runs}")
    if not hook.resolve().is_relative_to(_git_folder(repository)):
        done.append("core.hooksPath names that folder; the hook acts only in clones where `hook install` was run")
    return done


def uninstall_pre_push_hook(folder: Path) -> list[str]:
    """Turn the hook off for this clone, and remove it unless another clone uses it. Return what was done."""
    repository, hook, earlier = _find(folder)
    if not _is_ours(hook):
        return [f"there is no hook of tallymark's at {_shown(hook)}, so nothing was changed"]
    remove_git_setting(repository, HOOK_SETTING)
    others = set(filter(has_hook_setting, _read_clones(hook)))
    _write_clones(hook, others)
    if others:
        return [
            f"turned the hook off for this clone; {_shown(hook)} stays for {format_count(len(others), 'other clone')}"
        ]
    done = [f"removed {_shown(hook)}"]
    if os.path.lexists(earlier) and (
        hook.name == "pre-push" or _content(earlier) != _content(hook.with_name("pre-push"))
    ):
        earlier.replace(hook)
        done.append("the hook from before it is back in its place")
    else:
        hook.unlink()
        earlier.unlink(missing_ok=True)
    (_git_folder(repository) / _KEPT_BUNDLE).unlink(missing_ok=True)
    return done


def _find(folder: Path) -> tuple[Repository, Path, Path]:
    repository = Repository(folder)
    hooks = repository.resolve_git_path("hooks")
    if hooks.exists() and not hooks.is_dir():
        raise CheckError(
            f"git looks for hooks in {hooks}, which is no folder", "unset core.hooksPath, or name a folder"
        )
    hook, moved = hooks / "pre-push", hooks / "pre-push.legacy"
    # The pre-commit framework renames the hook that it finds, and runs it from there.
    under_the_framework = _is_ours(moved) and b"pre_commit" in _content(hook)
    return repository, moved if under_the_framework else hook, hooks / _EARLIER


def _git_folder(repository: Repository) -> Path:
    """The one that linked worktrees share."""
    return repository.resolve_git_path("config").parent.resolve()


def _is_shared(repository: Repository, hook: Path) -> bool:
    """Tell whether the hook's folder is outside this clone, where other clones may use it too."""
    return not any(map(hook.parent.resolve().is_relative_to, (repository.root.resolve(), _git_folder(repository))))


def _read_clones(hook: Path) -> list[Path]:
    return [Path(os.fsdecode(line)) for line in _content(hook.with_name(_CLONES)).splitlines()]


def _write_clones(hook: Path, git_folders: set[Path]) -> None:
    if git_folders:
        write_atomically(hook.with_name(_CLONES), b"".join(bytes(folder) + b"\n" for folder in sorted(git_folders)))
    else:
        hook.with_name(_CLONES).unlink(missing_ok=True)


def _content(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""


def _is_ours(path: Path) -> bool:
    return _SIGNATURE.encode() in _content(path)


def _shown(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def _script(repository: Repository, earlier: Path) -> bytes:
    if bundle := find_running_bundle():  # Another branch may lack the bundle, and the cache may be emptied.
        toolkit = _git_folder(repository) / _KEPT_BUNDLE
        write_atomically(toolkit, bundle.read_bytes())
        arguments = '"$toolkit"'
    else:
        toolkit = Path(__file__).absolute().parents[1] / "cli.py"
        arguments = shlex.join(build_tallymark_command()[1:])
    values = {"python": shlex.quote(Path(sys.executable).as_posix()), "toolkit": shlex.quote(toolkit.as_posix())}
    fixed = {"signature": _SIGNATURE, "earlier": _EARLIER, "call": _call_of(earlier), "setting": HOOK_SETTING}
    return os.fsencode(render_template("pre-push.template", **fixed, arguments=arguments, **values))


def _call_of(earlier: Path) -> str:
    """Husky's hook and many a dispatcher find their work by their own name, and under another do nothing at all."""
    text = _content(earlier)
    if not _READS_ITS_NAME.search(text):
        return '"$earlier" "$@"'
    if (shell := _SHELL_SCRIPT.match(text)) and b"BASH_SOURCE" not in text and not earlier.is_symlink():
        return f"""{os.fsdecode(shell[1])} -c '. "$0.before-tallymark"' "$hooks/pre-push" "$@\""""
    return 'under_its_own_name "$@"'
