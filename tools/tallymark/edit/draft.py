"""The working tree as a writer would leave it. Nothing is on disk until the whole of it is saved."""

from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from itertools import groupby
from pathlib import Path

from tallymark.edit.changes import Change, appended, apply, changed_since, edited
from tallymark.model.errors import Refusal
from tallymark.model.findings import Edit, Finding
from tallymark.model.options import Options
from tallymark.model.paths import SETTINGS
from tallymark.model.record import Record
from tallymark.parse.files import strict_text
from tallymark.session.session import Drafted, Session, open_session
from tallymark.system.locks import locked


class Draft:
    """`mended` are the findings whose edits it has taken."""

    def __init__(self, session: Session) -> None:
        self.session, self.snapshot = session, Drafted(session, {})
        self.original, self.mended = self.snapshot, list[Finding]()
        self._before: dict[str, bytes | None] = {}
        self._after: dict[str, bytes | None] = {}

    def copy(self) -> "Draft":
        other = Draft(self.session)
        other._before = self._before
        other.original = self.original
        other.put(self._after)
        return other

    def take(self, copy: "Draft") -> None:
        """Make the changes of a copy of this draft its own."""
        self._after, self.snapshot = copy._after, copy.snapshot
        self.mended += copy.mended

    @property
    def record(self) -> Record:
        return self.snapshot.record

    def read(self, path: str) -> bytes | None:
        if path not in self._before:
            tree = self.session.subject.tree
            self._before[path] = tree.read(path) if path in tree.files else None
        return self._after.get(path, self._before[path])

    def put(self, files: Mapping[str, bytes | None]) -> None:
        """None removes a file."""
        for path in files:
            self.read(path)
        self._after |= files
        self.snapshot = Drafted(self.session, self._after) if self._after else self.original

    def edited(self, version: Drafted, edits: Iterable[Edit]) -> dict[str, bytes]:
        """The files that the edits touch, as they would leave them in this version of the working tree."""
        files = {}
        for path, group in groupby(sorted(edits, key=lambda edit: edit.path), key=lambda edit: edit.path):
            if path not in version.files:
                self.require_unchanged(version.record, path)
            files[path] = edited((version.files[path] if path in version.files else self.read(path)) or b"", group)
        return files

    def require_unchanged(self, record: Record, path: str) -> None:
        """An edit's offsets hold only for the text that the record was read from."""
        text = strict_text(path, self.read(path) or b"")
        read = record.config.text if path == SETTINGS else record.documents[path].source.text
        if text.removesuffix("\n") != read.removesuffix("\n"):
            raise changed_since(path)

    def trial(self, files: Mapping[str, bytes]) -> Record:
        """The record files as they would be with these contents, which are not kept."""
        return Drafted(self.session, {**self._after, **files}).outline

    def edit(self, edits: Iterable[Edit]) -> None:
        if files := self.edited(self.snapshot, edits):
            self.put(files)

    def add_section(self, name: str, heading: str, text: str) -> None:
        """At the end of a file, which may be new. A SECTIONS line lists the ## headings, so it gains none."""
        path = self.snapshot.tree.resolve(name) or name
        level = "###" if any(line.place.path == path for line in self.record.sections) else "##"
        self.put({path: appended(self.read(path) or f"# {name}\n".encode(), f"{level} {heading}\n\n{text}")})

    def mend(self, findings: Iterable[Finding], spared: Container[str] = ()) -> set[str]:
        """Take the edits of these findings, apart from those to the `spared` files. Gives the files that they touch."""
        mendable = [found for found in findings if found.edits and not any(edit.path in spared for edit in found.edits)]
        self.edit(edit for finding in mendable for edit in finding.edits)
        self.mended += mendable
        return {edit.path for finding in mendable for edit in finding.edits}

    def require_whole(self) -> None:
        if damage := self.record.damage:
            hint = "run `tallymark reconcile`, or resolve it by hand" if "conflict" in damage.message else damage.hint
            raise Refusal(f"{damage.message}; nothing was written", hint, damage.place)

    @property
    def changes(self) -> list[Change]:
        changed = ((path, after) for path, after in sorted(self._after.items()) if after != self._before[path])
        return [Change(path, self._before[path], after or b"", removed=after is None) for path, after in changed]

    def save(self) -> None:
        apply(self.session.repository.root, self.changes)


@contextmanager
def drafting(folder: Path, options: Options, dry_run: bool) -> Iterator[Draft]:
    """One writer at a time reads and writes a working tree."""
    with open_session(folder, options._replace(as_committed=True)) as session:
        lock = session.repository.git_path("tallymark.lock")
        with nullcontext() if dry_run else locked(lock, options.watch):
            yield Draft(session)
