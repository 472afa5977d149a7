"""Parse the settings of tallymark.yaml that have keys of their own: `fields`, `accept`, `disclosure` and `agents`."""

from collections.abc import Iterator

from tallymark.model.config import (
    AcceptSetting,
    AgentsConfig,
    DisclosurePattern,
    DisclosureScope,
    FieldCondition,
    FieldRule,
    StaleScope,
)
from tallymark.model.document import SourceText
from tallymark.model.errors import CheckError
from tallymark.model.findings import Edit, Place
from tallymark.model.ids import normalize_series, parse_id, parse_user_id
from tallymark.model.paths import CONFIG_PATH
from tallymark.model.rules import CHECKS_BY_RULE
from tallymark.parse.config_nodes import ConfigFile, get_keyword, is_blank_node, list_node_items
from tallymark.parse.yaml_text import YamlNode, YamlPair
from tallymark.syntax.labels import require_single_clause
from tallymark.util.regexes import lazy_regex
from tallymark.util.text import format_did_you_mean, normalize_name

_ACCEPT_KEYS = ("rule", "id", "path", "about", "times", "reason")
_FIELD_KEYS = ("when", "values")
_DISCLOSURE_KEYS = ("paths", "identifiers", "patterns")
_DISCLOSURE_PATTERN_KEYS = ("pattern", "name", "specimen")
_STALE_KEYS = ("include",)
_AGENTS_KEYS = ("roster", "high-risk", "dispatch-commands")
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}

# Matches `E` or `ADR-`.
_SERIES = lazy_regex("[A-Za-z]{1,32}-?")
# Matches `12`.
_POSITIVE_INTEGER = lazy_regex("[1-9][0-9]{0,8}")
# Matches what may follow an item's last value, such as "}  # why\n", or nothing if the value took its line end.
_REST_OF_ITEM_LINE = lazy_regex(r"(?<=\n)|[ \t}]*(?:#.*)?(?:\n|\Z)")


def read_field_rules(file: ConfigFile) -> Iterator[FieldRule]:
    """Yield a rule for each field that `fields` asks of a series."""
    node = file.get_setting("fields")
    if node is None or get_keyword(node) == "off":
        return
    for series, series_pair in file.require_mapping("fields", node).items():
        place = file.get_key_place(series_pair)
        if not _SERIES.fullmatch(series) or not isinstance(series_pair.node.value, dict):
            hint = "write `fields: {E: {Severity: required}}`"
            raise CheckError(f"`{series}` is no series with its fields", hint, place)
        pairs_by_label = dict(series_pair.node.value)
        first_id = None
        if "from" in pairs_by_label:
            first_id = _read_first_id(file, series, pairs_by_label.pop("from").node)
        for label, pair in pairs_by_label.items():
            allowed_values, conditions = _read_requirement(file, label, pair.node)
            yield FieldRule(
                series=normalize_series(series),
                name=normalize_name(label),
                label=label,
                allowed_values=allowed_values,
                first_id=first_id,
                place=place,
                conditions=conditions,
            )


def _read_first_id(file: ConfigFile, series: str, node: YamlNode) -> str:
    """Return the id that `from` gives. A bare number gets the name of the series in front of it."""
    text = file.require_text("from", node)
    first_id = text
    if text.isdigit() and parse_id(text).is_numbered:
        first_id = f"{normalize_series(series)}{text}"
    key = parse_user_id(first_id)
    if key.series != normalize_series(series) or not (key.is_numbered or key.is_dated):
        hint = "give the first entry that needs the fields"
        raise CheckError(f"`{text}` is no id of the series {series}", hint, file.get_place(node))
    return first_id


def _read_requirement(
    file: ConfigFile, label: str, node: YamlNode
) -> tuple[tuple[str, ...], tuple[FieldCondition, ...]]:
    """Return the values that a field may have, and the conditions under which an entry needs it."""
    if not isinstance(node.value, dict):
        return _read_allowed_values(file, label, node), ()
    file.reject_unknown_keys(node.value, _FIELD_KEYS, label)
    nodes = _drop_blank_values(node.value)
    pairs = file.require_mapping("when", nodes["when"]) if "when" in nodes else {}
    if not pairs:
        hint = "write `{when: {Severity: high}}`, or `required` if every entry needs it"
        raise CheckError(f"`fields` does not say when `{label}` is needed", hint, file.get_place(node))
    conditions = tuple(_read_condition(file, name, pair) for name, pair in pairs.items())
    return _read_allowed_values(file, label, nodes["values"]) if "values" in nodes else (), conditions


