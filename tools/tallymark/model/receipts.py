"""The contents of receipts, and the places where a record cites them.

signing/statements.py maps fields to their stored JSON keys by position, so the order of a receipt's fields matters.
"""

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
    """Tell whether a path is that of a JSON file in the receipts folder."""
    return path.startswith(f"{RECEIPTS_DIR}/") and path.endswith(".json")


def to_receipt_path(receipt_id: str) -> str:
    """Return the path of a receipt's file, relative to the repository's root."""
    return f"{RECEIPTS_DIR}/{receipt_id}.json"


def to_receipt_id(path: str) -> str:
    """Return the id of the receipt that is stored at a path."""
    return path.removeprefix(f"{RECEIPTS_DIR}/").removesuffix(".json")


def format_receipt_citation(receipt_id: str) -> str:
    """Return the shortest citation of a receipt, such as `receipt:0123456789ab`."""
    return f"receipt:{receipt_id[:MIN_RECEIPT_DIGITS]}"


class PathState(NamedTuple):
    """The type, contents and permissions of a path at one moment."""

    type: Literal["absent", "file", "folder", "symlink", "other", "unreadable"]
    sha256: str | None = None  # Of a file's bytes, a symlink's target or a folder's listing.
    mode: str | None = None  # The permissions, in octal.


class PathChange(NamedTuple):
    """The state of a watched path before and after an action. The two may be equal."""

    path: str
    before: PathState
    after: PathState
    via_symlink: str | None = None  # The watched symlink that led to this path.


class ReadBack(NamedTuple):
    """The result of a command that was run to confirm the effect of another command."""

    command: str
    expected_texts: tuple[str, ...]
    exit_code: int | None  # None if it did not run to its end.
    stdout_digest: str
    missing_texts: tuple[str, ...]  # The expected texts that its output lacked.


class RunAction(NamedTuple):
    """A command that was run, with its changes and its read-backs."""

    command: tuple[str, ...]
    folder: str  # Where it ran.
    commit: str | None  # HEAD when it started.
    exit_code: int
    stdout_digest: str
    stderr_digest: str
    changes: tuple[PathChange, ...]
    read_backs: tuple[ReadBack, ...]
    authorized_by: str | None
    is_undoable: bool
    is_interrupted: bool

    def list_failures(self) -> Iterator[str]:
        """Yield a message for each way in which the run failed, or did not have its expected effect."""
        if self.is_interrupted:
            yield "the command was interrupted"
        elif self.exit_code:
            yield f"the command exited {self.exit_code}"
        yield from self._list_change_failures()
        yield from self._list_read_back_failures()

    def _list_change_failures(self) -> Iterator[str]:
        # A change to the target of a symlink counts as a change to the symlink.
        changed_paths = {change.via_symlink or change.path for change in self.changes if change.before != change.after}
        for change in self.changes:
            if change.after.type == "unreadable":
                yield f"{change.path} could not be read afterwards"
            elif not change.via_symlink and change.path not in changed_paths:
                problem = "still does not exist" if change.after.type == "absent" else "did not change"
                yield f"{change.path} {problem}"

    def _list_read_back_failures(self) -> Iterator[str]:
        for read_back in self.read_backs:
            if problem := _describe_read_back_failure(read_back):
                yield f"the read-back `{shorten(read_back.command, 80)}` {problem}"

    def __str__(self) -> str:
        return shorten(shlex.join(self.command), 100)


def _describe_read_back_failure(read_back: ReadBack) -> str | None:
    if read_back.exit_code is None:
        return "did not run to its end"
    if read_back.exit_code != 0:
        return f"exited {read_back.exit_code}"
    if read_back.missing_texts:
        return "lacks " + format_list(f"`{shorten(text, 80)}`" for text in read_back.missing_texts)
    return None


class UndoAction(NamedTuple):
    """The restoring of the paths that a run changed."""

    run_id: str  # The id of the run's receipt.
    changes: tuple[PathChange, ...]

    def __str__(self) -> str:
        return f"undo of {format_receipt_citation(self.run_id)}"


class WithdrawalAction(NamedTuple):
    """A statement that a receipt was deleted on purpose."""

    withdrawn_id: str
    reason: str

    def __str__(self) -> str:
        return f"withdrawal of {format_receipt_citation(self.withdrawn_id)}"


class DispatchRequest(NamedTuple):
    """A request to run an agent. The ids of the session and the call come from the agent harness."""

    agent: str
    prompt_digest: str
    session_id: str
    call_id: str

    def __str__(self) -> str:
        return f"dispatch of {self.agent}"


class DispatchOutcome(NamedTuple):
    """How a dispatch ended. The agent and the prompt are those reported at the end, which may not be the request's."""

    agent: str
    prompt_digest: str
    session_id: str
    call_id: str
    request_id: str | None  # The id of the request's receipt.
    outcome: AgentOutcome
    reply_digest: str | None

    def __str__(self) -> str:
        return f"dispatch of {self.agent}"


ReceiptAction = RunAction | UndoAction | WithdrawalAction | DispatchRequest | DispatchOutcome


