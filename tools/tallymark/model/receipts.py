"""What receipts say, and where a record cites them. signing/statements.py gives each field its stored key."""

import re
import shlex
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from tallymark.model.agents import AgentOutcome
from tallymark.model.errors import CheckError
from tallymark.model.findings import Place
from tallymark.model.ids import IdKey
from tallymark.model.paths import RECEIPTS_DIR
from tallymark.util.text import format_list, shorten

MIN_RECEIPT_DIGITS = 12


def is_receipt_path(path: str) -> bool:
    return path.startswith(f"{RECEIPTS_DIR}/") and path.endswith(".json")


def to_receipt_path(id: str) -> str:
    return f"{RECEIPTS_DIR}/{id}.json"


def to_receipt_id(path: str) -> str:
    return path.removeprefix(f"{RECEIPTS_DIR}/").removesuffix(".json")


def format_receipt_citation(id: str) -> str:
    return f"receipt:{id[:MIN_RECEIPT_DIGITS]}"


class PathState(NamedTuple):
    """What is at a path. A file's digest is that of its bytes, and `mode` has its permissions in octal."""

    type: Literal["absent", "file", "folder", "symlink", "other", "unreadable"]
    sha256: str | None = None
    mode: str | None = None


class PathChange(NamedTuple):
    """`via` is the watched symlink that led to this path."""

    path: str
    before: PathState
    after: PathState
    via_symlink: str | None = None


class ReadBack(NamedTuple):
    """`exit` is None for one that was not run to its end. `missing` is what it lacked of `expect`."""

    command: str
    expected_texts: tuple[str, ...]
    exit_code: int | None
    stdout_digest: str
    missing_texts: tuple[str, ...]


class RunAction(NamedTuple):
    """`stdout` and `stderr` are digests. `folder` is where it ran, and `commit` was HEAD when it started."""

    command: tuple[str, ...]
    folder: str
    commit: str | None
    exit_code: int
    stdout_digest: str
    stderr_digest: str
    changes: tuple[PathChange, ...]
    read_backs: tuple[ReadBack, ...]
    authorized_by: str | None
    is_undoable: bool
    is_interrupted: bool

    def list_failures(self) -> Iterator[str]:
        if self.is_interrupted or self.exit_code:
            yield "the command was interrupted" if self.is_interrupted else f"the command exited {self.exit_code}"
        moved = {one.via_symlink or one.path for one in self.changes if one.before != one.after}
        for one in self.changes:
            if one.after.type == "unreadable":
                yield f"{one.path} could not be read afterwards"
            elif not one.via_symlink and one.path not in moved:
                yield f"{one.path} {'still does not exist' if one.after.type == 'absent' else 'did not change'}"
        for back in self.read_backs:
            if back.exit_code != 0:
                yield f"the read-back `{shorten(back.command, 80)}` {_ended(back.exit_code)}"
            elif back.missing_texts:
                wanted = format_list(f"`{shorten(text, 80)}`" for text in back.missing_texts)
                yield f"the read-back `{shorten(back.command, 80)}` lacks {wanted}"

    def __str__(self) -> str:
        return shorten(shlex.join(self.command), 100)


def _ended(exit: int | None) -> str:
    return "did not run to its end" if exit is None else f"exited {exit}"


class UndoAction(NamedTuple):
    """`of` is the receipt of the run."""

    run_id: str
    changes: tuple[PathChange, ...]

    def __str__(self) -> str:
        return f"undo of {format_receipt_citation(self.run_id)}"


class WithdrawalAction(NamedTuple):
    """`of` is a receipt that was deleted on purpose, and `because` says why."""

    withdrawn_id: str
    reason: str

    def __str__(self) -> str:
        return f"withdrawal of {format_receipt_citation(self.withdrawn_id)}"


class DispatchRequest(NamedTuple):
    """`prompt` is a digest. `session` and `call` are the harness's ids."""

    agent: str
    prompt_digest: str
    session_id: str
    call_id: str

    def __str__(self) -> str:
        return f"dispatch of {self.agent}"


class DispatchOutcome(NamedTuple):
    """The agent and the prompt as they were at the end. `request` is a receipt, and `reply` a digest."""

    agent: str
    prompt_digest: str
    session_id: str
    call_id: str
    request_id: str | None
    outcome: AgentOutcome
    reply_digest: str | None

    def __str__(self) -> str:
        return f"dispatch of {self.agent}"


