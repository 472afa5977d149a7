"""Parse YAML into strings with positions. No value is converted, so `1.10`, `0123456` and `no` stay as typed."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from tallymark.model import limits
from tallymark.model.document import SourceText, Span
from tallymark.model.errors import CheckError
from tallymark.util.regexes import lazy_regex

# Matches "status: accepted, in part\n": a key and a value in which no character is special to YAML.
_FLAT_LINE = lazy_regex(r"(?P<key>\w[\w -]{0,99}(?<! )): ++(?P<value>\w(?: *+[\w.,;()/'\"+=%-]++)*+) *+\n")


class YamlNode(NamedTuple):
    """A scalar, a list or a mapping. The span of a list or a mapping covers only the token that opens it."""

    value: "str | list[YamlNode] | dict[str, YamlPair]"
    span: Span


class YamlPair(NamedTuple):
    """One value of a mapping, and the position of its key."""

    key_span: Span
    node: YamlNode


def read_yaml(source: SourceText, span: Span | None = None, *, allow_aliases: bool = False) -> YamlNode:
    """Parse the single YAML document in a file, or in a span of it. Raise CheckError if it cannot be read.

    An alias, where they are allowed, shares the node of its anchor.
    """
    start, end = span or Span(0, len(source.text))
    # A no-break space that was pasted from a web page looks like the space that YAML needs.
    text = source.text[start:end].replace("\u00a0", " ")
    if sum(map(text.count, "\n,[{")) > limits.MAX_YAML_DELIMITERS:
        message = f"this YAML is past the limit of {limits.MAX_YAML_DELIMITERS:,} lines, commas and brackets"
        raise CheckError(message, "split it, or read it with a shell command", source.to_place(start))
    return _parse_flat_mapping(text, start) or _parse_with_pyyaml(source, text, Span(start, end), allow_aliases)


def _parse_flat_mapping(text: str, offset: int) -> YamlNode | None:
    """Parse a text that is only lines of `key: plain words`, or return None if it is anything else.

    Most headers are of this kind, and this is many times faster than PyYAML's scanner.
    """
    pairs: dict[str, YamlPair] = {}
    position = 0
    while (line := _FLAT_LINE.match(text, position)) and line["key"] not in pairs:
        key_span = Span(offset + line.start("key"), offset + line.end("key"))
        value_span = Span(offset + line.start("value"), offset + line.end("value"))
        pairs[line["key"]] = YamlPair(key_span, YamlNode(line["value"], value_span))
        position = line.end()
    if not pairs or position != len(text):
        return None
    return YamlNode(pairs, Span(offset, offset))


def _parse_with_pyyaml(source: SourceText, text: str, span: Span, allow_aliases: bool) -> YamlNode:
    import yaml

    from tallymark.parse.yaml_loader import TabTolerantLoader

    events = yaml.parse(text, Loader=TabTolerantLoader)
    try:
        return _YamlComposer(source, span.start, events, allow_aliases).compose_document()
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        offset = span.start + mark.index if mark else span.start
        last_offset = max(span.start, span.end - 1)
        problem = getattr(error, "problem", None) or getattr(error, "reason", "it cannot be parsed")
        hint = "fix the YAML; a value with `: `, ` #` or a bracket in it needs quotes"
        raise CheckError(f"bad YAML: {problem}", hint, source.to_place(min(offset, last_offset))) from error


class _YamlComposer:
    """Builds nodes from PyYAML's events, because PyYAML's own composer has no limit on depth.

    Events are told apart by the names of their classes, so that this module can be loaded without PyYAML.
    """

    def __init__(self, source: SourceText, offset: int, events: Iterator[Any], allow_aliases: bool) -> None:
        self._source = source
        self._offset = offset  # Where the YAML starts in the file.
        self._events = events
        self._allow_aliases = allow_aliases
        self._nodes_by_anchor: dict[str, YamlNode] = {}

    def compose_document(self) -> YamlNode:
        """Return the root of the only document that is not empty, or an empty scalar if there is none."""
        next(self._events)  # The start of the stream.
        roots: list[YamlNode] = []
        for document_start in self._read_events_until("StreamEndEvent"):
            for event in self._read_events_until("DocumentEndEvent"):
                root = self._compose_node(event, depth=0)
                # A closing `---`, as front matter has, starts a second document with nothing in it.
                if root.value:
                    roots.append(root)
            if len(roots) > 1:
                hint = "keep one, without the `---` between them"
                raise self._make_error(document_start, "there is a second document", hint)
        return roots[0] if roots else YamlNode("", Span(self._offset, self._offset))

    def _read_events_until(self, class_name: str) -> Iterator[Any]:
        """Yield the events before the next one of this class, which is consumed too."""
        while type(event := next(self._events)).__name__ != class_name:
            yield event

    def _make_error(self, event: Any, problem: str, hint: str) -> CheckError:
        return CheckError(f"bad YAML: {problem}", hint, self._source.to_place(self._offset + event.start_mark.index))

    def _compose_node(self, event: Any, depth: int) -> YamlNode:
        """Build the node that starts with this event."""
        if depth > limits.MAX_DATA_DEPTH:
            problem = f"it is nested deeper than the limit of {limits.MAX_DATA_DEPTH}"
            raise self._make_error(event, problem, "flatten it")
        class_name = type(event).__name__
        if class_name == "AliasEvent":
            if not self._allow_aliases or event.anchor not in self._nodes_by_anchor:
                hint = "write the value out, or quote one that starts with `*`"
                raise self._make_error(event, f"the alias `*{event.anchor}` is not read", hint)
            return self._nodes_by_anchor[event.anchor]
        span = Span(self._offset + event.start_mark.index, self._offset + event.end_mark.index)
        if class_name == "SequenceStartEvent":
            items = [self._compose_node(item, depth + 1) for item in self._read_events_until("SequenceEndEvent")]
            node = YamlNode(items, span)
        elif class_name == "MappingStartEvent":
            node = YamlNode(self._compose_pairs(depth + 1), span)
        else:
            node = YamlNode(event.value, span)
        if event.anchor:
            self._nodes_by_anchor[event.anchor] = node
        return node

    def _compose_pairs(self, depth: int) -> dict[str, YamlPair]:
        pairs: dict[str, YamlPair] = {}
        for event in self._read_events_until("MappingEndEvent"):
            key = self._compose_node(event, depth)
            if not isinstance(key.value, str):
                raise self._make_error(event, "a key is not text", "put quotes around it")
            if key.value in pairs:
                raise self._make_error(event, f"the key `{key.value}` is repeated", "keep one, or give it a list")
            pairs[key.value] = YamlPair(key.span, self._compose_node(next(self._events), depth))
        return pairs


def to_plain_data(node: YamlNode, data_by_node_id: dict[int, Any] | None = None) -> Any:
    """Convert a node to strings, lists and dicts. A shared node stays shared, so aliases cost no memory."""
    if isinstance(node.value, str):
        return node.value
    if data_by_node_id is None:
        data_by_node_id = {}
    if id(node) not in data_by_node_id:
        data: Any
        if isinstance(node.value, list):
            data = [to_plain_data(item, data_by_node_id) for item in node.value]
        else:
            data = {key: to_plain_data(pair.node, data_by_node_id) for key, pair in node.value.items()}
        data_by_node_id[id(node)] = data
    return data_by_node_id[id(node)]
