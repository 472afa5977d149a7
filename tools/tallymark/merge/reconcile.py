"""Turn a merge or a rebase into one record: renumber clashing ids, resolve conflicts and regenerate counts."""

from collections.abc import Collection, Container
from dataclasses import dataclass, field
from functools import partial

from tallymark.edit.draft import Draft
from tallymark.edit.draft_checks import find_failures, find_findings_to_fix, refresh_counts
from tallymark.facts.renumbering.ambiguous_mentions import find_ambiguous_mentions, find_lines_left_as_written
from tallymark.merge.false_values import FalseValueFilter
from tallymark.merge.files import merge_file
from tallymark.merge.fix_references import fix_shifted_anchors, restore_back_pointers
from tallymark.merge.guards import require_every_entry
from tallymark.merge.renumbering import renumber_versions
from tallymark.merge.unmerged import read_unmerged_files
from tallymark.model.errors import CheckError
from tallymark.model.findings import Finding, Place
from tallymark.model.ids import IdKey
from tallymark.model.paths import AGENT_FILES, VENDOR_AGENT_FILES

_UNRESOLVED_REASON = "both sides changed the same words, or a value that cannot be regenerated"


@dataclass
class ReconcileResult:
    """The reconciled draft, with what was done to it and what is left for the user."""

    draft: Draft
    renumbered_ids: list[tuple[str, str]] = field(default_factory=list)  # Each old id with its new one.
    resolved_paths: list[str] = field(default_factory=list)
    unresolved_paths: dict[str, str] = field(default_factory=dict)  # Why each of these files stays unmerged.
    ambiguous_mentions: list[Place] = field(default_factory=list)  # Old ids that may mean a renumbered entry.
    old_ids: list[str] = field(default_factory=list)  # The ids that those may be.
    stale_findings: list[Finding] = field(default_factory=list)  # Values that were not refreshed.
    duplicate_id_findings: list[Finding] = field(default_factory=list)


def reconcile(draft: Draft) -> ReconcileResult:
    """Reconcile the working tree in a copy of the draft. Nothing is written to disk.

    A value that both sides changed must stay a conflict if it cannot be regenerated. Only trying shows which values
    those are, so they take a second pass.
    """
    reconciler = _Reconciler(draft)
    result = reconciler.run(draft.copy(), contested_claims=())
    claim_findings = (finding for finding in result.stale_findings if finding.rule == "claim")
    stale_claims = {result.draft.record.find_key(finding.id, finding.path) for finding in claim_findings}
    if contested_claims := reconciler.find_contested_claims() & stale_claims:
        return reconciler.run(draft.copy(), contested_claims)
    return result


