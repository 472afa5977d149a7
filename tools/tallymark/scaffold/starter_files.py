"""What `init` writes: the files that a repository lacks, and the parts that its files lack."""

import hashlib
import os
import re
from collections.abc import Iterator

from tallymark.edit.changes import Change, appended, edited
from tallymark.model.document import Source
from tallymark.model.errors import Refusal
from tallymark.model.findings import Edit, Place
from tallymark.model.paths import BUNDLE, DOOR, DOOR_SIGNATURE, SETTINGS, WORKFLOW
from tallymark.model.rows import Pin, Stated
from tallymark.model.version import __version__
from tallymark.parse import files
from tallymark.parse.config import read_config
from tallymark.parse.selection import AGENTS, LEDGER, RESEARCH, SOURCES
from tallymark.scaffold import bundle
from tallymark.scaffold.existing_record import in_flow, with_items
from tallymark.scaffold.templates import template
from tallymark.session.session import Snapshot


class Starter:
    """It only works the changes out, so one that is refused leaves every file as it was."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot, self._record, self._root = snapshot, snapshot.record, snapshot.repository.root.resolve()
        self._pins = [pin for pin in self._record.pins if pin.where.text.lstrip("./") == BUNDLE and pin.sha256.text]
        self.origins = [] if self._record.origins == (LEDGER,) else list(self._record.origins)
        door = self._read(DOOR)[1]
        self.checker = DOOR if door is None or DOOR_SIGNATURE in door else BUNDLE

    def changes(self, upgrade: bool) -> list[Change]:
        """An upgrade touches only the bundle and its pin, unless there is neither."""
        if upgrade and (self._pins or self._read(BUNDLE)[1] is not None):
            return list(self._bundle(upgrade))
        if empty := next(
            (found for found, blinds in self._record.problems if "entries" in blinds and found.status == "fail"), None
        ):
            raise Refusal(empty.message, empty.hint, empty.place)
        ledger = self._new(LEDGER, "how to write an entry") if not self.origins else []
        return [
            *ledger,
            *self._claim(),
            *self._new(RESEARCH, "for what was looked into"),
            *self._settings(),
            *self._new(DOOR, "runs the checker, with nothing installed", "check_agents.py"),
            *self._new(WORKFLOW, "runs it on GitHub"),
            *self._bundle(upgrade),
        ]

    def _read(self, name: str) -> tuple[str, bytes | None]:
        """The file that a name stands for, which may be behind a symlink, and its bytes if it is there."""
        path = (self._root / name).resolve()
        if not path.is_relative_to(self._root) or ".git" in path.relative_to(self._root).parts:
            raise Refusal(f"{name} leads out of the repository", "put the file itself there", Place(name))
        tree, inside = self._snapshot.tree, path.relative_to(self._root).as_posix()
        if tree.is_submodule(module := tree.resolve(inside) or ""):
            raise Refusal(f"{name} would be inside the submodule {module}", "move the submodule, and run init again")
        if tree.is_plain(inside) and not path.exists():
            raise Refusal(f"{name} is tracked, but not checked out", "run `git sparse-checkout disable` first")
        if os.path.lexists(path) and not path.is_file():
            raise Refusal(f"{name} is not a file", "move it away, and run init again", Place(name))
        folder = next(parent for parent in path.parents if parent.exists())
        if not folder.is_dir():
            raise Refusal(f"{name} cannot be made, because {folder.name} is a file", "rename that file")
        step, there = path.relative_to(folder).parts[0], os.listdir(folder)
        # On macOS and Windows the two would be one file.
        if step not in there and (twin := next((one for one in there if one.lower() == step.lower()), None)):
            raise Refusal(f"{twin} differs from {step} only in letter case", f"run `git mv {twin} {step}`")
        return inside, path.read_bytes() if path.exists() else None

    def _new(self, name: str, what: str, source: str | None = None) -> Iterator[Change]:
        path, before = self._read(name)
        if before is None:
            text = template(source or f"{os.path.basename(name)}.template", checker=self.checker)
            yield Change(path, None, text.encode(), what)

    def _settings(self) -> Iterator[Change]:
        """A record that was found is named, so that a LEDGER.md or another folder cannot take its place."""
        path, before = self._read(SETTINGS)
        origins, named = list(map(in_flow, self.origins)), read_config(self._snapshot.tree).entries
        if before is None:
            line = f"entries: [{', '.join(origins)}]" if origins else f"# entries: [{LEDGER}]"
            yield Change(path, None, template(f"{SETTINGS}.template", entries=f"{line:29}").encode(), "the settings")
        elif origins and not named:
            yield Change(path, before, with_items(before, "entries", origins), "where the entries are")
        elif named and named.keys() != self._snapshot.config.entries.keys():
            raise Refusal(
                f"{SETTINGS} names other entries", "change `entries` there, or leave out --entries", Place(SETTINGS)
            )

    def _gaining(self, name: str, part: str, what: str) -> Change:
        path, before = self._read(name)
        if before is None:
            return Change(path, None, appended(template(f"{name}.template").encode(), part), what)
        if refusal := files.bad_bytes(path, before):
            raise refusal
        if damage := next(files.damage(files.document_of(path, before)), None):
            raise Refusal(damage.message, damage.hint, damage.place)
        return Change(path, before, appended(before, part), what)

    def _free_id(self, series: str) -> str:
        last = self._record.highest.get(series)
        return f"{series}-{(last.key.number if last else 0) + 1:02}"

    def _claim(self) -> Iterator[Change]:
        record = self._record
        if self._read(AGENTS)[1] is None or not (record.claims or record.invariants):
            count = sum(not entry.retracted for entry in record.entries)
            level = "###" if record.sections else "##"  # A SECTIONS line lists the ## headings.
            values = {"level": level, "id": self._free_id("DRV"), "count": str(count), "checker": self.checker}
            yield self._gaining(
                AGENTS, template("claims.template", **values), "a first claim, which counts the entries"
            )

    def _bundle(self, upgrade: bool) -> Iterator[Change]:
        path, before = self._read(BUNDLE)
        version = None if before is None else bundle.version_of(before)
        if upgrade and version and _release(version) > _release(__version__):
            raise Refusal(f"{BUNDLE} is version {version}, and this is only {__version__}", "upgrade tallymark first")
        after = before
        if upgrade or after is None:
            after, version = bundle.build(), __version__
        digest = hashlib.sha256(after).hexdigest()
        stale = [pin for pin in self._pins if pin.sha256.text.lower().removeprefix("sha256:") != digest]
        if version is None or (stale and not upgrade):
            problem = "is not the bundle that is pinned" if version else "is no bundle of tallymark"
            message = (
                f"{BUNDLE} {problem}" if before is not None else f"{BUNDLE} is missing, and another bundle is pinned"
            )
            raise Refusal(message, "restore it from git, or run `tallymark init --upgrade`")
        if after != before:
            yield Change(path, before, after, f"the checker, version {version}, with its dependencies")
        if not self._pins:
            self._refuse_a_broken_pin()
            heading = "PINS" if self._read(SOURCES)[1] is None else "The checker"
            part = template("pin.template", heading=heading, id=self._free_id("PIN"), version=version, digest=digest)
            yield self._gaining(SOURCES, part, "the checker's pin")
        yield from self._repinned(stale, version, digest)

    def _refuse_a_broken_pin(self) -> None:
        for finding, _ in self._record.problems:
            document = self._record.documents.get(finding.path or "")
            if document and finding.line and BUNDLE in document.source.lines[finding.line - 1]:
                raise Refusal(finding.message, finding.hint, finding.place)

    def _repinned(self, pins: list[Pin], version: str, digest: str) -> Iterator[Change]:
        cells = [pair for pin in pins for pair in ((pin.version, version), (pin.sha256, digest))]
        for path in dict.fromkeys(cell.place.path for cell, _ in cells):
            before = self._snapshot.tree.read(path)
            source = Source(path, files.strict_text(path, before) + "\n")
            edits = (_rewritten(source, cell, new) for cell, new in cells if cell.place.path == path)
            yield Change(path, before, edited(before, edits), "the checker's pin")


def _rewritten(source: Source, cell: Stated, new: str) -> Edit:
    start = source.offset(cell.place)
    if (at := source.text.find(cell.text, start, source.line_end(start))) < 0:
        raise Refusal(f"`{cell.text}` is not written plainly here", f"write `{new}` in its place", cell.place)
    return Edit(source.path, at, at + len(cell.text), new)


def _release(version: str) -> list[int]:
    return [int(number) for number in re.findall("[0-9]+", version)[:3]]
