"""Run the checker on each commit along the first parents, and collect the failure spans and events."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from tallymark.checker import select_checks
from tallymark.facts.gather import gather_facts
from tallymark.facts.leaks import LeakSearcher
from tallymark.git.repository import Repository
from tallymark.git.walk import Commit, list_commits
from tallymark.history.events import find_change_events, find_leak_events
from tallymark.history.failure_spans import FailureSpanTracker
from tallymark.history.snapshots import HistorySnapshotLoader
from tallymark.model.config import Config
from tallymark.model.errors import UNSHALLOW_HINT, CheckError
from tallymark.model.facts import STATEMENT_FACTS, Base, FactKind, Facts
from tallymark.model.findings import COUNTED_KINDS, Finding
from tallymark.model.record import Record
from tallymark.model.rules import REGISTRY, get_rule_for_check
from tallymark.model.witness_results import FailureSpan, HistoryEvent, HistoryResult
from tallymark.rules.format import NOTHING_TO_CHECK_MESSAGE
from tallymark.rules.loader import find_needed_facts, load_check, load_rule
from tallymark.rules.runner import count_checked, run_rules
from tallymark.session.snapshots import Snapshot, SnapshotStore
from tallymark.util.progress_labels import StepProgressLabel
from tallymark.util.text import format_count, format_list

_SpanOrEventT = TypeVar("_SpanOrEventT", FailureSpan, HistoryEvent)
_RuleAndId = tuple[str, str | None]


def replay_history(snapshots: SnapshotStore, since: str | None, use_widest_scope: bool) -> HistoryResult:
    """Check each commit from `since`, or from the first, up to the one being checked, and search them for leaks.

    The search uses the settings of the last readable record. `use_widest_scope` extends it, as `--secrets` does.
    """
    head = snapshots.subject.commit
    if not head:
        raise CheckError("the repository has no commit yet, so it has no history", "commit the record")
    checks = _select_replayed_checks(snapshots)
    tip = snapshots.load_commit(head)
    commits = _list_first_parent_commits(snapshots.repository, head, since)
    replay = _replay_commits(snapshots, tip, commits, checks)

    record = replay.last_readable_record
    config = record.config if record else Config()
    scope = config.disclosure.widen() if use_widest_scope else config.disclosure
    exclusions = [f"^{parent}" for parent in commits[0].parents] if since else []
    reachable_commits = list_commits(snapshots.repository, head, *exclusions)  # With those of merged branches.
    events = list(replay.events)
    read_errors: list[CheckError] = []
    if not scope.is_off:
        leak_events, read_errors = find_leak_events(tip, config, scope, reachable_commits)
        events.extend(leak_events)
    position_by_commit = {commit.hash: index for index, commit in enumerate(reachable_commits)}
    events.sort(key=lambda event: position_by_commit[event.commit])

    searcher = LeakSearcher(scope, config.timeout, record)
    findings = [
        *replay.collect_findings(),
        *_report_replay_limits(snapshots, commits[0], since),
        *(error.to_finding("disclosure") for error in read_errors),
    ]
    return HistoryResult(
        tip=head,
        dates_by_commit=replay.dates_by_commit,
        checked=replay.checked_counts,
        failure_spans=[_mask_leaks(span, searcher) for span in replay.span_tracker.list_spans(tip.now)],
        events=[_mask_leaks(event, searcher) for event in events],
        findings=[searcher.mask_finding(finding) for finding in findings],
    )


def _select_replayed_checks(snapshots: SnapshotStore) -> list[str]:
    """Return the selected checks that can run on old commits. Raise CheckError if there are none."""
    checks = [check for check in select_checks(snapshots.session.options) if _is_replayed(check)]
    if not checks:
        hint = "leave out --only; deletions are listed anyway"
        raise CheckError("that rule is about one push, and is not replayed", hint)
    return checks


def _is_replayed(check: str) -> bool:
    return load_rule(get_rule_for_check(check)).is_lasting and load_check(check).is_replayed


def _list_first_parent_commits(repository: Repository, head: str, since: str | None) -> list[Commit]:
    """Return the commits along the first parents from `since` to `head`, both included, the oldest first.

    If `since` is on a side branch, the list starts at the last commit that it has in common with the first parents.
    """
    commits = list_commits(repository, "--first-parent", head)
    if since is None:
        return commits
    start = repository.resolve_commit(since)
    if not start:
        raise CheckError(f"`{since}` names no commit here", "give --since a branch, a tag or a hash, not a date")
    later_commits = list_commits(repository, "--first-parent", head, f"^{start}")
    count_with_start = len(later_commits) + 1
    return commits[-count_with_start:]


def _replay_commits(
    snapshots: SnapshotStore, tip: Snapshot, commits: Sequence[Commit], checks: list[str]
) -> "_HistoryReplay":
    """Check the commits in order, and return what was collected. Raise CheckError if none has a record."""
    replay = _HistoryReplay(checks, HistorySnapshotLoader(tip))
    # What the first commit did to its parent's entries is an event too.
    replay.last_readable_record = _load_parent_record(snapshots, commits[0])
    progress = StepProgressLabel("the commits", len(commits))
    with snapshots.session.options.track_progress(progress):
        for snapshot in replay.snapshot_loader.iter_snapshots(commits):
            replay.check_commit(snapshot)
            progress.done_count += 1
    if not replay.dates_by_commit:
        raise replay.last_error or CheckError("no commit has a record", "commit one, or name it with --entries PATH")
    return replay


def _load_parent_record(snapshots: SnapshotStore, commit: Commit) -> Record | None:
    """Return the record of the commit's first parent, or None if there is no parent or it is not fully readable."""
    if not commit.parents:
        return None
    with suppress(CheckError):
        record = snapshots.load_commit(commit.parents[0]).outline
        if not record.first_blocking_finding:
            return record
    return None