def _read_condition(file: ConfigFile, label: str, pair: YamlPair) -> FieldCondition:
    items = file.require_texts(label, pair.node)
    if not items:
        raise CheckError(f"`when` has no value for `{label}`", "write one, or a list", file.get_place(pair.node))
    values = tuple(require_single_clause(text, place) for text, place in items)
    return FieldCondition(normalize_name(label), label, values, file.get_key_place(pair))


def _read_allowed_values(file: ConfigFile, label: str, node: YamlNode) -> tuple[str, ...]:
    """Return the values that a field may have, or none if it is `required` with any value."""
    if get_keyword(node) == "required":
        return ()
    if not isinstance(node.value, list) or not node.value:
        hint = "write `required`, or a list of its values such as `[low, high]`"
        raise CheckError(f"`fields` has no valid requirement for `{label}`", hint, file.get_place(node))
    return tuple(require_single_clause(file.require_text("fields", item), file.get_place(item)) for item in node.value)


def read_accept_settings(file: ConfigFile, is_regular_file: bool) -> Iterator[AcceptSetting]:
    """Yield the items of `accept`. They get an edit that removes them only if the file is not a symlink."""
    for node in list_node_items(file.get_setting("accept")):
        place = file.get_place(node)
        pairs = file.require_mapping("accept", node)
        file.reject_unknown_keys(pairs, _ACCEPT_KEYS, "accept", hint_suffix="; a reason with a comma needs quotes")
        values = {key: file.require_text(key, value).strip() for key, value in _drop_blank_values(pairs).items()}
        values["rule"] = values.get("rule", "").lower()
        _validate_accept_values(values, place)
        yield AcceptSetting(
            rule=values["rule"],
            id=values.get("id"),
            path=values.get("path"),
            about=values.get("about"),
            max_findings=int(values["times"]) if "times" in values else None,
            reason=values["reason"],
            place=place,
            removal_edit=_make_removal_edit(file.source, node, pairs) if is_regular_file else None,
        )


def _validate_accept_values(values: dict[str, str], place: Place) -> None:
    """Raise CheckError if an item of `accept` is incomplete, or has a bad `rule` or `times`."""
    if missing := _describe_missing_accept_value(values):
        hint = "write it as `{rule: numbering, id: E16, reason: lost in an import}`"
        raise CheckError(f"this item of `accept` needs {missing}", hint, place)
    rule = values["rule"]
    if rule not in CHECKS_BY_RULE or rule == "published":
        acceptable_rules = [name for name in CHECKS_BY_RULE if name != "published"]
        message = f"`{rule}` is no rule that can be accepted{format_did_you_mean(rule, acceptable_rules)}"
        raise CheckError(message, f"those are {', '.join(acceptable_rules)}", place)
    times = values.get("times")
    if times is not None and not _POSITIVE_INTEGER.fullmatch(times):
        raise CheckError(f"`{times}` is no number of times", "write how many findings it covers, such as 1", place)


def _describe_missing_accept_value(values: dict[str, str]) -> str | None:
    if not values.get("rule"):
        return "a rule"
    if not values.get("reason"):
        return "a reason"
    if not values.get("id") and not values.get("path"):
        return "an id or a path"
    return None


def _make_removal_edit(source: SourceText, item: YamlNode, pairs: dict[str, YamlPair]) -> Edit | None:
    """Return the edit that deletes an item of a list, or None if the item shares a line with anything else."""
    line_start = source.find_line_start(item.span.start)
    starts_its_line = source.text[line_start : item.span.start].strip() == "-"
    rest_of_line = _REST_OF_ITEM_LINE.match(source.text, _find_last_value_end(pairs))
    if not starts_its_line or not rest_of_line:
        return None
    return Edit(CONFIG_PATH, line_start, rest_of_line.end(), "")


