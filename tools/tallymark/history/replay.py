"""Replaying the checker along the first parents."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from tallymark.checker import select_checks
from tallymark.facts.gather import gather_facts
from tallymark.facts.leaks import LeakSearcher
from tallymark.git.repository import UNSHALLOW_HINT
from tallymark.git.walk import Commit, list_commits
from tallymark.history import events
from tallymark.history.failure_spans import FailureSpanTracker
from tallymark.history.snapshots import HistorySnapshotLoader
from tallymark.model.config import Config
from tallymark.model.errors import CheckError
from tallymark.model.facts import Base
from tallymark.model.findings import COUNTED_KINDS, Finding
from tallymark.model.record import Record
from tallymark.model.rules import REGISTRY, get_rule_for_check
from tallymark.model.witness_results import HistoryEvent, HistoryResult
from tallymark.rules.loader import find_needed_facts, load_check, load_rule
from tallymark.rules.runner import count_checked, run_rules
from tallymark.session.snapshots import Snapshot, SnapshotStore
from tallymark.util.progress_labels import StepProgressLabel
from tallymark.util.text import format_count, format_list


def replay_history(snapshots: SnapshotStore, since: str | None, use_widest_scope: bool) -> HistoryResult:
    if not (head := snapshots.subject.commit):
        raise CheckError("the repository has no commit yet, so it has no history", "commit the record")
    if not (checks := [name for name in select_checks(snapshots.session.options) if _is_replayed(name)]):
        raise CheckError(
            "that rule is about one push, and is not replayed", "leave out --only; deletions are listed anyway"
        )
    tip, commits = snapshots.load_commit(head), _line(snapshots, head, since)
    run, steps = _Run(tip, checks), StepProgressLabel("the commits", len(commits))
    with suppress(CheckError):  # What the first commit did to its parent's entries is an event too.
        earlier = [snapshots.load_commit(parent).outline for parent in commits[0].parents[:1]]
        run.last_readable_record = next((record for record in earlier if not record.first_blocking_finding), None)
    with snapshots.session.options.track_progress(steps):
        for snapshot in run.snapshot_loader.iter_snapshots(commits):
            run.check_commit(snapshot)
            steps.done_count += 1
    if not run.dates_by_commit:
        raise run.last_error or CheckError("no commit has a record", "commit one, or name it with --entries PATH")
    config = run.last_readable_record.config if run.last_readable_record else Config()
    scope = config.disclosure.widen() if use_widest_scope else config.disclosure
    reached = list_commits(snapshots.repository, head, *(f"^{parent}" for parent in commits[0].parents if since))
    leaks = [] if scope.is_off else list(events.find_leak_events(tip, config, scope, reached))
    gaps = [leak.to_finding("disclosure") for leak in leaks if isinstance(leak, CheckError)]
    order, searcher = (
        {commit.hash: index for index, commit in enumerate(reached)},
        LeakSearcher(scope, config.timeout, run.last_readable_record),
    )
    happened = sorted(
        [*run.events, *(leak for leak in leaks if isinstance(leak, HistoryEvent))], key=lambda one: order[one.commit]
    )
    return HistoryResult(
        head,
        run.dates_by_commit,
        run.checked_counts,
        [
            one._replace(id=one.id and searcher.mask_text(one.id), message=searcher.mask_text(one.message))
            for one in run.span_tracker.list_spans(tip.now)
        ],
        [
            one._replace(id=one.id and searcher.mask_text(one.id), message=searcher.mask_text(one.message))
            for one in happened
        ],
        list(map(searcher.mask_finding, [*run.collect_findings(), *_left_out(snapshots, commits, since), *gaps])),
    )


def _is_replayed(check: str) -> bool:
    return load_rule(get_rule_for_check(check)).is_lasting and load_check(check).is_replayed


def _line(snapshots: SnapshotStore, head: str, since: str | None) -> list[Commit]:
    """From the commit of `since` on. One that is on a side branch stands for the last that it has in common."""
    repository = snapshots.repository
    line = list_commits(repository, "--first-parent", head)
    if since is None:
        return line
    if not (start := repository.resolve_commit(since)):
        raise CheckError(f"`{since}` names no commit here", "give --since a branch, a tag or a hash, not a date")
    return line[-1 - len(list_commits(repository, "--first-parent", head, f"^{start}")) :]


def _left_out(snapshots: SnapshotStore, commits: Sequence[Commit], since: str | None) -> Iterator[Finding]:
    repository, tree = snapshots.repository, snapshots.subject.tree
    if since and repository.resolve_commit(since) != commits[0].hash:
        message = f"{since} is not among the first parents, so the replay starts at {commits[0].hash[:7]}"
        yield Finding(rule="published", status="note", message=message)
    if modules := list(filter(tree.is_submodule, tree.files)):
        message = f"shell commands saw an empty folder for the submodule {format_list(modules)}, as in a fresh clone"
        yield Finding(rule="published", status="note", message=message)
    if repository.is_shallow and not commits[0].parents and repository.read_parents(commits[0].hash):
        message = f"this clone is shallow, so nothing before {commits[0].hash[:7]} was replayed"
        yield Finding(rule="published", status="pending", message=message, hint=UNSHALLOW_HINT)
    if changed := sorted(tree.uncommitted_paths):
        yield Finding(
            rule="published",
            status="note",
            message=f"the uncommitted changes to {format_list(changed)} are in no commit to replay",
        )


class _Run:
    def __init__(self, tip: Snapshot, checks: list[str]) -> None:
        self.snapshot_loader, self.span_tracker, self.events, self.dates_by_commit = (
            HistorySnapshotLoader(tip),
            FailureSpanTracker(),
            list[HistoryEvent](),
            dict[str, str](),
        )
        self.last_readable_record: Record | None = None
        self.last_error: CheckError | None = None
        self.checked_counts = dict.fromkeys(COUNTED_KINDS, 0)
        self._checks, self._times, self._unrun = checks, Counter[object](), dict[tuple[str, str | None], Finding]()

    def check_commit(self, snapshot: Snapshot) -> None:
        commit, record = str(snapshot.commit), None
        try:
            record = snapshot.record
            is_broken = any(one.finding.status == "fail" and one.finding.line for one in record.problems)
            if not self.dates_by_commit and record.is_empty and not is_broken:
                self.last_error = None
                return
            needs = find_needed_facts(record, self._checks)
            facts = gather_facts(snapshot, needs, base=Base(), look_up=self.snapshot_loader.look_up_citations)
            found = list(filter(_is_lasting, run_rules(record, facts, self._checks)))
            self.checked_counts = count_checked(record, facts, self._checks)
        except CheckError as refusal:
            self.last_error, record, found = refusal, None, [refusal.to_finding()]
            if not self.dates_by_commit:
                return
        self.dates_by_commit[commit] = str(snapshot.now.date())
        self.span_tracker.add_commit(commit, snapshot.now, found, record)
        unrun = {(one.rule, one.id): one for one in found if _was_not_run(one)}
        self._unrun |= unrun
        self._times.update(unrun.keys())
        if record and not record.first_blocking_finding:
            self.events += (
                events.find_change_events(self.last_readable_record, record, commit, str(snapshot.now.date()))
                if self.last_readable_record
                else ()
            )
            self.last_readable_record = record

    def collect_findings(self) -> Iterator[Finding]:
        for found, first in self.span_tracker.list_open_failures():
            yield replace(found, message=f"{found.message}; false since {first[:7]}")
        for key, found in self._unrun.items():
            message = f"not judged in {format_count(self._times[key], 'commit')}: {found.message}"
            yield replace(found, message=message, place=None, related=())


def _is_lasting(finding: Finding) -> bool:
    """Tell whether a finding is about more than one push. An invariant may call a rule that is not replayed."""
    return finding.rule not in REGISTRY or load_rule(finding.rule).is_lasting


def _was_not_run(finding: Finding) -> bool:
    is_open = finding.status in ("pending", "skip") and not finding.is_accepted
    return is_open and finding.rule in REGISTRY and load_rule(finding.rule).should_report_unjudged
