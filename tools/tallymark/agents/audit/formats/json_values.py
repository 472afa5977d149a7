"""Taking values from JSON that may have any shape. What is of another type is empty."""

import json
from typing import Any

JsonObject = dict[str, Any]


def as_json_object(value: object) -> JsonObject:
    return value if isinstance(value, dict) else {}


def as_json_objects(value: object) -> list[JsonObject]:
    return [one for one in value if isinstance(one, dict)] if isinstance(value, list) else []


def get_first_string(record: JsonObject, *keys: str) -> str:
    """The first of these that has a text or a whole number."""
    for key in keys:
        if type(value := record.get(key)) in (str, int) and value != "":
            return str(value)
    return ""


def decode_json_object(value: object) -> JsonObject:
    """An object, or one that was written into a string."""
    if isinstance(value, str) and value.lstrip().startswith("{"):
        try:
            return as_json_object(json.loads(value))
        except (ValueError, RecursionError):
            return {}
    return as_json_object(value)


def extract_content_text(content: object) -> str:
    """Of a string, or of a list of parts. Reasoning and images are left out."""
    if isinstance(content, str):
        return content
    parts = (
        one for one in as_json_objects(content) if one.get("type", "text") in ("text", "input_text", "output_text")
    )
    return "\n".join(get_first_string(part, "text") for part in parts)
