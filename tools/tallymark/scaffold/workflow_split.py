"""Splitting the workflow of an earlier release, which also had the weekly run, into the two that `init` writes now."""

from collections.abc import Iterator

from tallymark.edit.changes import FileChange, detect_line_ending
from tallymark.git.merges import merge_files
from tallymark.model.errors import CheckError
from tallymark.model.findings import Place
from tallymark.model.paths import BUNDLE_PATH, CHECK_SCRIPT, WEEKLY_WORKFLOW_PATH, WORKFLOW_PATH
from tallymark.scaffold.target_files import read_target_file
from tallymark.scaffold.templates import render_template
from tallymark.session.snapshots import Snapshot
from tallymark.util.regexes import lazy_regex

# Matches "  schedule:" at the start of a line.
_SCHEDULE_TRIGGER = lazy_regex(r"(?m)^ +schedule:")
# Matches "  push:" or "  pull_request:" at the start of a line.
_CHANGE_TRIGGER = lazy_regex(r"(?m)^ +(?:push|pull_request):")


def has_combined_workflow(snapshot: Snapshot) -> bool:
    """Tell whether the workflow runs on a schedule as well as on changes."""
    if not snapshot.tree.is_regular_file(WORKFLOW_PATH):
        return False
    text = snapshot.tree.read(WORKFLOW_PATH).decode(errors="replace")
    return bool(_SCHEDULE_TRIGGER.search(text) and _CHANGE_TRIGGER.search(text))


def plan_workflow_split(snapshot: Snapshot) -> Iterator[FileChange]:
    """Yield the changes that give the weekly run its own workflow. The user's edits are carried into both."""
    if not has_combined_workflow(snapshot):
        return
    path, combined = read_target_file(snapshot, WORKFLOW_PATH)
    after = _merge_edits(snapshot, combined or b"", "tallymark.yml.template")
    yield FileChange(path, combined, after, description="runs on pushes and pull requests, with no schedule")
    weekly_path, weekly = read_target_file(snapshot, WEEKLY_WORKFLOW_PATH)
    if weekly is None:
        after = _merge_edits(snapshot, combined or b"", "tallymark-weekly.yml.template")
        yield FileChange(weekly_path, before=None, after=after, description="the weekly run")


def _merge_edits(snapshot: Snapshot, combined: bytes, template: str) -> bytes:
    """Return a template's text with the edits that the user made to the combined workflow, or raise if they clash."""
    checker = BUNDLE_PATH if f"python {BUNDLE_PATH}".encode() in combined else CHECK_SCRIPT
    line_end = detect_line_ending(combined)
    versions = {
        "base": render_template("combined-workflow.template", checker=checker).encode(),
        "ours": combined.replace(line_end, b"\n"),
        "theirs": render_template(template, checker=checker).encode(),
    }
    paths = {name: snapshot.session.workers.scratch_folder / f"workflow-{name}" for name in versions}
    for name, text in versions.items():
        paths[name].write_bytes(text)
    merged = merge_files(snapshot.repository, **paths)
    if merged is None:
        hint = (
            f"copy it to {WEEKLY_WORKFLOW_PATH} with only `schedule` and `workflow_dispatch` under `on`, and take "
            "those two out here; or delete it, run `tallymark init`, and make your edits again"
        )
        raise CheckError(
            "you have edited lines that the split changes, so nothing was written", hint, Place(WORKFLOW_PATH)
        )
    return merged.replace(b"\n", line_end)
