"""Load old commits one after another, keeping only the last parsed version of each file in memory."""

from collections.abc import Callable

from tallymark.git.tree import Tree
from tallymark.model.config import Config
from tallymark.model.document import Document
from tallymark.parse.files import parse_document
from tallymark.session.snapshots import Snapshot, SnapshotStore


class OldSnapshotLoader:
    """Creates snapshots of old commits that share the documents which did not change between them."""

    def __init__(self, snapshots: SnapshotStore) -> None:
        self._snapshots = snapshots
        self._last_versions: dict[str, tuple[bytes, Document]] = {}

    def load(self, commit: str, config: Config | None = None) -> Snapshot:
        """Return the snapshot of a commit. It is read with `config` in place of its own settings, if that is given."""
        snapshot = _OldSnapshot(self._snapshots, commit, self._parse)
        if config:
            snapshot.config = config
        return snapshot

    def _parse(self, path: str, data: bytes) -> Document:
        if path not in self._last_versions or self._last_versions[path][0] != data:
            self._last_versions[path] = (data, parse_document(path, data))
        return self._last_versions[path][1]


class _OldSnapshot(Snapshot):
    def __init__(self, snapshots: SnapshotStore, commit: str, parse: Callable[[str, bytes], Document]) -> None:
        super().__init__(snapshots, commit, Tree.from_commit(snapshots.repository, commit))
        self._parse = parse

    @property
    def parse(self) -> Callable[[str, bytes], Document]:
        """The loader's parser."""
        return self._parse
