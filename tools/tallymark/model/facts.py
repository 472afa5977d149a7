"""What the world says about a record. Rules judge from these and from the record alone."""

from collections.abc import Mapping
from datetime import date
from enum import Enum, auto
from typing import Literal, NamedTuple

from tallymark.model.config import AppendOnlyMode
from tallymark.model.entries import Entry
from tallymark.model.errors import CheckError
from tallymark.model.findings import Place
from tallymark.model.ids import IdKey
from tallymark.model.receipts import PublishedReceipts, ReceiptIndex
from tallymark.model.record import HashMention, LinkReference, Record
from tallymark.model.repositories import CitedRepository
from tallymark.model.rows import CitationRow, Pin, RowCommand


class CommandOutput(NamedTuple):
    """What a command that did not break printed.

    `answered` is false when a non-zero exit code was not just the "no" of grep, test or their like.
    `warning` is what it said on stderr, although no call was seen to fail. `behind` is for a command that read a
    HEAD which lacks uncommitted changes.

    `text` may be shown. If a secret was masked in it, `unmasked` has what was printed.
    """

    text: str
    exit_code: int = 0
    is_answer: bool = True
    warning: str = ""
    has_stale_head: bool = False
    unmasked_text: str | None = None

    @property
    def raw_text(self) -> str:
        """What was printed, secrets and all. It is only for comparing."""
        return self.unmasked_text or self.text


class FailedCallError(CheckError):
    """A call in a command failed. `output` is what the command gave all the same."""

    def __init__(self, message: str, hint: str, output: CommandOutput) -> None:
        super().__init__(message, hint)
        self.output = output


class CommandTimeoutError(CheckError):
    """A command was ended at its time limit."""


CommandOutcome = CommandOutput | CheckError


class LinkTarget(NamedTuple):
    """What a relative link leads to. `anchors` is None where anchors cannot be known, and `lines` for a folder.

    It is `generated` where only a site that is built from the files has it.
    """

    path: str
    exists: bool = True
    anchor: str = ""
    anchors: frozenset[str] | None = None
    line_count: int | None = None
    similar_path: str | None = None
    is_untracked: bool = False
    is_generated: bool = False


CommitState = Literal["found", "topic", "unpushed", "ambiguous", "missing"]


class CommitLookup(NamedTuple):
    """Where a hash stands. For a missing one, what else is known of it.

    `local` is the type of the object that only this clone has, `elsewhere` another repository that has the
    commit, and `twin` a published commit with the same subject.
    """

    state: CommitState
    commits: tuple[str, ...] = ()
    subject: str | None = None
    local_object_type: str | None = None
    other_repository: str | None = None
    same_subject_commit: str | None = None


class Citation(NamedTuple):
    """One commit, in all of its spellings. `home` is a refusal where its repository's name means nothing."""

    repository: CitedRepository | CheckError
    mentions: tuple[HashMention, ...]
    rows: tuple[CitationRow, ...]

    @property
    def occurrences(self) -> list[HashMention | CitationRow]:
        return [*self.mentions, *self.rows]


class CitationSet(NamedTuple):
    """The citations, and the hex strings that were not taken for any."""

    citations: tuple[Citation, ...] = ()
    ignored_hashes: tuple[HashMention, ...] = ()


class VersionDeclaration(NamedTuple):
    """What a file says of a source's version. An `alternative` is one of several of which any may apply."""

    text: str
    is_satisfied: bool
    line: int | None = None
    is_alternative: bool = False
    commit: str | None = None


class PinLookup(NamedTuple):
    """What was seen where a pin points. Each part is None where the pin does not ask for it."""

    declarations: tuple[VersionDeclaration, ...] | None = None
    page_text: str | None = None
    matched_versions: tuple[str, ...] | None = None
    sha256: str | None = None
    tags: Mapping[str, str] | None = None
    newer_tag: str | None = None


class PublicationState(NamedTuple):
    """`absent` says why `--online` did not find the commit on a remote. `unfilled` are submodules with no files."""

    commit: str | None = None
    uncommitted: tuple[str, ...] = ()
    untracked: tuple[str, ...] = ()
    has_remote: bool = False
    is_pushed: bool = False
    remote_error: CheckError | None = None
    empty_submodules: tuple[str, ...] = ()


