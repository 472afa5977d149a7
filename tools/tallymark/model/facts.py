"""The facts that are gathered from outside a record: command output, commits, pinned versions and the like.

Rules read only these facts and the record. The `facts` package gathers them.
"""

from collections.abc import Mapping
from datetime import date
from enum import Enum, auto
from typing import Literal, NamedTuple

from tallymark.model.config import AppendOnlyMode
from tallymark.model.document import Document
from tallymark.model.entries import Entry
from tallymark.model.errors import CheckError
from tallymark.model.findings import Place
from tallymark.model.ids import IdKey
from tallymark.model.indexes import IncompleteIndex
from tallymark.model.links import LinkTarget
from tallymark.model.losses import LastingLoss
from tallymark.model.receipts import PublishedReceipts, ReceiptIndex
from tallymark.model.record import HashMention, IdMention, LinkReference, Record, TagMention
from tallymark.model.renumbering import OutdatedMention
from tallymark.model.repositories import CitedRepository
from tallymark.model.rows import CitationRow, Pin, RowCommand
from tallymark.model.statements import Quote, StatementFacts, StatementKind


class OutputNote(NamedTuple):
    """A reason to doubt that a command asks what its author meant."""

    message: str
    hint: str


class CommandOutput(NamedTuple):
    """The result of a command or a query that ran to its end."""

    text: str  # Its trimmed standard output, with secrets masked so that it may be shown.
    exit_code: int = 0
    is_answer: bool = True  # False if a non-zero exit code is more than the "no" of a tool such as grep or test.
    warning: str = ""  # What it printed on stderr, although no call in it was seen to fail.
    has_stale_head: bool = False  # Whether it read a HEAD that lacks the uncommitted changes.
    unmasked_text: str | None = None  # The real output, if a secret was masked in `text`.
    indent: str = ""  # The spaces that were trimmed from its first line.
    notes: tuple[OutputNote, ...] = ()

    @property
    def raw_text(self) -> str:
        """The output with its secrets unmasked. Use it only to compare, and never show it."""
        return self.unmasked_text or self.text


class FailedCallError(CheckError):
    """One of the calls in a shell command failed. `output` is what the command printed regardless."""

    def __init__(self, message: str, hint: str, output: CommandOutput) -> None:
        super().__init__(message, hint)
        self.output = output


class CommandTimeoutError(CheckError):
    """A command was ended at its time limit."""


CommandOutcome = CommandOutput | CheckError


class MissingImport(NamedTuple):
    """An `@path` in an instruction file that leads to no tracked file."""

    quote: Quote  # The path as it is written.
    paths: tuple[str, ...]  # What it may mean, from the repository's root. The likeliest is first.
    is_untracked: bool = False  # Whether it is on disk but not in git.
    new_path: str | None = None  # Set if the first of `paths` was renamed.


class ImportFacts(NamedTuple):
    """What the imports and the symlinks of the instruction files lead to."""

    found_count: int = 0  # The number of imports whose file is there.
    missing: tuple[MissingImport, ...] = ()
    broken_symlinks: Mapping[str, str] = {}  # The missing target of each, by its path.
    documents: Mapping[str, Document] = {}  # The instruction files, which need not be named as Markdown.


# `topic` means that only a branch other than the default one reaches the commit, and `ambiguous` that several commits
# start with the hash. `squashed` means that only a pull request reaches it, and that the default branch has its change.
CommitState = Literal["found", "topic", "unpushed", "ambiguous", "squashed", "missing"]


class LandedCommit(NamedTuple):
    """The commit of the default branch that took the place of a pull request's commit."""

    hash: str
    unique_length: int  # How many of its digits tell it from every other commit.
    subject: str
    clone: str  # The folder of the clone or the mirror that has it.
    is_pushed: bool


