"""Noticing that the hook is out of action, as when a hook manager is adopted after `hook install`."""

from pathlib import Path

from tallymark.git.repository import Repository
from tallymark.git.settings import has_hook_setting
from tallymark.hooks.hook_folder import HookFolder
from tallymark.model.errors import CheckError


def find_displacement(root: Path, git_settings: bytes) -> CheckError | None:
    """Return a notice if the hook is turned on in this clone, but a push would not run it.

    `git_settings` is the clone's own configuration. With it, the usual case needs no git call.
    """
    if b"hookspath" not in git_settings.lower() and HookFolder(root / ".git" / "hooks").runs_our_script:
        return None
    repository = Repository(root)
    hooks = HookFolder(repository.resolve_git_path("hooks"))
    if hooks.runs_our_script or not has_hook_setting(root / ".git"):
        return None
    from tallymark.hooks.managers.detection import list_hook_owners

    if any(manager.runs_step(hooks) for manager in list_hook_owners(repository, hooks)):
        return None
    reason = "is not executable" if hooks.is_skipped_by_git else "was replaced or removed"
    message = f"your pushes are no longer checked, because the pre-push hook {reason}"
    return CheckError(message, "run `tallymark hook install` again, or `tallymark hook uninstall`", status="note")
