"""The repository under check."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from tallymark.git.client import NO_LAZY_FETCH_ENV, Git
from tallymark.git.history import DEFAULT_BRANCH_NAMES
from tallymark.model.errors import CheckError

UNSHALLOW_HINT = "run `git fetch --unshallow`; in GitHub Actions, give the checkout `fetch-depth: 0`"


class Branch(NamedTuple):
    name: str
    commit: str


class Repository:
    """`root` is the top of the working tree, or the folder of a bare repository."""

    def __init__(self, folder: Path, *, offline: bool = False, allow_bare: bool = False) -> None:
        # A tracked folder can pose as a bare repository, with a configuration that runs programs or grants trust.
        git = Git(folder) if allow_bare else Git(folder, "-c", "safe.bareRepository=explicit")
        try:
            bare = allow_bare and git.run_lines("rev-parse", "--is-inside-work-tree") == ["false"]
            top = "--absolute-git-dir" if bare else "--show-toplevel"
            question = ("--is-shallow-repository", top, "--verify", "--quiet", "HEAD")
            shallow, root, *head = git.run_lines("rev-parse", *question, ok_codes=(0, 1))
        except CheckError as refusal:
            raise CheckError(
                f"cannot open a git repository at {folder.absolute()}: {refusal.message.partition(': ')[2]}",
                "run tallymark inside a clone, or start a repository with `git init`",
            ) from refusal
        self.root, self.is_shallow, self.head = Path(root), shallow == "true", head[0] if head else None
        self.env = NO_LAZY_FETCH_ENV if offline else None  # A partial clone fetches what it lacks, unless told not to.
        self.git = Git(self.root, env=self.env)
        self._parents: dict[str, list[str]] = {}

    def resolve_commit(self, revision: str) -> str | None:
        for suffix in ("", "^{commit}"):  # In two steps, since `:/words` would take the suffix for more words.
            found = self.git.run_lines(
                "rev-parse", "--verify", "--quiet", "--end-of-options", revision + suffix, ok_codes=(0, 1, 128)
            )
            if len(found) != 1 or not found[0].isalnum():
                return None
            revision = found[0]
        return revision

    def peel_to_commits(self, hashes: Sequence[str]) -> dict[str, str]:
        """The commit behind each of these objects. A tag of a blob has none."""
        lines = self.git.run_lines("cat-file", "--batch-check", "--buffer", stdin=(f"{hash}^{{}}" for hash in hashes))
        answers = dict(zip(hashes, map(str.split, lines), strict=True))
        if lacking := next((hash for hash, (_, kind, *_) in answers.items() if kind == "missing"), None):
            raise CheckError(f"this clone has no object {lacking}", "run the hook in the clone that pushes")
        return {hash: name for hash, (name, kind, *_) in answers.items() if kind == "commit"}

    @cached_property
    def remote_settings(self) -> list[tuple[str, str]]:
        pattern = r"^remote\..*\.(url|fetch|promisor|partialclonefilter)$"
        settings = self.git.run_lines("config", "-z", "--get-regexp", pattern, ok_codes=(0, 1))
        return [(name, value) for name, _, value in (setting.partition("\n") for setting in settings)]

    @cached_property
    def remote_urls(self) -> dict[str, str]:
        """Each remote's URL as it is configured, before `insteadOf`."""
        urls: dict[str, str] = {}
        for name, url in self.remote_settings:
            if name.endswith(".url"):
                urls.setdefault(name.removeprefix("remote.").removesuffix(".url"), url)
        return urls

    def resolve_remote_url(self, name: str) -> str:
        """Where git fetches a remote or a URL from, after this clone's `insteadOf`, in a form for any folder."""
        (url,) = self.git.run_lines("ls-remote", "--get-url", "--", name)
        return url if ":" in url else str((self.root / Path(url).expanduser()).resolve())

    def is_pushed(self, commit: str) -> bool:
        is_a_tip = any(branch.commit == commit for branch in self.tracking_branches.values())
        return is_a_tip or not self.git.run_lines("rev-list", "-1", commit, "--not", "--remotes", "--")

    def find_merge_base(self, one: str, other: str) -> str | None:
        return next(iter(self.git.run_lines("merge-base", one, other, ok_codes=(0, 1))), None)

    def read_parents(self, commit: str) -> list[str]:
        """As the commit itself has them, which in a shallow clone may be ones that are not here."""
        if commit not in self._parents:
            lines = takewhile(
                lambda line: line.startswith("parent "), self.git.run_lines("cat-file", "commit", commit)[1:]
            )
            self._parents[commit] = [line.removeprefix("parent ") for line in lines]
        return self._parents[commit]

    def is_ancestor(self, commit: str, of: str) -> bool:
        return self.find_merge_base(commit, of) == commit

    def list_commits_changing(self, commit: str, paths: Iterable[str], most: int) -> list[str]:
        """The latest commits along the first parents that changed one of the paths."""
        return self.git.run_lines("rev-list", "--first-parent", f"--max-count={most}", commit, "--", *paths)

    def has_changes_between(self, one: str, other: str, paths: Iterable[str]) -> bool:
        return one != other and bool(self.git.run_lines("diff-tree", "-r", "--name-only", one, other, "--", *paths))

    def has_paths_in_history(self, commits: Iterable[str], paths: Iterable[str]) -> bool:
        return bool(self.git.run_lines("rev-list", "-1", "--full-history", *commits, "--", *paths))

    def resolve_git_path(self, name: str) -> Path:
        """A file or folder of git's own, wherever a linked worktree or the configuration puts it."""
        (path,) = self.git.run_lines("rev-parse", "--git-path", name)
        return self.root / path

    def is_reachable_from_tag(self, commit: str) -> bool:
        return not self.git.run_lines("rev-list", "-1", commit, "--not", "--tags", "--")

    def read_current_branch(self) -> str | None:
        """The branch that is checked out."""
        return next(iter(self.git.run_lines("branch", "--show-current")), None)

    def read_refs(self, within: str | None = None) -> dict[str, str]:
        """The object that each branch, tag and remote-tracking ref names, of all or of those that a commit reaches."""
        merged = [f"--merged={within}"] if within else []
        lines = self.git.run_lines(
            "for-each-ref", *merged, "--format=%(refname) %(objectname)", "refs/heads", "refs/remotes", "refs/tags"
        )
        return {name: target for name, _, target in (line.partition(" ") for line in lines)}

    @cached_property
    def tracking_branches(self) -> dict[str, Branch]:
        """Each remote-tracking ref, such as `origin/main`. `origin/HEAD` has the name of the branch behind it."""
        fields = "--format=%(refname:lstrip=2) %(symref:lstrip=2) %(objectname)"
        refs = (line.split(" ") for line in self.git.run_lines("for-each-ref", fields, "refs/remotes"))
        return {name: Branch(target or name, commit) for name, target, commit in refs}

    @cached_property
    def default_branches(self) -> dict[str, Branch]:
        """The default branch of each remote that is known to have one, `origin` first."""
        defaults: dict[str, Branch] = {}
        for remote in sorted(self.remote_urls, key=lambda name: name != "origin"):
            names = (f"{remote}/{name}" for name in ("HEAD", *DEFAULT_BRANCH_NAMES))
            if branch := next((self.tracking_branches[name] for name in names if name in self.tracking_branches), None):
                defaults[remote] = branch._replace(name=branch.name.removeprefix(f"{remote}/"))
        return defaults

    def find_local_objects(self, hashes: Sequence[str]) -> dict[str, tuple[str, str]]:
        """The full name and the type of those hashes that name an object in this clone, reachable or not."""
        git = Git(self.root, env=NO_LAZY_FETCH_ENV)
        lines = git.run_lines("cat-file", "--batch-check=%(objectname) %(objecttype)", "--buffer", stdin=hashes)
        answers = zip(hashes, (line.partition(" ") for line in lines), strict=True)
        return {
            hash: (name, kind)
            for hash, (name, _, kind) in answers
            if name.startswith(hash) and kind not in ("missing", "ambiguous")
        }

    def find_last_change(self, commit: str, path: str) -> tuple[int, bool] | None:
        """When the path last changed, and whether the commit that changed it has a parent in this clone."""
        lines = self.git.run_lines("rev-list", "-1", "--format=%ct %P", commit, "--", path)
        if not lines:
            return None
        when, *parents = lines[1].split()
        return int(when), bool(parents)

    def find_first_commit_with(self, commit: str, word: str, paths: Iterable[str]) -> str | None:
        """The earliest commit that put the word into one of these files."""
        search = ("--full-history", "-m", "--topo-order", "--reverse", "--no-textconv", "-i", f"-S{word}")
        shown = ("--no-patch", "--no-show-signature", "--no-follow", "--format=%H")
        return next(iter(self.git.run_lines("log", *search, *shown, commit, "--", *paths)), None)
