"""Planning what `init` writes: the files that a repository lacks, and the sections that its files lack."""

import os
from collections.abc import Iterator

from tallymark.edit.changes import FileChange
from tallymark.model.errors import CheckError
from tallymark.model.findings import Place
from tallymark.model.paths import (
    AGENTS_FILE,
    BUNDLE_PATH,
    CHECK_SCRIPT,
    CHECK_SCRIPT_SIGNATURE,
    CONFIG_PATH,
    WEEKLY_WORKFLOW_PATH,
    WORKFLOW_PATH,
)
from tallymark.parse.config import read_config
from tallymark.parse.selection import LEDGER_FILE, RESEARCH_FILE
from tallymark.scaffold.bundle_changes import find_bundle_pins, plan_bundle_changes
from tallymark.scaffold.settings_edits import format_yaml_flow_value, prepend_setting_items
from tallymark.scaffold.target_files import format_next_id, plan_appended_section, read_target_file
from tallymark.scaffold.templates import render_template
from tallymark.scaffold.workflow_split import has_combined_workflow
from tallymark.session.snapshots import Snapshot

_SETTING_WIDTH = 29  # Padding to this width lines a setting's comment up with the others in the template.


class StarterFilePlanner:
    """Works out the changes of `init` without writing any, so that an error leaves every file as it was."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._record = snapshot.record

        # Where the record's entries are. It is empty if they are in LEDGER.md, which is the default.
        self.entry_paths: list[str] = []
        if self._record.entry_sources != (LEDGER_FILE,):
            self.entry_paths = list(self._record.entry_sources)

        # What the workflow runs. A check_agents.py that is another program is left alone.
        script = read_target_file(snapshot, CHECK_SCRIPT).content
        is_foreign_script = script is not None and CHECK_SCRIPT_SIGNATURE not in script
        self.checker_path = BUNDLE_PATH if is_foreign_script else CHECK_SCRIPT

    def plan_changes(self, upgrade: bool) -> list[FileChange]:
        """Return the changes to make. An upgrade touches only the bundle and its pin, unless there is neither."""
        if upgrade and (find_bundle_pins(self._record) or self._has_file(BUNDLE_PATH)):
            return list(plan_bundle_changes(self._snapshot, upgrade))
        self._reject_missing_entries()

        changes: list[FileChange] = []
        if not self.entry_paths:
            changes += self._plan_new_file(LEDGER_FILE, "how to write an entry")
        changes += self._plan_first_claim()
        changes += self._plan_new_file(RESEARCH_FILE, "for what was looked into")
        changes += self._plan_settings()
        changes += self._plan_new_file(CHECK_SCRIPT, "runs the checker, with nothing installed", "check_agents.py")
        changes += self._plan_new_file(WORKFLOW_PATH, "runs it on GitHub")
        if not has_combined_workflow(self._snapshot):
            changes += self._plan_new_file(WEEKLY_WORKFLOW_PATH, "runs it each Monday, with the external links")
        changes += plan_bundle_changes(self._snapshot, upgrade)
        return changes

    def _has_file(self, name: str) -> bool:
        return read_target_file(self._snapshot, name).content is not None

    def _reject_missing_entries(self) -> None:
        """Raise the first format failure which means that the record lacks some of its entries."""
        for problem in self._record.problems:
            finding = problem.finding
            if "entries" in problem.blocked_rules and finding.status == "fail":
                raise CheckError(finding.message, finding.hint, finding.place)

    def _plan_new_file(self, name: str, description: str, template: str | None = None) -> Iterator[FileChange]:
        """Yield the change that creates a file from a template, unless the file exists."""
        target = read_target_file(self._snapshot, name)
        if target.content is None:
            text = render_template(template or f"{os.path.basename(name)}.template", checker=self.checker_path)
            yield FileChange(target.path, before=None, after=text.encode(), description=description)

    def _plan_settings(self) -> Iterator[FileChange]:
        """Yield the change that creates tallymark.yaml, or adds `entries` to it.

        Entries that were found outside LEDGER.md are named there, so that a later LEDGER.md or another folder cannot
        take their place.
        """
        path, before = read_target_file(self._snapshot, CONFIG_PATH)
        entry_values = [format_yaml_flow_value(entry_path) for entry_path in self.entry_paths]
        configured_entries = read_config(self._snapshot.tree).entries
        if before is None:
            line = f"entries: [{', '.join(entry_values)}]" if entry_values else f"# entries: [{LEDGER_FILE}]"
            # Teams that keep a file for each decision go on editing those files.
            has_entry_folder = any(entry.form == "file" for entry in self._record.entries)
            mode_line = f"append-only: {'ids' if has_entry_folder else 'text'}"
            text = render_template(
                f"{CONFIG_PATH}.template",
                entries=line.ljust(_SETTING_WIDTH),
                append_only=mode_line.ljust(_SETTING_WIDTH),
            )
            yield FileChange(path, before=None, after=text.encode(), description="the settings")
        elif entry_values and not configured_entries:
            after = prepend_setting_items(before, "entries", entry_values)
            yield FileChange(path, before, after, description="where the entries are")
        elif configured_entries and configured_entries.keys() != self._snapshot.config.entries.keys():
            hint = "change `entries` there, or leave out --entries"
            raise CheckError(f"{CONFIG_PATH} names other entries", hint, Place(CONFIG_PATH))

    def _plan_first_claim(self) -> Iterator[FileChange]:
        """Yield the change that adds a claim to AGENTS.md, if it is missing or there is no claim or invariant."""
        record = self._record
        if self._has_file(AGENTS_FILE) and (record.claims or record.invariants):
            return
        active_entries = [entry for entry in record.entries if not entry.is_retracted]
        section = render_template(
            "claims.template",
            level="###" if record.sections_lines else "##",  # A SECTIONS line lists the ## headings.
            id=format_next_id(record, "DRV"),
            count=str(len(active_entries)),
            checker=self.checker_path,
        )
        yield plan_appended_section(self._snapshot, AGENTS_FILE, section, "a first claim, which counts the entries")
