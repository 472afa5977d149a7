"""Apply the `accept` setting: turn known findings into skips, and report the items that match no finding."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from tallymark.model.config import AcceptSetting
from tallymark.model.facts import Facts
from tallymark.model.findings import Finding
from tallymark.model.ids import parse_user_id
from tallymark.model.paths import CONFIG_PATH
from tallymark.model.record import Record
from tallymark.model.rules import CHECKS_BY_RULE
from tallymark.rules.fix_hints import suggest_fix
from tallymark.util.globs import Glob
from tallymark.util.secret_detectors import IDENTIFIER_DETECTORS, mask_secrets
from tallymark.util.text import format_count


def can_be_accepted(record: Record, finding: Finding) -> bool:
    """Tell whether an item of `accept` may cover this finding.

    An empty record cannot be accepted. Nor can a blocking finding, because it would hide every later failure.
    """
    if finding.rule == "format":
        return finding.line is not None and finding not in record.blocking_findings
    return finding.rule not in ("error", "published")


def is_removable_item(finding: Finding) -> bool:
    """Tell whether a finding is the note for an unused item of `accept`, with the edit that takes it out."""
    return finding.status == "note" and finding.path == CONFIG_PATH and bool(finding.edits)


class AcceptList:
    """The items of a record's `accept` setting, with a count of the findings that each has covered in one run."""

    def __init__(self, record: Record) -> None:
        self._record = record
        # Remembering the results keeps a finding that is reported twice from being counted twice.
        self._results: dict[Finding, Finding] = {}
        self._use_counts: Counter[AcceptSetting] = Counter()
        # The key is (rule, id, path), with None for any id or path. A path that names no document is taken as a glob.
        self._index: defaultdict[tuple[object, ...], list[tuple[AcceptSetting, Glob | None]]] = defaultdict(list)
        for item in record.config.accept:
            id_key = item.id and parse_user_id(item.id)
            if item.path and item.path not in record.documents:
                self._index[item.rule, id_key, None].append((item, Glob(item.path)))
            else:
                self._index[item.rule, id_key, item.path].append((item, None))

    def apply_to(self, finding: Finding) -> Finding:
        """Return the finding as it should be reported, which is as a skip if an item covers it."""
        if not self._index or finding.status == "note" or not can_be_accepted(self._record, finding):
            return finding
        if finding not in self._results:
            self._results[finding] = self._apply_matching_items(finding)
        return self._results[finding]

    def _apply_matching_items(self, finding: Finding) -> Finding:
        """Count the finding against each matching item that is below its limit, and return the finding to report."""
        items = sorted(self._find_matching_items(finding), key=lambda item: item.place)
        available = [item for item in items if item.max_findings is None or self._use_counts[item] < item.max_findings]
        self._use_counts.update(available)
        if available and finding.status != "skip":
            message = f"{finding.message} (accepted: {available[0].reason})"
            return replace(finding, status="skip", message=message, hint=None, related=(), edits=(), is_accepted=True)
        if items and not available:
            limit = items[0].max_findings
            message = f"{finding.message}; `accept` covers only {limit} like it, and any may be the new one"
            return replace(finding, message=message, related=(items[0].place,))
        return finding

    def _find_matching_items(self, finding: Finding) -> Iterator[AcceptSetting]:
        """Yield the items whose rule, id, path and `about` match the finding."""
        # A check that is pending or skipped may not know what its failure would be about, so any `about` matches it.
        is_about_unknown = finding.about is None and finding.status != "fail"
        matching_abouts = (None, finding.about, mask_secrets(finding.about or ""))
        for id_key in {finding.id and parse_user_id(finding.id), None}:
            for path in {finding.path, None}:
                for item, glob in self._index.get((finding.rule, id_key, path), ()):
                    if glob and not glob.matches(finding.path or ""):
                        continue
                    if is_about_unknown or item.about in matching_abouts:
                        yield item

    def report_unused_items(
        self, facts: Facts, checks_run: Collection[str], findings: Iterable[Finding]
    ) -> Iterator[Finding]:
        """Report each item that covered no finding, or fewer than its `times`.

        An item is reported only if its rule ran in full, because nothing else shows that its finding is gone.
        """
        unconfirmed_claim_keys = {
            parse_user_id(finding.id)
            for finding in findings
            if finding.id and finding.status in ("pending", "skip") and finding.rule == "claim"
        }
        if self._record.first_blocking_finding:
            return
        for item in self._record.config.accept:
            if self._use_counts[item] >= (item.max_findings or 1):
                continue
            if not set(CHECKS_BY_RULE[item.rule]) <= set(checks_run):
                continue
            if _may_cover_undecided_statement(item, facts):
                continue
            # A marker's failure may be hidden for as long as its claim cannot be run.
            may_be_hidden = item.rule == "marker" and unconfirmed_claim_keys
            if may_be_hidden and (not item.id or parse_user_id(item.id) in unconfirmed_claim_keys):
                continue
            yield self._report_unused_item(item, facts, checks_run)

    def _report_unused_item(self, item: AcceptSetting, facts: Facts, checks_run: Collection[str]) -> Finding:
        """Return the note for an unused item, with its removal unless it is partly used or another run may use it."""
        use_count = self._use_counts[item]
        matches = f"only {format_count(use_count, 'finding')}" if use_count else "nothing"
        finding = Finding(
            rule=item.rule,
            status="note",
            message=f"`accept` has {item}, and {matches} matches it",
            place=item.place,
            id=item.id,
            hint="take it out, or correct its id or path",
        )
        if use_count:
            return replace(finding, hint=f"write `times: {use_count}`, so that it hides no new one")
        if item.rule == "disclosure" and "secrets" not in checks_run and _is_outside_default_scope(self._record, item):
            return replace(finding, hint="take it out, unless --secrets shows it")
        if _is_base_dependent(item) or _can_match_unopened_link(self._record, facts, item):
            return replace(finding, hint="take it out, unless another base or --online shows it")
        edits = [item.removal_edit] if item.removal_edit else []
        return suggest_fix(self._record, finding, edits, "to take it out")


def _may_cover_undecided_statement(item: AcceptSetting, facts: Facts) -> bool:
    """Tell whether the item is for a kind of statement that this clone lacks the history to decide."""
    results = facts.statements.results
    return any(item.rule == f"stale-{kind}" and results[kind].undecided for kind in results)


def _is_base_dependent(item: AcceptSetting) -> bool:
    """Tell whether the item is for a finding that comes from comparing the record with a base."""
    return item.rule == "append-only" or (item.rule, item.about) in (("seal", "row"), ("receipt", "deleted"))


def _can_match_unopened_link(record: Record, facts: Facts, item: AcceptSetting) -> bool:
    """Tell whether the item may be for an external link that this run did not open."""
    if item.rule != "link":
        return False
    glob = Glob(item.path or "**")
    unopened_links = (link for link in record.external_links if link.target not in facts.external_link_results)
    return any(item.about in (None, link.target) and glob.matches(link.place.path) for link in unopened_links)


def _is_outside_default_scope(record: Record, item: AcceptSetting) -> bool:
    """Tell whether the item may be for a file or a kind of text that only --secrets searches for."""
    # The `about` of a leak starts with its detector's name, without the article.
    identifier_names = tuple(detector.name.partition(" ")[2] for detector in IDENTIFIER_DETECTORS)
    if (item.about or "").startswith(identifier_names):
        return True
    return item.path is not None and item.path not in record.documents
