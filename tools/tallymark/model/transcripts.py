"""The events of a transcript in any format (turns, calls and their outcomes), and what an audit makes of them."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from tallymark.model.agents import AgentOutcome
from tallymark.model.findings import FindingStatus, Place

CallOutcome = AgentOutcome | Literal["unfinished"]


class DispatchAction(NamedTuple):
    """The action of a call that starts an agent."""

    agent: str
    label: str  # The short description of the job.
    prompt: str


class ShellAction(NamedTuple):
    """The action of a call that runs a shell command."""

    command: str


class WriteAction(NamedTuple):
    """The action of a call that creates or edits files."""

    paths: tuple[str, ...]


class OtherAction(NamedTuple):
    """The action of any other call."""

    arguments: str


class UserPrompt(NamedTuple):
    """A message from the human user."""

    text: str


class AgentMessage(NamedTuple):
    """A message from the agent to the user. The agent's reasoning is not part of it."""

    text: str


class TranscriptCall(NamedTuple):
    """A tool call that the agent made."""

    id: str
    tool: str
    action: DispatchAction | ShellAction | WriteAction | OtherAction


class TranscriptCallResult(NamedTuple):
    """The result of a tool call. If the work goes on in the background, its outcome is "unfinished"."""

    call_id: str
    outcome: CallOutcome
    text: str
    handle: str = ""  # The id by which later events refer to the work.
    is_end_observable: bool = True  # False if the format may end background work without any record that we read.


class BackgroundNotice(NamedTuple):
    """An update on work that runs in the background."""

    handle: str
    outcome: CallOutcome
    text: str


class TranscriptGap(NamedTuple):
    """A point in a transcript where calls may be missing."""

    cause: str  # A noun phrase for what hides them, for use in messages.


class SessionStart(NamedTuple):
    """The harness's id for a session, and when and where it started. A field is empty if the format lacks it."""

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
    """A dispatch, with its outcome as far as that is known."""

    action: DispatchAction
    place: Place
    call_id: str = ""
    outcome: CallOutcome = "unfinished"
    handle: str = ""  # The harness's id for the agent.
    is_end_observable: bool = True  # If false, the agent may have ended although the outcome is "unfinished".
    batch: int = 0  # The same for dispatches that have no message between them.
    turn: int = 0  # The same for dispatches that have no user prompt between them.


class AuditVerdict(NamedTuple):
    """The result of checking one claim against the calls."""

    rule: str
    status: FindingStatus | None = None  # None if the claim holds.
    explanation: str = ""  # What the calls show, if the claim has a status.
    hint: str | None = None
    related: tuple[Place, ...] = ()
