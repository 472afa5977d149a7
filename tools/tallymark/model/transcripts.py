"""What happens in a transcript, whatever its format: turns, calls and their outcomes."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from tallymark.model.agents import Ending
from tallymark.model.findings import Place, Status

Outcome = Ending | Literal["unfinished"]


class Dispatch(NamedTuple):
    """`label` is the short description of the job."""

    agent: str
    label: str
    prompt: str


class Shell(NamedTuple):
    command: str


class Write(NamedTuple):
    paths: tuple[str, ...]


class Other(NamedTuple):
    """`text` is its arguments."""

    text: str


class Prompt(NamedTuple):
    """A human's turn."""

    text: str


class Said(NamedTuple):
    """The agent's words to the user. Its reasoning is none of them."""

    text: str


class Call(NamedTuple):
    id: str
    tool: str
    act: Dispatch | Shell | Write | Other


class Returned(NamedTuple):
    """A call's result. One that goes on in the background is `unfinished`, and has the `handle` that it is known by.

    `is_followed` is false where the format may end such work with no sign that we read.
    """

    call: str
    outcome: Outcome
    text: str
    handle: str = ""
    is_followed: bool = True


class Notice(NamedTuple):
    """News of work in the background."""

    handle: str
    outcome: Outcome
    text: str


class Gap(NamedTuple):
    """Calls may be missing here. `why` names what hides them."""

    why: str


class Opened(NamedTuple):
    """The harness's id of the session, and the time and folder of its start, as far as the format has them."""

    session: str
    time: str
    folder: str


Event = Prompt | Said | Call | Returned | Notice | Gap | Opened

COMPACTION = Gap("a compaction")
EARLIER = Gap("the start of this file, which continues an earlier one")


@dataclass
class Sent:
    """A dispatch, and what has come of it so far. `handle` is the harness's id of the agent.

    Without `is_followed`, it may have ended unseen. Those of one `batch` have no words between them.
    """

    act: Dispatch
    place: Place
    call: str = ""
    outcome: Outcome = "unfinished"
    handle: str = ""
    is_followed: bool = True
    batch: int = 0
    turn: int = 0


class Ruling(NamedTuple):
    """On one claim. With no `status` it holds, and else `shown` says what the calls show."""

    rule: str
    status: Status | None = None
    shown: str = ""
    hint: str | None = None
    related: tuple[Place, ...] = ()
