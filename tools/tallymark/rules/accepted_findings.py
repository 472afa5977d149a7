"""`accept`: a known finding becomes a skip, and an item may not outlive its finding."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from tallymark.model.config import Accepted
from tallymark.model.facts import Facts
from tallymark.model.findings import Finding
from tallymark.model.ids import key_of_typed
from tallymark.model.record import Record
from tallymark.model.rules import RULES
from tallymark.rules.fix_hints import offering
from tallymark.util.globs import Glob
from tallymark.util.secret_detectors import IDENTIFIERS, masked
from tallymark.util.text import counted


def can_be_accepted(record: Record, finding: Finding) -> bool:
    """Not a record that is empty, nor damage that would hide every later fault behind it."""
    if finding.rule == "format":
        return finding.line is not None and finding not in record.hiding
    return finding.rule not in ("error", "published")


class Acceptance:
    def __init__(self, record: Record) -> None:
        self._record, self._judged, self._used = record, dict[Finding, Finding](), Counter[Accepted]()
        self._items: defaultdict[tuple[object, ...], list[tuple[Accepted, Glob | None]]] = defaultdict(list)
        for item in record.config.accept:
            glob = Glob(item.path) if item.path and item.path not in record.documents else None
            self._items[item.rule, item.id and key_of_typed(item.id), None if glob else item.path].append((item, glob))

    def _covering(self, finding: Finding) -> Iterator[Accepted]:
        """A check that was not confirmed may not know what it would be about."""
        is_open = finding.about is None and finding.status != "fail"
        abouts = (None, finding.about, masked(finding.about or ""))
        for key in {finding.id and key_of_typed(finding.id), None}:
            for path in {finding.path, None}:
                for item, glob in self._items.get((finding.rule, key, path), ()):
                    if (not glob or glob.matches(finding.path or "")) and (is_open or item.about in abouts):
                        yield item

    def of(self, finding: Finding) -> Finding:
        if not self._items or finding.status == "note" or not can_be_accepted(self._record, finding):
            return finding
        if finding not in self._judged:
            items = sorted(self._covering(finding), key=lambda item: item.place)
            free = [item for item in items if item.times is None or self._used[item] < item.times]
            self._used.update(free)
            self._judged[finding] = finding
            if free and finding.status != "skip":
                message = f"{finding.message} (accepted: {free[0].reason})"
                self._judged[finding] = replace(
                    finding, status="skip", message=message, hint=None, related=(), edits=(), accepted=True
                )
            elif items and not free:
                message = (
                    f"{finding.message}; `accept` covers only {items[0].times} like it, and any may be the new one"
                )
                self._judged[finding] = replace(finding, message=message, related=(items[0].place,))
        return self._judged[finding]

    def outlived(self, facts: Facts, ran: Collection[str], findings: Iterable[Finding]) -> Iterator[Finding]:
        """Only a rule that ran in full shows that a finding is gone."""
        record = self._record
        open_ids = {
            key_of_typed(one.id)
            for one in findings
            if one.id and one.status in ("pending", "skip") and one.rule == "claim"
        }
        for item in record.config.accept if not record.damage else ():
            used = self._used[item]
            if used >= (item.times or 1) or not set(RULES[item.rule]) <= set(ran):
                continue
            if item.rule == "marker" and open_ids and (not item.id or key_of_typed(item.id) in open_ids):
                continue
            message = f"`accept` has {item}, and {'only ' + counted(used, 'finding') if used else 'nothing'} matches it"
            finding = Finding(item.rule, "fail", message, item.place, item.id, "take it out, or correct its id or path")
            if used:
                yield replace(finding, status="note", hint=f"write `times: {used}`, so that it hides no new one")
            elif item.rule == "disclosure" and "secrets" not in ran and _may_be_wider(record, item):
                yield replace(finding, status="note", hint="take it out, unless --secrets shows it")
            elif (
                item.rule == "append-only"
                or (item.rule, item.about) in (("seal", "row"), ("receipt", "deleted"))
                or _may_be_external(record, facts, item)
            ):
                yield replace(finding, status="note", hint="take it out, unless another base or --online shows it")
            else:
                yield offering(record, finding, filter(None, [item.removal]), "to take it out")


def _may_be_external(record: Record, facts: Facts, item: Accepted) -> bool:
    unopened = (link for link in record.external_links if item.rule == "link" and link.target not in facts.answers)
    glob = Glob(item.path or "**")
    return any(item.about in (None, link.target) and glob.matches(link.place.path) for link in unopened)


def _may_be_wider(record: Record, item: Accepted) -> bool:
    """Whether it may be for a file or a kind of text that only --secrets looks for."""
    is_identifier = any((item.about or "").startswith(one.name.partition(" ")[2]) for one in IDENTIFIERS)
    return is_identifier or (item.path is not None and item.path not in record.documents)
