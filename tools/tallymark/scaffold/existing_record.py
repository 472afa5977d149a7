"""What `init` adds to tallymark.yaml for a record that exists: where it is, and the failures that it has today."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from datetime import datetime

from tallymark.edit.changes import FileChange, append_block, apply_edits
from tallymark.edit.draft import Draft
from tallymark.edit.draft_checks import find_failures
from tallymark.model.document import SourceText
from tallymark.model.errors import CheckError
from tallymark.model.findings import Edit, Finding, Place
from tallymark.model.options import NetworkMode
from tallymark.model.paths import CONFIG_PATH
from tallymark.model.record import Record
from tallymark.parse.files import decode_text
from tallymark.parse.yaml_text import read_yaml
from tallymark.rules.accepted_findings import can_be_accepted
from tallymark.rules.loader import list_lasting_checks
from tallymark.session.snapshots import open_snapshots
from tallymark.util.secret_detectors import mask_secrets
from tallymark.util.text import format_count

# What these two find is about one commit, and is gone with the next.


def format_yaml_flow_value(text: str) -> str:
    """As a value between YAML's brackets."""
    return (
        text
        if re.fullmatch(r"[\w.][\w ./-]*(?<! )", text) and text != "null"
        else json.dumps(text, ensure_ascii=not text.isprintable())
    )


def find_existing_failures(draft: Draft) -> list[Finding]:
    return find_failures(draft.snapshot, list_lasting_checks())


def accept_existing_failures(
    draft: Draft, changes: list[FileChange], *, offline: bool, is_trusted: bool
) -> list[FileChange]:
    """The changes, with today's failures in the settings. Only this part of `init` runs commands, and fetches."""
    network: NetworkMode = "offline" if offline else "default"
    options = draft.snapshots.session.options._replace(
        entries=(), command_mode=None, is_trusted=is_trusted, network=network
    )
    with open_snapshots(draft.snapshots.repository.root, options) as snapshots:
        trusting = Draft(snapshots)
        trusting.set_files({change.path: change.after for change in changes})
        found, path = find_existing_failures(trusting), trusting.snapshot.tree.require_tracked_file(CONFIG_PATH)
        after = _accepting(trusting.record, trusting.read_file(path) or b"", found)
    old = next((change for change in changes if change.path == path), FileChange(path, draft.read_file(path), b""))
    what = f"accepts {format_count(sum(one.path != CONFIG_PATH for one in found), 'failure')}"
    new = old._replace(after=after, description=f"{old.description}; {what}".lstrip("; "))
    return [*(change for change in changes if change.path != path), new] if found else changes


def _accepting(record: Record, settings: bytes, found: Sequence[Finding]) -> bytes:
    """Each item is as narrow as it can be, so that it hides no later fault."""
    outlived = [one for one in found if one.path == CONFIG_PATH and one.edits]
    settings = apply_edits(settings, (one.edits[0] for one in outlived))
    found = [one for one in found if one not in outlived]
    for one in found:
        if not can_be_accepted(record, one) or one.path in (None, CONFIG_PATH):
            raise CheckError(f"this cannot be accepted, so nothing was written: {one.message}", one.hint, one.place)
    reason = f"known on {datetime.now().astimezone().date()}"
    ordered = sorted(found, key=lambda one: (one.rule, one.path or "", one.line or 0))
    items = []
    for (rule, id, path, about), times in Counter((one.rule, one.id, one.path, one.about) for one in ordered).items():
        # An id stays with its entry when the file is renamed, unless it is the id that is missing.
        said = {
            "rule": rule,
            "id": id,
            "path": path if not id or rule == "reference" else None,
            "about": mask_secrets(about or ""),
        }
        pairs = [f"{key}: {format_yaml_flow_value(text)}" for key, text in said.items() if text]
        items.append(f"{{{', '.join(pairs)}, times: {times}, reason: {reason}}}")
    return prepend_setting_items(settings, "accept", items) if items else settings


def prepend_setting_items(settings: bytes, key: str, items: Sequence[str]) -> bytes:
    """The list under a key gains these, ahead of those that it has."""
    source = SourceText(CONFIG_PATH, decode_text(settings) + "\n")
    pairs = read_yaml(source).value
    if not isinstance(pairs, dict) or key not in pairs:
        is_set_in = isinstance(pairs, dict) and any(
            source.to_place(pair.key_span.start).column != 1 for pair in pairs.values()
        )
        if is_set_in or re.search(r"(?m)^\.\.\.|^\{\}|\S\n---\s*\Z", source.text):
            raise CheckError(
                f"`{key}` cannot be added to {CONFIG_PATH} as it is written",
                f"start each key at the left margin, or add `{key}: []` yourself",
                Place(CONFIG_PATH),
            )
        return append_block(settings, "".join([f"{key}:\n", *(f"  - {item}\n" for item in items)]))
    label, (value, (start, end)) = pairs[key]
    if value in ("", "~", "null", []):
        start, end = source.text.index(":", label.end) + 1, source.text.index("]", start) + 1 if value == [] else end
        line_end = source.find_line_end(max(start, end))
        edit = Edit(
            CONFIG_PATH,
            start,
            line_end,
            source.text[max(start, end) : line_end] + "".join(f"\n  - {item}" for item in items),
        )
    elif source.text[start] == "[":
        edit = Edit(CONFIG_PATH, start + 1, start + 1, "".join(f"{item},\n  " for item in items))
    elif isinstance(value, list):
        first = source.find_line_start(value[0].span.start)
        indent = source.text[first : value[0].span.start].partition("-")[0]
        edit = Edit(CONFIG_PATH, first, first, "".join(f"{indent}- {item}\n" for item in items))
    else:
        raise CheckError(f"`{key}` is no list", "put its value between [ and ]", source.to_place(start))
    return apply_edits(settings, [edit])
