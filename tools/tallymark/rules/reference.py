"""The `reference` rule checks that each id of a known series that a document mentions exists, and is the one meant."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import count

from tallymark.model.entries import Entry
from tallymark.model.facts import FactKind, Facts
from tallymark.model.faults import AppendText, EditDocuments, Fault
from tallymark.model.findings import Edit, Finding
from tallymark.model.ids import ADR_SERIES, SLUG_SERIES, IdKey, format_id_like, parse_id
from tallymark.model.record import IdMention, Record
from tallymark.model.renumbering import OutdatedMention
from tallymark.model.rule_definitions import Check, Rule
from tallymark.rules.link_conflicts import report_link_conflict
from tallymark.rules.number_gaps import are_proposals
from tallymark.util.text import MAX_GUESSES, format_did_you_mean, format_list

# Further above a series' last number than this, `E501` or `D3000` is more likely a code than an id.
_MAX_PLAUSIBLE_LEAD = 50


def check(record: Record, facts: Facts) -> Iterator[Finding]:
    """Report each mention of an id that does not exist and is not said to be retired, once for each line.

    Report also each link whose text and target name different entries.
    """
    yield from (report_link_conflict("reference", conflict) for conflict in record.link_conflicts)
    reported = _find_ids_reported_by_other_rules(record)
    keys_retired_by_entries = _find_keys_retired_by_entries(record)
    mentions_by_outside_path: dict[str, list[IdMention]] = {}
    has_proposals = cache(partial(_has_proposals, record))
    for mention in record.mentions:
        key = mention.key
        if key in record.items_by_key or key in record.unread_keys or mention.is_retired:
            continue
        if key in facts.retired_keys and mention.place.path in record.entry_files:
            continue
        if key in keys_retired_by_entries and mention.place.path in record.entry_files:
            continue
        if mention in facts.early_mentions:  # It was written before the series began, so it may mean something else.
            mention = mention._replace(is_certain=False)
        if key.is_numbered and key < record.last_item_by_series[key.series].key and has_proposals(key.series):
            mention = mention._replace(is_certain=False)  # That proposal may be open still, or abandoned.
        line_and_key = (mention.place.path, mention.place.line, key)
        if line_and_key in reported:
            continue
        reported.add(line_and_key)
        if key.is_slug:
            yield _report_unknown_slug(record, mention)
        elif mention.outside_path:
            mentions_by_outside_path.setdefault(mention.outside_path, []).append(mention)
        else:
            yield _report_unknown_id(record, mention)
    yield from (_report_outside_ids(path, mentions) for path, mentions in mentions_by_outside_path.items())
    yield from map(_report_outdated_mention, facts.outdated_mentions)


def _has_proposals(record: Record, series: str) -> bool:
    files = [entry for entry in record.entries if entry.key.series == series and entry.form == "file"]
    return bool(files) and are_proposals(record, files)


def _report_outdated_mention(mention: OutdatedMention) -> Finding:
    """Return a finding for an id that was renumbered. Once it is pushed this is a note, since no reader can see it."""
    old_id, new_id = mention.old_id, mention.new_id
    verb = "names" if mention.is_certain else "may name"
    remedy = "run `tallymark reconcile`" if mention.is_rewritable else f"write {new_id}"
    return Finding(
        rule="reference",
        status="fail" if mention.is_certain and not mention.is_pushed else "note",
        message=f"this line was written before {old_id} was renumbered to {new_id}, so it now {verb} someone else's",
        place=mention.place,
        id=old_id,
        hint=f"{remedy}; if it does mean today's {old_id}, reword the line",
    )


def _find_ids_reported_by_other_rules(record: Record) -> set[tuple[str, int | None, IdKey]]:
    """Return the path, line and key of each id that `supersede` or `format` covers, since one finding is enough."""
    reported = {
        (end.place.path, end.place.line, parse_id(end.other_id)) for end in record.relation_ends if end.kind == "stated"
    }
    for problem in record.problems:
        finding = problem.finding
        if finding.path and finding.id:
            reported.add((finding.path, finding.line, parse_id(finding.id)))
    return reported


def _find_keys_retired_by_entries(record: Record) -> set[IdKey]:
    """Return the ids that every entry may mention, because one entry says that they were retired.

    This applies only under `append-only: text`, where an older entry cannot be reworded to say so itself.
    """
    if record.config.append_only != "text":
        return set()
    return {
        mention.key for mention in record.mentions if mention.is_retired and mention.place.path in record.entry_files
    }


def _report_unknown_id(record: Record, mention: IdMention) -> Finding:
    """Return a failure for a mention of an unknown id, or a note if the text may not mean an id of this record."""
    id = mention.id
    place = mention.place
    last_item = record.last_item_by_series[mention.key.series]
    is_implausible = bool(mention.key.letter) or mention.key.number > last_item.key.number + _MAX_PLAUSIBLE_LEAD
    source = record.documents[place.path].source
    if place.path in record.entry_files and source.lines[(place.line or 1) - 1].startswith("#"):
        hint = f"if this heading is meant as the entry, start it with {id}; else correct the id"
    elif id.isalnum() and is_implausible:
        hint = f"correct the id; if it means something else, put it in backticks, as `{id}`"
    else:
        hint = f"correct the id or write {id}; if it is gone on purpose, say here that it was retired"
    # Other projects have ADRs too, and other documents use codes that look like ids.
    may_be_foreign = mention.key.series == ADR_SERIES or place.path not in record.record_files
    is_uncertain = not mention.is_certain or (is_implausible and may_be_foreign)
    message = f"{id} is mentioned, but no entry or row has that id"
    if mention.key > last_item.key:
        message += f"; the series ends at {last_item.id}"
    return Finding(
        rule="reference",
        status="note" if is_uncertain else "fail",
        message=message,
        place=place,
        id=id,
        hint=hint,
        missing_id=format_id_like(last_item.id, mention.key.number) + mention.key.letter,
        link_target=mention.link_target,
    )


def _report_outside_ids(path: str, mentions: Sequence[IdMention]) -> Finding:
    """Return one note for the mentions of ids that only a file outside the record has, such as an archive."""
    first, *others = mentions
    ids = {mention.key: mention.id for mention in mentions}
    return Finding(
        rule="reference",
        status="note",
        message=f"the record lacks {format_list(ids.values())}, which only {path} has",
        place=first.place,
        id=first.id,
        hint="if that file is a part of the record, name it under `entries`",
        related=tuple(mention.place for mention in others),
        link_target=None if others else first.link_target,
    )


def _report_unknown_slug(record: Record, mention: IdMention) -> Finding:
    slugs = (entry.id for entry in record.entries if entry.key.is_slug)
    suggestion = format_did_you_mean(mention.id, slugs) if len(record.mentions) <= MAX_GUESSES else ""
    return Finding(
        rule="reference",
        status="fail",
        message=f"{mention.id} is linked to, but no entry or file has that name{suggestion}",
        place=mention.place,
        id=mention.id,
        hint="correct the name, write that entry, or take away the brackets",
        missing_id=mention.id,
    )


def _build_faults(record: Record) -> Iterator[Fault]:
    """Yield a mention of the id after the last of a series. A series of entries is preferred to one of rows."""
    last_items = list(record.last_item_by_series.values())
    if not last_items:
        if any(entry.key.is_slug for entry in record.entries):
            yield Fault("a link to a note that does not exist", _append_to_entry(record, "[[planted-and-missing]]"))
        return
    last_item = next((item for item in last_items if isinstance(item, Entry)), last_items[0])
    mentioned_keys = {mention.key for mention in record.mentions}  # These may be planned, or in an archive.
    numbers = count(last_item.key.number + 1)
    number = next(number for number in numbers if IdKey(last_item.key.series, number) not in mentioned_keys)
    is_adr = last_item.key.series == ADR_SERIES
    unused_id = f"{ADR_SERIES}-{number}" if is_adr else format_id_like(last_item.id, number)
    yield Fault(f"a mention of {unused_id}, which does not exist", AppendText(f"Recorded as {unused_id}."))


def _append_to_entry(record: Record, text: str) -> EditDocuments:
    """Return the change that adds a paragraph to the last entry that is known by a slug."""
    entry = next(entry for entry in reversed(record.entries) if entry.key.is_slug)
    return EditDocuments((Edit(entry.place.path, entry.span.end, entry.span.end, f"\n{text}\n\n"),))


RULE = Rule(
    checks=[
        Check(
            name="reference",
            run=check,
            faults=_build_faults,
            needs=(FactKind.OUTDATED_MENTIONS, FactKind.RETIRED_IDS, FactKind.EARLY_MENTIONS),
            is_in_use=lambda record: bool(record.last_item_by_series) or SLUG_SERIES in record.entry_series,
        ),
    ],
)
