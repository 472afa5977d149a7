"""Planning the changes that add or upgrade a repository's bundle, and the pin that records its version and digest."""

import hashlib
import re
from collections.abc import Iterator

from tallymark.edit.changes import FileChange, apply_edits
from tallymark.model.document import SourceText
from tallymark.model.errors import CheckError
from tallymark.model.findings import Edit
from tallymark.model.paths import BUNDLE_PATH
from tallymark.model.record import Record
from tallymark.model.rows import LocatedText, Pin
from tallymark.model.version import __version__
from tallymark.parse.files import decode_text_strictly
from tallymark.parse.selection import SOURCES_FILE
from tallymark.scaffold.bundle import build_bundle, read_bundle_version
from tallymark.scaffold.target_files import format_next_id, plan_appended_section, read_target_file
from tallymark.scaffold.templates import render_template
from tallymark.session.snapshots import Snapshot

_PIN_DESCRIPTION = "the checker's pin"
_RESTORE_HINT = "restore it from git, or run `tallymark init --upgrade`"


def find_bundle_pins(record: Record) -> list[Pin]:
    """Return the pins that give a digest for the bundle."""
    return [pin for pin in record.pins if pin.where.text.lstrip("./") == BUNDLE_PATH and pin.sha256.text]


def plan_bundle_changes(snapshot: Snapshot, upgrade: bool) -> Iterator[FileChange]:
    """Yield the changes that give the repository a bundle and a matching pin. Only an upgrade replaces either."""
    path, before = read_target_file(snapshot, BUNDLE_PATH)
    version = None if before is None else read_bundle_version(before)
    if upgrade and version and _parse_release(version) > _parse_release(__version__):
        message = f"{BUNDLE_PATH} is version {version}, and this is only {__version__}"
        raise CheckError(message, "upgrade tallymark first")
    if upgrade or before is None:
        after = build_bundle()
        version = __version__
    else:
        after = before
    if version is None:
        raise CheckError(f"{BUNDLE_PATH} is no bundle of tallymark", _RESTORE_HINT)

    digest = hashlib.sha256(after).hexdigest()
    pins = find_bundle_pins(snapshot.record)
    stale_pins = [pin for pin in pins if pin.sha256.text.lower().removeprefix("sha256:") != digest]
    if stale_pins and not upgrade:
        if before is None:
            raise CheckError(f"{BUNDLE_PATH} is missing, and another bundle is pinned", _RESTORE_HINT)
        raise CheckError(f"{BUNDLE_PATH} is not the bundle that is pinned", _RESTORE_HINT)

    if after != before:
        yield FileChange(path, before, after, description=f"the checker, version {version}, with its dependencies")
    if pins:
        yield from _plan_pin_updates(snapshot, stale_pins, version, digest)
    else:
        yield _plan_new_pin(snapshot, version, digest)


def _plan_new_pin(snapshot: Snapshot, version: str, digest: str) -> FileChange:
    _reject_unreadable_pin(snapshot.record)
    has_sources_file = read_target_file(snapshot, SOURCES_FILE).content is not None
    section = render_template(
        "pin.template",
        heading="The checker" if has_sources_file else "PINS",
        id=format_next_id(snapshot.record, "PIN"),
        version=version,
        digest=digest,
    )
    return plan_appended_section(snapshot, SOURCES_FILE, section, _PIN_DESCRIPTION)


def _reject_unreadable_pin(record: Record) -> None:
    """Raise if a line that names the bundle has a format problem, since that line may be its pin."""
    for problem in record.problems:
        finding = problem.finding
        document = record.documents.get(finding.path or "")
        if document and finding.line and BUNDLE_PATH in document.source.lines[finding.line - 1]:
            raise CheckError(finding.message, finding.hint, finding.place)


def _plan_pin_updates(snapshot: Snapshot, pins: list[Pin], version: str, digest: str) -> Iterator[FileChange]:
    """Yield a change for each file that has any of the pins, which gives them the new version and digest."""
    replacements_by_path: dict[str, list[tuple[LocatedText, str]]] = {}
    for pin in pins:
        for cell, new_text in ((pin.version, version), (pin.sha256, digest)):
            replacements_by_path.setdefault(cell.place.path, []).append((cell, new_text))
    for path, replacements in replacements_by_path.items():
        before = snapshot.tree.read(path)
        source = SourceText(path, decode_text_strictly(path, before) + "\n")
        edits = [_build_cell_edit(source, cell, new_text) for cell, new_text in replacements]
        yield FileChange(path, before, after=apply_edits(before, edits), description=_PIN_DESCRIPTION)


def _build_cell_edit(source: SourceText, cell: LocatedText, new_text: str) -> Edit:
    """Return the edit that replaces a cell's text, or raise if that text is not in the source literally."""
    cell_start = source.to_offset(cell.place)
    start = source.text.find(cell.text, cell_start, source.find_line_end(cell_start))
    if start < 0:
        raise CheckError(f"`{cell.text}` is not written plainly here", f"write `{new_text}` in its place", cell.place)
    return Edit(source.path, start, start + len(cell.text), new_text)


def _parse_release(version: str) -> list[int]:
    """Return the first three numbers of a version, such as [0, 2, 0] for `0.2.0rc1`."""
    return [int(number) for number in re.findall("[0-9]+", version)[:3]]
