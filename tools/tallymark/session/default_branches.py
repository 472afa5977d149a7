"""Where the remotes' default branches point, once the push that is being checked has been made."""

from functools import cached_property

from tallymark.git.history import DEFAULT_BRANCH_NAMES
from tallymark.git.repository import Repository
from tallymark.model.push import Push, RefUpdate


class DefaultBranches:
    """The default branches of a repository's remotes. `push` is None outside the pre-push hook."""

    def __init__(self, repository: Repository, push: Push | None) -> None:
        self._repository = repository
        self._push = push

    @property
    def remote(self) -> str | None:
        """The remote whose default branch freezes entries: the one that is pushed to, or else the main one."""
        return self._push.remote if self._push else self._repository.remote_choice.main

    @cached_property
    def pushed_update(self) -> RefUpdate | None:
        """The update that the push makes to its remote's default branch, if it makes one."""
        if not self._push:
            return None
        branch = self._repository.default_branches.get(self._push.remote)
        names = [branch.name] if branch else DEFAULT_BRANCH_NAMES
        refs = [f"refs/heads/{name}" for name in names]
        return next((update for update in self._push.updates if update.new and update.ref in refs), None)

    @cached_property
    def tips(self) -> list[str]:
        """The commit of each remote's default branch, that of `remote` first."""
        tips = {remote: branch.commit for remote, branch in self._repository.default_branches.items()}
        if self._push and self.pushed_update and self.pushed_update.new:
            tips[self._push.remote] = self.pushed_update.new
        return [tips[remote] for remote in sorted(tips, key=lambda remote: remote != self.remote)]