class ReceiptHeader(NamedTuple):
    """The fields that every receipt has, whatever its action."""

    time: str
    signer_name: str  # The key's name in the signers file.
    key_fingerprint: str
    parents: tuple[str, ...]  # The ids of the receipts that were the newest when this one was written.
    nonce: str


class Receipt(NamedTuple):
    """A signed statement of one action. Its id is the digest of the signed payload."""

    id: str
    header: ReceiptHeader
    action: ReceiptAction | None  # None if a later version wrote a kind of action that this version does not know.

    @property
    def status(self) -> str:
        """One word for the result: `held`, `failed`, `requested`, `unknown`, or the outcome of a dispatch."""
        if isinstance(self.action, RunAction):
            return "failed" if any(self.action.list_failures()) else "held"
        if isinstance(self.action, DispatchOutcome):
            return self.action.outcome
        if isinstance(self.action, DispatchRequest):
            return "requested"
        return "unknown" if self.action is None else "held"


class Signer(NamedTuple):
    """A trusted key, from one line of the signers file."""

    name: str
    public_key: bytes
    fingerprint: str
    place: Place
    # The first and the last time at which it may sign, as YYYYMMDDHHMMSS. The defaults sort before and after any time.
    valid_after: str = ""
    valid_before: str = "9"

    def is_valid_at(self, time: str) -> bool:
        """Tell whether the key may sign at a time, given in ISO 8601 and in UTC."""
        timestamp = re.sub("[^0-9]", "", time)[:14]
        return self.valid_after <= timestamp <= self.valid_before


@dataclass(frozen=True, eq=False, repr=False)
class ReceiptIndex:
    """The receipts of one tree, with their signers and the errors that verifying them found."""

    ids: Sequence[str] = ()  # Of all the files, verified or not, sorted.
    verified: Mapping[str, Receipt] = field(default_factory=dict)  # Those that a trusted key signed, by id.
    signers: Sequence[Signer] = ()
    errors: Sequence[CheckError] = ()

    def find_ids_by_prefix(self, digits: str) -> Sequence[str]:
        """Return the ids that start with these digits, including those of receipts that do not verify."""
        start = bisect_left(self.ids, digits)
        end = bisect_left(self.ids, f"{digits}~")  # The tilde sorts after every hex digit.
        return self.ids[start:end]

    def find_receipt(self, digits: str) -> Receipt | None:
        """Return the verified receipt whose id starts with these digits, unless they are too few or ambiguous."""
        if len(digits) < MIN_RECEIPT_DIGITS:
            return None
        matching_ids = self.find_ids_by_prefix(digits)
        return self.verified.get(matching_ids[0]) if len(matching_ids) == 1 else None

    @cached_property
    def sorted_by_time(self) -> list[Receipt]:
        """The verified receipts, oldest first."""
        return sorted(self.verified.values(), key=lambda receipt: (receipt.header.time, receipt.id))

    @cached_property
    def follow_ups(self) -> Mapping[str, Sequence[Receipt]]:
        """The outcomes of each dispatch request and the undos of each run, by the id of the earlier receipt."""
        follow_ups: dict[str, list[Receipt]] = {}
        for receipt in self.sorted_by_time:
            if earlier_id := _get_followed_id(receipt.action):
                follow_ups.setdefault(earlier_id, []).append(receipt)
        return follow_ups

    @cached_property
    def withdrawals(self) -> Mapping[str, Receipt]:
        """The receipts of withdrawals, by the id of the receipt that each withdraws."""
        return {
            receipt.action.withdrawn_id: receipt
            for receipt in self.sorted_by_time
            if isinstance(receipt.action, WithdrawalAction)
        }

    def find_withdrawal(self, digits: str) -> Receipt | None:
        """Return the withdrawal of the receipt whose id started with these digits, provided that its file is gone."""
        if len(digits) < MIN_RECEIPT_DIGITS or self.find_ids_by_prefix(digits):
            return None
        for withdrawn_id, withdrawal in self.withdrawals.items():
            if withdrawn_id.startswith(digits):
                return withdrawal
        return None


def _get_followed_id(action: ReceiptAction | None) -> str | None:
    """Return the id of the run that an undo reverses, or of the request that an outcome belongs to."""
    if isinstance(action, UndoAction):
        return action.run_id
    if isinstance(action, DispatchOutcome):
        return action.request_id
    return None


class PublishedReceipts(NamedTuple):
    """The receipt ids and the signers of a published commit."""

    commit: str
    ids: frozenset[str]
    signers: Sequence[Signer]
    is_append_only: bool  # Whether later commits must keep them. True unless the settings turn that off.


class ReceiptCitation(NamedTuple):
    """A mention of a receipt in a document, such as `receipt:0123456789ab`."""

    digits: str
    place: Place
    item_id: str | None  # The id of the entry or row that it is in.


class Review(NamedTuple):
    """One reviewer that an entry or row names."""

    item_id: str
    item_key: IdKey
    reviewer: str
    place: Place
    receipt_citations: tuple[ReceiptCitation, ...]
    mentions_receipt: bool  # Whether the word "receipt" follows the name, with or without an id.
    text: str  # All that is written about this reviewer.
    evidence_words: frozenset[str]  # The words of the item's Evidence field. A receipt appears as its digits.
