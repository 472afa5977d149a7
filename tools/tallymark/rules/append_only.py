"""The `append-only` rule checks that published entries are kept, and that no check is weakened without notice."""

from collections.abc import Iterator

from tallymark.model.entries import Entry
from tallymark.model.facts import FactKind, Facts
from tallymark.model.faults import DeleteFile, EditDocuments, Fault
from tallymark.model.findings import Edit, Finding, Place
from tallymark.model.ids import parse_id
from tallymark.model.record import Record
from tallymark.model.rule_definitions import Check, Rule, never
from tallymark.util.text import shorten


def check(record: Record, facts: Facts) -> Iterator[Finding]:
    """Report what the record has lost, reworded or weakened since its base, and the entries that it lost before."""
    base = facts.base
    if base.commit or record.config.append_only != "off":
        for error in base.comparison_errors:
            yield error.to_finding("append-only")
    if not (base.record or base.dropped_entries or base.base_after_push or base.lasting_losses):
        return
    # Most commits leave the record as it is, and so need none of the code that compares two versions.
    from tallymark.rules.base_comparison import check_after_push, compare_with_base
    from tallymark.rules.lost_entries import report_lasting_losses

    findings = list(compare_with_base(record, base))
    failed_ids = {finding.id for finding in findings if finding.status == "fail"}
    noted_slugs = {finding.id for finding in findings if finding.id and parse_id(finding.id).is_slug}
    losses = [lasting for lasting in base.lasting_losses if lasting.loss.old_entry.id not in noted_slugs]
    lasting = [finding for finding in report_lasting_losses(losses) if finding.id not in failed_ids]
    yield from findings
    yield from lasting
    failed_ids |= {finding.id for finding in lasting}
    for entry in (entry for entry in base.dropped_entries if entry.id not in failed_ids):
        yield Finding(
            rule="append-only",
            status="note",
            message=f"this merge drops `{shorten(entry.heading.text)}`, which its other parent has",
            place=Place(entry.place.path),
            id=entry.id,
            hint="put it back, if it was published",
        )
    if base.base_after_push:
        yield from check_after_push(record, base.base_after_push, failed_ids)


def _find_last_frozen_entry(record: Record) -> Entry | None:
    """Return the last entry whose loss would fail. That of an entry with neither number nor date is only a note."""
    return next((entry for entry in reversed(record.entries) if not entry.key.is_slug), None)


def _build_faults(record: Record) -> Iterator[Fault]:
    """Yield the deletion of the last frozen entry, and a change to its title if its words are frozen too."""
    entry = _find_last_frozen_entry(record)
    if not entry:
        return
    path = entry.place.path
    source = record.documents[path].source
    if entry.form == "file":
        yield Fault(f"{entry.id} deleted", DeleteFile(path), is_entry_damaged=True)
    else:
        deletion = Edit(path, source.find_line_start(entry.span.start), entry.span.end, "")
        yield Fault(f"{entry.id} deleted", EditDocuments((deletion,)), is_entry_damaged=True)
    has_frozen_words = record.config.append_only == "text" and entry.key.is_numbered and not entry.is_retracted
    title_start = source.text.find(entry.title[:8] or "\0", entry.heading.start, entry.span.end)
    if has_frozen_words and title_start >= 0:
        insertion = Edit(path, title_start, title_start, "Planted ")
        yield Fault(f"{entry.id} reworded", EditDocuments((insertion,)), is_entry_damaged=True)


RULE = Rule(
    checks=[
        Check(
            name="append-only",
            run=check,
            faults=_build_faults,
            needs=(FactKind.BASE,),
            is_in_use=lambda record: bool(_find_last_frozen_entry(record)) and record.config.append_only != "off",
            should_run_on_draft=never,
        ),
    ],
    is_lasting=False,  # `history` lists deletions and rewordings among its events instead.
)
