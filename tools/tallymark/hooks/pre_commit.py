"""Running under the pre-commit framework, which describes only a push's first ref, in environment variables."""

import os
from pathlib import Path

from tallymark.git.repository import Repository
from tallymark.model.errors import CheckError
from tallymark.model.push import Push, RefUpdate


def read_pre_commit_push(folder: Path) -> Push:
    """Return the push that the framework's `PRE_COMMIT_*` variables describe."""
    repository = Repository(folder)
    # The framework gives no range for a push that includes the root commit, and no variables when it is run by hand.
    new_revision = _read_variable("TO_REF") or _read_variable("LOCAL_BRANCH") or "HEAD"
    new_commit = repository.resolve_commit(new_revision)
    if not new_commit:
        raise CheckError(f"`{new_revision}` names no commit here", "commit the record, and push again")
    old_revision = _read_variable("FROM_REF")
    old_commit = repository.resolve_commit(old_revision) if old_revision else None
    update = RefUpdate(ref=_read_variable("REMOTE_BRANCH") or "HEAD", new=new_commit, old=old_commit)
    return Push(remote=_read_variable("REMOTE_NAME") or "origin", updates=(update,))


def deactivate_virtualenv() -> None:
    """Take the framework's virtual environment off the PATH, since a record's commands expect the project's Python."""
    if virtualenv := os.environ.pop("VIRTUAL_ENV", None):
        first_folder, _, other_folders = os.environ["PATH"].partition(os.pathsep)
        if Path(first_folder).parent == Path(virtualenv):
            os.environ["PATH"] = other_folders


def _read_variable(name: str) -> str:
    return os.environ.get(f"PRE_COMMIT_{name}", "")
