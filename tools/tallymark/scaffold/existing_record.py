"""Finding the failures that an existing record has today, and accepting them in tallymark.yaml."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime

from tallymark.edit.changes import FileChange, apply_edits
from tallymark.edit.draft import Draft
from tallymark.edit.draft_checks import find_failures, find_findings_to_fix
from tallymark.facts.gather import gather_facts
from tallymark.model.errors import CheckError
from tallymark.model.findings import Finding
from tallymark.model.options import NetworkMode
from tallymark.model.paths import CONFIG_PATH
from tallymark.model.record import Record
from tallymark.model.rules import STALE_RULES
from tallymark.rules.accepted_findings import can_be_accepted, is_removable_item
from tallymark.rules.loader import find_needed_facts, list_lasting_checks
from tallymark.rules.runner import run_rules
from tallymark.scaffold.settings_edits import format_yaml_flow_value, prepend_setting_items
from tallymark.session.snapshots import open_snapshots
from tallymark.util.secret_detectors import mask_secrets
from tallymark.util.text import format_count


def find_existing_failures(draft: Draft) -> list[Finding]:
    """Return the draft's failures that will still be there after the next commit."""
    return find_failures(draft.snapshot, list_lasting_checks())


def find_statement_findings(draft: Draft) -> list[Finding]:
    """Return the findings of the `stale-*` rules for the draft."""
    facts = gather_facts(draft.snapshot, find_needed_facts(draft.record, STALE_RULES))
    return [finding for finding in run_rules(draft.record, facts, STALE_RULES) if finding.rule in STALE_RULES]


def accept_existing_failures(
    draft: Draft, changes: list[FileChange], *, offline: bool, is_trusted: bool
) -> list[FileChange]:
    """Return the changes, with today's failures accepted in the settings.

    This is the only part of `init` that runs the record's commands or uses the network.
    """
    network: NetworkMode = "offline" if offline else "default"
    options = draft.snapshots.session.options._replace(
        entries=(), command_mode=None, is_trusted=is_trusted, network=network
    )
    with open_snapshots(draft.snapshots.repository.root, options) as snapshots:
        changed_draft = Draft(snapshots)
        changed_draft.set_files({change.path: change.after for change in changes})
        findings = find_findings_to_fix(changed_draft.snapshot, list_lasting_checks())
        # Of what `append-only` finds, only the loss of an entry in an earlier commit lasts. Its `about` is that commit.
        findings += (failure for failure in find_failures(changed_draft.snapshot, ["append-only"]) if failure.about)
        tree = changed_draft.snapshot.tree
        # An upgrade writes no starter files, so there may be no settings yet.
        settings_path = tree.require_tracked_file(CONFIG_PATH) if CONFIG_PATH in tree.files else CONFIG_PATH
        settings = _accept_in_settings(changed_draft.record, changed_draft.read_file(settings_path) or b"", findings)
    if not findings:
        return changes

    default_change = FileChange(settings_path, before=draft.read_file(settings_path), after=b"")
    planned_change = next((change for change in changes if change.path == settings_path), default_change)
    accepted_count = len([finding for finding in findings if finding.status == "fail"])
    description = f"accepts {format_count(accepted_count, 'failure')}"
    if planned_change.description:
        description = f"{planned_change.description}; {description}"
    other_changes = [change for change in changes if change.path != settings_path]
    return [*other_changes, planned_change._replace(after=settings, description=description)]


def _accept_in_settings(record: Record, settings: bytes, findings: Sequence[Finding]) -> bytes:
    """Return the settings without their unused `accept` items, and with new items for the failures."""
    settings = apply_edits(settings, (finding.edits[0] for finding in findings if is_removable_item(finding)))
    failures = [finding for finding in findings if finding.status == "fail"]
    for failure in failures:
        if not can_be_accepted(record, failure) or failure.path in (None, CONFIG_PATH):
            message = f"this cannot be accepted, so nothing was written: {failure.message}"
            raise CheckError(message, failure.hint, failure.place)
    if not failures:
        return settings
    return prepend_setting_items(settings, "accept", _format_accept_items(failures))


def _format_accept_items(failures: Sequence[Finding]) -> list[str]:
    """Return `accept` items for the failures. Each is as narrow as it can be, so that it hides no later failure."""
    reason = f"known on {datetime.now().astimezone().date()}"
    ordered = sorted(failures, key=lambda failure: (failure.rule, failure.path or "", failure.line or 0))
    counts = Counter((failure.rule, failure.id, failure.path, failure.about) for failure in ordered)
    items = []
    for (rule, item_id, path, about), count in counts.items():
        # An id follows its entry when the file is renamed. The id of a `reference` failure names no entry.
        needs_path = not item_id or rule == "reference"
        fields = {"rule": rule, "id": item_id, "path": path if needs_path else None, "about": mask_secrets(about or "")}
        pairs = [f"{key}: {format_yaml_flow_value(value)}" for key, value in fields.items() if value]
        pairs += [f"times: {count}", f"reason: {reason}"]
        items.append("{" + ", ".join(pairs) + "}")
    return items
