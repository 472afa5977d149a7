"""Replaying the checker along the first parents."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from tallymark.checker import chosen
from tallymark.facts.gather import gather
from tallymark.facts.leaks import Searcher
from tallymark.git.walk import Commit, commits_of
from tallymark.history import events
from tallymark.history.failure_spans import Spans
from tallymark.history.snapshots import Replay
from tallymark.model.config import Config
from tallymark.model.errors import Refusal
from tallymark.model.facts import Base
from tallymark.model.findings import COUNTED, Finding
from tallymark.model.record import Record
from tallymark.model.witness_results import Event, History
from tallymark.rules.runner import counts, judge
from tallymark.session.session import UNSHALLOW, Session, Snapshot
from tallymark.util.progress_labels import Steps
from tallymark.util.text import counted, listed

# These are about one push or about today's web. What `append-only` would say is among the events.
_NOT_REPLAYED = ("published", "append-only", "frozen-receipts", "page-pin", "external-link")


def replay(session: Session, since: str | None, secrets: bool) -> History:
    if not (head := session.subject.commit):
        raise Refusal("the repository has no commit yet, so it has no history", "commit the record")
    if not (checks := [name for name in chosen(session.options) if name not in _NOT_REPLAYED]):
        raise Refusal(
            "that rule is about one push, and is not replayed", "leave out --only; deletions are listed anyway"
        )
    tip, commits = session.at(head), _line(session, head, since)
    run, steps = _Run(tip, checks), Steps("the commits", len(commits))
    with suppress(Refusal):  # What the first commit did to its parent's entries is an event too.
        earlier = [session.at(parent).outline for parent in commits[0].parents[:1]]
        run.last = next((record for record in earlier if not record.damage), None)
    with session.options.watch(steps):
        for snapshot in run.replay.snapshots(commits):
            run.take(snapshot)
            steps.done += 1
    if not run.judged:
        raise run.refusal or Refusal("no commit has a record", "commit one, or name it with --entries PATH")
    config = run.last.config if run.last else Config()
    scope = config.disclosure.widest() if secrets else config.disclosure
    reached = commits_of(session.repository, head, *(f"^{parent}" for parent in commits[0].parents if since))
    leaks = [] if scope.is_off else list(events.disclosed(tip, config, scope, reached))
    gaps = [leak.finding("disclosure") for leak in leaks if isinstance(leak, Refusal)]
    order, searcher = (
        {commit.hash: index for index, commit in enumerate(reached)},
        Searcher(scope, config.timeout, run.last),
    )
    happened = sorted(
        [*run.events, *(leak for leak in leaks if isinstance(leak, Event))], key=lambda one: order[one.commit]
    )
    return History(
        head,
        run.judged,
        run.checked,
        [
            one._replace(id=one.id and searcher.masked(one.id), message=searcher.masked(one.message))
            for one in run.spans.stretches(tip.now)
        ],
        [one._replace(id=one.id and searcher.masked(one.id), message=searcher.masked(one.message)) for one in happened],
        list(map(searcher.without_leaks, [*run.findings(), *_left_out(session, commits, since), *gaps])),
    )


def _line(session: Session, head: str, since: str | None) -> list[Commit]:
    """From the commit of `since` on. One that is on a side branch stands for the last that it has in common."""
    repository = session.repository
    line = commits_of(repository, "--first-parent", head)
    if since is None:
        return line
    if not (start := repository.commit(since)):
        raise Refusal(f"`{since}` names no commit here", "give --since a branch, a tag or a hash, not a date")
    return line[-1 - len(commits_of(repository, "--first-parent", head, f"^{start}")) :]


def _left_out(session: Session, commits: Sequence[Commit], since: str | None) -> Iterator[Finding]:
    repository, tree = session.repository, session.subject.tree
    if since and repository.commit(since) != commits[0].hash:
        message = f"{since} is not among the first parents, so the replay starts at {commits[0].hash[:7]}"
        yield Finding("published", "note", message)
    if modules := list(filter(tree.is_submodule, tree.files)):
        message = f"shell commands saw an empty folder for the submodule {listed(modules)}, as in a fresh clone"
        yield Finding("published", "note", message)
    if repository.shallow and not commits[0].parents and repository.parents(commits[0].hash):
        message = f"this clone is shallow, so nothing before {commits[0].hash[:7]} was replayed"
        yield Finding("published", "pending", message, hint=UNSHALLOW)
    if changed := sorted(tree.uncommitted):
        yield Finding("published", "note", f"the uncommitted changes to {listed(changed)} are in no commit to replay")


class _Run:
    def __init__(self, tip: Snapshot, checks: list[str]) -> None:
        self.replay, self.spans, self.events, self.judged = Replay(tip), Spans(), list[Event](), dict[str, str]()
        self.last: Record | None = None
        self.refusal: Refusal | None = None
        self.checked = dict.fromkeys(COUNTED, 0)
        self._checks, self._times, self._unrun = checks, Counter[object](), dict[tuple[str, str | None], Finding]()

    def take(self, snapshot: Snapshot) -> None:
        commit, record = str(snapshot.commit), None
        try:
            record = snapshot.record
            is_broken = any(one.finding.status == "fail" and one.finding.line for one in record.problems)
            if not self.judged and record.is_empty and not is_broken:
                self.refusal = None
                return
            facts = gather(snapshot, record.with_delegated(self._checks), Base(), self.replay.look_up)
            found = [one for one in judge(record, facts, self._checks) if one.rule not in _NOT_REPLAYED]
            self.checked = counts(record, facts, self._checks)
        except Refusal as refusal:
            self.refusal, record, found = refusal, None, [refusal.finding()]
            if not self.judged:
                return
        self.judged[commit] = str(snapshot.now.date())
        self.spans.take(commit, snapshot.now, found, record)
        unrun = {(one.rule, one.id): one for one in found if _was_not_run(one)}
        self._unrun |= unrun
        self._times.update(unrun.keys())
        if record and not record.damage:
            self.events += events.between(self.last, record, commit, str(snapshot.now.date())) if self.last else ()
            self.last = record

    def findings(self) -> Iterator[Finding]:
        for found, first in self.spans.still_false():
            yield replace(found, message=f"{found.message}; false since {first[:7]}")
        for key, found in self._unrun.items():
            message = f"not judged in {counted(self._times[key], 'commit')}: {found.message}"
            yield replace(found, message=message, place=None, related=())


def _was_not_run(finding: Finding) -> bool:
    is_open = finding.status in ("pending", "skip") and not finding.accepted
    return is_open and finding.rule in ("claim", "invariant", "citation", "pin")
