"""What git knows of a merge or a rebase, in progress or lately made."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

from tallymark.git.repository import Repository

_REFLOG_ENTRIES = 1000
_MOST_REBASES = 5


class MergeOperation(NamedTuple):
    """Two commits that are, or were, being joined.

    In a rebase `ours` is what it is onto, and `more` says that commits are to come. `made` is the result.
    """

    ours: str
    theirs: str
    is_rebase: bool = False
    has_more_commits: bool = False
    result_commit: str | None = None


def read_unmerged_stages(repository: Repository) -> dict[str, dict[int, tuple[str, str]]]:
    """The mode and the blob of each stage: 1 is the common ancestor's, 2 ours and 3 theirs."""
    stages: dict[str, dict[int, tuple[str, str]]] = {}
    for line in repository.git.run_lines("ls-files", "-z", "--unmerged"):
        mode, name, stage, path = line.replace("\t", " ", 1).split(" ", 3)
        stages.setdefault(path, {})[int(stage)] = mode, name
    return stages


def read_blob_as_checked_out(repository: Repository, path: str, blob: str) -> bytes:
    return repository.git.run("cat-file", "--filters", f"--path={path}", blob)


def read_auto_merged_file(repository: Repository, path: str) -> bytes:
    """A conflicted file before anyone edited it. It is empty where git has kept no copy."""
    return repository.git.run("cat-file", "--filters", f"AUTO_MERGE:{path}", ok_codes=(0, 128))


def find_merge_in_progress(repository: Repository) -> MergeOperation | None:
    if repository.head and (theirs := repository.resolve_commit("MERGE_HEAD")):
        return MergeOperation(repository.head, theirs)
    for folder in map(repository.resolve_git_path, ("rebase-merge", "rebase-apply")):
        if (folder / "onto").is_file():
            onto, last = ((folder / name).read_text("ascii").strip() for name in ("onto", "orig-head"))
            picked = repository.resolve_commit("REBASE_HEAD") or last
            return MergeOperation(onto, picked, is_rebase=True, has_more_commits=picked != last)
    return None


def list_commits_being_merged(repository: Repository, is_conflicted: bool) -> list[str]:
    """Return the commits that are being joined now: by a merge, a rebase, a cherry-pick, a squash or a stash."""
    if not repository.head:
        return []
    joining = find_merge_in_progress(repository)
    squash = repository.resolve_git_path("SQUASH_MSG")
    squashed = re.search(rb"(?m)^commit ([0-9a-f]{40,64})$", squash.read_bytes()) if squash.is_file() else None
    names = [joining and joining.theirs, "CHERRY_PICK_HEAD", squashed and squashed[1].decode()]
    other = next(filter(None, (repository.resolve_commit(name) for name in names if name)), None)
    if other:
        return [repository.head, other]
    return [repository.head] if is_conflicted else []


def has_pending_cherry_picks(repository: Repository) -> bool:
    """Whether a cherry-pick has stopped with commits to come."""
    todo = repository.resolve_git_path("sequencer") / "todo"
    return todo.is_file() and len(todo.read_bytes().splitlines()) > 1


def list_recent_merges(repository: Repository) -> list[MergeOperation]:
    """The last merge that HEAD is built on, and the last rebases that led to it. The latest is first."""
    rebases, merge = list(islice(_rebases(repository), _MOST_REBASES)), list(_last_merge(repository))
    is_older = bool(merge and rebases) and repository.is_ancestor(
        str(merge[0].result_commit), str(rebases[0].result_commit)
    )
    return [*rebases, *merge] if is_older else [*merge, *rebases]


def _last_merge(repository: Repository) -> Iterator[MergeOperation]:
    for merge in repository.git.run_lines("rev-list", "-1", "--merges", "--first-parent", "HEAD", "--"):
        ours, theirs, *_ = repository.read_parents(merge)
        yield MergeOperation(ours, theirs, result_commit=merge)


def _reflog(repository: Repository, ref: str) -> list[tuple[str, str]]:
    options = ("--walk-reflogs", "--no-show-signature", f"--max-count={_REFLOG_ENTRIES}", "--format=%H %gs")
    lines = repository.git.run_lines("log", *options, "--end-of-options", ref, "--", ok_codes=(0, 128))
    return [(commit, message) for commit, _, message in (line.partition(" ") for line in lines)]


def is_in_default_branch_reflog(repository: Repository, commit: str) -> bool:
    refs = (f"refs/remotes/{remote}/{branch.name}" for remote, branch in repository.default_branches.items())
    return any(commit == tip for ref in refs for tip, _ in _reflog(repository, ref))


def _rebases(repository: Repository) -> Iterator[MergeOperation]:
    tip, finished = str(repository.head), None
    for (commit, message), (before, _) in pairwise(_reflog(repository, "HEAD")):
        if step := re.match(r"(?:rebase|pull)[^:]* \((finish|start)\):", message):
            if step[1] == "start" and finished:
                yield MergeOperation(commit, tip := before, is_rebase=True, result_commit=finished)
            finished = commit if step[1] == "finish" and repository.is_ancestor(commit, tip) else None


class ThreeWaySequences(NamedTuple):
    base: list[int]
    ours: list[int]
    theirs: list[int]


def merge_sequences(
    repository: Repository, scratch: Path, versions: ThreeWaySequences
) -> Iterator[int | ThreeWaySequences]:
    """Git's three-way merge, on numbers that stand for pieces of text."""
    for name, numbers in zip(ThreeWaySequences._fields, versions, strict=True):
        (scratch / name).write_bytes("".join(f"{number}\n" for number in numbers).encode())
    files = (str(scratch / name) for name in ("ours", "base", "theirs"))
    clash, part = ThreeWaySequences([], [], []), None
    for line in repository.git.run_lines("merge-file", "--stdout", "--diff3", "--", *files, ok_codes=tuple(range(128))):
        if line[0] == ">":
            yield clash
            clash, part = ThreeWaySequences([], [], []), None
        elif not line.isdigit():
            part = {"<": clash.ours, "|": clash.base, "=": clash.theirs}[line[0]]
        elif part is None:
            yield int(line)
        else:
            part.append(int(line))


def stage_paths(repository: Repository, paths: Sequence[str]) -> None:
    if paths:
        repository.git.run("update-index", "--add", "--remove", "-z", "--stdin", stdin=paths)


def list_unstaged_paths(repository: Repository) -> set[str]:
    """The files that differ from the index."""
    lines = repository.git.run_lines("status", "--porcelain", "-z", "--untracked-files=all", "--no-renames")
    return {line[3:] for line in lines if line[1] != " "}