def read_disclosure_scope(file: ConfigFile) -> DisclosureScope:
    """Return the `disclosure` setting."""
    node = file.get_setting("disclosure")
    if node is None:
        return DisclosureScope()
    if get_keyword(node) == "off":
        return DisclosureScope(is_off=True)
    pairs = file.require_mapping("disclosure", node)
    file.reject_unknown_keys(pairs, _DISCLOSURE_KEYS, "disclosure")
    nodes = _drop_blank_values(pairs)
    paths = tuple(file.require_text("paths", item) for item in list_node_items(nodes.get("paths")))
    if len(paths) == 1 and paths[0].lower() in ("all", "true"):
        paths = ("**",)
    identifiers = "identifiers" in nodes and _read_boolean(file, "identifiers", nodes["identifiers"])
    patterns = tuple(_read_disclosure_pattern(file, item) for item in list_node_items(nodes.get("patterns")))
    return DisclosureScope(paths=paths, should_find_identifiers=identifiers, patterns=patterns)


def _read_boolean(file: ConfigFile, name: str, node: YamlNode) -> bool:
    text = file.require_text(name, node).lower()
    if text not in _BOOLEANS:
        raise CheckError(f"`{name}` is not true or false", "write one of them", file.get_place(node))
    return _BOOLEANS[text]


def _read_disclosure_pattern(file: ConfigFile, node: YamlNode) -> DisclosurePattern:
    """Read an item of `patterns`, which is a mapping or just the regular expression."""
    pairs = node.value if isinstance(node.value, dict) else {"pattern": YamlPair(node.span, node)}
    file.reject_unknown_keys(pairs, _DISCLOSURE_PATTERN_KEYS, "patterns")
    values = {key: file.require_text(key, pair.node) for key, pair in pairs.items()}
    place = file.get_place(node)
    if "pattern" not in values:
        raise CheckError("this item of `patterns` needs a pattern", "write `{pattern: 'ACME-[0-9]{8}'}`", place)
    first_line = place.line or 0
    last_line = file.source.to_place(_find_last_value_end(pairs)).line or 0
    name = values.get("name", f"the pattern on line {place.line} of {CONFIG_PATH}")
    return DisclosurePattern(
        name=f"a match of {name}",
        regex=values["pattern"],
        specimen=values.get("specimen"),
        place=place,
        lines=range(first_line, last_line + 1),
    )


def read_stale_scope(file: ConfigFile) -> StaleScope:
    """Return the `stale` setting."""
    node = file.get_setting("stale")
    if node is None or get_keyword(node) == "on":
        return StaleScope()
    if get_keyword(node) == "off":
        return StaleScope(is_off=True)
    pairs = file.require_mapping("stale", node)
    file.reject_unknown_keys(pairs, _STALE_KEYS, "stale")
    globs = file.require_texts("include", _drop_blank_values(pairs).get("include"))
    return StaleScope(include=tuple(glob for glob, _ in globs))


def read_agents_config(file: ConfigFile) -> AgentsConfig:
    """Return the `agents` setting. A roster that was left blank admits nobody, because its intent is unknown."""
    setting = file.pairs.get("agents")
    if setting is None or get_keyword(setting.node) == "off":
        return AgentsConfig()
    place = file.get_key_place(setting)
    if is_blank_node(setting.node):
        return AgentsConfig(roster=(), place=place)
    pairs = file.require_mapping("agents", setting.node)
    file.reject_unknown_keys(pairs, _AGENTS_KEYS, "agents")
    items = {key: file.require_texts(key, node) for key, node in _drop_blank_values(pairs).items()}
    return AgentsConfig(
        roster=_split_agent_names(items.get("roster", [])) if "roster" in pairs else None,
        high_risk=_split_agent_names(items.get("high-risk", [])),
        dispatch_commands=tuple(items.get("dispatch-commands", [])),
        place=place,
    )


def _split_agent_names(items: list[tuple[str, Place]]) -> tuple[str, ...]:
    """Return the names in a list whose items may each hold several, with commas between them."""
    names = (name.strip() for text, _ in items for name in text.split(","))
    return tuple(filter(None, names))


def _drop_blank_values(pairs: dict[str, YamlPair]) -> dict[str, YamlNode]:
    return {key: pair.node for key, pair in pairs.items() if not is_blank_node(pair.node)}


def _find_last_value_end(pairs: dict[str, YamlPair]) -> int:
    return max(pair.node.span.end for pair in pairs.values())
