"""What `init` adds to tallymark.yaml for a record that exists: where it is, and the failures that it has today."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from datetime import datetime

from tallymark.edit.changes import Change, appended, edited
from tallymark.edit.draft import Draft
from tallymark.edit.draft_checks import failures
from tallymark.model.document import Source
from tallymark.model.errors import Refusal
from tallymark.model.findings import Edit, Finding, Place
from tallymark.model.options import Network
from tallymark.model.paths import SETTINGS
from tallymark.model.record import Record
from tallymark.model.rules import RULES, checks_of
from tallymark.parse.files import text_of
from tallymark.parse.yaml_text import read_yaml
from tallymark.rules.accepted_findings import can_be_accepted
from tallymark.session.session import open_session
from tallymark.util.secret_detectors import masked
from tallymark.util.text import counted

# What these two find is about one commit, and is gone with the next.
_LASTING = checks_of(rule for rule in RULES if rule not in ("published", "append-only"))


def in_flow(text: str) -> str:
    """As a value between YAML's brackets."""
    return (
        text
        if re.fullmatch(r"[\w.][\w ./-]*(?<! )", text) and text != "null"
        else json.dumps(text, ensure_ascii=not text.isprintable())
    )


def failing(draft: Draft) -> list[Finding]:
    return failures(draft.snapshot, _LASTING)


def with_accepted(draft: Draft, changes: list[Change], *, offline: bool, is_trusted: bool) -> list[Change]:
    """The changes, with today's failures in the settings. Only this part of `init` runs commands, and fetches."""
    network: Network = "offline" if offline else "default"
    options = draft.session.options._replace(entries=(), commands=None, is_trusted=is_trusted, network=network)
    with open_session(draft.session.repository.root, options) as session:
        trusting = Draft(session)
        trusting.put({change.path: change.after for change in changes})
        found, path = failing(trusting), trusting.snapshot.tree.locate(SETTINGS)
        after = _accepting(trusting.record, trusting.read(path) or b"", found)
    old = next((change for change in changes if change.path == path), Change(path, draft.read(path), b""))
    what = f"accepts {counted(sum(one.path != SETTINGS for one in found), 'failure')}"
    new = old._replace(after=after, what=f"{old.what}; {what}".lstrip("; "))
    return [*(change for change in changes if change.path != path), new] if found else changes


def _accepting(record: Record, settings: bytes, found: Sequence[Finding]) -> bytes:
    """Each item is as narrow as it can be, so that it hides no later fault."""
    outlived = [one for one in found if one.path == SETTINGS and one.edits]
    settings = edited(settings, (one.edits[0] for one in outlived))
    found = [one for one in found if one not in outlived]
    for one in found:
        if not can_be_accepted(record, one) or one.path in (None, SETTINGS):
            raise Refusal(f"this cannot be accepted, so nothing was written: {one.message}", one.hint, one.place)
    reason = f"known on {datetime.now().astimezone().date()}"
    ordered = sorted(found, key=lambda one: (one.rule, one.path or "", one.line or 0))
    items = []
    for (rule, id, path, about), times in Counter((one.rule, one.id, one.path, one.about) for one in ordered).items():
        # An id stays with its entry when the file is renamed, unless it is the id that is missing.
        said = {
            "rule": rule,
            "id": id,
            "path": path if not id or rule == "reference" else None,
            "about": masked(about or ""),
        }
        pairs = [f"{key}: {in_flow(text)}" for key, text in said.items() if text]
        items.append(f"{{{', '.join(pairs)}, times: {times}, reason: {reason}}}")
    return with_items(settings, "accept", items) if items else settings


def with_items(settings: bytes, key: str, items: Sequence[str]) -> bytes:
    """The list under a key gains these, ahead of those that it has."""
    source = Source(SETTINGS, text_of(settings) + "\n")
    pairs = read_yaml(source).value
    if not isinstance(pairs, dict) or key not in pairs:
        is_set_in = isinstance(pairs, dict) and any(source.place(pair.key.start).column != 1 for pair in pairs.values())
        if is_set_in or re.search(r"(?m)^\.\.\.|^\{\}|\S\n---\s*\Z", source.text):
            raise Refusal(
                f"`{key}` cannot be added to {SETTINGS} as it is written",
                f"start each key at the left margin, or add `{key}: []` yourself",
                Place(SETTINGS),
            )
        return appended(settings, "".join([f"{key}:\n", *(f"  - {item}\n" for item in items)]))
    label, (value, (start, end)) = pairs[key]
    if value in ("", "~", "null", []):
        start, end = source.text.index(":", label.end) + 1, source.text.index("]", start) + 1 if value == [] else end
        line_end = source.line_end(max(start, end))
        edit = Edit(
            SETTINGS,
            start,
            line_end,
            source.text[max(start, end) : line_end] + "".join(f"\n  - {item}" for item in items),
        )
    elif source.text[start] == "[":
        edit = Edit(SETTINGS, start + 1, start + 1, "".join(f"{item},\n  " for item in items))
    elif isinstance(value, list):
        first = source.line_start(value[0].span.start)
        indent = source.text[first : value[0].span.start].partition("-")[0]
        edit = Edit(SETTINGS, first, first, "".join(f"{indent}- {item}\n" for item in items))
    else:
        raise Refusal(f"`{key}` is no list", "put its value between [ and ]", source.place(start))
    return edited(settings, [edit])