class Base(NamedTuple):
    """What is frozen. `record` is the base's, and is left out where no record file has changed since.

    `upstream` is the record of the default branch, where that has moved on. `rewritten` is for a base that is no
    ancestor. `doubts` say what could not be compared. `replaceable` are the hashes that are dead in the base or
    cited now, `restored` the entries that have got earlier words back, and `redacted` those that have only
    lost what `disclosure` finds. `next` is the base that a reader will
    have once this commit is pushed, where that is another. `dropped` are the entries that a merge lost from its parent
    which is not the base.
    """

    commit: str | None = None
    record: Record | None = None
    mode: AppendOnlyMode = "off"
    upstream: Record | None = None
    is_history_rewritten: bool = False
    comparison_errors: tuple[CheckError, ...] = ()
    replaceable_hashes: frozenset[str] = frozenset()
    restored_keys: frozenset[IdKey] = frozenset()
    redacted_keys: frozenset[IdKey] = frozenset()
    dropped_entries: tuple[Entry, ...] = ()
    base_after_push: "Base | None" = None

    def is_taken_upstream(self, key: IdKey) -> bool:
        """Whether the default branch has taken this id since the base."""
        return bool(
            self.record and self.upstream and key in self.upstream.items_by_key and key not in self.record.items_by_key
        )


class LocatedLeak(NamedTuple):
    """What a detector found. `mark` is a few digits of its digest, which tell it from another and do not give it."""

    name: str
    place: Place
    short_digest: str
    entry_id: str | None = None

    @property
    def about(self) -> str:
        """What an item of `accept` calls it: its name without the article, and its mark."""
        return f"{self.name.partition(' ')[2]} {self.short_digest}"


class LeakSearchResult(NamedTuple):
    """`gaps` say what could not be searched."""

    leaks: tuple[LocatedLeak, ...] = ()
    errors: tuple[CheckError, ...] = ()


class FactKind(Enum):
    """A fact that is gathered only if a check asks for it. Each comment names the field of Facts that it fills."""

    CLAIM_OUTCOMES = auto()  # command_outcomes, for every claim
    MARKED_CLAIM_OUTCOMES = auto()  # command_outcomes, for the claims that a marker names
    INVARIANT_OUTCOMES = auto()  # command_outcomes, for every invariant
    LINK_TARGETS = auto()  # link_targets
    EXTERNAL_LINKS = auto()  # external_link_results, if the run is online
    CITATIONS = auto()  # citation_set
    CITED_COMMITS = auto()  # commit_lookups, and citation_set
    FILE_AND_TAG_PINS = auto()  # pin_lookups
    PAGE_PINS = auto()  # pin_lookups
    PUBLICATION = auto()  # publication
    BASE = auto()  # base
    UPSTREAM_IDS = auto()  # as much of base as `is_taken_upstream` reads
    LEAKS = auto()  # leak_searches, in the scope that tallymark.yaml sets, unless that is off
    WIDEST_LEAKS = auto()  # leak_searches, in the scope of --secrets
    RECEIPTS = auto()  # receipts
    FROZEN_RECEIPTS = auto()  # frozen_receipts, frozen_receipts_after_push, and base


class Facts(NamedTuple):
    """`answers` has None for an external link that is good, and lacks those that were not opened.

    `confirmed` are the rows whose new value the user has vouched for, even if it is 0 or no number.
    """

    command_outcomes: Mapping[RowCommand, CommandOutcome] = {}
    has_run_shell: bool = False
    link_targets: Mapping[LinkReference, LinkTarget] = {}
    external_link_results: Mapping[str, CheckError | None] = {}
    citation_set: CitationSet = CitationSet()
    commit_lookups: Mapping[tuple[CitedRepository, str], CommitLookup | CheckError] = {}
    pin_lookups: Mapping[Pin, PinLookup | CheckError] = {}
    publication: PublicationState = PublicationState()
    base: Base = Base()
    leak_searches: Mapping[FactKind, LeakSearchResult] = {}
    receipts: ReceiptIndex = ReceiptIndex()
    frozen_receipts: PublishedReceipts | None = None
    frozen_receipts_after_push: PublishedReceipts | None = None
    today: date = date.min
    is_shallow: bool = False
    confirmed_keys: frozenset[IdKey] = frozenset()
