"""Installing and removing the pre-push hook. A hook that was there is kept, and runs first."""

import os
import re
import shlex
import sys
from pathlib import Path

from tallymark.git.repository import Repository
from tallymark.model.findings import Refusal
from tallymark.system.processes import own_tallymark, without_hook_variables
from tallymark.writing.bundle import running_bundle
from tallymark.writing.changes import write
from tallymark.writing.templates import template

_SIGNATURE = "Written by `tallymark hook install`"
_EARLIER = "pre-push.before-tallymark"
_KEPT_BUNDLE = "tallymark.pyz"
_SHELL_SCRIPT = re.compile(rb"#! *(/\S*/(?:env +)?(?:ba|da|k)?sh(?: +-\w+)*) *\n")
_READS_ITS_NAME = re.compile(rb"\0|\$\{?0|BASH_SOURCE|argv|(?i:__file)|PROGRAM_NAME|import\.meta")


def install(folder: Path) -> list[str]:
    """Returns what was done, a sentence to a line."""
    repository, hook, earlier = _find(folder)
    foreign = os.path.lexists(hook) and not _is_ours(hook)
    if foreign and os.path.lexists(earlier) and _content(earlier) != _content(hook):
        message = f"another tool has replaced tallymark's {hook}, and the hook from before that is still in {_EARLIER}"
        raise Refusal(message, "delete the one of the two that you no longer want, and install again")
    script = _script(repository, hook if foreign else earlier)
    if foreign:
        hook.replace(earlier)
    try:
        write(hook, script)
        hook.chmod(0o755)
    except BaseException:
        if foreign:
            earlier.replace(hook)
        raise
    done = [f"installed {_shown(hook)}: each commit that you push to a branch or tag is checked first"]
    if os.path.lexists(earlier):
        runs = "runs before it" if os.access(earlier, os.X_OK) else "still does not run, as it is not executable"
        done.append(f"the hook that was there is now {_shown(earlier)}, and {runs}")
    if not hook.resolve().is_relative_to(_git_folder(repository)):
        done.append(
            "core.hooksPath names that folder, so all who share it get the hook, which has this machine's paths"
        )
    return done


def uninstall(folder: Path) -> list[str]:
    repository, hook, earlier = _find(folder)
    if not _is_ours(hook):
        return [f"there is no hook of tallymark's at {_shown(hook)}, so nothing was changed"]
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
    with without_hook_variables():
        repository = Repository(folder)
        hooks = repository.git_path("hooks")
    if hooks.exists() and not hooks.is_dir():
        raise Refusal(f"git looks for hooks in {hooks}, which is no folder", "unset core.hooksPath, or name a folder")
    hook, moved = hooks / "pre-push", hooks / "pre-push.legacy"
    # The pre-commit framework renames the hook that it finds, and runs it from there.
    under_the_framework = _is_ours(moved) and b"pre_commit" in _content(hook)
    return repository, moved if under_the_framework else hook, hooks / _EARLIER


def _git_folder(repository: Repository) -> Path:
    """The one that linked worktrees share."""
    return repository.git_path("config").parent.resolve()


def _content(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""


def _is_ours(path: Path) -> bool:
    return _SIGNATURE.encode() in _content(path)


def _shown(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def _script(repository: Repository, earlier: Path) -> bytes:
    if bundle := running_bundle():  # Another branch may lack the bundle, and the cache may be emptied.
        toolkit = _git_folder(repository) / _KEPT_BUNDLE
        write(toolkit, bundle.read_bytes())
        arguments = '"$toolkit"'
    else:
        toolkit = Path(__file__).absolute().parents[1] / "cli.py"
        arguments = shlex.join(own_tallymark()[1:])
    values = {"python": shlex.quote(Path(sys.executable).as_posix()), "toolkit": shlex.quote(toolkit.as_posix())}
    fixed = {"signature": _SIGNATURE, "earlier": _EARLIER, "call": _call_of(earlier)}
    return os.fsencode(template("pre-push.template", **fixed, arguments=arguments, **values))


def _call_of(earlier: Path) -> str:
    """Husky's hook and many a dispatcher find their work by their own name, and under another do nothing at all."""
    text = _content(earlier)
    if not _READS_ITS_NAME.search(text):
        return '"$earlier" "$@"'
    if (shell := _SHELL_SCRIPT.match(text)) and b"BASH_SOURCE" not in text and not earlier.is_symlink():
        return f"""{os.fsdecode(shell[1])} -c '. "$0.before-tallymark"' "$hooks/pre-push" "$@\""""
    return 'under_its_own_name "$@"'
