"""The options of one run, as the command line or the Python API gives them."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from datetime import date
from typing import Literal, NamedTuple, get_args

from tallymark.model import limits
from tallymark.model.errors import CheckError
from tallymark.model.findings import Place
from tallymark.model.push import Push

NetworkMode = Literal["offline", "default", "online"]
# How a record's shell commands are run: directly, in a sandbox, or not at all.
CommandMode = Literal["trust", "sandbox", "none"]
TRUST_HINT = "if you trust this repository, run `tallymark trust`"

# Called around each piece of work that may be slow, with a label whose text may change as the work goes on.
ProgressTracker = Callable[[object], AbstractContextManager[object]]


class Options(NamedTuple):
    """What the user asked of one run. The settings in tallymark.yaml are in `Config`."""

    rev: str | None = None  # The commit to check. None checks the working tree.
    entries: tuple[str, ...] = ()  # Overrides the `entries` setting.
    only: tuple[str, ...] = ()  # The rules to run. If this and `checks` are both empty, all run.
    checks: tuple[str, ...] = ()  # The checks that flags such as `--links` ask for.
    strict: bool = False  # Whether `pending` and `skip` findings fail.
    network: NetworkMode = "default"
    command_mode: CommandMode | None = None  # None until the session has chosen one.
    timeout: float | None = None  # Overrides the `timeout` setting.
    track_progress: ProgressTracker = nullcontext
    base: str | None = None  # The commit to compare the record with, if the user named one.
    push: Push | None = None  # A push that is about to happen, and is treated as already made.
    cloned_from: str | None = None  # For a fresh, untrusted clone, its address as the user gave it.
    as_committed: bool = False  # Whether a command that reads HEAD sees the uncommitted changes there.
    as_of: date | None = None  # The day to treat as today.
    is_trusted: bool | None = None  # Whether the user trusts the repository. None until the session has decided.
    launcher: str | None = None  # The path of the check_agents.py or the bundle that started this run.
    confirmed_ids: tuple[str, ...] = ()  # The ids that were given to `fix`.
    should_move_pins: bool = False  # Whether `fix` was given `--pins`.

    @property
    def is_untrusted(self) -> bool:
        """Whether this machine's files and environment must be hidden from the record."""
        return self.command_mode == "sandbox" or (self.command_mode == "none" and not self.is_trusted)

    @property
    def needs_trust(self) -> bool:
        """Whether this is the user's own clone, in which `tallymark trust` would let the commands run."""
        return self.command_mode == "none" and not self.is_trusted and self.cloned_from is None

    def validate(self) -> None:
        """Raise CheckError if the network mode, the command mode or the timeout is invalid."""
        _require_choice(self.network, get_args(NetworkMode))
        if self.command_mode:
            _require_choice(self.command_mode, get_args(CommandMode))
        if self.timeout is not None:
            parse_timeout(str(self.timeout))


def _require_choice(value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise CheckError(f"`{value}` is not one of {', '.join(choices)}", "use one of them")


def parse_timeout(text: str, place: Place | None = None) -> float:
    """Return a timeout in seconds, or raise CheckError if it is not a number within the limits."""
    with suppress(ValueError):
        seconds = float(text)
        if 0 < seconds <= limits.MAX_TIMEOUT_SECONDS:
            return seconds
    raise CheckError(
        f"the timeout `{text}` is no number of seconds above 0 and up to {limits.MAX_TIMEOUT_SECONDS}",
        "give it as a bare number, such as 60",
        place,
    )
