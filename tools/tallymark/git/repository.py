"""Open the repository that is being checked, and ask git about its commits, refs and remotes."""

from collections.abc import Iterable, Sequence
from copy import copy
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from tallymark.git.client import NO_LAZY_FETCH_ENV, Git
from tallymark.git.discovery import locate_repository
from tallymark.git.history import DEFAULT_BRANCH_NAMES
from tallymark.git.remote_choice import RemoteChoice, choose_remotes
from tallymark.model.errors import CheckError

# `remote.origin.url` or `branch.main.remote`. Git reads this pattern, so it is not compiled here.
_REMOTE_SETTING_PATTERN = (
    r"^(remote\..*\.(url|fetch|promisor|partialclonefilter)|remote\.pushdefault|branch\..*\.(remote|pushremote|merge))$"
)

# Where CI systems store the commit of a job, if they do not use a remote-tracking ref.
_CI_REF_GLOBS = ("refs/pipelines", "refs/merge-requests", "refs/pull", "refs/remotes/pull")


class Branch(NamedTuple):
    """A branch, and the commit at its tip."""

    name: str
    commit: str


class Repository:
    """The git repository that holds a folder.

    `root` is the top of the working tree, or the folder of a bare repository. `head` is None before the first commit.
    """

    def __init__(self, folder: Path, *, offline: bool = False, allow_bare: bool = False) -> None:
        self.root, self.is_shallow, self.head = locate_repository(folder, allow_bare=allow_bare)
        self.env = NO_LAZY_FETCH_ENV if offline else None
        self.git = Git(self.root, env=self.env)
        self._parents_by_commit: dict[str, list[str]] = {}

    def without_fetching(self) -> "Repository":
        """Return the same repository with a git that never fetches what a partial clone lacks."""
        repository = copy(self)
        repository.git = Git(self.root, env=NO_LAZY_FETCH_ENV)
        return repository

    def resolve_commit(self, revision: str) -> str | None:
        """Return the full hash of the commit that a revision names, or None if it names none."""
        # This takes two steps, since a revision such as `:/words` would take `^{commit}` for more words.
        object_id = self._resolve_object(revision)
        if object_id is None:
            return None
        return self._resolve_object(object_id + "^{commit}")

    def _resolve_object(self, revision: str) -> str | None:
        options = ("--verify", "--quiet", "--end-of-options")
        lines = self.git.run_lines("rev-parse", *options, revision, ok_codes=(0, 1, 128))
        if len(lines) == 1 and lines[0].isalnum():
            return lines[0]
        return None

    def peel_to_commits(self, hashes: Sequence[str]) -> dict[str, str]:
        """Return the commit that each of these objects is or tags. A tag of anything else is left out."""
        revisions = (object_id + "^{}" for object_id in hashes)
        lines = self.git.run_lines("cat-file", "--batch-check", "--buffer", stdin=revisions)
        commits = {}
        for object_id, line in zip(hashes, lines, strict=True):
            peeled_id, kind, *_ = line.split()
            if kind == "missing":
                raise CheckError(f"this clone has no object {object_id}", "run the hook in the clone that pushes")
            if kind == "commit":
                commits[object_id] = peeled_id
        return commits

    @cached_property
    def _remote_and_branch_settings(self) -> list[tuple[str, str]]:
        settings = self.git.run_lines("config", "-z", "--get-regexp", _REMOTE_SETTING_PATTERN, ok_codes=(0, 1))
        fields = (setting.partition("\n") for setting in settings)
        return [(name, value) for name, _, value in fields]

    @cached_property
    def remote_settings(self) -> list[tuple[str, str]]:
        """The name and the value of each setting that says where and how a remote is fetched."""
        settings = self._remote_and_branch_settings
        return [(name, value) for name, value in settings if name.startswith("remote.") and name.count(".") > 1]

    @cached_property
    def remote_choice(self) -> RemoteChoice:
        """Which of the remotes the current branch is compared with and published on."""
        remotes = tuple(self.remote_urls)
        branch = self.read_current_branch() if len(remotes) > 1 else None  # One remote leaves nothing to choose.
        return choose_remotes(remotes, dict(self._remote_and_branch_settings), branch)

    @property
    def is_partial(self) -> bool:
        """Whether it is a partial clone, which may lack old blobs and trees."""
        return self.promisor_remote is not None

    @property
    def promisor_remote(self) -> str | None:
        """The remote from which a partial clone gets what it lacks, or None if this is no partial clone."""
        names = (name for name, _ in self.remote_settings if name.endswith((".promisor", ".partialclonefilter")))
        return next((name.removeprefix("remote.").rpartition(".")[0] for name in names), None)

    @cached_property
    def remote_urls(self) -> dict[str, str]:
        """Each remote's URL as it is configured, before `insteadOf` is applied."""
        urls: dict[str, str] = {}
        for name, url in self.remote_settings:
            if name.endswith(".url"):
                urls.setdefault(name.removeprefix("remote.").removesuffix(".url"), url)
        return urls

    def resolve_remote_url(self, name: str) -> str:
        """Return where git fetches a remote or a URL from, after `insteadOf`. A local path is made absolute."""
        (url,) = self.git.run_lines("ls-remote", "--get-url", "--", name)
        if ":" in url:
            return url
        return str((self.root / Path(url).expanduser()).resolve())

    def is_pushed(self, commit: str) -> bool:
        """Tell whether a ref that was fetched from where the current branch is published reaches the commit."""
        prefixes = self.remote_choice.published_prefixes
        tips = {branch.commit for name, branch in self.tracking_branches.items() if name.startswith(prefixes)}
        if commit in tips:
            return True
        namesakes = (self.tracking_branches.get(name) for name in self.remote_choice.namesake_branches)
        tips |= {branch.commit for branch in namesakes if branch}
        return self.is_reachable(commit, tips) or self.is_fetched_for_ci(commit)

    def is_fetched_for_ci(self, commit: str) -> bool:
        """Tell whether the ref of a pull request, a merge request or a pipeline reaches the commit."""
        return self.is_reachable(commit, (), *(f"--glob={glob}" for glob in _CI_REF_GLOBS))

    def is_reachable(self, commit: str, tips: Iterable[str], *ref_options: str) -> bool:
        """Tell whether one of the tips, or a ref that an option of `rev-list` selects, reaches the commit.

        A tip that this clone lacks is ignored.
        """
        git = self.without_fetching().git
        arguments = ("-1", "--ignore-missing", commit, "--stdin", "--not", *ref_options, "--")
        return not git.run_lines("rev-list", *arguments, stdin=(f"^{tip}" for tip in tips))

    def is_fully_tracked(self, remote: str) -> bool:
        """Tell whether each branch of a remote gets a remote-tracking ref, unlike in a bare or single-branch clone."""
        refspecs = (value for name, value in self.remote_settings if name == f"remote.{remote}.fetch")
        has_wildcard = any(refspec.lstrip("+") == f"refs/heads/*:refs/remotes/{remote}/*" for refspec in refspecs)
        return has_wildcard and any(name.startswith(f"{remote}/") for name in self.tracking_branches)

    def find_merge_base(self, first: str, second: str) -> str | None:
        """Return the best common ancestor of two commits, or None if they have none."""
        commits = self.git.run_lines("merge-base", first, second, ok_codes=(0, 1))
        return commits[0] if commits else None

    def read_parents(self, commit: str) -> list[str]:
        """Return the parents that the commit object lists. A shallow clone may not have them."""
        if commit not in self._parents_by_commit:
            lines = self.git.run_lines("cat-file", "commit", commit)[1:]  # The first line names the tree.
            parent_lines = takewhile(lambda line: line.startswith("parent "), lines)
            self._parents_by_commit[commit] = [line.removeprefix("parent ") for line in parent_lines]
        return self._parents_by_commit[commit]

    def is_ancestor(self, commit: str, descendant: str) -> bool:
        """Tell whether a commit, given by its full hash, is `descendant` or one of its ancestors."""
        return self.find_merge_base(commit, descendant) == commit

    def list_commits_changing(self, commit: str, paths: Iterable[str], max_count: int) -> list[str]:
        """List the latest commits along the first parents that changed one of the paths."""
        return self.git.run_lines("rev-list", "--first-parent", f"--max-count={max_count}", commit, "--", *paths)

    def has_changes_between(self, first: str, second: str, paths: Iterable[str]) -> bool:
        """Tell whether any of the paths differs between two commits."""
        if first == second:
            return False
        return bool(self.git.run_lines("diff-tree", "-r", "--name-only", first, second, "--", *paths))

    def list_paths_in_history(self, commit: str, folder: str) -> list[str]:
        """List each path under a folder that this commit or an ancestor has had."""
        options = ("--full-history", "-m", "--root", "--no-renames", "--no-follow", "--no-show-signature", "--format=")
        return sorted(set(self.git.run_lines("log", "-z", "--name-only", *options, commit, "--", folder)))

    def has_paths_in_history(self, commits: Iterable[str], paths: Iterable[str]) -> bool:
        """Tell whether these commits, or any of their ancestors, have had one of the paths."""
        return bool(self.git.run_lines("rev-list", "-1", "--full-history", *commits, "--", *paths))

    def resolve_git_path(self, name: str) -> Path:
        """Return the path of a file or folder of `.git`, wherever a linked worktree or the configuration puts it."""
        (path,) = self.git.run_lines("rev-parse", "--git-path", name)
        return self.root / path

    def is_reachable_from_tag(self, commit: str) -> bool:
        """Tell whether the commit is tagged, or is an ancestor of a tagged commit."""
        return self.is_reachable(commit, (), "--tags")

    def read_current_branch(self) -> str | None:
        """Return the branch that is checked out, or None for a detached HEAD."""
        names = self.git.run_lines("branch", "--show-current")
        return names[0] if names else None

    def read_refs(self, reachable_from: str | None = None) -> dict[str, str]:
        """Return the object that each branch, tag and remote-tracking ref names.

        If a commit is given, only the refs that point into its history are returned.
        """
        merged_option = [f"--merged={reachable_from}"] if reachable_from else []
        namespaces = ("refs/heads", "refs/remotes", "refs/tags")
        lines = self.git.run_lines("for-each-ref", *merged_option, "--format=%(refname) %(objectname)", *namespaces)
        fields = (line.partition(" ") for line in lines)
        return {name: target for name, _, target in fields}

    @cached_property
    def tracking_branches(self) -> dict[str, Branch]:
        """Each remote-tracking ref, such as `origin/main`. `origin/HEAD` maps to the branch that it points to."""
        format_option = "--format=%(refname:lstrip=2) %(symref:lstrip=2) %(objectname)"
        fields = (line.split(" ") for line in self.git.run_lines("for-each-ref", format_option, "refs/remotes"))
        return {name: Branch(target or name, commit) for name, target, commit in fields}

    @cached_property
    def default_branches(self) -> dict[str, Branch]:
        """The default branch of each remote that is known to have one, that of the main remote first."""
        defaults: dict[str, Branch] = {}
        for remote in sorted(self.remote_urls, key=lambda name: name != self.remote_choice.main):
            for name in ("HEAD", *DEFAULT_BRANCH_NAMES):
                if branch := self.tracking_branches.get(f"{remote}/{name}"):
                    defaults[remote] = Branch(branch.name.removeprefix(f"{remote}/"), branch.commit)
                    break
        return defaults

    def find_local_objects(self, hashes: Sequence[str]) -> dict[str, tuple[str, str]]:
        """Return the full hash and the type of the object that each hash names in this clone, reachable or not.

        A hash may be abbreviated. It is left out if it names no object, or several.
        """
        git = self.without_fetching().git
        lines = git.run_lines("cat-file", "--batch-check=%(objectname) %(objecttype)", "--buffer", stdin=hashes)
        objects = {}
        for prefix, line in zip(hashes, lines, strict=True):
            object_id, _, kind = line.partition(" ")
            if object_id.startswith(prefix) and kind not in ("missing", "ambiguous"):
                objects[prefix] = (object_id, kind)
        return objects

    def find_last_change(self, commit: str, path: str) -> tuple[int, bool] | None:
        """Return the Unix time of the last commit that changed the path, and whether this clone has a parent of it."""
        lines = self.git.run_lines("rev-list", "-1", "--format=%ct %P", commit, "--", path)
        if not lines:
            return None
        timestamp, *parents = lines[1].split()  # The first line is `commit HASH`.
        return int(timestamp), bool(parents)

    def find_first_commit_with(self, commit: str, word: str, paths: Iterable[str]) -> str | None:
        """Return the earliest commit that put the word, in any letter case, into one of these files."""
        search_options = ("--full-history", "-m", "--topo-order", "--reverse", "--no-textconv", "-i", f"-S{word}")
        output_options = ("--no-patch", "--no-show-signature", "--no-follow", "--format=%H")
        commits = self.git.run_lines("log", *search_options, *output_options, commit, "--", *paths)
        return commits[0] if commits else None