class _Reconciler:
    """Reads the conflicts and renumbers once, and then merges in one or more passes."""

    def __init__(self, draft: Draft) -> None:
        self._snapshots = draft.snapshots
        self._unmerged = read_unmerged_files(draft)
        self._renumbering = renumber_versions(draft, self._unmerged.versions, self._unmerged.conflicts)
        renumberer = self._renumbering.renumberer
        self._false_value_filter = FalseValueFilter(
            self._snapshots,
            renumbered_sides=renumberer.sides if renumberer else None,
            is_conflicted=bool(self._unmerged.conflicts or self._unmerged.skipped_paths),
        )

    def find_contested_claims(self) -> set[IdKey]:
        """Return the claims whose values the two sides changed in different ways."""
        base, ours, theirs = (
            {claim.key: (claim.value, *(block.text for block in claim.blocks)) for claim in version.record.claims}
            for version in self._renumbering.versions
        )
        return {key for key in ours.keys() & theirs.keys() if len({base.get(key), ours[key], theirs[key]}) == 3}

    def run(self, draft: Draft, contested_claims: Collection[IdKey]) -> ReconcileResult:
        """Reconcile in the draft. A value that both sides changed is recomputed, unless it is in `contested_claims`."""
        result = ReconcileResult(
            draft, renumbered_ids=self._renumbering.id_changes, unresolved_paths=dict(self._unmerged.skipped_paths)
        )
        files_with_markers = self._merge_files(result, contested_claims)
        protected_paths = result.unresolved_paths.keys()
        blocker = draft.record.first_blocking_finding
        if blocker and blocker.path not in protected_paths:
            raise CheckError(f"{blocker.message}; nothing was written", blocker.hint, blocker.place)
        if not files_with_markers:
            require_every_entry(self._renumbering.versions, draft.record)
        self._fix_references(draft, protected_paths)
        numbering_failures = find_failures(draft.snapshot, ["numbering"])
        # Only a finding about a duplicate id has related places.
        result.duplicate_id_findings = [finding for finding in numbering_failures if finding.related]
        result.stale_findings = refresh_counts(
            draft,
            refresh_all=True,
            protected_paths=protected_paths,
            filter_edits=partial(self._false_value_filter.remove_unrelated_edits, draft),
        )
        self._note_ambiguous_mentions(result)
        draft.set_files(files_with_markers)
        return result

    def _note_ambiguous_mentions(self, result: ReconcileResult) -> None:
        """Note the old ids that are left, also those which the later commits of a finished rebase have brought."""
        snapshot = result.draft.snapshot
        if renumberer := self._renumbering.renumberer:
            places = list(find_ambiguous_mentions(renumberer, snapshot))
        elif renumberer := self._renumbering.earlier_renumberer:
            places = [place for place, _ in find_lines_left_as_written(renumberer, snapshot)]
        else:
            return
        result.ambiguous_mentions = [place for place in places if place.path not in result.unresolved_paths]
        result.old_ids = [renumberer.sides.moving_record.items_by_key[key].id for key in renumberer.rewriter.new_ids]

    def _merge_files(self, result: ReconcileResult, contested_claims: Container[IdKey]) -> dict[str, bytes]:
        """Put the renumbered and merged files in the result's draft, and note there which conflicts were resolved.

        A file that still has conflicts gets our side of them for the time being, so that the record can be read. Return
        the final content of those files, with markers.
        """
        files = dict(self._renumbering.changed_files)
        files_with_markers = {}
        for path, conflicted_file in self._unmerged.conflicts.items():
            if path in self._unmerged.skipped_paths:
                continue
            merged = merge_file(
                self._snapshots,
                self._renumbering.versions,
                self._find_original_path(path),
                conflicted_file,
                is_ours_renumbered=self._renumbering.is_ours_renumbered,
                contested_claims=contested_claims,
            )
            if not merged.unresolved_count:
                result.resolved_paths.append(path)
                files[path] = merged.data
                continue
            result.unresolved_paths[path] = _UNRESOLVED_REASON
            is_improved = merged.resolved_count or path in files or merged.unresolved_count < conflicted_file.hunk_count
            if is_improved:
                files_with_markers[path] = merged.data
            else:
                files_with_markers[path] = result.draft.read_file(path) or b""
            files[path] = merged.provisional_data
        result.draft.set_files(files)
        return files_with_markers

    def _find_original_path(self, path: str) -> str:
        """Return the conflicted file that this CLAUDE.md or GEMINI.md is a copy of, or else the path itself."""
        if path not in VENDOR_AGENT_FILES:
            return path
        conflicts = self._unmerged.conflicts
        return next(other for other in AGENT_FILES if conflicts.get(other) == conflicts[path])

    def _fix_references(self, draft: Draft, protected_paths: Container[str]) -> None:
        """Fix the back pointers, anchors and citations that the merge has broken."""
        renumberer = self._renumbering.renumberer
        for find_edits in (restore_back_pointers, fix_shifted_anchors):
            edits = find_edits(renumberer, draft.record) if renumberer else ()
            draft.apply_edits(edit for edit in edits if edit.path not in protected_paths)
        draft.apply_fixes(find_findings_to_fix(draft.snapshot, ["supersede", "citation"]), protected_paths)
