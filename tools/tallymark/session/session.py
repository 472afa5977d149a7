"""The resources that one run has open."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from tallymark.git.repository import Repository
from tallymark.model.options import Options
from tallymark.model.push import Push
from tallymark.session.default_branches import DefaultBranches
from tallymark.session.file_cache import FileCache
from tallymark.session.permission import decide_permission
from tallymark.system.sandbox import Sandbox
from tallymark.system.workers import Workers


class Session(NamedTuple):
    """The repository, the options and the helpers of one run. `start_folder` is where the user started it."""

    start_folder: Path
    repository: Repository
    options: Options
    workers: Workers
    sandbox: Sandbox | None
    file_cache: FileCache
    default_branches: DefaultBranches

    @property
    def own_remotes(self) -> tuple[str, ...]:
        """The remotes that stand for this repository."""
        return self.repository.remote_choice.own

    def resolve_user_path(self, path: str) -> str:
        """Return a user's path relative to the repository's root. It is looked for in the start folder first."""
        from tallymark.parse.config import normalize_entries_path

        on_disk = self.start_folder / path
        if on_disk.exists():
            path = os.path.relpath(on_disk.parent.resolve() / on_disk.name, self.repository.root.resolve())
        return normalize_entries_path(path)


@contextmanager
def open_session(folder: Path, options: Options) -> Iterator[Session]:
    """Open the repository that holds `folder`. Leaving the block ends the run's processes and deletes its checkouts."""
    options.validate()
    repository = Repository(folder, offline=options.network == "offline", allow_bare=options.push is not None)
    options = decide_permission(options, repository)
    if options.push:
        options = options._replace(push=_peel_tags(options.push, repository))
    sandbox = Sandbox() if options.command_mode == "sandbox" else None
    default_branches = DefaultBranches(repository, options.push)
    with closing(Workers()) as workers:
        yield Session(
            start_folder=folder,
            repository=repository,
            options=options,
            workers=workers,
            sandbox=sandbox,
            file_cache=FileCache(),
            default_branches=default_branches,
        )


def _peel_tags(push: Push, repository: Repository) -> Push:
    """Replace each annotated tag that is pushed with its commit, and a tag of anything else with None."""
    commits = repository.peel_to_commits([update.new for update in push.updates if update.new])
    updates = (update._replace(new=commits.get(update.new or "")) for update in push.updates)
    return push._replace(updates=tuple(updates))
