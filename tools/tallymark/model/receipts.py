"""What receipts say, and where a record cites them. signing/statements.py gives each field its stored key."""

import re
import shlex
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from tallymark.model.agents import Ending
from tallymark.model.errors import Refusal
from tallymark.model.findings import Place
from tallymark.model.ids import Key
from tallymark.model.paths import RECEIPTS
from tallymark.util.text import listed, shortened

SHORTEST = 12


def is_receipt(path: str) -> bool:
    return path.startswith(f"{RECEIPTS}/") and path.endswith(".json")


def path_of(id: str) -> str:
    return f"{RECEIPTS}/{id}.json"


def id_of(path: str) -> str:
    return path.removeprefix(f"{RECEIPTS}/").removesuffix(".json")


def cited(id: str) -> str:
    return f"receipt:{id[:SHORTEST]}"


class State(NamedTuple):
    """What is at a path. A file's digest is that of its bytes, and `mode` has its permissions in octal."""

    type: Literal["absent", "file", "folder", "symlink", "other", "unreadable"]
    sha256: str | None = None
    mode: str | None = None


class Effect(NamedTuple):
    """`via` is the watched symlink that led to this path."""

    path: str
    before: State
    after: State
    via: str | None = None


class ReadBack(NamedTuple):
    """`exit` is None for one that was not run to its end. `missing` is what it lacked of `expect`."""

    command: str
    expect: tuple[str, ...]
    exit: int | None
    stdout: str
    missing: tuple[str, ...]


class Run(NamedTuple):
    """`stdout` and `stderr` are digests. `folder` is where it ran, and `commit` was HEAD when it started."""

    command: tuple[str, ...]
    folder: str
    commit: str | None
    exit: int
    stdout: str
    stderr: str
    changes: tuple[Effect, ...]
    read_backs: tuple[ReadBack, ...]
    authorized_by: str | None
    undoable: bool
    interrupted: bool

    def faults(self) -> Iterator[str]:
        if self.interrupted or self.exit:
            yield "the command was interrupted" if self.interrupted else f"the command exited {self.exit}"
        moved = {one.via or one.path for one in self.changes if one.before != one.after}
        for one in self.changes:
            if one.after.type == "unreadable":
                yield f"{one.path} could not be read afterwards"
            elif not one.via and one.path not in moved:
                yield f"{one.path} {'still does not exist' if one.after.type == 'absent' else 'did not change'}"
        for back in self.read_backs:
            if back.exit != 0:
                yield f"the read-back `{shortened(back.command, 80)}` {_ended(back.exit)}"
            elif back.missing:
                wanted = listed(f"`{shortened(text, 80)}`" for text in back.missing)
                yield f"the read-back `{shortened(back.command, 80)}` lacks {wanted}"

    def __str__(self) -> str:
        return shortened(shlex.join(self.command), 100)


def _ended(exit: int | None) -> str:
    return "did not run to its end" if exit is None else f"exited {exit}"


class Undo(NamedTuple):
    """`of` is the receipt of the run."""

    of: str
    changes: tuple[Effect, ...]

    def __str__(self) -> str:
        return f"undo of {cited(self.of)}"


class Withdrawal(NamedTuple):
    """`of` is a receipt that was deleted on purpose, and `because` says why."""

    of: str
    because: str

    def __str__(self) -> str:
        return f"withdrawal of {cited(self.of)}"


class Request(NamedTuple):
    """`prompt` is a digest. `session` and `call` are the harness's ids."""

    agent: str
    prompt: str
    session: str
    call: str

    def __str__(self) -> str:
        return f"dispatch of {self.agent}"


class Result(NamedTuple):
    """The agent and the prompt as they were at the end. `request` is a receipt, and `reply` a digest."""

    agent: str
    prompt: str
    session: str
    call: str
    request: str | None
    outcome: Ending
    reply: str | None

    def __str__(self) -> str:
        return f"dispatch of {self.agent}"


Act = Run | Undo | Withdrawal | Request | Result


class Header(NamedTuple):
    """`key` is the fingerprint of the key that signs, and `by` its name among the signers."""

    time: str
    by: str
    key: str
    parents: tuple[str, ...]
    nonce: str


class Receipt(NamedTuple):
    """`act` is None where a later version wrote a kind that this one does not know."""

    id: str
    header: Header
    act: Act | None

    @property
    def standing(self) -> str:
        if isinstance(self.act, Run):
            return "failed" if any(self.act.faults()) else "held"
        if isinstance(self.act, Result):
            return self.act.outcome
        return "unknown" if self.act is None else "requested" if isinstance(self.act, Request) else "held"


class Signer(NamedTuple):
    """A line of the signers file. `after` and `before` bound the times that it may sign, as YYYYMMDDHHMMSS."""

    name: str
    key: bytes
    fingerprint: str
    place: Place
    after: str = ""
    before: str = "9"

    def covers(self, time: str) -> bool:
        return self.after <= re.sub("[^0-9]", "", time)[:14] <= self.before


@dataclass(frozen=True, eq=False, repr=False)
class Receipts:
    """`ids` has those of all the files, sorted, and `sound` the receipts that a trusted key signed."""

    ids: Sequence[str] = ()
    sound: Mapping[str, Receipt] = field(default_factory=dict)
    signers: Sequence[Signer] = ()
    faults: Sequence[Refusal] = ()

    def starting(self, digits: str) -> Sequence[str]:
        return self.ids[bisect_left(self.ids, digits) : bisect_left(self.ids, f"{digits}~")]

    def named(self, digits: str) -> Receipt | None:
        found = self.starting(digits) if len(digits) >= SHORTEST else ()
        return self.sound.get(found[0]) if len(found) == 1 else None

    @cached_property
    def in_order(self) -> list[Receipt]:
        return sorted(self.sound.values(), key=lambda receipt: (receipt.header.time, receipt.id))

    @cached_property
    def answers(self) -> Mapping[str, Sequence[Receipt]]:
        """The outcomes of each request, and what undid each run."""
        found: dict[str, list[Receipt]] = {}
        for receipt in self.in_order:
            act = receipt.act
            if earlier := act.of if isinstance(act, Undo) else act.request if isinstance(act, Result) else None:
                found.setdefault(earlier, []).append(receipt)
        return found

    @cached_property
    def withdrawals(self) -> Mapping[str, Receipt]:
        """The receipt that withdraws each id."""
        return {receipt.act.of: receipt for receipt in self.in_order if isinstance(receipt.act, Withdrawal)}

    def find_withdrawal(self, digits: str) -> Receipt | None:
        """Return the receipt that withdraws the one which these digits named, if that one is gone."""
        if len(digits) < SHORTEST or self.starting(digits):
            return None
        return next((receipt for id, receipt in self.withdrawals.items() if id.startswith(digits)), None)


class Frozen(NamedTuple):
    """What a published commit had: the ids of its receipts, and its signers. It is `kept` unless that is turned off."""

    commit: str
    ids: frozenset[str]
    signers: Sequence[Signer]
    kept: bool


class ReceiptCitation(NamedTuple):
    """`holder` is the id of the entry or row."""

    digits: str
    place: Place
    holder: str | None


class Review(NamedTuple):
    """One reviewer of an entry or row. It is `promised` where the word receipt stands, with or without an id.

    `text` is all that is said of this reviewer, and `evidence` the words of the holder's Evidence, receipts as digits.
    """

    id: str
    key: Key
    name: str
    place: Place
    receipts: tuple[ReceiptCitation, ...]
    promised: bool
    text: str
    evidence: frozenset[str]
