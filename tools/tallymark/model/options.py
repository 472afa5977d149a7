"""What the user asked for, on the command line and in tallymark.yaml."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from datetime import date
from typing import Literal, NamedTuple, get_args

from tallymark.model import limits
from tallymark.model.errors import CheckError
from tallymark.model.findings import Place
from tallymark.model.push import Push

NetworkMode = Literal["offline", "default", "online"]
CommandMode = Literal["trust", "sandbox", "none"]
TRUST_HINT = "if you trust this repository, run `tallymark trust`"

# Called around each piece of work that may be slow, with a label whose text may change as the work goes on.
ProgressTracker = Callable[[object], AbstractContextManager[object]]


class Options(NamedTuple):
    """`only` names rules, and `checks` names the checks behind the original's flags. With neither, all run.

    `push` is taken as made. `cloned_from` is the address, as a reader gave it, of a clone that is fresh and a
    stranger's. With `as_committed`, a command that reads HEAD sees the uncommitted changes there. `as_of` is the day
    on which to judge, if that is not today.

    `commands` and `is_trusted` are None until a session has decided them. `launcher` is the check_agents.py or the
    bundle that started this run. `confirmed` are the ids that were given to `fix`.
    """

    rev: str | None = None
    entries: tuple[str, ...] = ()
    only: tuple[str, ...] = ()
    checks: tuple[str, ...] = ()
    strict: bool = False
    network: NetworkMode = "default"
    command_mode: CommandMode | None = None
    timeout: float | None = None
    track_progress: ProgressTracker = nullcontext
    base: str | None = None
    push: Push | None = None
    cloned_from: str | None = None
    as_committed: bool = False
    as_of: date | None = None
    is_trusted: bool | None = None
    launcher: str | None = None
    confirmed_ids: tuple[str, ...] = ()

    @property
    def is_untrusted(self) -> bool:
        """Whether the record may learn nothing of this machine's files and environment."""
        return self.command_mode == "sandbox" or (self.command_mode == "none" and not self.is_trusted)

    @property
    def needs_trust(self) -> bool:
        """Whether this is a user's own clone, in which `tallymark trust` would let the commands run."""
        return self.command_mode == "none" and not self.is_trusted and self.cloned_from is None

    def validate(self) -> None:
        for value, choices in (
            (self.network, get_args(NetworkMode)),
            (self.command_mode or "none", get_args(CommandMode)),
        ):
            if value not in choices:
                raise CheckError(f"`{value}` is not one of {', '.join(choices)}", "use one of them")
        if self.timeout is not None:
            parse_timeout(str(self.timeout))


def parse_timeout(text: str, place: Place | None = None) -> float:
    try:
        if 0 < float(text) <= limits.MAX_TIMEOUT_SECONDS:
            return float(text)
    except ValueError:
        pass
    raise CheckError(
        f"the timeout `{text}` is no number of seconds above 0 and up to {limits.MAX_TIMEOUT_SECONDS}",
        "give it as a bare number, such as 60",
        place,
    )