class CommitLookup(NamedTuple):
    """The result of looking up a cited hash in a repository. The last four fields help to explain a missing one."""

    state: CommitState
    commits: tuple[str, ...] = ()  # The full hashes of the commits that match.
    clone: str | None = None  # The folder of the clone or the mirror that has them.
    subject: str | None = None  # The first line of the commit's message, if that was needed.
    landed: LandedCommit | None = None  # Only for a squashed commit.
    pull_request: str | None = None  # The one that reaches the commit, such as `pull request #7`, if no branch does.
    local_object_type: str | None = None  # The git type of an object with that hash which only this clone has.
    other_repository: str | None = None  # The name of another repository that has the commit.
    same_subject_commit: str | None = None  # A published commit with the same subject, as a rebase leaves.


class FileLookup(NamedTuple):
    """What a cited commit or tag has at a cited path."""

    kind: Literal["file", "folder", "missing"]
    line_count: int | None = None  # Only for a file whose lines are cited.
    survives_squash: bool = False  # Whether the commit that landed in place of a squashed one has the same text there.


class TagLookup(NamedTuple):
    """The result of looking up a cited tag in a repository."""

    commit: str | None  # None if there is no such tag.
    clone: str | None = None  # The folder of the clone or the mirror that has it.
    other_tags: tuple[str, ...] = ()  # For a missing tag, those that the repository has.


class Citation(NamedTuple):
    """One cited commit, with every place that cites it by a hash of any length."""

    repository: CitedRepository | CheckError  # An error if the name that the record gives it cannot be resolved.
    mentions: tuple[HashMention, ...]  # In prose.
    rows: tuple[CitationRow, ...]  # In a Citations table.

    @property
    def occurrences(self) -> list[HashMention | CitationRow]:
        """The mentions, followed by the rows."""
        return [*self.mentions, *self.rows]


class CitationSet(NamedTuple):
    """All of a record's citations."""

    citations: tuple[Citation, ...] = ()
    ignored_hashes: tuple[HashMention, ...] = ()  # The hex strings that were not taken for commits.
    tags: Mapping[TagMention, CitedRepository] = {}

    @property
    def places(self) -> set[Place]:
        """Where commits are cited. A link that starts at one of these is no external link."""
        return {mention.place for citation in self.citations for mention in citation.mentions}


class CitedContents(NamedTuple):
    """What was found for the cited tags and files. A file is left out if its commit or its tag was not found."""

    tags: Mapping[TagMention, TagLookup | CheckError] = {}
    files: Mapping[HashMention | TagMention, FileLookup | CheckError] = {}


class VersionDeclaration(NamedTuple):
    """What a manifest, a lock file or a workflow declares about the version of a pin's source."""

    text: str  # The version or range, such as `>=2,<3`. Empty if it gives none.
    is_satisfied: bool  # Whether the pinned version fits it.
    path: str  # The file that has it, which the pin's file may include or inherit from.
    line: int | None = None
    is_alternative: bool = False  # Whether it is one of several declarations, of which any one may apply.
    commit: str | None = None  # The hash, if the source is taken from git by its commit.
    workspace: str = ""  # For a locked copy that is not the pin's own: the member that depends on it.
    is_override: bool = False


class PinLookup(NamedTuple):
    """What was found at the file, tag or page that a pin points to. A field that the pin does not need is None."""

    declarations: tuple[VersionDeclaration, ...] | None = None  # From a known kind of manifest.
    page_text: str | None = None  # The text of a page, if the pin has no MATCH.
    matched_versions: tuple[str, ...] | None = None  # What the pin's MATCH regex captured.
    sha256: str | None = None  # The digest of the file or page.
    tags: Mapping[str, str] | None = None  # The commit of each tag in the repository.
    newer_tag: str | None = None  # The latest release above the pinned one, if there is any.
    new_version: str | None = None  # The VERSION that `fix --pins` would leave, if a file gives one clear version.
    new_commit: str | None = None  # The commit that the file gives for that version.
    comment_line: int | None = None  # The line of what MATCH captured, if that is in a comment.

    @property
    def conflicts(self) -> list[VersionDeclaration]:
        """The declarations that rule the pinned version out. Of the alternatives, one that admits it is enough."""
        versioned = [declaration for declaration in self.declarations or () if declaration.text]
        unsatisfied = [declaration for declaration in versioned if not declaration.is_satisfied]
        if any(declaration.is_alternative and declaration.is_satisfied for declaration in versioned):
            return [declaration for declaration in unsatisfied if not declaration.is_alternative]
        return unsatisfied


