"""What the user asked for, on the command line and in tallymark.yaml."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import Literal, get_args

from tallymark.model import limits
from tallymark.model.findings import Place, Refusal
from tallymark.model.push import Push

Network = Literal["offline", "default", "online"]
Commands = Literal["trust", "sandbox", "none"]
# From the laxest to the strictest.
Mode = Literal["off", "ids", "text"]
MODES: tuple[Mode, ...] = get_args(Mode)

# Called with a label around each piece of work that may be slow.
Watch = Callable[[str], AbstractContextManager[object]]


@dataclass(frozen=True)
class Options:
    """`only` names rules, and `checks` names the checks behind the original's flags. With neither, all run.

    `push` is taken as made. `cloned_from` is the address, as a reader gave it, of a clone that is fresh and a
    stranger's. With `as_committed`, a command that reads HEAD sees the uncommitted changes there.
    """

    rev: str | None = None
    entries: tuple[str, ...] = ()
    only: tuple[str, ...] = ()
    checks: tuple[str, ...] = ()
    strict: bool = False
    network: Network = "default"
    commands: Commands = "trust"
    timeout: float | None = None
    watch: Watch = nullcontext
    base: str | None = None
    push: Push | None = None
    cloned_from: str | None = None
    as_committed: bool = False

    @property
    def confined(self) -> bool:
        """Whether the record may learn nothing of this machine's files and environment."""
        return self.commands == "sandbox" or (self.commands == "none" and self.cloned_from is not None)

    def validate(self) -> None:
        for value, choices in ((self.network, get_args(Network)), (self.commands, get_args(Commands))):
            if value not in choices:
                raise Refusal(f"`{value}` is not one of {', '.join(choices)}", "use one of them")
        if self.timeout is not None:
            seconds(str(self.timeout))


@dataclass(frozen=True)
class Config:
    """`accept` has each item as text. `unenforced` has the settings that ask for a check which this version lacks."""

    entries: Mapping[str, Place | None] = field(default_factory=dict)
    exclude: tuple[str, ...] = ()
    repositories: Mapping[str, str] = field(default_factory=dict)
    timeout: float = 60
    append_only: Mode = "ids"
    accept: tuple[str, ...] = ()
    unenforced: Mapping[str, Place] = field(default_factory=dict)


def seconds(text: str, place: Place | None = None) -> float:
    try:
        if 0 < float(text) <= limits.TIMEOUT_SECONDS:
            return float(text)
    except ValueError:
        pass
    raise Refusal(
        f"the timeout `{text}` is no number of seconds above 0 and up to {limits.TIMEOUT_SECONDS}",
        "give it as a bare number, such as 60",
        place,
    )
