"""The repository under check."""

import shutil
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from tallymark.git.client import NO_HOOKS, NO_LAZY_FETCH, Git
from tallymark.model.findings import Refusal


class Repository:
    def __init__(self, folder: Path, *, offline: bool = False) -> None:
        git = Git(folder)
        question = ("--is-shallow-repository", "--show-toplevel", "--verify", "--quiet", "HEAD")
        try:
            shallow, root, *head = git.lines("rev-parse", *question, allow=(0, 1))
        except Refusal as refusal:
            raise Refusal(
                f"cannot open a git repository at {folder.absolute()}: {refusal.message.partition(': ')[2]}",
                "run tallymark inside a clone, or start a repository with `git init`",
            ) from refusal
        self.root, self.shallow, self.head = Path(root), shallow == "true", head[0] if head else None
        self._env = NO_LAZY_FETCH if offline else None  # A partial clone fetches what it lacks, unless told not to.
        self.git = Git(self.root, env=self._env)

    def commit(self, revision: str) -> str | None:
        for suffix in ("", "^{commit}"):  # In two steps, since `:/words` would take the suffix for more words.
            found = self.git.lines(
                "rev-parse", "--verify", "--quiet", "--end-of-options", revision + suffix, allow=(0, 1, 128)
            )
            if len(found) != 1 or not found[0].isalnum():
                return None
            revision = found[0]
        return revision

    @cached_property
    def _remote_settings(self) -> list[tuple[str, str]]:
        pattern = r"^remote\..*\.(url|fetch|promisor|partialclonefilter)$"
        settings = self.git.lines("config", "-z", "--get-regexp", pattern, allow=(0, 1))
        return [(name, value) for name, _, value in (setting.partition("\n") for setting in settings)]

    @cached_property
    def remotes(self) -> dict[str, str]:
        """Each remote's URL as it is configured, before `insteadOf`."""
        urls: dict[str, str] = {}
        for name, url in self._remote_settings:
            if name.endswith(".url"):
                urls.setdefault(name.removeprefix("remote.").removesuffix(".url"), url)
        return urls

    def address(self, name: str) -> str:
        """Where git fetches a remote or a URL from, after this clone's `insteadOf`, in a form for any folder."""
        (url,) = self.git.lines("ls-remote", "--get-url", "--", name)
        return url if ":" in url else str((self.root / Path(url).expanduser()).resolve())

    def is_pushed(self, commit: str) -> bool:
        return not self.git.lines("rev-list", "-1", commit, "--not", "--remotes", "--")

    @cached_property
    def default_branches(self) -> list[str]:
        """The remote-tracking ref of each remote's default branch."""
        refs = set(self.git.lines("for-each-ref", "--format=%(refname)", "refs/remotes"))
        choices = ([f"refs/remotes/{remote}/{name}" for name in ("HEAD", "main", "master")] for remote in self.remotes)
        return [found for names in choices if (found := next((name for name in names if name in refs), None))]

    def local_objects(self, hashes: Sequence[str]) -> dict[str, tuple[str, str]]:
        """The full name and the type of those hashes that name an object in this clone, reachable or not."""
        git = Git(self.root, env=NO_LAZY_FETCH)
        lines = git.lines("cat-file", "--batch-check=%(objectname) %(objecttype)", "--buffer", stdin=hashes)
        answers = zip(hashes, (line.partition(" ") for line in lines), strict=True)
        return {
            hash: (name, kind)
            for hash, (name, _, kind) in answers
            if name.startswith(hash) and kind not in ("missing", "ambiguous")
        }

    def last_change(self, commit: str, path: str) -> tuple[int, bool] | None:
        """When the path last changed, and whether the commit that changed it has a parent in this clone."""
        lines = self.git.lines("rev-list", "-1", "--format=%ct %P", commit, "--", path)
        if not lines:
            return None
        when, *parents = lines[1].split()
        return int(when), bool(parents)

    def check_out(self, commit: str, folder: Path) -> None:
        """Make a clean checkout that borrows this clone's objects, and has a copy of its refs and remotes."""
        question = ("--show-object-format", "--git-path", "objects", "--git-path", "shallow")
        algorithm, objects, shallow = self.git.lines("rev-parse", *question)
        folder.mkdir()
        copy = Git(folder, *NO_HOOKS, env=self._env)
        copy.run("init", "--quiet", "--template=", f"--object-format={algorithm}")
        (folder / ".git/objects/info/alternates").write_bytes(bytes(self.root / objects) + b"\n")
        if self.shallow:
            shutil.copyfile(self.root / shallow, folder / ".git/shallow")
        for name, value in self._remote_settings:
            copy.run("config", "--add", name, value)
        creations = "--format=create %(refname) %(objectname)"
        refs = self.git.lines("for-each-ref", creations, "refs/heads", "refs/remotes", "refs/tags")
        copy.run("update-ref", "--stdin", stdin=refs)
        copy.run("checkout", "--quiet", "--detach", commit, "--")
