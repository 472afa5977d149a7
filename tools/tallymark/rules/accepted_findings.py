"""`accept`: a known finding becomes a skip, and an item may not outlive its finding."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from tallymark.model.config import AcceptSetting
from tallymark.model.facts import Facts
from tallymark.model.findings import Finding
from tallymark.model.ids import parse_user_id
from tallymark.model.record import Record
from tallymark.model.rules import CHECKS_BY_RULE
from tallymark.rules.fix_hints import suggest_fix
from tallymark.util.globs import Glob
from tallymark.util.secret_detectors import IDENTIFIER_DETECTORS, mask_secrets
from tallymark.util.text import format_count


def can_be_accepted(record: Record, finding: Finding) -> bool:
    """Not a record that is empty, nor damage that would hide every later fault behind it."""
    if finding.rule == "format":
        return finding.line is not None and finding not in record.blocking_findings
    return finding.rule not in ("error", "published")


class AcceptList:
    def __init__(self, record: Record) -> None:
        self._record, self._judged, self._used = record, dict[Finding, Finding](), Counter[AcceptSetting]()
        self._items: defaultdict[tuple[object, ...], list[tuple[AcceptSetting, Glob | None]]] = defaultdict(list)
        for item in record.config.accept:
            glob = Glob(item.path) if item.path and item.path not in record.documents else None
            self._items[item.rule, item.id and parse_user_id(item.id), None if glob else item.path].append((item, glob))

    def _covering(self, finding: Finding) -> Iterator[AcceptSetting]:
        """A check that was not confirmed may not know what it would be about."""
        is_open = finding.about is None and finding.status != "fail"
        abouts = (None, finding.about, mask_secrets(finding.about or ""))
        for key in {finding.id and parse_user_id(finding.id), None}:
            for path in {finding.path, None}:
                for item, glob in self._items.get((finding.rule, key, path), ()):
                    if (not glob or glob.matches(finding.path or "")) and (is_open or item.about in abouts):
                        yield item

    def apply_to(self, finding: Finding) -> Finding:
        if not self._items or finding.status == "note" or not can_be_accepted(self._record, finding):
            return finding
        if finding not in self._judged:
            items = sorted(self._covering(finding), key=lambda item: item.place)
            free = [item for item in items if item.max_findings is None or self._used[item] < item.max_findings]
            self._used.update(free)
            self._judged[finding] = finding
            if free and finding.status != "skip":
                message = f"{finding.message} (accepted: {free[0].reason})"
                self._judged[finding] = replace(
                    finding, status="skip", message=message, hint=None, related=(), edits=(), is_accepted=True
                )
            elif items and not free:
                message = (
                    f"{finding.message}; `accept` covers only "
                    f"{items[0].max_findings} like it, and any may be the new one"
                )
                self._judged[finding] = replace(finding, message=message, related=(items[0].place,))
        return self._judged[finding]

    def report_unused_items(self, facts: Facts, ran: Collection[str], findings: Iterable[Finding]) -> Iterator[Finding]:
        """Only a rule that ran in full shows that a finding is gone."""
        record = self._record
        open_ids = {
            parse_user_id(one.id)
            for one in findings
            if one.id and one.status in ("pending", "skip") and one.rule == "claim"
        }
        for item in record.config.accept if not record.first_blocking_finding else ():
            used = self._used[item]
            if used >= (item.max_findings or 1) or not set(CHECKS_BY_RULE[item.rule]) <= set(ran):
                continue
            if item.rule == "marker" and open_ids and (not item.id or parse_user_id(item.id) in open_ids):
                continue
            message = (
                f"`accept` has {item}, and {'only ' + format_count(used, 'finding') if used else 'nothing'} matches it"
            )
            finding = Finding(
                rule=item.rule,
                status="fail",
                message=message,
                place=item.place,
                id=item.id,
                hint="take it out, or correct its id or path",
            )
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
                yield suggest_fix(record, finding, filter(None, [item.removal_edit]), "to take it out")


def _may_be_external(record: Record, facts: Facts, item: AcceptSetting) -> bool:
    unopened = (
        link for link in record.external_links if item.rule == "link" and link.target not in facts.external_link_results
    )
    glob = Glob(item.path or "**")
    return any(item.about in (None, link.target) and glob.matches(link.place.path) for link in unopened)


def _may_be_wider(record: Record, item: AcceptSetting) -> bool:
    """Whether it may be for a file or a kind of text that only --secrets looks for."""
    is_identifier = any((item.about or "").startswith(one.name.partition(" ")[2]) for one in IDENTIFIER_DETECTORS)
    return is_identifier or (item.path is not None and item.path not in record.documents)
