"""What `init` writes: the files that a repository lacks, and the parts that its files lack."""

import hashlib
import os
import re
from collections.abc import Iterator

from tallymark.edit.changes import FileChange, append_block, apply_edits
from tallymark.model.document import SourceText
from tallymark.model.errors import CheckError
from tallymark.model.findings import Edit, Place
from tallymark.model.paths import BUNDLE_PATH, CHECK_SCRIPT, CHECK_SCRIPT_SIGNATURE, CONFIG_PATH, WORKFLOW_PATH
from tallymark.model.rows import LocatedText, Pin
from tallymark.model.version import __version__
from tallymark.parse import files
from tallymark.parse.config import read_config
from tallymark.parse.selection import AGENTS_FILE, LEDGER_FILE, RESEARCH_FILE, SOURCES_FILE
from tallymark.scaffold import bundle
from tallymark.scaffold.existing_record import format_yaml_flow_value, prepend_setting_items
from tallymark.scaffold.templates import render_template
from tallymark.session.snapshots import Snapshot


class StarterFilePlanner:
    """It only works the changes out, so one that is refused leaves every file as it was."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot, self._record, self._root = snapshot, snapshot.record, snapshot.repository.root.resolve()
        self._pins = [
            pin for pin in self._record.pins if pin.where.text.lstrip("./") == BUNDLE_PATH and pin.sha256.text
        ]
        self.entry_paths = [] if self._record.entry_sources == (LEDGER_FILE,) else list(self._record.entry_sources)
        door = self._read(CHECK_SCRIPT)[1]
        self.checker_path = CHECK_SCRIPT if door is None or CHECK_SCRIPT_SIGNATURE in door else BUNDLE_PATH

    def plan_changes(self, upgrade: bool) -> list[FileChange]:
        """An upgrade touches only the bundle and its pin, unless there is neither."""
        if upgrade and (self._pins or self._read(BUNDLE_PATH)[1] is not None):
            return list(self._bundle(upgrade))
        if empty := next(
            (found for found, blinds in self._record.problems if "entries" in blinds and found.status == "fail"), None
        ):
            raise CheckError(empty.message, empty.hint, empty.place)
        ledger = self._new(LEDGER_FILE, "how to write an entry") if not self.entry_paths else []
        return [
            *ledger,
            *self._claim(),
            *self._new(RESEARCH_FILE, "for what was looked into"),
            *self._settings(),
            *self._new(CHECK_SCRIPT, "runs the checker, with nothing installed", "check_agents.py"),
            *self._new(WORKFLOW_PATH, "runs it on GitHub"),
            *self._bundle(upgrade),
        ]

    def _read(self, name: str) -> tuple[str, bytes | None]:
        """The file that a name stands for, which may be behind a symlink, and its bytes if it is there."""
        path = (self._root / name).resolve()
        if not path.is_relative_to(self._root) or ".git" in path.relative_to(self._root).parts:
            raise CheckError(f"{name} leads out of the repository", "put the file itself there", Place(name))
        tree, inside = self._snapshot.tree, path.relative_to(self._root).as_posix()
        if tree.is_submodule(module := tree.resolve_symlinks(inside) or ""):
            raise CheckError(f"{name} would be inside the submodule {module}", "move the submodule, and run init again")
        if tree.is_regular_file(inside) and not path.exists():
            raise CheckError(f"{name} is tracked, but not checked out", "run `git sparse-checkout disable` first")
        if os.path.lexists(path) and not path.is_file():
            raise CheckError(f"{name} is not a file", "move it away, and run init again", Place(name))
        folder = next(parent for parent in path.parents if parent.exists())
        if not folder.is_dir():
            raise CheckError(f"{name} cannot be made, because {folder.name} is a file", "rename that file")
        step, there = path.relative_to(folder).parts[0], os.listdir(folder)
        # On macOS and Windows the two would be one file.
        if step not in there and (twin := next((one for one in there if one.lower() == step.lower()), None)):
            raise CheckError(f"{twin} differs from {step} only in letter case", f"run `git mv {twin} {step}`")
        return inside, path.read_bytes() if path.exists() else None

    def _new(self, name: str, what: str, source: str | None = None) -> Iterator[FileChange]:
        path, before = self._read(name)
        if before is None:
            text = render_template(source or f"{os.path.basename(name)}.template", checker=self.checker_path)
            yield FileChange(path, None, text.encode(), what)

    def _settings(self) -> Iterator[FileChange]:
        """A record that was found is named, so that a LEDGER.md or another folder cannot take its place."""
        path, before = self._read(CONFIG_PATH)
        origins, named = list(map(format_yaml_flow_value, self.entry_paths)), read_config(self._snapshot.tree).entries
        if before is None:
            line = f"entries: [{', '.join(origins)}]" if origins else f"# entries: [{LEDGER_FILE}]"
            yield FileChange(
                path, None, render_template(f"{CONFIG_PATH}.template", entries=f"{line:29}").encode(), "the settings"
            )
        elif origins and not named:
            yield FileChange(path, before, prepend_setting_items(before, "entries", origins), "where the entries are")
        elif named and named.keys() != self._snapshot.config.entries.keys():
            raise CheckError(
                f"{CONFIG_PATH} names other entries",
                "change `entries` there, or leave out --entries",
                Place(CONFIG_PATH),
            )

    def _gaining(self, name: str, part: str, what: str) -> FileChange:
        path, before = self._read(name)
        if before is None:
            return FileChange(path, None, append_block(render_template(f"{name}.template").encode(), part), what)
        if refusal := files.find_encoding_error(path, before):
            raise refusal
        if damage := next(files.find_markdown_errors(files.parse_document(path, before)), None):
            raise CheckError(damage.message, damage.hint, damage.place)
        return FileChange(path, before, append_block(before, part), what)

    def _free_id(self, series: str) -> str:
        last = self._record.last_item_by_series.get(series)
        return f"{series}-{(last.key.number if last else 0) + 1:02}"

    def _claim(self) -> Iterator[FileChange]:
        record = self._record
        if self._read(AGENTS_FILE)[1] is None or not (record.claims or record.invariants):
            count = sum(not entry.is_retracted for entry in record.entries)
            level = "###" if record.sections_lines else "##"  # A SECTIONS line lists the ## headings.
            values = {"level": level, "id": self._free_id("DRV"), "count": str(count), "checker": self.checker_path}
            yield self._gaining(
                AGENTS_FILE, render_template("claims.template", **values), "a first claim, which counts the entries"
            )

    def _bundle(self, upgrade: bool) -> Iterator[FileChange]:
        path, before = self._read(BUNDLE_PATH)
        version = None if before is None else bundle.read_bundle_version(before)
        if upgrade and version and _release(version) > _release(__version__):
            raise CheckError(
                f"{BUNDLE_PATH} is version {version}, and this is only {__version__}", "upgrade tallymark first"
            )
        after = before
        if upgrade or after is None:
            after, version = bundle.build_bundle(), __version__
        digest = hashlib.sha256(after).hexdigest()
        stale = [pin for pin in self._pins if pin.sha256.text.lower().removeprefix("sha256:") != digest]
        if version is None or (stale and not upgrade):
            problem = "is not the bundle that is pinned" if version else "is no bundle of tallymark"
            message = (
                f"{BUNDLE_PATH} {problem}"
                if before is not None
                else f"{BUNDLE_PATH} is missing, and another bundle is pinned"
            )
            raise CheckError(message, "restore it from git, or run `tallymark init --upgrade`")
        if after != before:
            yield FileChange(path, before, after, f"the checker, version {version}, with its dependencies")
        if not self._pins:
            self._refuse_a_broken_pin()
            heading = "PINS" if self._read(SOURCES_FILE)[1] is None else "The checker"
            part = render_template(
                "pin.template", heading=heading, id=self._free_id("PIN"), version=version, digest=digest
            )
            yield self._gaining(SOURCES_FILE, part, "the checker's pin")
        yield from self._repinned(stale, version, digest)

    def _refuse_a_broken_pin(self) -> None:
        for finding, _ in self._record.problems:
            document = self._record.documents.get(finding.path or "")
            if document and finding.line and BUNDLE_PATH in document.source.lines[finding.line - 1]:
                raise CheckError(finding.message, finding.hint, finding.place)

    def _repinned(self, pins: list[Pin], version: str, digest: str) -> Iterator[FileChange]:
        cells = [pair for pin in pins for pair in ((pin.version, version), (pin.sha256, digest))]
        for path in dict.fromkeys(cell.place.path for cell, _ in cells):
            before = self._snapshot.tree.read(path)
            source = SourceText(path, files.decode_text_strictly(path, before) + "\n")
            edits = (_rewritten(source, cell, new) for cell, new in cells if cell.place.path == path)
            yield FileChange(path, before, apply_edits(before, edits), "the checker's pin")


def _rewritten(source: SourceText, cell: LocatedText, new: str) -> Edit:
    start = source.to_offset(cell.place)
    if (at := source.text.find(cell.text, start, source.find_line_end(start))) < 0:
        raise CheckError(f"`{cell.text}` is not written plainly here", f"write `{new}` in its place", cell.place)
    return Edit(source.path, at, at + len(cell.text), new)


def _release(version: str) -> list[int]:
    return [int(number) for number in re.findall("[0-9]+", version)[:3]]
