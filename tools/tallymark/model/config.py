"""The settings in tallymark.yaml."""

from collections.abc import Mapping
from typing import Literal, NamedTuple, get_args

from tallymark.model import limits
from tallymark.model.findings import Edit, Place

# From the laxest to the strictest.
AppendOnlyMode = Literal["off", "ids", "text"]
APPEND_ONLY_MODES: tuple[AppendOnlyMode, ...] = get_args(AppendOnlyMode)
DEFAULT_APPEND_ONLY_MODE: AppendOnlyMode = "ids"


class FieldRule(NamedTuple):
    """`name` is folded, and `label` as it was typed. With no `allowed` values, any will do. `first` is an id."""

    series: str
    name: str
    label: str
    allowed_values: tuple[str, ...]
    first_id: str | None
    place: Place


class AcceptSetting(NamedTuple):
    """An item of `accept`. `times` is the most findings that it covers. `removal` takes it out of the file."""

    rule: str
    id: str | None
    path: str | None
    about: str | None
    max_findings: int | None
    reason: str
    place: Place
    removal_edit: Edit | None = None

    def __str__(self) -> str:
        parts = (self.rule, self.id, self.path and f"in {self.path}", self.about and f"about {self.about}")
        return " ".join(filter(None, parts))


class DisclosurePattern(NamedTuple):
    """A user's detector. `lines` are those of tallymark.yaml that give it."""

    name: str
    regex: str
    specimen: str | None
    place: Place
    lines: range


class DisclosureScope(NamedTuple):
    """What is searched beside the documents, and for what beside credentials."""

    paths: tuple[str, ...] = ()
    identifiers: bool = False
    patterns: tuple[DisclosurePattern, ...] = ()
    is_off: bool = False

    def widen(self) -> "DisclosureScope":
        return DisclosureScope(("**",), True, self.patterns)


class AgentsConfig(NamedTuple):
    """With no `roster`, any agent may be dispatched, and with an empty one none."""

    roster: tuple[str, ...] | None = None
    high_risk: tuple[str, ...] = ()
    dispatch_commands: tuple[tuple[str, Place], ...] = ()
    place: Place | None = None


class Config(NamedTuple):
    """`text` is the file's."""

    entries: Mapping[str, Place | None] = {}
    exclude: tuple[str, ...] = ()
    repositories: Mapping[str, str] = {}
    timeout: float = limits.DEFAULT_TIMEOUT_SECONDS
    append_only: AppendOnlyMode = DEFAULT_APPEND_ONLY_MODE
    watched_nouns: tuple[str, ...] = ()
    field_rules: tuple[FieldRule, ...] = ()
    accept: tuple[AcceptSetting, ...] = ()
    disclosure: DisclosureScope = DisclosureScope()
    agents: AgentsConfig = AgentsConfig()
    text: str = ""
