"""What is asked of the history about a statement that is false now, and what the history answers."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from tallymark.git.timeline import CommitSet, unite
from tallymark.model.statements import CommitSummary

if TYPE_CHECKING:
    from tallymark.facts.statements.past import Past


class Question(NamedTuple):
    """Asks when something was last true while a document said so. The answer depends on the commits alone."""

    kind: str
    document: str  # Empty if it does not matter what any document said.
    subject: Any  # What each kind needs to know, such as a path. It is made of strings, numbers and tuples.

    @property
    def cache_key(self) -> str:
        """A text that no other question has."""
        return repr(tuple(self))


class Evidence(NamedTuple):
    """The commits at which a statement was made and was true."""

    commits_by_source: Mapping[str, CommitSet]  # By what made it true, such as a file. The best source comes first.
    details: Mapping[str, Any] = {}  # What else the search found out. The values can be stored as JSON.

    @property
    def commits(self) -> CommitSet:
        """The commits at which any source made it true."""
        return unite(self.commits_by_source.values())


class Answer(NamedTuple):
    """When a statement stopped being true."""

    true_at: str
    false_since: CommitSummary | None  # None if it is still true at the last commit.
    sources: Sequence[str]  # What made it true at `true_at`.
    details: Mapping[str, Any] = {}


class HistorySearch(NamedTuple):
    """How one kind of question is answered."""

    find_evidence: Callable[["Past", Sequence[Question]], Mapping[Question, Evidence]]
    # Returns further details, such as the new name of a file. It is called only for a statement that was true.
    explain: Callable[["Past", Question, Answer], Mapping[str, Any]] | None = None
    # True if an answer's details depend on old commits too, so that recent commits alone must not give one.
    needs_full_history: bool = False
