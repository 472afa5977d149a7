"""The settings in tallymark.yaml, which docs/settings.md describes."""

from collections.abc import Mapping
from typing import Literal, NamedTuple, get_args

from tallymark.model import limits
from tallymark.model.findings import Edit, Place

# What may not change once it is published. The values are in order from the laxest to the strictest.
AppendOnlyMode = Literal["off", "ids", "text"]
APPEND_ONLY_MODES: tuple[AppendOnlyMode, ...] = get_args(AppendOnlyMode)
DEFAULT_APPEND_ONLY_MODE: AppendOnlyMode = "ids"


def choose_stricter_mode(first: AppendOnlyMode, second: AppendOnlyMode) -> AppendOnlyMode:
    """Return the mode that lets less change."""
    return max(first, second, key=APPEND_ONLY_MODES.index)


class FieldCondition(NamedTuple):
    """An item of a field's `when` key, which holds for an entry whose other field has one of the values."""

    name: str  # The normalized name of that other field.
    label: str  # The name as it was typed.
    values: tuple[str, ...]
    place: Place

    def __str__(self) -> str:
        return f"{self.label} is {' or '.join(self.values)}"


class FieldRule(NamedTuple):
    """A field that the `fields` setting requires of the entries in a series."""

    series: str
    name: str  # The normalized name, such as `caught by`.
    label: str  # The name as it was typed, such as `Caught by`.
    allowed_values: tuple[str, ...]  # If empty, any value is allowed.
    first_id: str | None  # The `from` key: the id or date of the first entry that needs the field.
    place: Place  # Where the series is named in tallymark.yaml.
    conditions: tuple[FieldCondition, ...] = ()  # An entry needs the field only if all of them hold.


class AcceptSetting(NamedTuple):
    """An item of `accept`, which turns the findings that it matches into skips. A field of None matches any."""

    rule: str
    id: str | None
    path: str | None  # A file, a folder or a glob.
    about: str | None  # Compared with `Finding.about`.
    max_findings: int | None  # The `times` key: the most findings that it covers.
    reason: str
    place: Place
    removal_edit: Edit | None = None  # Takes the item out of tallymark.yaml. None if that cannot be done.

    def __str__(self) -> str:
        parts = [self.rule, self.id]
        if self.path:
            parts.append(f"in {self.path}")
        if self.about:
            parts.append(f"about {self.about}")
        return " ".join(filter(None, parts))


class DisclosurePattern(NamedTuple):
    """An item of `disclosure.patterns`: the user's own regex for text that must not be published."""

    name: str  # What a finding calls a match, such as "a match of customer id".
    regex: str
    specimen: str | None  # A sample text that the regex must match, which `witness` also plants.
    place: Place
    lines: range  # The lines of tallymark.yaml that define it, in which a match is not a leak.


class DisclosureScope(NamedTuple):
    """The `disclosure` setting, which widens the default search of the documents for credentials."""

    paths: tuple[str, ...] = ()  # Globs of other files to search.
    should_find_identifiers: bool = False  # Whether to search for home folders and private addresses too.
    patterns: tuple[DisclosurePattern, ...] = ()
    is_off: bool = False  # True for `disclosure: off`.

    def widen(self) -> "DisclosureScope":
        """Return the scope of `--secrets`, which searches every file for identifiers too."""
        return DisclosureScope(paths=("**",), should_find_identifiers=True, patterns=self.patterns)


class AgentsConfig(NamedTuple):
    """The `agents` setting."""

    roster: tuple[str, ...] | None = None  # The agents that may be dispatched. None allows all, and an empty one none.
    high_risk: tuple[str, ...] = ()  # The agents whose review counts only in an entry that has evidence.
    dispatch_commands: tuple[tuple[str, Place], ...] = ()  # Regexes for shell commands that dispatch an agent.
    place: Place | None = None  # Where the setting is, or None if it is absent or off.


class StaleScope(NamedTuple):
    """The `stale` key: where stale statements are looked for."""

    include: tuple[str, ...] = ()  # Globs of further documents.
    is_off: bool = False


class Config(NamedTuple):
    """The parsed tallymark.yaml. The defaults apply if there is no such file."""

    entries: Mapping[str, Place | None] = {}  # The files and folders of entries, each with the place that names it.
    exclude: tuple[str, ...] = ()  # Globs of Markdown files that are not checked.
    repositories: Mapping[str, str] = {}  # The address of each repository, by the name that the record uses.
    timeout: float = limits.DEFAULT_TIMEOUT_SECONDS  # In seconds, for one command or fetch.
    append_only: AppendOnlyMode = DEFAULT_APPEND_ONLY_MODE
    is_append_only_set: bool = False  # Whether the file has that key, from which on a loss lasts.
    watched_nouns: tuple[str, ...] = ()  # The `watch` key: nouns whose counts need a marker.
    field_rules: tuple[FieldRule, ...] = ()  # The `fields` key.
    accept: tuple[AcceptSetting, ...] = ()
    disclosure: DisclosureScope = DisclosureScope()
    stale: StaleScope = StaleScope()
    agents: AgentsConfig = AgentsConfig()
    text: str = ""  # The whole text of the file.

    @property
    def field_names(self) -> set[str]:
        """The normalized names of the fields that the `fields` key requires, or that its conditions read."""
        condition_names = {condition.name for rule in self.field_rules for condition in rule.conditions}
        return {rule.name for rule in self.field_rules} | condition_names
