"""Judging each commit that a push would put at the tip of a ref, with the checker that CI would use for it."""

import os
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from tallymark.checker import run_reporting_errors
from tallymark.git.repository import Repository
from tallymark.git.transfer import USER_PROTOCOLS, TransferRunner
from tallymark.hooks.pushed_leaks import search_pushed_commits
from tallymark.hooks.tip_checker import TipOutcome, check_pushed_tip
from tallymark.model import limits
from tallymark.model.findings import Report
from tallymark.model.options import Options, ProgressTracker
from tallymark.model.paths import BUNDLE_PATH, CONFIG_PATH
from tallymark.model.push import Push, RefUpdate
from tallymark.model.record import FormatProblem
from tallymark.parse.selection import LEDGER_FILE
from tallymark.session.snapshots import Snapshot, SnapshotStore, open_snapshots

_SIGNS_OF_A_RECORD = (LEDGER_FILE, CONFIG_PATH, BUNDLE_PATH)


class PushedTipResult(NamedTuple):
    """What was found for a commit that the push would put at the tip of one or more refs."""

    commit: str
    refs: list[str]
    outcome: TipOutcome | None = None  # None if the refs never had a record.
    leak_report: Report = Report(())  # The search of the commits that the remote lacks.


def find_pushing_clone() -> Path:
    """Git starts a hook in the clone's root, unless it was itself given --git-dir or run with no working tree."""
    if "GIT_DIR" not in os.environ or Path(".git").is_file():
        return Path()
    folder = Path(os.environ["GIT_DIR"]).resolve()
    return folder.parent if folder.name == ".git" else folder


def check_push(folder: Path, push: Push, watch: ProgressTracker) -> Iterator[PushedTipResult]:
    """A deletion has nothing to judge, and neither has a tag of a blob."""
    with open_snapshots(folder, Options(command_mode="trust", push=push, track_progress=watch)) as snapshots:
        _learn_the_default_branch(snapshots, push.remote)
        tips: defaultdict[str, list[RefUpdate]] = defaultdict(list)
        for update in (snapshots.session.options.push or push).updates:
            if update.new:
                tips[update.new].append(update)
        for commit, updates in tips.items():
            refs = [update.ref for update in updates]
            if _ever_had_a_record(snapshots, commit, updates):
                yield _check_and_search(snapshots.load_commit(commit), refs, push)
            else:
                yield PushedTipResult(commit, refs)


def _check_and_search(tip: Snapshot, refs: list[str], push: Push) -> PushedTipResult:
    """Run the tip's checker, and search the tip's new commits for leaks."""
    outcome = check_pushed_tip(tip, push)
    leak_report = run_reporting_errors(partial(search_pushed_commits, tip, push))
    if outcome.verdict == "fails" and any(finding.rule == "error" for finding in leak_report.findings):
        # What stopped the search, such as unreadable settings, has most likely stopped the checker too.
        return PushedTipResult(str(tip.commit), refs, outcome)
    return PushedTipResult(str(tip.commit), refs, outcome, leak_report)


def _learn_the_default_branch(snapshots: SnapshotStore, remote: str) -> None:
    """A repository that was not cloned has no `origin/HEAD`. This sets it, as a fetch does from git 2.48 on."""
    repository = Repository(snapshots.repository.root, allow_bare=True)  # The run's own must not keep what this reads.
    if remote not in repository.default_branches and any(
        name.startswith(f"{remote}/") for name in repository.tracking_branches
    ):
        transfers = TransferRunner(snapshots.session.workers.supervisor, limits.DEFAULT_TIMEOUT_SECONDS, USER_PROTOCOLS)
        transfers.run(repository.git, "remote", "set-head", "--auto", "--", remote)


def _ever_had_a_record(snapshots: SnapshotStore, commit: str, updates: list[RefUpdate]) -> bool:
    """An AGENTS.md is no sign of one by itself, since many repositories have one that holds no table."""
    repository = snapshots.repository
    before = [old for update in updates if update.old and (old := repository.resolve_commit(update.old))]
    if repository.has_paths_in_history([commit, *before], _SIGNS_OF_A_RECORD):
        return True
    forks = filter(
        None, (repository.find_merge_base(commit, branch.commit) for branch in repository.default_branches.values())
    )
    records = (snapshots.load_commit(one).record for one in dict.fromkeys([commit, *before, *forks]))
    return any(not record.is_empty or any(map(_hides_a_row, record.problems)) for record in records)


def _hides_a_row(problem: FormatProblem) -> bool:
    return problem.finding.status == "fail" and "*" not in problem.blocked_rules