def _report_replay_limits(snapshots: SnapshotStore, first_commit: Commit, since: str | None) -> Iterator[Finding]:
    """Yield findings about what the replay left out: a side branch, submodules, missing commits, uncommitted work."""
    repository = snapshots.repository
    tree = snapshots.subject.tree
    short_hash = first_commit.hash[:7]
    if since and repository.resolve_commit(since) != first_commit.hash:
        message = f"{since} is not among the first parents, so the replay starts at {short_hash}"
        yield Finding(rule="published", status="note", message=message)
    if submodules := list(filter(tree.is_submodule, tree.files)):
        message = f"shell commands saw an empty folder for the submodule {format_list(submodules)}, as in a fresh clone"
        yield Finding(rule="published", status="note", message=message)
    if repository.is_shallow and not first_commit.parents and repository.read_parents(first_commit.hash):
        message = f"this clone is shallow, so nothing before {short_hash} was replayed"
        yield Finding(rule="published", status="pending", message=message, hint=UNSHALLOW_HINT)
    if uncommitted_paths := sorted(tree.uncommitted_paths):
        message = f"the uncommitted changes to {format_list(uncommitted_paths)} are in no commit to replay"
        yield Finding(rule="published", status="note", message=message)


def _mask_leaks(span_or_event: _SpanOrEventT, searcher: LeakSearcher) -> _SpanOrEventT:
    """Return a copy with the leaks in its id and its message masked."""
    masked_id = searcher.mask_text(span_or_event.id) if span_or_event.id else span_or_event.id
    return span_or_event._replace(id=masked_id, message=searcher.mask_text(span_or_event.message))


