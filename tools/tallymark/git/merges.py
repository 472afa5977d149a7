"""Read the state of a merge or a rebase that is in progress or was recently made, and merge with git's help."""

from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

from tallymark.git.repository import Repository
from tallymark.model.errors import CheckError
from tallymark.util.regexes import lazy_regex

_MAX_REFLOG_ENTRIES = 1000
_MAX_REBASES = 5
# A line of SQUASH_MSG: `commit 4b825dc642cb6eb9a060e54bf8d69288fbee4904`.
_SQUASHED_COMMIT = lazy_regex(r"(?m)^commit ([0-9a-f]{40,64})$")
# The start of a reflog message: `rebase (start):` or `pull --rebase (finish):`.
_REBASE_STEP = lazy_regex(r"(?:rebase|pull)[^:]* \((finish|start)\):")


class MergeOperation(NamedTuple):
    """A merge or a rebase of two commits, either in progress or finished."""

    ours: str  # In a rebase, the commit that is rebased onto.
    theirs: str
    is_rebase: bool = False
    has_more_commits: bool = False  # The rebase has stopped, with commits still to apply.
    result_commit: str | None = None  # None while it is in progress.


class ThreeWaySequences(NamedTuple):
    """The three versions of a sequence of numbers: the inputs of a merge, or one conflict in its result."""

    base: list[int]
    ours: list[int]
    theirs: list[int]


def read_unmerged_stages(repository: Repository) -> dict[str, dict[int, tuple[str, str]]]:
    """Return the mode and the blob of each stage of each conflicted path.

    Stage 1 is the common ancestor's version, 2 is ours and 3 is theirs.
    """
    stages: dict[str, dict[int, tuple[str, str]]] = {}
    for line in repository.git.run_lines("ls-files", "-z", "--unmerged"):
        mode, object_id, stage, path = line.replace("\t", " ", 1).split(" ", 3)
        stages.setdefault(path, {})[int(stage)] = (mode, object_id)
    return stages


def read_blob_as_checked_out(repository: Repository, path: str, blob: str) -> bytes:
    """Return a blob's contents after the filters and the line-ending conversion that apply to the path."""
    return repository.git.run("cat-file", "--filters", f"--path={path}", blob)


def read_auto_merged_file(repository: Repository, path: str) -> bytes:
    """Return a conflicted file as it was before anyone edited it. The result is empty if git has kept no copy."""
    return repository.git.run("cat-file", "--filters", f"AUTO_MERGE:{path}", ok_codes=(0, 128))


def find_merge_in_progress(repository: Repository) -> MergeOperation | None:
    """Return the merge or the rebase that is in progress, if there is one."""
    if repository.head and (theirs := repository.resolve_commit("MERGE_HEAD")):
        return MergeOperation(ours=repository.head, theirs=theirs)
    for folder in map(repository.resolve_git_path, ("rebase-merge", "rebase-apply")):
        if (folder / "onto").is_file():
            onto = (folder / "onto").read_text("ascii").strip()
            original_head = (folder / "orig-head").read_text("ascii").strip()
            picked = repository.resolve_commit("REBASE_HEAD") or original_head
            return MergeOperation(ours=onto, theirs=picked, is_rebase=True, has_more_commits=picked != original_head)
    return None


def list_commits_being_merged(repository: Repository, is_conflicted: bool) -> list[str]:
    """Return the commits that a merge, a rebase, a cherry-pick, a squash or a stash is combining. HEAD is first."""
    if not repository.head:
        return []
    merge = find_merge_in_progress(repository)
    revisions = [merge.theirs if merge else None, "CHERRY_PICK_HEAD", _find_squashed_commit(repository)]
    for revision in revisions:
        if revision and (other := repository.resolve_commit(revision)):
            return [repository.head, other]
    return [repository.head] if is_conflicted else []


def _find_squashed_commit(repository: Repository) -> str | None:
    """Return the latest commit of a `git merge --squash` that is still to be committed."""
    message_file = repository.resolve_git_path("SQUASH_MSG")
    if not message_file.is_file():
        return None
    match = _SQUASHED_COMMIT.search(message_file.read_bytes().decode(errors="replace"))
    return match[1] if match else None


def has_pending_cherry_picks(repository: Repository) -> bool:
    """Tell whether a cherry-pick has stopped with commits still to apply."""
    todo = repository.resolve_git_path("sequencer") / "todo"
    return todo.is_file() and len(todo.read_bytes().splitlines()) > 1


