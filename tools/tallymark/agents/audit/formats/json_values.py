"""Get values out of JSON of unknown shape. A value of an unexpected type is treated as empty."""

import json
from typing import Any

JsonObject = dict[str, Any]

_TEXT_PART_TYPES = ("text", "input_text", "output_text")


def as_json_object(value: object) -> JsonObject:
    """Return the value if it is an object, and otherwise an empty object."""
    return value if isinstance(value, dict) else {}


def as_json_objects(value: object) -> list[JsonObject]:
    """Return the objects in a list, or an empty list if the value is not a list."""
    if not isinstance(value, list):
        return []
    return [item for item in value if isinstance(item, dict)]


def get_first_string(record: JsonObject, *keys: str) -> str:
    """Return as text the first value under these keys that is an integer or a non-empty string, if any."""
    for key in keys:
        value = record.get(key)
        if type(value) in (str, int) and value != "":  # `isinstance` would accept booleans too.
            return str(value)
    return ""


def decode_json_object(value: object) -> JsonObject:
    """Return the object that the value is, or that it encodes as a string. Otherwise return an empty object."""
    if isinstance(value, str) and value.lstrip().startswith("{"):
        try:
            return as_json_object(json.loads(value))
        except (ValueError, RecursionError):
            return {}
    return as_json_object(value)


def extract_content_text(content: object) -> str:
    """Return the text of a message's content, which is a string or a list of parts, without reasoning or images."""
    if isinstance(content, str):
        return content
    text_parts = (part for part in as_json_objects(content) if part.get("type", "text") in _TEXT_PART_TYPES)
    return "\n".join(get_first_string(part, "text") for part in text_parts)
