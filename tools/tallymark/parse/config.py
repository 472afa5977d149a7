"""tallymark.yaml."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from tallymark.git.tree import Tree
from tallymark.model import limits
from tallymark.model.config import (
    APPEND_ONLY_MODES,
    DEFAULT_APPEND_ONLY_MODE,
    AcceptSetting,
    AgentsConfig,
    AppendOnlyMode,
    Config,
    DisclosurePattern,
    DisclosureScope,
    FieldRule,
)
from tallymark.model.document import SourceText
from tallymark.model.errors import CheckError
from tallymark.model.findings import Edit, Place
from tallymark.model.ids import normalize_series, parse_id, parse_user_id
from tallymark.model.options import parse_timeout
from tallymark.model.paths import CONFIG_PATH
from tallymark.model.rules import CHECKS_BY_RULE
from tallymark.parse.files import decode_text_strictly
from tallymark.parse.yaml_text import YamlNode, YamlPair, read_yaml
from tallymark.syntax.labels import require_single_clause
from tallymark.util.git_urls import is_fetchable_url, strip_url_credentials
from tallymark.util.text import format_did_you_mean, normalize_name

MISNAMED_CONFIG_FILE = "tallymark.yml"

_KEYS = (
    "format",
    "entries",
    "exclude",
    "repositories",
    "timeout",
    "append-only",
    "watch",
    "fields",
    "accept",
    "disclosure",
    "agents",
)
_BLANK = ("", "~", "null")
_SWITCH = dict.fromkeys(("true", "yes", "on"), True) | dict.fromkeys(("false", "no", "off"), False)
_DISCLOSURE_KEYS = ("paths", "identifiers", "patterns")
_ACCEPT_KEYS = ("rule", "id", "path", "about", "times", "reason")


def read_config(tree: Tree) -> Config:
    if CONFIG_PATH not in tree.files:
        if MISNAMED_CONFIG_FILE in tree.files:
            raise make_misnamed_config_error()
        return Config()
    return parse_config(tree.read(tree.require_tracked_file(CONFIG_PATH)), tree.is_regular_file(CONFIG_PATH))


def parse_config(data: bytes, is_plain: bool = True) -> Config:
    return _Settings(SourceText(CONFIG_PATH, decode_text_strictly(CONFIG_PATH, data)), is_plain).build_config()


def make_misnamed_config_error() -> CheckError:
    return CheckError(f"{MISNAMED_CONFIG_FILE} is not read", f"rename it to {CONFIG_PATH}", Place(MISNAMED_CONFIG_FILE))


def normalize_entries_path(path: str, place: Place | None = None) -> str:
    """A path of the entries, in git's form."""
    normal = posixpath.normpath(path.replace("\\", "/").lstrip("/"))
    if normal.split("/")[0] == "..":
        raise CheckError(
            f"the entries `{path}` are not a file or folder inside the repository", "name one that is", place
        )
    return normal


def _items(node: YamlNode | None) -> list[YamlNode]:
    return [] if node is None else node.value if isinstance(node.value, list) else [node]


