"""Adding a few lines to a manager's YAML or TOML, and taking them out again, while keeping the rest as written.

Each edit is read back. It is refused unless the settings then mean what they did, but for the intended change.
"""

import textwrap
import tomllib
from collections.abc import Sequence
from typing import Any

from tallymark.edit.changes import append_block, apply_edits
from tallymark.model.document import SourceText
from tallymark.model.errors import CheckError
from tallymark.model.findings import Edit
from tallymark.parse.files import decode_text_strictly
from tallymark.parse.yaml_text import YamlNode, YamlPair, read_yaml, to_plain_data

_INDENT = "  "
_EMPTY_VALUES: tuple[object, ...] = ("", "~", "null", [], {})


def read_settings(path: str, settings: bytes) -> dict[str, Any]:
    """Return the data of a TOML, YAML or JSON file. Outside TOML, every scalar is text."""
    try:
        if path.endswith(".toml"):
            return tomllib.loads(decode_text_strictly(path, settings))
    except tomllib.TOMLDecodeError as error:
        raise CheckError(f"bad TOML in {path}: {error}", "fix the file") from error
    data = to_plain_data(YamlFile(path, settings).root) or {}
    if not isinstance(data, dict):
        raise CheckError(f"{path} must have keys and values at its top level", "fix the file")
    return data


def require_addition(path: str, before: bytes, after: bytes, addition: str) -> bytes:
    """Return `after`, or raise unless it means what `before` and the addition mean together."""
    expected = _merge(path, read_settings(path, before), read_settings(path, addition.encode()))
    try:
        is_right = read_settings(path, after) == expected
    except CheckError:
        is_right = False
    if not is_right:
        raise make_layout_error(path)
    return after


def make_layout_error(path: str) -> CheckError:
    """Return the error for settings that are valid, but are not written in lines that can be added to."""
    return CheckError(f"{path} is written in a style that cannot be edited automatically")


def append_toml(path: str, settings: bytes, tables: str) -> bytes:
    """Return the settings with these tables at their end."""
    return require_addition(path, settings, append_block(settings, tables), tables)


def remove_toml(settings: bytes, tables: str) -> bytes:
    """Return the settings without the tables that `append_toml` added, if those are still as they were."""
    for line_end in (b"\n", b"\r\n"):
        block = tables.encode().replace(b"\n", line_end)
        settings = settings.replace(line_end * 2 + block, line_end).replace(block, b"")
    return settings


def nest_yaml(keys: Sequence[str], lines: str) -> str:
    """Return the lines as the value of nested keys."""
    for key in reversed(keys):
        lines = f"{key}:\n{textwrap.indent(lines, _INDENT)}"
    return lines


class YamlFile:
    """A YAML file whose mappings and lists can gain and lose whole lines."""

    def __init__(self, path: str, content: bytes) -> None:
        self.content = content
        self.source = SourceText(path, decode_text_strictly(path, content) + "\n")
        self.root = read_yaml(self.source, allow_aliases=True)

    def find_pairs(self, keys: Sequence[str]) -> list[YamlPair]:
        """Return the pair of each of these nested keys, as far as they exist."""
        pairs: list[YamlPair] = []
        node = self.root
        for key in keys:
            if not isinstance(node.value, dict) or key not in node.value:
                break
            pairs.append(node.value[key])
            node = pairs[-1].node
        return pairs

    def is_first_on_line(self, offset: int) -> bool:
        """Tell whether only spaces, and the dash of a list item, come before an offset on its line."""
        return self.source.text[self.source.find_line_start(offset) : offset].strip() in ("", "-")

    def add_lines(self, keys: Sequence[str], lines: str) -> bytes:
        """Return the file with the lines at the end of the value of nested keys. Missing keys are added."""
        pairs = self.find_pairs(keys)
        parent = pairs[-1].node if pairs else self.root
        new_lines = nest_yaml(keys[len(pairs) :], lines)
        if isinstance(parent.value, dict) and "<<" in parent.value:  # A new key would hide the merged one.
            raise make_layout_error(self.source.path)
        if pairs:
            after = apply_edits(self.content, self._build_insertion(pairs[-1], new_lines))
        else:
            after = append_block(self.content, new_lines)
        return require_addition(self.source.path, self.content, after, nest_yaml(keys, lines))

    def remove_block(self, offset: int) -> bytes:
        """Return the file without the key or the list item that starts on the line of this offset."""
        text = self.source.text
        start = self.source.find_line_start(offset)
        end = self._find_block_end(offset)
        if start == 0:
            return apply_edits(self.content, [Edit(self.source.path, 0, end + 1, "")])
        is_last = not text[end:].strip()
        start -= 2 if is_last and text[:start].endswith("\n\n") else 1  # The line end before it, and a blank line.
        return apply_edits(self.content, [Edit(self.source.path, start, end, "")])

    def replace_text(self, start: int, end: int, text: str) -> bytes:
        """Return the file with other text between two offsets."""
        return apply_edits(self.content, [Edit(self.source.path, start, end, text)])

    def _build_insertion(self, pair: YamlPair, lines: str) -> list[Edit]:
        path = self.source.path
        edits = []
        if pair.node.value in _EMPTY_VALUES:
            indent = self._read_indent(pair.key_span.start) + _INDENT
            after_colon = self.source.text.index(":", pair.key_span.end) + 1
            value, _, _ = self.source.text[after_colon : self.source.find_line_end(after_colon)].partition("#")
            if value.strip():
                edits.append(Edit(path, after_colon, after_colon + len(value.rstrip()), ""))
        else:
            indent = self._read_indent(self._find_first_child(pair.node))
        end = self._find_block_end(pair.key_span.start)
        return [*edits, Edit(path, end, end, "\n" + textwrap.indent(lines, indent).removesuffix("\n"))]

    def _find_first_child(self, node: YamlNode) -> int:
        """Return an offset on the line of a mapping's first key, or of a list's first dash."""
        if isinstance(node.value, dict):
            first_pair: YamlPair = next(iter(node.value.values()))
            return first_pair.key_span.start
        return node.span.end

    def _read_indent(self, offset: int) -> str:
        line = self.source.text[self.source.find_line_start(offset) : self.source.find_line_end(offset)]
        return line[: len(line) - len(line.lstrip(" "))]

    def _find_block_end(self, offset: int) -> int:
        """Return the end of the last line that belongs to the key or the list item on the line of this offset."""
        indent = self._read_indent(offset)
        line_index = (self.source.to_place(offset).line or 1) - 1
        is_item = self.source.lines[line_index].startswith(f"{indent}-")
        # A key's list may be no more indented than the key.
        prefixes = (f"{indent} ",) if is_item else (f"{indent} ", f"{indent}- ")
        last_index = line_index
        for index, line in enumerate(self.source.lines[line_index + 1 :], line_index + 1):
            if line.strip() and not line.lstrip().startswith("#"):
                if not line.startswith(prefixes):
                    break
                last_index = index
        return self.source.find_line_end(self.source.line_starts[last_index])


def _merge(path: str, data: Any, addition: Any) -> Any:
    """Return the data with the keys and the list items of the addition."""
    if isinstance(data, dict) and isinstance(addition, dict):
        return data | {key: _merge(path, data.get(key, ""), value) for key, value in addition.items()}
    if isinstance(data, list) and isinstance(addition, list):
        return [*data, *addition]
    if data not in _EMPTY_VALUES:
        raise make_layout_error(path)
    return addition
