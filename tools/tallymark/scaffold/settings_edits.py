"""Adding items to a list in tallymark.yaml, while keeping the rest of the file as it was written."""

import json
from collections.abc import Sequence

from tallymark.edit.changes import append_block, apply_edits
from tallymark.model.document import SourceText
from tallymark.model.errors import CheckError
from tallymark.model.findings import Edit, Place
from tallymark.model.paths import CONFIG_PATH
from tallymark.parse.files import decode_text
from tallymark.parse.yaml_text import YamlNode, YamlPair, read_yaml
from tallymark.util.regexes import lazy_regex

# Matches all of a value that needs no quotes, such as "docs/my notes.md".
_PLAIN_VALUE = lazy_regex(r"[\w.][\w ./-]*(?<! )")
# Matches what ends a YAML document, so that no key can follow: a line "..." or "{}", or a final "---" after content.
_DOCUMENT_END = lazy_regex(r"(?m)^\.\.\.|^\{\}|\S\n---\s*\Z")


def format_yaml_flow_value(text: str) -> str:
    """Return text as a value for use between YAML's brackets or braces, in quotes if it needs them."""
    if _PLAIN_VALUE.fullmatch(text) and text != "null":
        return text
    return json.dumps(text, ensure_ascii=not text.isprintable())


def prepend_setting_items(settings: bytes, key: str, items: Sequence[str]) -> bytes:
    """Return the settings with the items at the start of a top-level key's list. A missing key is added at the end."""
    source = SourceText(CONFIG_PATH, decode_text(settings) + "\n")
    root = read_yaml(source)
    if isinstance(root.value, dict) and key in root.value:
        return apply_edits(settings, [_build_prepend_edit(source, key, root.value[key], items)])
    if _has_indented_key(source, root) or _DOCUMENT_END.search(source.text):
        raise CheckError(
            f"`{key}` cannot be added to {CONFIG_PATH} as it is written",
            f"start each key at the left margin, or add `{key}: []` yourself",
            Place(CONFIG_PATH),
        )
    item_lines = "".join(f"  - {item}\n" for item in items)
    return append_block(settings, f"{key}:\n{item_lines}")


def _has_indented_key(source: SourceText, root: YamlNode) -> bool:
    if not isinstance(root.value, dict):
        return False
    return any(source.to_place(pair.key_span.start).column != 1 for pair in root.value.values())


def _build_prepend_edit(source: SourceText, key: str, pair: YamlPair, items: Sequence[str]) -> Edit:
    """Return the edit that puts the items first in a key's list, in the style that the list already has."""
    value = pair.node.value
    value_start = pair.node.span.start
    if value in ("", "~", "null", []):
        return _build_empty_value_edit(source, pair, items)
    if source.text[value_start] == "[":
        after_bracket = value_start + 1
        return Edit(CONFIG_PATH, after_bracket, after_bracket, "".join(f"{item},\n  " for item in items))
    if isinstance(value, list):
        first_item_start = value[0].span.start
        line_start = source.find_line_start(first_item_start)
        indent, _, _ = source.text[line_start:first_item_start].partition("-")
        return Edit(CONFIG_PATH, line_start, line_start, "".join(f"{indent}- {item}\n" for item in items))
    raise CheckError(f"`{key}` is no list", "put its value between [ and ]", source.to_place(value_start))


def _build_empty_value_edit(source: SourceText, pair: YamlPair, items: Sequence[str]) -> Edit:
    """Return the edit that replaces an empty value with a block list, keeping any comment that follows the value."""
    after_colon = source.text.index(":", pair.key_span.end) + 1
    value_end = pair.node.span.end
    if pair.node.value == []:  # The span of a list covers only its opening bracket.
        value_end = source.text.index("]", pair.node.span.start) + 1
    value_end = max(after_colon, value_end)
    line_end = source.find_line_end(value_end)
    rest_of_line = source.text[value_end:line_end]
    item_lines = "".join(f"\n  - {item}" for item in items)
    return Edit(CONFIG_PATH, after_colon, line_end, rest_of_line + item_lines)
