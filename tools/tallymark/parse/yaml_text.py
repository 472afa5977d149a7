"""YAML as text with positions. Nothing is converted, so `1.10`, `0123456` and `no` stay as they were typed."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from tallymark.model import limits
from tallymark.model.document import SourceText, Span
from tallymark.model.errors import CheckError
from tallymark.util.regexes import lazy_regex

_FLAT_LINE = lazy_regex(r"(\w[\w -]{0,99}(?<! )): ++(\w(?: *+[\w.,;()/'\"+=%-]++)*+) *+\n")


class YamlNode(NamedTuple):
    """A scalar has a string for its value, a list has a list of nodes, and a mapping has a dict of pairs."""

    value: "str | list[YamlNode] | dict[str, YamlPair]"
    span: Span


class YamlPair(NamedTuple):
    key_span: Span
    node: YamlNode


def read_yaml(source: SourceText, span: Span | None = None, *, allow_aliases: bool = False) -> YamlNode:
    """The one YAML document in a file, or in a span of it. An alias, where allowed, shares its anchor's node."""
    start, end = span or Span(0, len(source.text))
    text = source.text[start:end].replace("\u00a0", " ")  # Pasted from a page, it looks like the space that YAML needs.
    if sum(map(text.count, "\n,[{")) > limits.MAX_YAML_DELIMITERS:
        message = f"this YAML is past the limit of {limits.MAX_YAML_DELIMITERS:,} lines, commas and brackets"
        raise CheckError(message, "split it, or read it with a shell command", source.to_place(start))
    return _flat(text, start) or _parsed(source, text, Span(start, end), allow_aliases)


def _flat(text: str, start: int) -> YamlNode | None:
    """Lines of `key: plain words`, as most headers are, read many times faster than PyYAML's scanner would."""
    pairs: dict[str, YamlPair] = {}
    at = 0
    while (line := _FLAT_LINE.match(text, at)) and line[1] not in pairs:
        key, value = (Span(start + line.start(group), start + line.end(group)) for group in (1, 2))
        pairs[line[1]], at = YamlPair(key, YamlNode(line[2], value)), line.end()
    return YamlNode(pairs, Span(start, start)) if pairs and at == len(text) else None


def _parsed(source: SourceText, text: str, span: Span, aliases: bool) -> YamlNode:
    import yaml

    from tallymark.parse.yaml_loader import TabTolerantLoader

    start, end = span
    events = yaml.parse(text, Loader=TabTolerantLoader)
    try:
        return _Composer(source, start, events, aliases).compose_document()
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        at = min(start + (mark.index if mark else 0), max(start, end - 1))
        problem = getattr(error, "problem", None) or getattr(error, "reason", "it cannot be parsed")
        hint = "fix the YAML; a value with `: `, ` #` or a bracket in it needs quotes"
        raise CheckError(f"bad YAML: {problem}", hint, source.to_place(at)) from error


class _Composer:
    """Builds from events, since PyYAML's own composer has no limit on depth."""

    def __init__(self, source: SourceText, base: int, events: Iterator[Any], aliases: bool) -> None:
        self._source, self._base, self._events, self._aliases = source, base, events, aliases
        self._anchors: dict[str, YamlNode] = {}

    def compose_document(self) -> YamlNode:
        next(self._events)
        nodes: list[YamlNode] = []
        for event in self._until("StreamEndEvent"):
            # A closing `---`, as front matter has, starts a second document with nothing in it.
            nodes += [node for content in self._until("DocumentEndEvent") if (node := self._node(content, 0)).value]
            if len(nodes) > 1:
                raise self._refusal(event, "there is a second document", "keep one, without the `---` between them")
        return nodes[0] if nodes else YamlNode("", Span(self._base, self._base))

    def _until(self, kind: str) -> Iterator[Any]:
        while type(event := next(self._events)).__name__ != kind:
            yield event

    def _refusal(self, event: Any, problem: str, hint: str) -> CheckError:
        return CheckError(f"bad YAML: {problem}", hint, self._source.to_place(self._base + event.start_mark.index))

    def _node(self, event: Any, depth: int) -> YamlNode:
        kind, span = type(event).__name__, Span(self._base + event.start_mark.index, self._base + event.end_mark.index)
        if depth > limits.MAX_DATA_DEPTH:
            raise self._refusal(event, f"it is nested deeper than the limit of {limits.MAX_DATA_DEPTH}", "flatten it")
        if kind == "AliasEvent":
            if not self._aliases or event.anchor not in self._anchors:
                hint = "write the value out, or quote one that starts with `*`"
                raise self._refusal(event, f"the alias `*{event.anchor}` is not read", hint)
            return self._anchors[event.anchor]
        if kind == "SequenceStartEvent":
            node = YamlNode([self._node(item, depth + 1) for item in self._until("SequenceEndEvent")], span)
        else:
            node = YamlNode(self._pairs(depth + 1) if kind == "MappingStartEvent" else event.value, span)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _pairs(self, depth: int) -> dict[str, YamlPair]:
        pairs: dict[str, YamlPair] = {}
        for event in self._until("MappingEndEvent"):
            key = self._node(event, depth)
            if not isinstance(key.value, str):
                raise self._refusal(event, "a key is not text", "put quotes around it")
            if key.value in pairs:
                raise self._refusal(event, f"the key `{key.value}` is repeated", "keep one, or give it a list")
            pairs[key.value] = YamlPair(key.span, self._node(next(self._events), depth))
        return pairs


def to_plain_data(node: YamlNode, seen: dict[int, Any] | None = None) -> Any:
    """The node as strings, lists and dicts. A shared node stays shared, so aliases cost no memory."""
    seen = {} if seen is None else seen
    if id(node) not in seen:
        if isinstance(node.value, list):
            seen[id(node)] = [to_plain_data(item, seen) for item in node.value]
        elif isinstance(node.value, dict):
            seen[id(node)] = {key: to_plain_data(pair.node, seen) for key, pair in node.value.items()}
        else:
            return node.value
    return seen[id(node)]