ReceiptAction = RunAction | UndoAction | WithdrawalAction | DispatchRequest | DispatchOutcome


class ReceiptHeader(NamedTuple):
    """`key` is the fingerprint of the key that signs, and `by` its name among the signers."""

    time: str
    signer_name: str
    key_fingerprint: str
    parents: tuple[str, ...]
    nonce: str


class Receipt(NamedTuple):
    """`act` is None where a later version wrote a kind that this one does not know."""

    id: str
    header: ReceiptHeader
    action: ReceiptAction | None

    @property
    def status(self) -> str:
        if isinstance(self.action, RunAction):
            return "failed" if any(self.action.list_failures()) else "held"
        if isinstance(self.action, DispatchOutcome):
            return self.action.outcome
        return "unknown" if self.action is None else "requested" if isinstance(self.action, DispatchRequest) else "held"


class Signer(NamedTuple):
    """A line of the signers file. `after` and `before` bound the times that it may sign, as YYYYMMDDHHMMSS."""

    name: str
    public_key: bytes
    fingerprint: str
    place: Place
    valid_after: str = ""
    valid_before: str = "9"

    def is_valid_at(self, time: str) -> bool:
        return self.valid_after <= re.sub("[^0-9]", "", time)[:14] <= self.valid_before


@dataclass(frozen=True, eq=False, repr=False)
class ReceiptIndex:
    """`ids` has those of all the files, sorted, and `sound` the receipts that a trusted key signed."""

    ids: Sequence[str] = ()
    verified: Mapping[str, Receipt] = field(default_factory=dict)
    signers: Sequence[Signer] = ()
    errors: Sequence[CheckError] = ()

    def find_ids_by_prefix(self, digits: str) -> Sequence[str]:
        return self.ids[bisect_left(self.ids, digits) : bisect_left(self.ids, f"{digits}~")]

    def find_receipt(self, digits: str) -> Receipt | None:
        found = self.find_ids_by_prefix(digits) if len(digits) >= MIN_RECEIPT_DIGITS else ()
        return self.verified.get(found[0]) if len(found) == 1 else None

    @cached_property
    def sorted_by_time(self) -> list[Receipt]:
        return sorted(self.verified.values(), key=lambda receipt: (receipt.header.time, receipt.id))

    @cached_property
    def follow_ups(self) -> Mapping[str, Sequence[Receipt]]:
        """The outcomes of each request, and what undid each run."""
        found: dict[str, list[Receipt]] = {}
        for receipt in self.sorted_by_time:
            act = receipt.action
            if (
                earlier := act.run_id
                if isinstance(act, UndoAction)
                else act.request_id
                if isinstance(act, DispatchOutcome)
                else None
            ):
                found.setdefault(earlier, []).append(receipt)
        return found

    @cached_property
    def withdrawals(self) -> Mapping[str, Receipt]:
        """The receipt that withdraws each id."""
        return {
            receipt.action.withdrawn_id: receipt
            for receipt in self.sorted_by_time
            if isinstance(receipt.action, WithdrawalAction)
        }

    def find_withdrawal(self, digits: str) -> Receipt | None:
        """Return the receipt that withdraws the one which these digits named, if that one is gone."""
        if len(digits) < MIN_RECEIPT_DIGITS or self.find_ids_by_prefix(digits):
            return None
        return next((receipt for id, receipt in self.withdrawals.items() if id.startswith(digits)), None)


class PublishedReceipts(NamedTuple):
    """What a published commit had: the ids of its receipts, and its signers. It is `kept` unless that is turned off."""

    commit: str
    ids: frozenset[str]
    signers: Sequence[Signer]
    is_append_only: bool


class ReceiptCitation(NamedTuple):
    """`holder` is the id of the entry or row."""

    digits: str
    place: Place
    item_id: str | None


class Review(NamedTuple):
    """One reviewer of an entry or row. It is `promised` where the word receipt stands, with or without an id.

    `text` is all that is said of this reviewer, and `evidence` the words of the holder's Evidence, receipts as digits.
    """

    item_id: str
    item_key: IdKey
    reviewer: str
    place: Place
    receipt_citations: tuple[ReceiptCitation, ...]
    mentions_receipt: bool
    text: str
    evidence_words: frozenset[str]
