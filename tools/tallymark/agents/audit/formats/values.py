"""Taking values from JSON that may have any shape. What is of another type is empty."""

import json
from typing import Any

Record = dict[str, Any]


def mapping(value: object) -> Record:
    return value if isinstance(value, dict) else {}


def records(value: object) -> list[Record]:
    return [one for one in value if isinstance(one, dict)] if isinstance(value, list) else []


def first(record: Record, *keys: str) -> str:
    """The first of these that has a text or a whole number."""
    for key in keys:
        if type(value := record.get(key)) in (str, int) and value != "":
            return str(value)
    return ""


def decoded(value: object) -> Record:
    """An object, or one that was written into a string."""
    if isinstance(value, str) and value.lstrip().startswith("{"):
        try:
            return mapping(json.loads(value))
        except (ValueError, RecursionError):
            return {}
    return mapping(value)


def text_of(content: object) -> str:
    """Of a string, or of a list of parts. Reasoning and images are left out."""
    if isinstance(content, str):
        return content
    parts = (one for one in records(content) if one.get("type", "text") in ("text", "input_text", "output_text"))
    return "\n".join(first(part, "text") for part in parts)