class PublicationState(NamedTuple):
    """How much of what is being checked is committed and pushed."""

    commit: str | None = None  # None if the repository has no commit yet.
    uncommitted: tuple[str, ...] = ()  # The paths with uncommitted changes.
    untracked: tuple[str, ...] = ()  # The paths that git does not track.
    has_remote: bool = False
    is_pushed: bool = False
    remote_error: CheckError | None = None  # Why `--online` did not find the commit on a remote.
    submodule_errors: tuple[CheckError, ...] = ()  # For the submodules whose commits a reader may not get.
    empty_submodules: tuple[str, ...] = ()  # The paths of the submodules that are not checked out.


class Base(NamedTuple):
    """The earlier, published commit that the record is compared with, and the changes since then that are allowed."""

    commit: str | None = None  # None if there is no base.
    # The record at that commit. None if there is nothing to compare, as when it is unchanged.
    record: Record | None = None
    mode: AppendOnlyMode = "off"  # The stricter of the base's `append-only` setting and the current one.
    upstream: Record | None = None  # The record on the default branch, if that has moved on since the base.
    is_history_rewritten: bool = False  # Whether the base is not an ancestor of the checked commit.
    comparison_errors: tuple[CheckError, ...] = ()  # What could not be compared.
    # The hashes that an edit may swap: dead ones that the base cites, and those that are cited now.
    replaceable_hashes: frozenset[str] = frozenset()
    renamed_paths: Mapping[str, str] = {}  # The present path for the old and the new words that name a renamed one.
    restored_keys: frozenset[IdKey] = frozenset()  # The entries that have got an earlier wording back.
    redacted_keys: frozenset[IdKey] = frozenset()  # The entries that have lost only what `disclosure` finds.
    dropped_entries: tuple[Entry, ...] = ()  # The entries that a merge lost from a parent other than the base.
    base_after_push: "Base | None" = None  # The base that a reader will have after the push, if that differs.
    lasting_losses: tuple[LastingLoss, ...] = ()  # The entries that earlier commits lost, and that are still lost.
    # The ids that the default branch of another remote, such as a fork's upstream, has and this work has not merged.
    keys_on_other_remotes: frozenset[IdKey] = frozenset()

    def is_taken_upstream(self, key: IdKey) -> bool:
        """Tell whether the default branch has started to use this id since the base."""
        if not self.record or not self.upstream:
            return False
        return key in self.upstream.items_by_key and key not in self.record.items_by_key


class LocatedLeak(NamedTuple):
    """A leak in a file, described without the secret itself."""

    name: str  # The name of the detector, such as "a GitHub token".
    place: Place
    short_digest: str  # A few digits of the secret's digest, which identify it without revealing it.
    entry_id: str | None = None  # The entry that contains it.

    @property
    def about(self) -> str:
        """The text by which an item of `accept` names it, such as `GitHub token 3fa9c1`."""
        _article, _, noun = self.name.partition(" ")
        return f"{noun} {self.short_digest}"


class LeakSearchResult(NamedTuple):
    """The result of one search for leaks."""

    leaks: tuple[LocatedLeak, ...] = ()
    errors: tuple[CheckError, ...] = ()  # What could not be searched.


