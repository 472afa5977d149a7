"""What the world says about a record. Rules judge from these and from the record alone."""

from collections.abc import Mapping
from datetime import date
from typing import Literal, NamedTuple

from tallymark.model.config import Mode
from tallymark.model.entries import Entry
from tallymark.model.errors import Refusal
from tallymark.model.findings import Place
from tallymark.model.ids import Key
from tallymark.model.receipts import Frozen, Receipts
from tallymark.model.record import Hash, Record, Reference
from tallymark.model.repositories import Home
from tallymark.model.rows import CitationRow, Command, Pin


class Output(NamedTuple):
    """What a command that did not break printed.

    `answered` is false when a non-zero exit code was not just the "no" of grep, test or their like.
    `warning` is what it said on stderr, although no call was seen to fail. `behind` is for a command that read a
    HEAD which lacks uncommitted changes.

    `text` may be shown. If a secret was masked in it, `unmasked` has what was printed.
    """

    text: str
    exit: int = 0
    answered: bool = True
    warning: str = ""
    behind: bool = False
    unmasked: str | None = None

    @property
    def real_text(self) -> str:
        """What was printed, secrets and all. It is only for comparing."""
        return self.unmasked or self.text


class FailedCall(Refusal):
    """A call in a command failed. `output` is what the command gave all the same."""

    def __init__(self, message: str, hint: str, output: Output) -> None:
        super().__init__(message, hint)
        self.output = output


class TimedOut(Refusal):
    """A command was ended at its time limit."""


Outcome = Output | Refusal


class Target(NamedTuple):
    """What a relative link leads to. `anchors` is None where anchors cannot be known, and `lines` for a folder.

    It is `generated` where only a site that is built from the files has it.
    """

    path: str
    exists: bool = True
    anchor: str = ""
    anchors: frozenset[str] | None = None
    lines: int | None = None
    similar: str | None = None
    untracked: bool = False
    generated: bool = False


CommitState = Literal["found", "topic", "unpushed", "ambiguous", "missing"]


class Lookup(NamedTuple):
    """Where a hash stands. For a missing one, what else is known of it.

    `local` is the type of the object that only this clone has, `elsewhere` another repository that has the
    commit, and `twin` a published commit with the same subject.
    """

    state: CommitState
    commits: tuple[str, ...] = ()
    subject: str | None = None
    local: str | None = None
    elsewhere: str | None = None
    twin: str | None = None


class Citation(NamedTuple):
    """One commit, in all of its spellings. `home` is a refusal where its repository's name means nothing."""

    home: Home | Refusal
    mentions: tuple[Hash, ...]
    rows: tuple[CitationRow, ...]

    @property
    def spellings(self) -> list[Hash | CitationRow]:
        return [*self.mentions, *self.rows]


class Cited(NamedTuple):
    """The citations, and the hex strings that were not taken for any."""

    citations: tuple[Citation, ...] = ()
    passed_over: tuple[Hash, ...] = ()


class Declaration(NamedTuple):
    """What a file says of a source's version. An `alternative` is one of several of which any may apply."""

    text: str
    admits: bool
    line: int | None = None
    alternative: bool = False
    commit: str | None = None


class Sighting(NamedTuple):
    """What was seen where a pin points. Each part is None where the pin does not ask for it."""

    declarations: tuple[Declaration, ...] | None = None
    page_text: str | None = None
    matched: tuple[str, ...] | None = None
    sha256: str | None = None
    tags: Mapping[str, str] | None = None
    newer_tag: str | None = None


class Publication(NamedTuple):
    """`absent` says why `--online` did not find the commit on a remote. `unfilled` are submodules with no files."""

    commit: str | None = None
    uncommitted: tuple[str, ...] = ()
    untracked: tuple[str, ...] = ()
    has_remote: bool = False
    pushed: bool = False
    absent: Refusal | None = None
    unfilled: tuple[str, ...] = ()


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
    mode: Mode = "off"
    upstream: Record | None = None
    rewritten: bool = False
    doubts: tuple[Refusal, ...] = ()
    replaceable: frozenset[str] = frozenset()
    restored: frozenset[Key] = frozenset()
    redacted: frozenset[Key] = frozenset()
    dropped: tuple[Entry, ...] = ()
    next: "Base | None" = None

    def is_ahead(self, key: Key) -> bool:
        """Whether the default branch has taken this id since the base."""
        return bool(self.record and self.upstream and key in self.upstream.defined and key not in self.record.defined)


class Disclosed(NamedTuple):
    """What a detector found. `mark` is a few digits of its digest, which tell it from another and do not give it."""

    name: str
    place: Place
    mark: str
    holder: str | None = None

    @property
    def about(self) -> str:
        """What an item of `accept` calls it: its name without the article, and its mark."""
        return f"{self.name.partition(' ')[2]} {self.mark}"


class Search(NamedTuple):
    """`gaps` say what could not be searched."""

    found: tuple[Disclosed, ...] = ()
    gaps: tuple[Refusal, ...] = ()


class Facts(NamedTuple):
    """`answers` has None for an external link that is good, and lacks those that were not opened.

    `confirmed` are the rows whose new value the user has vouched for, even if it is 0 or no number.
    """

    outcomes: Mapping[Command, Outcome] = {}
    shell_ran: bool = False
    targets: Mapping[Reference, Target] = {}
    answers: Mapping[str, Refusal | None] = {}
    cited: Cited = Cited()
    lookups: Mapping[tuple[Home, str], Lookup | Refusal] = {}
    sightings: Mapping[Pin, Sighting | Refusal] = {}
    publication: Publication = Publication()
    base: Base = Base()
    searches: Mapping[str, Search] = {}
    receipts: Receipts = Receipts()
    frozen: Frozen | None = None
    frozen_next: Frozen | None = None
    today: date = date.min
    is_shallow: bool = False
    confirmed: frozenset[Key] = frozenset()
