"""Proving, in scratch clones, that a record's checks can fail."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from tallymark.checker import presentable
from tallymark.diff.findings import brought
from tallymark.edit.draft import Draft
from tallymark.facts.commits import commit_at
from tallymark.facts.gather import gather
from tallymark.git.scratch_checkout import Scratch
from tallymark.model.errors import Refusal
from tallymark.model.findings import COUNTED, Finding, Place, Report
from tallymark.model.rows import Invariant, Witness
from tallymark.model.rules import rule_of
from tallymark.model.witness_results import Trial
from tallymark.rules.format import blinding
from tallymark.rules.runner import judge
from tallymark.session.session import Session, Snapshot
from tallymark.util.progress_labels import Steps
from tallymark.util.text import shortened
from tallymark.witness.faults import Plant, in_use, plants_for
from tallymark.witness.reactions import Check
from tallymark.witness.rows import FAULTS, Tried, concluded, first_entry, planted_by, try_rows
from tallymark.witness.scratch_clone import Lab


def witness(subject: Snapshot) -> tuple[Report, list[Trial]]:
    """What cannot be read cannot be witnessed, so the damage is reported as `check` would."""
    record = subject.record
    unread = [found for found in blinding(record, {"claim", "invariant"}) if found.status == "fail"]
    tried = [] if record.is_empty or record.damage else _trials(subject)
    message, hint = "this item of `accept` also hides what is still to come there", "narrow it with `about` and `times`"
    wide = (item for item in record.config.accept if not (item.id or item.about or item.times))
    notes = [Finding("witness", "note", message, item.place, item.rule, hint) for item in wide]
    findings = presentable(subject, [*unread, *notes, *(found for _, some in tried for found in some)])
    checked = dict.fromkeys(COUNTED, 0) | {"claims": len(record.claims), "invariants": len(record.invariants)}
    return Report(findings, subject.commit, checked), [trial for trial, _ in tried]


def _trials(subject: Snapshot) -> list[Tried]:
    record = subject.record
    rows: list[Check] = [*(claim._replace(at="") for claim in record.claims), *record.invariants]
    lab = Lab(subject, record.claims)
    callers = [row for row in record.invariants if row.command.checks]
    checks = list(dict.fromkeys([*in_use(record), *(name for row in callers for name in row.command.checks)]))
    steps = Steps("the planted faults", len(checks) + len(rows))
    by_check, by_row = dict[str, list[Tried]](), dict[str, list[Tried]]()
    with subject.session.options.watch(steps):
        with lab.clone() as scratch, _sealed_off(lab, scratch) as session:
            for check in checks:
                by_check[check] = [_try_plant(session, check, plant) for plant in plants_for(record, check)]
                steps.done += 1
        called = (_try_caller(lab, row, by_check) for row in callers)
        for one in (*_try_commands(subject, lab, [row for row in rows if row not in callers]), *called):
            by_row.setdefault(one[0].check, []).append(one)
            steps.done += 1
    rules = (one for check in in_use(record) for one in by_check[check])
    return [*rules, *(one for id in dict.fromkeys(row.id for row in rows) for one in by_row[id])]


def _try_commands(subject: Snapshot, lab: Lab, rows: Sequence[Check]) -> Iterator[Tried]:
    """A claim with AT is tried on the commit that it is about."""
    record, groups = subject.record, defaultdict[str, list[Check]](list)
    about = {claim.command: claim.at for claim in record.claims}
    for row in rows:
        groups[about.get(row.command, "")].append(row)
    if here := groups.pop("", None):
        yield from try_rows(lab, here, FAULTS if record.entries else {**FAULTS, "a first entry": first_entry})
    for revision, group in groups.items():
        try:
            earlier = Lab(subject.session.at(commit_at(subject, revision)), [])
        except Refusal as refusal:
            yield from (concluded(row, "unwitnessed", "", refusal.message, refusal.hint) for row in group)
        else:
            yield from try_rows(earlier, group, FAULTS)


@contextmanager
def _sealed_off(lab: Lab, scratch: Scratch, base: str = "HEAD") -> Iterator[Session]:
    """The clone as its own remote and its own base, with no network and no shell."""
    options = {"network": "offline", "commands": "none", "cloned_from": str(scratch.folder), "base": base}
    with lab.session(scratch, **options, is_trusted=False) as session:
        yield session


def _red(snapshot: Snapshot, checks: Sequence[str]) -> list[Finding]:
    """Only `published` is red by being pending."""
    found = judge(snapshot.record, gather(snapshot, snapshot.record.with_delegated(checks)), checks)
    rules = set(map(rule_of, checks))
    return [
        one for one in found if one.rule in rules and one.status == ("pending" if one.rule == "published" else "fail")
    ]


def _try_plant(session: Session, check: str, plant: Plant) -> Tried:
    rule, draft, before = rule_of(check), Draft(session), _red(session.subject, [check])

    def missed(message: str, hint: str | None, item: Place | None = None) -> Tried:
        finding = Finding("witness", "fail" if item else "pending", message, item, rule, hint)
        return Trial(rule, "vacuous" if item else "unwitnessed", plant.fault, message), [finding]

    try:
        plant.make(draft)
        red = brought(before, _red(draft.snapshot, [check]))
    except Refusal as refusal:
        if rule != "append-only" or session.subject.record.entries[1:]:
            return missed(f"{plant.fault} could not be planted: {refusal.message}", refusal.hint)
        red = [refusal.finding()]  # The entry was the last of its folder, and the checker stops at that.
    if len(red) >= plant.expected:
        seen = f"{len(red)} failures" if plant.expected > 1 else shortened(red[0].message)
        return Trial(rule, "witnessed", plant.fault, seen), []
    message = f"the rule did not fail on {plant.fault}"
    if items := [item for item in draft.record.config.accept if item.rule == rule and not (item.id or item.about)]:
        return missed(message, "this item of `accept` hides it; narrow it with `about` and `times`", items[0].place)
    return missed(
        message, "it needs the whole history" if session.repository.shallow else "see that the rule holds now"
    )


def _try_caller(lab: Lab, row: Invariant, by_check: dict[str, list[Tried]]) -> Tried:
    """An invariant that only calls checks is as good as they are."""
    checks = row.command.checks
    if row.expect != 0:
        return concluded(row, "unwitnessed", "", "it expects a check to fail, and no fault is planted to mend one")
    if row.witness and "published" not in checks:  # A scratch clone has no remote to be ahead of.
        return _caller_by_its_witness(lab, row, row.witness)
    trials = [trial for check in checks for trial, _ in by_check[check]]
    if not trials:
        message = "what it calls needs the network, or has nothing to check in this record"
        return concluded(row, "unwitnessed", "", message, "give it a WITNESS cell, or take the row out")
    worst = max(trials, key=lambda trial: ("witnessed", "unwitnessed", "vacuous").index(trial.result))
    return concluded(row, worst.result, worst.fault, worst.seen)


def _caller_by_its_witness(lab: Lab, row: Invariant, cell: Witness | Refusal) -> Tried:
    with lab.clone() as scratch:
        with _sealed_off(lab, scratch) as session:
            before, base = _red(session.subject, row.command.checks), str(session.subject.commit)
        if settled := planted_by(lab, scratch, row, cell):
            return settled
        assert isinstance(cell, Witness)
        try:
            with _sealed_off(lab, scratch, base) as session:
                red = brought(before, _red(session.subject, row.command.checks))
        except Refusal as refusal:
            red = [refusal.finding()]
    if red:
        return concluded(row, "witnessed", cell.command, shortened(red[0].message))
    return concluded(row, "vacuous", cell.command, "its WITNESS did not turn it red", "mend the WITNESS", cell.place)