class FactKind(Enum):
    """A fact that is gathered only if a check asks for it. Each comment names the field of Facts that it fills."""

    CLAIM_OUTCOMES = auto()  # command_outcomes, for every claim
    MARKED_CLAIM_OUTCOMES = auto()  # command_outcomes, for the claims that a marker names
    INVARIANT_OUTCOMES = auto()  # command_outcomes, for every invariant
    LINK_TARGETS = auto()  # link_targets, and imports
    EXTERNAL_LINKS = auto()  # external_link_results, if the run is online
    CITATIONS = auto()  # citation_set
    CITED_COMMITS = auto()  # commit_lookups, cited_contents, and citation_set
    FILE_AND_TAG_PINS = auto()  # pin_lookups
    PAGE_PINS = auto()  # pin_lookups
    PUBLICATION = auto()  # publication
    BASE = auto()  # base
    UPSTREAM_IDS = auto()  # as much of base as tells which ids the default branches have taken
    RETIRED_IDS = auto()  # retired_keys and pruned_notes
    INCOMPLETE_INDEXES = auto()  # incomplete_indexes
    LEAKS = auto()  # leak_searches, in the scope that tallymark.yaml sets, unless that is off
    WIDEST_LEAKS = auto()  # leak_searches, in the scope of --secrets
    RECEIPTS = auto()  # receipts
    FROZEN_RECEIPTS = auto()  # frozen_receipts, frozen_receipts_after_push, and base
    OUTDATED_MENTIONS = auto()  # outdated_mentions
    EARLY_MENTIONS = auto()  # early_mentions
    INTERRUPTED_WRITE = auto()  # half_written_error
    PATH_STATEMENTS = auto()  # statements, for paths
    SYMBOL_STATEMENTS = auto()  # statements, for symbols
    COMMAND_STATEMENTS = auto()  # statements, for commands
    VERSION_STATEMENTS = auto()  # statements, for versions
    COUNT_STATEMENTS = auto()  # statements, for counts


STATEMENT_FACTS: Mapping[StatementKind, FactKind] = {
    "path": FactKind.PATH_STATEMENTS,
    "symbol": FactKind.SYMBOL_STATEMENTS,
    "command": FactKind.COMMAND_STATEMENTS,
    "version": FactKind.VERSION_STATEMENTS,
    "count": FactKind.COUNT_STATEMENTS,
}


class Facts(NamedTuple):
    """All that the rules know beyond the record. A fact that has a FactKind is empty unless a check needs it."""

    command_outcomes: Mapping[RowCommand, CommandOutcome] = {}
    has_run_shell: bool = False  # Whether any command was run in a shell. Queries need none.
    link_targets: Mapping[LinkReference, LinkTarget] = {}
    imports: ImportFacts = ImportFacts()
    # By URL: None for a link that works, or else the error. A link that was not opened is absent.
    external_link_results: Mapping[str, CheckError | None] = {}
    citation_set: CitationSet = CitationSet()
    commit_lookups: Mapping[tuple[CitedRepository, str], CommitLookup | CheckError] = {}  # By repository and hash.
    cited_contents: CitedContents = CitedContents()
    pin_lookups: Mapping[Pin, PinLookup | CheckError] = {}
    publication: PublicationState = PublicationState()
    base: Base = Base()
    retired_keys: frozenset[IdKey] = frozenset()  # The deleted entries that a newer entry names.
    # The deleted notes that another replaces. The value is an error if the clone cannot tell whether it existed.
    pruned_notes: Mapping[IdKey, CheckError | None] = {}
    incomplete_indexes: tuple[IncompleteIndex, ...] = ()
    leak_searches: Mapping[FactKind, LeakSearchResult] = {}  # Under LEAKS or WIDEST_LEAKS.
    receipts: ReceiptIndex = ReceiptIndex()
    frozen_receipts: PublishedReceipts | None = None  # The base's receipts, if they need comparing.
    frozen_receipts_after_push: PublishedReceipts | None = None  # Those of `base.base_after_push`.
    outdated_mentions: tuple[OutdatedMention, ...] = ()
    early_mentions: frozenset[IdMention] = frozenset()  # Those that were written before their series had an entry.
    half_written_error: CheckError | None = None  # Set if a killed writer has left a part of its changes.
    statements: StatementFacts = StatementFacts()
    today: date = date.min  # The day against which expiry dates are checked.
    is_shallow: bool = False  # Whether the clone lacks part of its history.
    # The rows whose new value the user has confirmed to `fix`, so that it is written even if it is 0 or not a number.
    confirmed_keys: frozenset[IdKey] = frozenset()
    should_move_pins: bool = False  # Whether this is `fix --pins`.

    @property
    def other_documents(self) -> dict[str, Document]:
        """The documents that were read for imports or statements. The record lacks those not named as Markdown."""
        return {**self.imports.documents, **self.statements.documents}
