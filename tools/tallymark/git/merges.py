"""Read the state of a merge or a rebase that is in progress or was recently made, and merge with git's help."""

from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

from tallymark.git.repository import Repository
from tallymark.git.state_files import PENDING_PICKS_FILE, locate_state_file
from tallymark.model.errors import CheckError
from tallymark.system.file_writing import convert_write_errors, replace_file
from tallymark.util.regexes import lazy_regex

_MAX_REFLOG_ENTRIES = 1000
_MAX_REBASES = 5
# A line of SQUASH_MSG: `commit 4b825dc642cb6eb9a060e54bf8d69288fbee4904`.
_SQUASHED_COMMIT = lazy_regex(r"(?m)^commit ([0-9a-f]{40,64})$")
# The start of a reflog message: `rebase (start):` or `pull --rebase (finish):`.
_REBASE_STEP = lazy_regex(r"(?:rebase|pull)[^:]* \((finish|start)\):")
# A line of a cherry-pick's list of commits: `pick 4b825dc Add an entry`.
_PICKED_COMMIT = lazy_regex(r"(?m)^pick ([0-9a-f]+)")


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
    onto = _read_rebase_file(repository, "onto")
    original_head = _read_rebase_file(repository, "orig-head")
    if not onto or not original_head:
        return None
    picked = repository.resolve_commit("REBASE_HEAD") or original_head
    return MergeOperation(ours=onto, theirs=picked, is_rebase=True, has_more_commits=picked != original_head)


def _read_rebase_file(repository: Repository, name: str) -> str | None:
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


def remember_pending_picks(repository: Repository) -> None:
    """Note where a stopped rebase or cherry-pick began and where it will end, if it has commits still to apply."""
    merge = find_merge_in_progress(repository)
    if merge and merge.has_more_commits:
        commits = [merge.ours, str(_read_rebase_file(repository, "orig-head"))]
    elif has_pending_cherry_picks(repository):
        folder = repository.resolve_git_path("sequencer")
        picks = _PICKED_COMMIT.findall((folder / "todo").read_text("utf-8", errors="replace"))
        commits = [(folder / "head").read_text("ascii").strip(), *picks[-1:]]
    else:
        return
    path = locate_state_file(repository, PENDING_PICKS_FILE)
    with convert_write_errors(path):
        replace_file(path, " ".join(commits).encode())


def read_remembered_operation(repository: Repository, commit: str) -> MergeOperation | None:
    """Return what `remember_pending_picks` last noted, as a rebase that led to the commit."""
    path = locate_state_file(repository, PENDING_PICKS_FILE)
    revisions = path.read_text("ascii", errors="replace").split() if path.is_file() else []
    match list(map(repository.resolve_commit, revisions)):
        case [str(onto), str(last_pick)]:
            return MergeOperation(onto, last_pick, is_rebase=True, result_commit=commit, is_remembered=True)
    return None


def have_both_sides_changed(repository: Repository, merge: MergeOperation, paths: Sequence[str]) -> bool:
    """Tell whether each side of a merge has changed one of the paths since the two parted."""
    sides = (merge.ours, merge.theirs)
    fork = all(map(repository.resolve_commit, sides)) and repository.find_merge_base(*sides)
    return bool(fork) and all(repository.has_changes_between(str(fork), side, paths) for side in sides)


def list_recent_merges(repository: Repository, commit: str, excluded_tips: Sequence[str] = ()) -> list[MergeOperation]:
    """List the last merge that a commit is built on, and the last few rebases that led to it. The latest is first.

    Those whose result is in the history of one of `excluded_tips` are left out.
    """
    rebases = [
        rebase
        for rebase in islice(_iter_finished_rebases(repository, commit), _MAX_REBASES)
        if not any(repository.is_ancestor(str(rebase.result_commit), tip) for tip in excluded_tips)
    ]
    merge = find_last_merge(repository, commit, excluded_tips)
    if merge is None:
        return rebases
    if rebases and repository.is_ancestor(str(merge.result_commit), str(rebases[0].result_commit)):
        return [*rebases, merge]
    return [merge, *rebases]


def find_last_merge(repository: Repository, commit: str, excluded_tips: Sequence[str] = ()) -> MergeOperation | None:
    """Return the latest merge along the first parents of a commit, unless one of `excluded_tips` has it."""
    commits = repository.git.run_lines(
        "rev-list", "-1", "--merges", "--first-parent", commit, "--not", *excluded_tips, "--"
    )
    if not commits:
        return None
    ours, theirs, *_ = repository.read_parents(commits[0])
    return MergeOperation(ours=ours, theirs=theirs, result_commit=commits[0])


def _iter_finished_rebases(repository: Repository, tip: str) -> Iterator[MergeOperation]:
    """Yield the rebases that led to `tip`, latest first. The reflog runs backwards, so a finish precedes its start."""
    result_commit = None
    original_tip = None
    for (commit, message), (previous_commit, _) in pairwise(_read_reflog(repository, "HEAD")):
        step = _REBASE_STEP.match(message)
        if not step:
            continue
        if step[1] == "finish":
            result_commit = commit if repository.is_ancestor(commit, tip) else None
            original_tip = result_commit and _find_tip_before_rebase(repository, message, commit)
        elif result_commit:
            tip = original_tip or previous_commit
            yield MergeOperation(ours=commit, theirs=tip, is_rebase=True, result_commit=result_commit)
            result_commit = None


def _find_tip_before_rebase(repository: Repository, finish_message: str, result_commit: str) -> str | None:
    """Return where a rebased branch was before. HEAD's reflog lacks that after `git rebase UPSTREAM BRANCH`."""
    _, _, ref = finish_message.partition("returning to ")
    for (commit, message), (previous_commit, _) in pairwise(_read_reflog(repository, ref) if ref else ()):
        if commit == result_commit and _REBASE_STEP.match(message):
            return previous_commit
    return None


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