def list_recent_merges(repository: Repository) -> list[MergeOperation]:
    """List the last merge that HEAD is built on, and the last few rebases that led to HEAD. The latest is first."""
    rebases = list(islice(_iter_finished_rebases(repository), _MAX_REBASES))
    merge = _find_last_merge(repository)
    if merge is None:
        return rebases
    if rebases and repository.is_ancestor(str(merge.result_commit), str(rebases[0].result_commit)):
        return [*rebases, merge]
    return [merge, *rebases]


def _find_last_merge(repository: Repository) -> MergeOperation | None:
    """Return the latest merge along the first parents of HEAD."""
    commits = repository.git.run_lines("rev-list", "-1", "--merges", "--first-parent", "HEAD", "--")
    if not commits:
        return None
    ours, theirs, *_ = repository.read_parents(commits[0])
    return MergeOperation(ours=ours, theirs=theirs, result_commit=commits[0])


def _iter_finished_rebases(repository: Repository) -> Iterator[MergeOperation]:
    """Yield the rebases that led to HEAD, latest first. The reflog runs backwards, so a finish precedes its start."""
    tip = str(repository.head)
    result_commit = None
    for (commit, message), (previous_commit, _) in pairwise(_read_reflog(repository, "HEAD")):
        step = _REBASE_STEP.match(message)
        if not step:
            continue
        if step[1] == "finish":
            result_commit = commit if repository.is_ancestor(commit, tip) else None
        elif result_commit:
            yield MergeOperation(ours=commit, theirs=previous_commit, is_rebase=True, result_commit=result_commit)
            tip = previous_commit
            result_commit = None


def is_in_default_branch_reflog(repository: Repository, commit: str) -> bool:
    """Tell whether the commit has been the tip of a remote's default branch, as far as this clone remembers."""
    refs = (f"refs/remotes/{remote}/{branch.name}" for remote, branch in repository.default_branches.items())
    return any(commit == tip for ref in refs for tip, _ in _read_reflog(repository, ref))


def _read_reflog(repository: Repository, ref: str) -> list[tuple[str, str]]:
    """Return the commit and the message of each entry in a ref's reflog, latest first."""
    options = ("--walk-reflogs", "--no-show-signature", f"--max-count={_MAX_REFLOG_ENTRIES}", "--format=%H %gs")
    lines = repository.git.run_lines("log", *options, "--end-of-options", ref, "--", ok_codes=(0, 128))
    fields = (line.partition(" ") for line in lines)
    return [(commit, message) for commit, _, message in fields]


def merge_sequences(
    repository: Repository, scratch: Path, versions: ThreeWaySequences
) -> Iterator[int | ThreeWaySequences]:
    """Merge three sequences of numbers with `git merge-file`, and yield each merged number or conflict in order.

    The numbers stand for pieces of text. Git's input files are written to the folder `scratch`.
    """
    for name, numbers in versions._asdict().items():
        (scratch / name).write_bytes("".join(f"{number}\n" for number in numbers).encode())
    files = (str(scratch / name) for name in ("ours", "base", "theirs"))
    ok_codes = tuple(range(128))  # The exit code is the number of conflicts.
    conflict = ThreeWaySequences([], [], [])
    side: list[int] | None = None  # The part of the conflict that is being read, or None outside a conflict.
    for line in repository.git.run_lines("merge-file", "--stdout", "--diff3", "--", *files, ok_codes=ok_codes):
        if line[0] == ">":
            yield conflict
            conflict = ThreeWaySequences([], [], [])
            side = None
        elif not line.isdigit():
            sides_by_marker = {"<": conflict.ours, "|": conflict.base, "=": conflict.theirs}
            side = sides_by_marker[line[0]]
        elif side is None:
            yield int(line)
        else:
            side.append(int(line))


def merge_files(repository: Repository, *, base: Path, ours: Path, theirs: Path) -> bytes | None:
    """Return the merge of three versions of a file, or None if they conflict or are not text."""
    try:
        return repository.git.run("merge-file", "--stdout", "--", str(ours), str(base), str(theirs))
    except CheckError:
        return None


def stage_paths(repository: Repository, paths: Sequence[str]) -> None:
    """Update the index from these files on disk, including their deletion."""
    if paths:
        repository.git.run("update-index", "--add", "--remove", "-z", "--stdin", stdin=paths)


def read_statuses(repository: Repository) -> dict[str, str]:
    """Return git's two letters for each changed or untracked path: that of the index, and that of the file on disk."""
    lines = repository.git.run_lines("status", "--porcelain", "-z", "--untracked-files=all", "--no-renames")
    return {line[3:]: line[:2] for line in lines}


def list_unstaged_paths(repository: Repository) -> set[str]:
    """Return the paths whose file on disk differs from the index."""
    return {path for path, status in read_statuses(repository).items() if status[1] != " "}
