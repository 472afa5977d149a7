"""Judging each commit that a push would put at the tip of a ref, with the checker that CI would use for it."""

import os
import sys
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from tallymark.checker import run_check, run_reporting_errors
from tallymark.git.repository import Repository
from tallymark.git.transfer import USER_PROTOCOLS, TransferRunner
from tallymark.hooks.pushed_leaks import add_pushed_leaks
from tallymark.model import limits
from tallymark.model.errors import CheckError
from tallymark.model.findings import Report
from tallymark.model.options import Options, ProgressTracker
from tallymark.model.paths import BUNDLE_PATH, CHECK_SCRIPT, CHECK_SCRIPT_SIGNATURE, CONFIG_PATH, WORKFLOW_PATH
from tallymark.model.push import Push, RefUpdate
from tallymark.model.record import FormatProblem
from tallymark.output import json
from tallymark.parse.selection import LEDGER_FILE
from tallymark.session.snapshots import Snapshot, SnapshotStore, open_snapshots
from tallymark.system.processes import run_checker_process

_SIGNS_OF_A_RECORD = (LEDGER_FILE, CONFIG_PATH, BUNDLE_PATH)
_CALLS = (
    (WORKFLOW_PATH, f"python {CHECK_SCRIPT}".encode(), CHECK_SCRIPT),
    (WORKFLOW_PATH, f"python {BUNDLE_PATH}".encode(), BUNDLE_PATH),
    (CHECK_SCRIPT, CHECK_SCRIPT_SIGNATURE, BUNDLE_PATH),
)
_RENEW = "restore it from git, or run `tallymark init --upgrade` with an installed tallymark; then commit it"


class PushedTipResult(NamedTuple):
    """`report` is None where the refs never had a record."""

    commit: str
    refs: list[str]
    report: Report | None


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
            recorded = _ever_had_a_record(snapshots, commit, updates)
            report = run_reporting_errors(partial(_judge, snapshots.load_commit(commit), push)) if recorded else None
            yield PushedTipResult(commit, [update.ref for update in updates], report)


def check_tip(folder: Path, commit: str, push: Push, watch: ProgressTracker) -> Report:
    return run_check(folder, Options(rev=commit, command_mode="trust", push=push, track_progress=watch))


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


def _judge(snapshot: Snapshot, push: Push) -> Report:
    tree, commit = snapshot.tree, str(snapshot.commit)
    for caller, call, needed in _CALLS:
        if needed not in tree.files and tree.is_regular_file(caller) and call in tree.read(caller):
            hint = "restore it from git, or run `tallymark init`; then commit it"
            raise CheckError(f"the checker is missing: this commit's {caller} runs {needed}, which it lacks", hint)
    if BUNDLE_PATH in tree.files:
        report = _ask_the_bundle(snapshot, push)
    else:
        report = check_tip(snapshot.repository.root, commit, push, snapshot.session.options.track_progress)
    return add_pushed_leaks(report, snapshot, push)


def _ask_the_bundle(snapshot: Snapshot, push: Push) -> Report:
    """Only a whole report counts. Python exits 0 on an empty file, and 2 on one that it cannot open."""
    bundle = snapshot.session.workers.scratch_folder / os.path.basename(BUNDLE_PATH)
    bundle.write_bytes(snapshot.tree.read(snapshot.tree.require_tracked_file(BUNDLE_PATH)))
    argv = [sys.executable, "-P", str(bundle), "hook", "judge", "--", str(snapshot.commit), push.remote]
    code, stdout = run_checker_process(argv, snapshot.repository.root, os.fsencode(push.to_hook_input()))
    report = json.parse_json_report(stdout)
    if report and report.exit == code and (report.commit == snapshot.commit or report.verdict == "fails"):
        return report
    raise CheckError(f"the checker crashed: this commit's {BUNDLE_PATH} exited {code} with no report", _RENEW)
