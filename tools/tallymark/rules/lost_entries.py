"""Word the findings of the `append-only` rule about a frozen entry that was deleted or changed."""

from collections.abc import Sequence
from dataclasses import replace

from tallymark.model.findings import Finding, Place
from tallymark.model.ids import ADR_SERIES
from tallymark.model.losses import EntryLoss, LastingLoss
from tallymark.util.text import format_list, shorten

_MAX_SEPARATE_NOTES = 5


def report_loss(loss: EntryLoss, old_commit: str) -> Finding:
    """Return the finding for a loss. `old_commit` is the short hash of a commit that has the entry as it was."""
    finding = _describe_loss(loss, old_commit)
    if not loss.old_entry.key.is_slug:
        return finding
    # An entry that is known only by its title or its file's name may be pruned, retitled and reworded.
    message = finding.message.replace("and it is gone", "and it is gone or has another name")
    hint = f"if that was not meant, copy it back from `git show {old_commit}:{loss.old_entry.place.path}`"
    return replace(finding, status="note", message=message, hint=hint)


def _describe_loss(loss: EntryLoss, old_commit: str) -> Finding:
    old_entry = loss.old_entry
    entry = loss.new_entry or old_entry
    heading = shorten(old_entry.heading.text or old_entry.id)
    copy_hint = f"copy it back from `git show {old_commit}:{old_entry.place.path}`"
    amend_hint = f"correct it with `tallymark new {entry.key.series} TITLE --amends {entry.id}`"
    if loss.kind == "deleted":
        name = f"{ADR_SERIES}-{entry.id}" if entry.id.isdigit() else entry.id  # A bare number names nothing.
        message = f"the published commit {old_commit} has `{heading}`, and it is gone"
        hint = f"{copy_hint} and, if it is wrong, mark it RETRACTED; or say in a new entry that {name} is retired"
    elif loss.kind == "replaced":
        message = f"the published commit {old_commit} has `{heading}`, and another entry has taken its id"
        hint = f"give this entry a new id, and {copy_hint}"
    elif loss.kind == "reopened":
        message = f"it is frozen in {old_commit}, and has been made a draft again, whose words could change"
        hint = f"put its status back, and {amend_hint}"
    else:
        old_words = _quote_words(loss.old_words)
        new_words = _quote_words(loss.new_words)
        message = f"its published words have changed: where {old_commit} has {old_words}, this has {new_words}"
        hint = f"put them back, and {amend_hint}"
    place = loss.place or Place(old_entry.place.path)
    finding = Finding(rule="append-only", status="fail", message=message, place=place, id=entry.id, hint=hint)
    if loss.kind == "reworded":
        return replace(finding, expected=loss.old_words, actual=loss.new_words)
    return finding


def report_lasting_losses(losses: Sequence[LastingLoss]) -> list[Finding]:
    """Return the findings for the losses that earlier commits caused. Many pruned entries share one note."""
    pruned = [lasting for lasting in losses if lasting.loss.old_entry.key.is_slug]
    if len(pruned) <= _MAX_SEPARATE_NOTES:
        return list(map(_report_lasting_loss, losses))
    old_entries = [lasting.loss.old_entry for lasting in pruned]
    ids = format_list((entry.id for entry in old_entries), max_items=4)
    note = Finding(
        rule="append-only",
        status="note",
        message=f"earlier commits deleted, renamed or reworded {len(pruned)} entries with no number or date: {ids}",
        place=Place(old_entries[0].place.path),
        hint="`tallymark history` lists them",
    )
    return [*(_report_lasting_loss(lasting) for lasting in losses if not lasting.loss.old_entry.key.is_slug), note]


def _report_lasting_loss(lasting: LastingLoss) -> Finding:
    """Return the finding for a loss that an earlier commit caused. One that is not pushed yet can be squashed away."""
    commit = lasting.commit[:7]
    finding = report_loss(lasting.loss, lasting.parent[:7])
    if lasting.is_parent_published or finding.status == "note":
        return replace(finding, message=f"{finding.message} (since {commit})", about=commit)
    message = f"{commit} changes an entry of an earlier commit that is pushed with it, which a reader would fail"
    hint = f"squash {commit} and the commit that adds {finding.id} into one, as with `git rebase --interactive`"
    return replace(finding, message=message, hint=hint)


def _quote_words(words: str) -> str:
    return f"`{words}`" if words else "nothing"
