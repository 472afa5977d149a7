"""Checking each commit that a push would put at the tip of a ref, with the checker that CI would use for it."""

import os
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from tallymark.checker import run_reporting_errors
from tallymark.facts.gather import gather_facts
from tallymark.git.repository import Repository
from tallymark.git.transfer import USER_PROTOCOLS, TransferRunner
from tallymark.hooks.pushed_leaks import search_pushed_commits
from tallymark.hooks.tip_checker import TipOutcome, check_pushed_tip
from tallymark.model import limits
from tallymark.model.facts import STATEMENT_FACTS
from tallymark.model.findings import Report
from tallymark.model.options import Options, ProgressTracker
from tallymark.model.paths import BUNDLE_PATH, CONFIG_PATH
from tallymark.model.push import Push, RefUpdate
from tallymark.model.record import FormatProblem
from tallymark.parse.selection import LEDGER_FILE
from tallymark.session.snapshots import Snapshot, SnapshotStore, open_snapshots

# AGENTS.md is not among these, since many repositories have one that holds no table.
_RECORD_PATHS = (LEDGER_FILE, CONFIG_PATH, BUNDLE_PATH)


class PushedTipResult(NamedTuple):
    """What was found for a commit that the push would put at the tip of one or more refs."""

    commit: str
    refs: list[str]
    outcome: TipOutcome | None = None  # None if the refs never had a record, and the commit has no statement.
    leak_report: Report = Report(())  # The search of the commits that the remote lacks.


def find_pushing_clone() -> Path:
    """Return the folder of the clone that is pushing.

    Git starts a hook in the clone's root, unless git was given --git-dir or was run with no working tree.
    """
    if "GIT_DIR" not in os.environ or Path(".git").is_file():
        return Path()
    git_folder = Path(os.environ["GIT_DIR"]).resolve()
    return git_folder.parent if git_folder.name == ".git" else git_folder


def check_push(folder: Path, push: Push, track_progress: ProgressTracker) -> Iterator[PushedTipResult]:
    """Yield a result for each tip of the push. A deleted ref has no tip, and neither has a tag of a blob."""
    with open_snapshots(folder, Options(command_mode="trust", push=push, track_progress=track_progress)) as snapshots:
        _set_missing_remote_head(snapshots, push.remote)
        resolved_push = snapshots.session.options.push or push  # The session resolves each tag to its commit.
        updates_by_tip: defaultdict[str, list[RefUpdate]] = defaultdict(list)
        for update in resolved_push.updates:
            if update.new:
                updates_by_tip[update.new].append(update)
        for commit, updates in updates_by_tip.items():
            refs = [update.ref for update in updates]
            if _has_ever_had_record(snapshots, commit, updates) or _has_statements(snapshots.load_commit(commit)):
                yield _check_and_search_tip(snapshots.load_commit(commit), refs, push)
            else:
                yield PushedTipResult(commit, refs)


def _check_and_search_tip(tip: Snapshot, refs: list[str], push: Push) -> PushedTipResult:
    """Run the tip's checker, and search the tip's new commits for leaks."""
    outcome = check_pushed_tip(tip, push)
    leak_report = run_reporting_errors(partial(search_pushed_commits, tip, push))
    if outcome.verdict == "fails" and any(finding.rule == "error" for finding in leak_report.findings):
        # What stopped the search, such as unreadable settings, has most likely stopped the checker too.
        return PushedTipResult(str(tip.commit), refs, outcome)
    return PushedTipResult(str(tip.commit), refs, outcome, leak_report)


def _set_missing_remote_head(snapshots: SnapshotStore, remote: str) -> None:
    """Set `REMOTE/HEAD`, as a fetch does from git 2.48 on. A repository that was not cloned lacks it."""
    # This is a separate instance, so that the session's repository does not cache the refs from before the change.
    repository = Repository(snapshots.repository.root, allow_bare=True)
    if remote in repository.default_branches:
        return
    if any(name.startswith(f"{remote}/") for name in repository.tracking_branches):
        transfers = TransferRunner(snapshots.session.workers.supervisor, limits.DEFAULT_TIMEOUT_SECONDS, USER_PROTOCOLS)
        transfers.run(repository.git, "remote", "set-head", "--auto", "--", remote)


def _has_ever_had_record(snapshots: SnapshotStore, tip: str, updates: list[RefUpdate]) -> bool:
    """Tell whether there is a record at the tip, at the refs' old tips, or where the tip left a default branch.

    A ledger, a settings file or a bundle anywhere in the history of the old and new tips also counts.
    """
    repository = snapshots.repository
    resolved_old_tips = (repository.resolve_commit(update.old) for update in updates if update.old)
    tips = [tip, *filter(None, resolved_old_tips)]
    if repository.has_paths_in_history(tips, _RECORD_PATHS):
        return True
    merge_bases = (repository.find_merge_base(tip, branch.commit) for branch in repository.default_branches.values())
    for commit in dict.fromkeys([*tips, *filter(None, merge_bases)]):
        record = snapshots.load_commit(commit).record
        if not record.is_empty or any(map(_is_unreadable_row, record.problems)):
            return True
    return False


def _has_statements(tip: Snapshot) -> bool:
    """Tell whether the tip has a statement to check. Earlier ones do not count, so the last one may be deleted."""
    return not gather_facts(tip, STATEMENT_FACTS.values()).statements.is_empty


def _is_unreadable_row(problem: FormatProblem) -> bool:
    """Tell whether a problem is a failure that blocks particular rules, as an unreadable row does, and not all."""
    return problem.finding.status == "fail" and "*" not in problem.blocked_rules
