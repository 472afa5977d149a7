"""What happens in a transcript, whatever its format: turns, calls and their outcomes."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from tallymark.model.agents import AgentOutcome
from tallymark.model.findings import FindingStatus, Place

CallOutcome = AgentOutcome | Literal["unfinished"]


class DispatchAction(NamedTuple):
    """`label` is the short description of the job."""

    agent: str
    label: str
    prompt: str


class ShellAction(NamedTuple):
    command: str


class WriteAction(NamedTuple):
    paths: tuple[str, ...]


class OtherAction(NamedTuple):
    """`text` is its arguments."""

    arguments: str


class UserPrompt(NamedTuple):
    """A human's turn."""

    text: str


class AgentMessage(NamedTuple):
    """The agent's words to the user. Its reasoning is none of them."""

    text: str


class TranscriptCall(NamedTuple):
    id: str
    tool: str
    action: DispatchAction | ShellAction | WriteAction | OtherAction


class TranscriptCallResult(NamedTuple):
    """A call's result. One that goes on in the background is `unfinished`, and has the `handle` that it is known by.

    `is_followed` is false where the format may end such work with no sign that we read.
    """

    call_id: str
    outcome: CallOutcome
    text: str
    handle: str = ""
    is_end_observable: bool = True


class BackgroundNotice(NamedTuple):
    """News of work in the background."""

    handle: str
    outcome: CallOutcome
    text: str


class TranscriptGap(NamedTuple):
    """Calls may be missing here. `why` names what hides them."""

    cause: str


class SessionStart(NamedTuple):
    """The harness's id of the session, and the time and folder of its start, as far as the format has them."""

    session_id: str
    time: str
    folder: str


TranscriptEvent = (
    UserPrompt | AgentMessage | TranscriptCall | TranscriptCallResult | BackgroundNotice | TranscriptGap | SessionStart
)

COMPACTION_GAP = TranscriptGap("a compaction")
CONTINUATION_GAP = TranscriptGap("the start of this file, which continues an earlier one")


@dataclass
class TrackedDispatch:
    """A dispatch, and what has come of it so far. `handle` is the harness's id of the agent.

    Without `is_followed`, it may have ended unseen. Those of one `batch` have no words between them.
    """

    action: DispatchAction
    place: Place
    call_id: str = ""
    outcome: CallOutcome = "unfinished"
    handle: str = ""
    is_end_observable: bool = True
    batch: int = 0
    turn: int = 0


class AuditVerdict(NamedTuple):
    """On one claim. With no `status` it holds, and else `shown` says what the calls show."""

    rule: str
    status: FindingStatus | None = None
    explanation: str = ""
    hint: str | None = None
    related: tuple[Place, ...] = ()
