"""Read the YAML nodes of tallymark.yaml, with errors that point at the place in the file."""

from collections.abc import Sequence

from tallymark.model.document import SourceText
from tallymark.model.errors import CheckError
from tallymark.model.findings import Place
from tallymark.model.paths import CONFIG_PATH
from tallymark.parse.yaml_text import YamlNode, YamlPair, read_yaml
from tallymark.util.text import format_did_you_mean


def get_keyword(node: YamlNode) -> str | None:
    """Return a scalar in lower case, to be compared with a fixed word such as `off`. A list or a mapping has none."""
    return node.value.lower() if isinstance(node.value, str) else None


def is_blank_node(node: YamlNode) -> bool:
    """Tell whether a node is one of YAML's spellings of no value. An empty list or mapping is not blank."""
    return get_keyword(node) in ("", "~", "null")


def list_node_items(node: YamlNode | None) -> list[YamlNode]:
    """Return the items of a list. A single value counts as a list of one, and None as an empty list."""
    if node is None:
        return []
    return node.value if isinstance(node.value, list) else [node]


class ConfigFile:
    """The parsed YAML of tallymark.yaml. A `name` parameter is the setting that an error message mentions."""

    def __init__(self, source: SourceText) -> None:
        self.source = source
        self.pairs = self.require_mapping(CONFIG_PATH, read_yaml(source))  # The top-level settings.

    def get_setting(self, key: str) -> YamlNode | None:
        """Return the value of a top-level key, or None if it is absent, blank or empty."""
        pair = self.pairs.get(key)
        if pair is None or not pair.node.value or is_blank_node(pair.node):
            return None
        return pair.node

    def get_place(self, node: YamlNode) -> Place:
        """Return the place where a value starts."""
        return self.source.to_place(node.span.start)

    def get_key_place(self, pair: YamlPair) -> Place:
        """Return the place where the key of a pair starts."""
        return self.source.to_place(pair.key_span.start)

    def require_text(self, name: str, node: YamlNode) -> str:
        """Return the text of a scalar. Raise CheckError if it is empty, or is a list or a mapping."""
        if not isinstance(node.value, str) or not node.value:
            hint = "write one word, number or path"
            raise CheckError(f"`{name}` needs a plain value here", hint, self.get_place(node))
        return node.value

    def require_texts(self, name: str, node: YamlNode | None) -> list[tuple[str, Place]]:
        """Return the text and the place of each item of a list, or of a single value."""
        return [(self.require_text(name, item), self.get_place(item)) for item in list_node_items(node)]

    def require_mapping(self, name: str, node: YamlNode) -> dict[str, YamlPair]:
        """Return the pairs of a mapping, or none for an empty value. Raise CheckError for any other value."""
        if isinstance(node.value, dict):
            return node.value
        if node.value:
            raise CheckError(f"`{name}` needs keys with values", "write lines of `key: value`", self.get_place(node))
        return {}

    def reject_unknown_keys(
        self, pairs: dict[str, YamlPair], known_keys: Sequence[str], name: str = "", hint_suffix: str = ""
    ) -> None:
        """Raise CheckError for the first key that is not known. `name` is empty for the top level."""
        for key, pair in pairs.items():
            if key not in known_keys:
                location = f" in `{name}`" if name else ""
                message = f"unknown key `{key}`{location}{format_did_you_mean(key, known_keys)}"
                hint = f"the keys are {', '.join(known_keys)}{hint_suffix}"
                raise CheckError(message, hint, self.get_key_place(pair))
