"""Running under pre-commit or prek, which describe only a push's first ref, in environment variables."""

import os
from pathlib import Path

from tallymark.git.repository import Repository
from tallymark.git.settings import has_hook_setting
from tallymark.hooks.hook_folder import find_hook_folder
from tallymark.hooks.launcher import find_common_git_folder
from tallymark.model.errors import CheckError
from tallymark.model.push import Push, RefUpdate

# The files by which pre-commit and prek mark an environment that they have built.
_ENVIRONMENT_MARKERS = (".install_state_v1", ".install_state_v2", ".prek-hook.json")


def is_push_checked_already(folder: Path) -> bool:
    """Tell whether the framework has just run our own script, which checks every ref of the push."""
    repository = Repository(folder)
    hooks = find_hook_folder(repository)
    if not (_read_variable("REMOTE_NAME") and hooks.is_run_by_pre_commit and hooks.runs_our_script):
        return False
    return has_hook_setting(find_common_git_folder(repository))


def read_pre_commit_push(folder: Path) -> Push:
    """Return the push that the framework's `PRE_COMMIT_*` variables describe."""
    repository = Repository(folder)
    # The framework gives no range for a push that includes the root commit, and no variables when it is run by hand.
    new_revision = _read_variable("TO_REF") or _read_variable("LOCAL_BRANCH") or "HEAD"
    new_commit = repository.resolve_commit(new_revision)
    if not new_commit:
        raise CheckError(f"`{new_revision}` names no commit here", "commit the record, and push again")
    remote = _read_variable("REMOTE_NAME") or "origin"
    ref = _read_variable("REMOTE_BRANCH") or "HEAD"
    return Push(remote, (RefUpdate(ref, new_commit, _find_old_tip(repository, remote, ref)),))


def _find_old_tip(repository: Repository, remote: str, ref: str) -> str | None:
    """Return the ref's tip before the push. For a force push, prek names only the commit at which the two part."""
    revision = _read_variable("FROM_REF")
    commit = repository.resolve_commit(revision) if revision else None
    branch = repository.tracking_branches.get(f"{remote}/{ref.removeprefix('refs/heads/')}")
    if ref.startswith("refs/heads/") and branch and (not commit or repository.is_ancestor(commit, branch.commit)):
        return branch.commit
    return commit


def deactivate_virtualenv() -> None:
    """Take the framework's virtual environment off the PATH, since a record's commands expect the project's Python."""
    virtualenv = os.environ.get("VIRTUAL_ENV")
    if virtualenv and any(Path(virtualenv, name).exists() for name in _ENVIRONMENT_MARKERS):
        del os.environ["VIRTUAL_ENV"]
        first_folder, _, other_folders = os.environ["PATH"].partition(os.pathsep)
        if Path(first_folder).parent == Path(virtualenv):
            os.environ["PATH"] = other_folders


def _read_variable(name: str) -> str:
    return os.environ.get(f"PRE_COMMIT_{name}", "")
