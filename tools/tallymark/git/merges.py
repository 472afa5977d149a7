"""Read the state of a merge or a rebase that is in progress, and merge with git's help."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from tallymark.git.repository import Repository
from tallymark.git.state_files import locate_state_file
from tallymark.model.errors import CheckError
from tallymark.util.regexes import lazy_regex

# A line of SQUASH_MSG: `commit 4b825dc642cb6eb9a060e54bf8d69288fbee4904`.
_SQUASHED_COMMIT = lazy_regex(r"(?m)^commit ([0-9a-f]{40,64})$")


class MergeOperation(NamedTuple):
    """A merge or a rebase of two commits, either in progress or finished."""

    ours: str  # In a rebase, the commit that is rebased onto.
    theirs: str
    is_rebase: bool = False
    has_more_commits: bool = False  # The rebase has stopped, with commits still to apply.
    result_commit: str | None = None  # None while it is in progress.
    is_remembered: bool = False  # It was read from our own note, so `result_commit` may be a later commit.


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
    onto = read_rebase_file(repository, "onto")
    original_head = read_rebase_file(repository, "orig-head")
    if not onto or not original_head:
        return None
    picked = repository.resolve_commit("REBASE_HEAD") or original_head
    return MergeOperation(ours=onto, theirs=picked, is_rebase=True, has_more_commits=picked != original_head)


def read_rebase_file(repository: Repository, name: str) -> str | None:
    """Return the commit in a file that git keeps during a rebase, or None if there is no rebase."""
    for folder in ("rebase-merge", "rebase-apply"):
        path = locate_state_file(repository, folder) / name
        if path.is_file():
            return path.read_text("ascii").strip()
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