class _Settings:
    def __init__(self, source: SourceText, is_plain: bool) -> None:
        self._source, self._is_plain = source, is_plain
        self._pairs = self._mapping(CONFIG_PATH, read_yaml(source))

    def build_config(self) -> Config:
        if (node := self._node("format")) and self._text("format", node) != "1":
            hint = "upgrade tallymark, or write `format: 1`"
            raise CheckError(f"this version reads format 1, not `{node.value}`", hint, self._place(node))
        self._only(self._pairs, _KEYS)
        timeout = self._node("timeout")
        return Config(
            entries={normalize_entries_path(path, place): place for path, place in self._list("entries")},
            exclude=tuple(pattern for pattern, _ in self._list("exclude")),
            repositories=self._repositories(),
            timeout=parse_timeout(self._text("timeout", timeout), self._place(timeout))
            if timeout
            else limits.DEFAULT_TIMEOUT_SECONDS,
            append_only=self._mode(),
            watched_nouns=tuple(self._nouns()),
            field_rules=tuple(self._field_rules()),
            accept=tuple(map(self._accepted, _items(self._node("accept")))),
            disclosure=self._disclosure(),
            text=self._source.text,
            agents=self._agents(),
        )

    def _only(self, pairs: dict[str, YamlPair], known: Sequence[str], within: str = "", advice: str = "") -> None:
        for key, pair in pairs.items():
            if key not in known:
                message = f"unknown key `{key}`{within and f' in `{within}`'}{format_did_you_mean(key, known)}"
                raise CheckError(
                    message, f"the keys are {', '.join(known)}{advice}", self._source.to_place(pair.key_span.start)
                )

    def _disclosure(self) -> DisclosureScope:
        node = self._node("disclosure")
        if node is None or node.value == "off":
            return DisclosureScope(is_off=node is not None)
        self._only(pairs := self._mapping("disclosure", node), _DISCLOSURE_KEYS, "disclosure")
        given = {key: pair.node for key, pair in pairs.items() if pair.node.value not in _BLANK}
        paths = tuple(self._text("paths", item) for item in _items(given.get("paths")))
        switch = self._text("identifiers", given["identifiers"]).lower() if "identifiers" in given else "false"
        if switch not in _SWITCH:
            raise CheckError(
                "`identifiers` is not true or false", "write one of them", self._place(given["identifiers"])
            )
        patterns = tuple(map(self._own_pattern, _items(given.get("patterns"))))
        return DisclosureScope(("**",) if paths in (("all",), ("true",)) else paths, _SWITCH[switch], patterns)

    def _agents(self) -> AgentsConfig:
        """A roster that was left blank admits nobody, since it may have been meant to hold anything."""
        pair = self._pairs.get("agents")
        if pair is None or pair.node.value == "off":
            return AgentsConfig()
        place = self._source.to_place(pair.key_span.start)
        if pair.node.value in _BLANK:
            return AgentsConfig((), place=place)
        self._only(pairs := self._mapping("agents", pair.node), ("roster", "high-risk", "dispatch-commands"), "agents")
        given = {
            key: [(self._text(key, item), self._place(item)) for item in _items(node) if node.value not in _BLANK]
            for key, (_, node) in pairs.items()
        }
        names = {
            key: tuple(filter(None, (name.strip() for text, _ in items for name in text.split(","))))
            for key, items in given.items()
        }
        return AgentsConfig(
            names.get("roster"), names.get("high-risk", ()), tuple(given.get("dispatch-commands", ())), place
        )

    def _own_pattern(self, node: YamlNode) -> DisclosurePattern:
        pairs = node.value if isinstance(node.value, dict) else {"pattern": YamlPair(node.span, node)}
        self._only(pairs, ("pattern", "name", "specimen"), "patterns")
        said, place = {key: self._text(key, pair.node) for key, pair in pairs.items()}, self._place(node)
        if "pattern" not in said:
            raise CheckError("this item of `patterns` needs a pattern", "write `{pattern: 'ACME-[0-9]{8}'}`", place)
        last = self._source.to_place(max(pair.node.span.end for pair in pairs.values()))
        lines = range(place.line or 0, (last.line or 0) + 1)
        name = said.get("name", f"the pattern on line {place.line} of {CONFIG_PATH}")
        return DisclosurePattern(f"a match of {name}", said["pattern"], said.get("specimen"), place, lines)

    def _mode(self) -> AppendOnlyMode:
        node = self._node("append-only")
        for mode in APPEND_ONLY_MODES:
            if node and node.value == mode:
                return mode
        if node:
            raise CheckError("`append-only` is not ids, text or off", "write one of them", self._place(node))
        return DEFAULT_APPEND_ONLY_MODE

    def _node(self, key: str) -> YamlNode | None:
        node = self._pairs[key].node if key in self._pairs else None
        return node if node and node.value and node.value not in ("~", "null") else None

    def _place(self, node: YamlNode) -> Place:
        return self._source.to_place(node.span.start)

    def _text(self, name: str, node: YamlNode) -> str:
        if not isinstance(node.value, str) or not node.value:
            raise CheckError(f"`{name}` needs a plain value here", "write one word, number or path", self._place(node))
        return node.value

    def _mapping(self, name: str, node: YamlNode) -> dict[str, YamlPair]:
        if node.value and not isinstance(node.value, dict):
            raise CheckError(f"`{name}` needs keys with values", "write lines of `key: value`", self._place(node))
        return node.value if isinstance(node.value, dict) else {}

    def _list(self, key: str) -> list[tuple[str, Place]]:
        return [(self._text(key, item), self._place(item)) for item in _items(self._node(key))]

    def _repositories(self) -> dict[str, str]:
        node, addresses = self._node("repositories"), {}
        for name, pair in self._mapping("repositories", node).items() if node else ():
            addresses[name] = self._text(name, pair.node)
            if not is_fetchable_url(addresses[name]):
                message = f"`{strip_url_credentials(addresses[name])}` is no https, ssh or file address"
                raise CheckError(message, "give the address that `git clone` takes", self._place(pair.node))
        return addresses

    def _nouns(self) -> Iterator[str]:
        for text, place in [] if (node := self._node("watch")) and node.value == "off" else self._list("watch"):
            for noun in filter(None, map(str.strip, text.split(","))):
                if not re.fullmatch(r"[^\W\d_][\w' -]{0,79}", noun):
                    raise CheckError(f"`{noun}` is no noun to watch", "write words, such as `watch: [entries]`", place)
                yield noun

    def _field_rules(self) -> Iterator[FieldRule]:
        node = self._node("fields")
        for series, pair in self._mapping("fields", node).items() if node and node.value != "off" else ():
            place = self._source.to_place(pair.key_span.start)
            if not re.fullmatch("[A-Za-z]{1,32}-?", series) or not isinstance(pair.node.value, dict):
                raise CheckError(
                    f"`{series}` is no series with its fields", "write `fields: {E: {Severity: required}}`", place
                )
            rules = dict(pair.node.value)
            first = self._first(series, rules.pop("from").node) if "from" in rules else None
            for label, (_, values) in rules.items():
                if values.value != "required" and not (isinstance(values.value, list) and values.value):
                    hint = "write `required`, or a list of its values such as `[low, high]`"
                    raise CheckError(f"`fields` asks nothing that it knows of `{label}`", hint, self._place(values))
                allowed = () if values.value == "required" else (self._allowed(item) for item in _items(values))
                yield FieldRule(normalize_series(series), normalize_name(label), label, tuple(allowed), first, place)

    def _first(self, series: str, node: YamlNode) -> str:
        text = self._text("from", node)
        id = f"{normalize_series(series)}{text}" if text.isdigit() and parse_id(text).is_numbered else text
        key = parse_user_id(id)
        if key.series != normalize_series(series) or not (key.is_numbered or key.is_dated):
            raise CheckError(
                f"`{text}` is no id of the series {series}",
                "give the first entry that needs the fields",
                self._place(node),
            )
        return id

    def _allowed(self, node: YamlNode) -> str:
        return require_single_clause(self._text("fields", node), self._place(node))

    def _accepted(self, node: YamlNode) -> AcceptSetting:
        place, example = self._place(node), "write it as `{rule: numbering, id: E16, reason: lost in an import}`"
        pairs = self._mapping("accept", node)
        self._only(pairs, _ACCEPT_KEYS, "accept", "; a reason with a comma needs quotes")
        said = {key: self._text(key, pair.node).strip() for key, pair in pairs.items() if pair.node.value not in _BLANK}
        rule, reason, times = said.get("rule"), said.get("reason"), said.get("times")
        if not rule or not reason or not (said.get("id") or said.get("path")):
            lacking = "a rule" if not rule else "a reason" if not reason else "an id or a path"
            raise CheckError(f"this item of `accept` needs {lacking}", example, place)
        if rule not in CHECKS_BY_RULE or rule == "published":
            rules = [name for name in CHECKS_BY_RULE if name != "published"]
            raise CheckError(
                f"`{rule}` is no rule that can be accepted{format_did_you_mean(rule, rules)}",
                f"those are {', '.join(rules)}",
                place,
            )
        if times is not None and not re.fullmatch("[1-9][0-9]{0,8}", times):
            raise CheckError(f"`{times}` is no number of times", "write how many findings it covers, such as 1", place)
        id, path, about = (said.get(key) for key in ("id", "path", "about"))
        return AcceptSetting(
            rule, id, path, about, int(times) if times else None, reason, place, self._removal(node, pairs)
        )

    def _removal(self, node: YamlNode, pairs: dict[str, YamlPair]) -> Edit | None:
        """For an item that has its lines to itself, in a file that is no symlink."""
        source, last = self._source, max(pair.node.span.end for pair in pairs.values())
        start = source.find_line_start(node.span.start)
        rest = re.compile(r"(?<=\n)|[ \t}]*(?:#.*)?(?:\n|\Z)").match(source.text, last)
        is_alone = rest and source.text[start : node.span.start].strip() == "-"
        return Edit(CONFIG_PATH, start, rest.end(), "") if rest and is_alone and self._is_plain else None