class _HistoryReplay:
    """Checks one commit after another, the oldest first, and accumulates the results."""

    def __init__(self, checks: list[str], snapshot_loader: HistorySnapshotLoader) -> None:
        self.snapshot_loader = snapshot_loader
        self.span_tracker = FailureSpanTracker()
        self.events: list[HistoryEvent] = []
        self.dates_by_commit: dict[str, str] = {}  # Empty until the first commit with a record or a statement.
        self.last_readable_record: Record | None = None
        self.last_error: CheckError | None = None  # Raised in the end if no commit has a record.
        self.checked_counts = dict.fromkeys(COUNTED_KINDS, 0)  # Those of the last commit that could be checked.
        self._checks = checks
        self._has_had_record = False
        # For each thing that was not checked: its latest finding, and the number of commits.
        self._unchecked_findings: dict[_RuleAndId, Finding] = {}
        self._unchecked_counts: Counter[_RuleAndId] = Counter()

    def check_commit(self, snapshot: Snapshot) -> None:
        """Check the next commit and store the results. Those before the first record or statement are skipped."""
        has_started = bool(self.dates_by_commit)
        record: Record | None
        try:
            record = snapshot.record
            self._has_had_record |= not _is_record_absent(record)
            if not (has_started or self._has_had_record or self._has_statements(snapshot)):
                self.last_error = None
                return
            findings = self._run_checks(snapshot, record)
        except CheckError as error:
            self.last_error = error
            if not has_started:
                return
            record = None
            findings = [error.to_finding()]
        commit = str(snapshot.commit)
        date = str(snapshot.now.date())
        self.dates_by_commit[commit] = date
        self.span_tracker.add_commit(commit, snapshot.now, findings, record)
        unchecked = {(finding.rule, finding.id): finding for finding in findings if _is_unchecked(finding)}
        self._unchecked_findings |= unchecked
        self._unchecked_counts.update(unchecked.keys())
        if record and not record.first_blocking_finding:
            if self.last_readable_record:
                self.events.extend(find_change_events(self.last_readable_record, snapshot, date))
            self.last_readable_record = record

    def _run_checks(self, snapshot: Snapshot, record: Record) -> list[Finding]:
        """Return the lasting findings of one commit, and update `checked_counts`."""
        facts = self._gather_facts(snapshot, find_needed_facts(record, self._checks))
        findings = list(filter(_is_lasting, run_rules(record, facts, self._checks)))
        self.checked_counts = count_checked(record, facts, self._checks)
        if self._has_had_record or snapshot.commit == self.snapshot_loader.tip.commit:
            return findings
        # Until there is a record, an old commit that has lost its last statement has nothing false in it.
        return [finding for finding in findings if finding.message != NOTHING_TO_CHECK_MESSAGE]

    def _has_statements(self, snapshot: Snapshot) -> bool:
        return not self._gather_facts(snapshot, STATEMENT_FACTS.values()).statements.is_empty

    def _gather_facts(self, snapshot: Snapshot, needs: Collection[FactKind]) -> Facts:
        loader = self.snapshot_loader
        return gather_facts(
            snapshot, needs, base=Base(), look_up=loader.look_up_citations, history=loader.statement_history
        )

    def collect_findings(self) -> Iterator[Finding]:
        """Yield a finding for each failure that still lasts, and for each thing that some commits left unchecked."""
        for finding, first_commit in self.span_tracker.list_open_failures():
            yield replace(finding, message=f"{finding.message}; false since {first_commit[:7]}")
        for key, finding in self._unchecked_findings.items():
            message = f"not checked in {format_count(self._unchecked_counts[key], 'commit')}: {finding.message}"
            yield replace(finding, message=message, place=None, related=())


def _is_record_absent(record: Record) -> bool:
    """Tell whether the record is empty because none was written yet, and not because some line of it is malformed."""
    has_malformed_line = any(problem.finding.status == "fail" and problem.finding.line for problem in record.problems)
    return record.is_empty and not has_malformed_line


def _is_lasting(finding: Finding) -> bool:
    """Tell whether a finding is about more than one push. An invariant may call a rule that is not replayed."""
    return finding.rule not in REGISTRY or load_rule(finding.rule).is_lasting


def _is_unchecked(finding: Finding) -> bool:
    """Tell whether a finding says that something was not checked, and its rule wants that reported."""
    if finding.status not in ("pending", "skip") or finding.is_accepted:
        return False
    return finding.rule in REGISTRY and load_rule(finding.rule).should_report_unchecked
