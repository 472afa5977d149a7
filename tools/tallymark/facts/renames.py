"""Follow renames for links, imports and frozen text. The history is opened only when there is a path to follow."""

from collections.abc import Collection
from functools import cached_property
from typing import TYPE_CHECKING

from tallymark.session.snapshots import Snapshot

if TYPE_CHECKING:
    from tallymark.facts.statements.context import StatementContext
    from tallymark.facts.statements.history import StatementHistory


class RenameFinder:
    """Follows renames up to one snapshot. It holds the history that all the facts of a run share."""

    def __init__(self, snapshot: Snapshot, history: "StatementHistory | None" = None) -> None:
        self._snapshot = snapshot
        self._history = history

    def open_history(self) -> "StatementHistory":
        """Return the shared history, which the first call opens."""
        from tallymark.facts.statements.history import StatementHistory

        self._history = self._history or StatementHistory(self._snapshot.session)
        return self._history

    def save_history(self) -> None:
        """Store what later runs can reuse, if the history was opened."""
        if self._history:
            self._history.save(self._snapshot.tree)

    @cached_property
    def _context(self) -> "StatementContext":
        from tallymark.facts.statements.context import StatementContext

        return StatementContext(self._snapshot, (), self.open_history())

    def find_new_paths(self, paths: Collection[str]) -> dict[str, str]:
        """Return the present path of each of these missing files or folders that was renamed."""
        if not paths:
            return {}
        from tallymark.facts.statements.renames import follow_renames

        new_paths = follow_renames(self._context, [path + suffix for path in paths for suffix in ("/", "")])
        return {path.rstrip("/"): new_path.rstrip("/") for path, new_path in new_paths.items()}

    def find_past_existence(self, paths: Collection[str]) -> dict[str, bool]:
        """Tell of each missing file or folder whether it was once tracked. It is left out if the clone cannot tell."""
        if not paths:
            return {}
        from tallymark.facts.statements.renames import find_past_existence

        answers = find_past_existence(self._context, [path + suffix for path in paths for suffix in ("/", "")])
        removed = {path.rstrip("/"): True for path, did_exist in answers.items() if did_exist}
        return {path: False for path in paths if path in answers} | removed

    def match_renamed_words(self, document: str, removed: Collection[str], added: Collection[str]) -> dict[str, str]:
        """Return the present path for each removed word that names a renamed path, and for its added successor."""
        if not removed or not added:
            return {}
        from tallymark.facts.statements.renames import match_renamed_words

        return match_renamed_words(self._context, document, removed, added)
