"""The push, as the pre-commit framework tells of it: in the environment, and for its first ref only."""

import os
from pathlib import Path

from tallymark.git.repository import Repository
from tallymark.model.errors import CheckError
from tallymark.model.push import Push, RefUpdate


def read_pre_commit_push(folder: Path) -> Push:
    def told(name: str) -> str:
        return os.environ.get(f"PRE_COMMIT_{name}", "")

    # It gives no range for a push that has the root commit, and nothing at all when it is run by hand.
    repository, tip = Repository(folder), told("TO_REF") or told("LOCAL_BRANCH") or "HEAD"
    if not (commit := repository.resolve_commit(tip)):
        raise CheckError(f"`{tip}` names no commit here", "commit the record, and push again")
    old = repository.resolve_commit(told("FROM_REF")) if told("FROM_REF") else None
    return Push(told("REMOTE_NAME") or "origin", (RefUpdate(told("REMOTE_BRANCH") or "HEAD", commit, old),))


def deactivate_virtualenv() -> None:
    """It puts our own Python first on the PATH, where a record's commands expect the project's."""
    if environment := os.environ.pop("VIRTUAL_ENV", None):
        first, _, rest = os.environ["PATH"].partition(os.pathsep)
        if Path(first).parent == Path(environment):
            os.environ["PATH"] = rest
