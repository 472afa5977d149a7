"""Find the merges, rebases and cherry-picks that led to a commit, from the history, the reflog and our own note."""

from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

from tallymark.git.merges import MergeOperation, find_merge_in_progress, has_pending_cherry_picks, read_rebase_file
from tallymark.git.repository import Repository
from tallymark.git.state_files import PENDING_PICKS_FILE, locate_state_file
from tallymark.system.file_writing import convert_write_errors, replace_file
from tallymark.util.regexes import lazy_regex

_MAX_REFLOG_ENTRIES = 1000
_MAX_REBASES = 5
# The start of a reflog message: `rebase (start):` or `pull --rebase (finish):`.
_REBASE_STEP = lazy_regex(r"(?:rebase|pull)[^:]* \((finish|start)\):")
# A line of a cherry-pick's list of commits: `pick 4b825dc Add an entry`.
_PICKED_COMMIT = lazy_regex(r"(?m)^pick ([0-9a-f]+)")


def remember_pending_picks(repository: Repository) -> None:
    """Note where a stopped rebase or cherry-pick began and where it will end, if it has commits still to apply."""
    merge = find_merge_in_progress(repository)
    if merge and merge.has_more_commits:
        commits = [merge.ours, str(read_rebase_file(repository, "orig-head"))]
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
            tip = original_tip or previous_commit  # Older rebases must lead to the branch as it was before this one.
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
