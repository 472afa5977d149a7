"""Read an entry's fields from YAML: a file's front matter, or a code block directly under a heading."""

from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress

from tallymark.model.document import CodeFence, Document, SourceText, Span
from tallymark.model.entries import Field
from tallymark.model.errors import CheckError
from tallymark.parse.forms.file_shapes import is_named_note
from tallymark.parse.forms.labels import DetectedEntry
from tallymark.parse.inlines import render_multiline
from tallymark.parse.yaml_text import YamlNode, YamlPair, read_yaml
from tallymark.util.regexes import lazy_regex
from tallymark.util.text import normalize_name

# A top-level key with the lines of its value: `deciders:\n- Ann\n- Bo\n`.
_TOP_LEVEL_KEY = lazy_regex(r"(?m)^\w.*\n(?:[ -].*\n)*")
# `description: Tests: use a real one`, whose value is not a whole quoted string or a block.
_FREE_TEXT_LINE = lazy_regex(r"(?m)^(?P<key>name|description): ++(?P<text>(?![|>]|\"[^\"\n]*\" *$|'[^'\n]*' *$).+)")
# The `@` of `- @ann` or `authors: [@ann, @bo]`, with which YAML lets no unquoted value start.
_HANDLE_SIGN = lazy_regex(r"(?<=[-:,] )@|(?<=\[)@")
_HANDLE_STAND_IN = "\ue000"  # A character for private use, which YAML takes as a letter.
# The end of `supersededBy`.
_CAMEL_CASE_BY = lazy_regex("(?<=ed)By$")
# A character that has a meaning in Markdown, such as `*` or `[`.
_MARKDOWN_SYMBOL = lazy_regex(r"([*_`\[\]<&\\])")


def find_yaml_fence(document: Document, entry: DetectedEntry) -> CodeFence | None:
    """Return the YAML code block directly under an entry's heading, if there is one."""
    if not entry.heading.level:
        return None
    index = bisect_left(document.fences, entry.heading.end, key=lambda fence: fence.span.start)
    if index == len(document.fences):
        return None
    fence = document.fences[index]
    if not fence.is_closed or fence.info.lower() not in ("yaml", "yml") or fence.span.start >= entry.span.end:
        return None
    text_between = document.prose[entry.heading.end : fence.span.start]
    return None if text_between.strip() else fence


def recover_yaml_fields(document: Document, span: Span) -> Iterator[Field]:
    """Yield a field for each key that can be read on its own, from YAML that cannot be read as a whole."""
    for key in _TOP_LEVEL_KEY.finditer(document.source.text, span.start, span.end):
        with suppress(CheckError):
            yield from read_yaml_fields(document, Span(*key.span()))


def read_yaml_fields(document: Document, span: Span) -> list[Field]:
    """Return a field for each key of the YAML in a span. Raise CheckError unless it is a valid mapping or empty."""
    source = document.source
    header = _read_header(document, span)
    if not header.value:
        return []
    if not isinstance(header.value, dict):
        message = "a YAML block directly under an entry's heading is its header, but this has no keys"
        hint = "write lines of `name: value`, or put a sentence between the heading and a sample"
        raise CheckError(message, hint, source.to_place(header.span.start))
    fields = {}
    for key, pair in _lift_metadata(header.value).items():
        name = normalize_name(_CAMEL_CASE_BY.sub(" by", key))
        if name in fields:
            place = source.to_place(pair.key_span.start)
            raise CheckError(f"the key `{key}` is repeated", "keep one, or give it a list", place)
        scalars = list(_find_scalars(pair.node)) or [YamlNode("", pair.node.span)]
        fields[name] = Field(
            name=name,
            label_span=pair.key_span,
            values=tuple(_escape_markdown(str(scalar.value)) for scalar in scalars),
            spans=tuple(scalar.span for scalar in scalars),
            form="yaml",
            render=render_multiline,
        )
    return list(fields.values())


def _read_header(document: Document, span: Span) -> YamlNode:
    """Parse the YAML in a span, allowing what people leave unquoted: `@ann`, and a note's name and description."""
    source = document.source
    with suppress(CheckError):
        return read_yaml(source, span)
    lines = list(_FREE_TEXT_LINE.finditer(source.text, span.start, span.end)) if is_named_note(source.text) else []
    text = source.text[: span.start] + _HANDLE_SIGN.sub(_HANDLE_STAND_IN, source.text[span.start : span.end])
    for line in lines:
        text = text[: line.start("text")] + "x" * len(line["text"]) + text[line.end("text") :]
    header = _restore_handles(read_yaml(SourceText(source.path, text), span))
    for line in lines:
        if isinstance(header.value, dict):
            value = YamlNode(line["text"].strip(), Span(*line.span("text")))
            header.value[line["key"]] = YamlPair(Span(*line.span("key")), value)
    return header


def _restore_handles(node: YamlNode) -> YamlNode:
    """Return a node with `@` in place of its stand-in, at any depth."""
    if isinstance(node.value, str):
        return node._replace(value=node.value.replace(_HANDLE_STAND_IN, "@"))
    if isinstance(node.value, list):
        return node._replace(value=[_restore_handles(child) for child in node.value])
    pairs = {key: pair._replace(node=_restore_handles(pair.node)) for key, pair in node.value.items()}
    return node._replace(value=pairs)


def _lift_metadata(pairs: dict[str, YamlPair]) -> dict[str, YamlPair]:
    """Return the pairs with those under `metadata` in its place, as a note has its `type` there."""
    metadata = pairs.get("metadata")
    if not metadata or not isinstance(metadata.node.value, dict):
        return pairs
    own_names = set(map(normalize_name, pairs))
    lifted = {key: pair for key, pair in metadata.node.value.items() if normalize_name(key) not in own_names}
    return {key: pair for key, pair in pairs.items() if key != "metadata"} | lifted


def _escape_markdown(text: str) -> str:
    return _MARKDOWN_SYMBOL.sub(r"\\\1", text)


def _find_scalars(node: YamlNode) -> Iterator[YamlNode]:
    """Yield the scalar values in a node, at any depth."""
    if isinstance(node.value, str):
        yield node
    elif isinstance(node.value, list):
        for child in node.value:
            yield from _find_scalars(child)
    else:
        for pair in node.value.values():
            yield from _find_scalars(pair.node)
