"""Read a JSON or JSON Lines file as a table. A number keeps its spelling, and a nested value stays JSON."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from tallymark.model import limits
from tallymark.model.errors import CheckError
from tallymark.model.result_tables import ResultTable


class _JsonNumber(str):
    """A number as the file spells it."""

    __slots__ = ()


_DECODER = json.JSONDecoder(parse_float=_JsonNumber, parse_int=_JsonNumber, parse_constant=str)


def read_json_table(path: str, text: str) -> ResultTable:
    """Return a row for each item of a list, or for each value of an object of objects. Any other object is one row.

    An object that has nothing but one list stands for that list.
    """
    data = _parse_json(path, text, first_line=1)
    if not isinstance(data, dict):
        return _build_table(path, data if isinstance(data, list) else [data])
    members = list(data.values())
    if len(members) == 1 and isinstance(members[0], list):
        return _build_table(path, members[0])
    if members and all(isinstance(member, dict) and "key" not in member for member in members):
        return _build_table(path, [{"key": key, **member} for key, member in data.items()])
    return _build_table(path, [data])


def read_json_lines_table(path: str, text: str) -> ResultTable:
    """Return a row for each line that is not empty."""
    lines = enumerate(text.split("\n"), 1)
    return _build_table(path, [_parse_json(path, line, number) for number, line in lines if line.strip()])


def _parse_json(path: str, text: str, first_line: int) -> Any:
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        raise CheckError(f"{path}:{first_line + error.lineno - 1} is not JSON: {error.msg}", "fix the file") from error
    except RecursionError:
        raise _make_depth_error(path) from None


def _make_depth_error(path: str) -> CheckError:
    return CheckError(f"{path} is nested deeper than the limit of {limits.MAX_DATA_DEPTH}", "flatten it")


def _build_table(path: str, items: Sequence[Any]) -> ResultTable:
    """Return the table of these rows. An item that is no object is a row with the one column `value`."""
    objects: list[Mapping[str, Any]] = [item if isinstance(item, dict) else {"value": item} for item in items]
    columns = list(dict.fromkeys(key for item in objects for key in item))
    if not columns:
        raise CheckError(f"{path} has no row with a value", "give it a list of objects")
    if len(columns) * len(objects) > limits.MAX_FILE_BYTES:
        message = f"the rows of {path} have so many different keys that it is past the limit of cells"
        raise CheckError(message, "give all its rows the same keys")
    return ResultTable(columns, ([_format_cell(path, item.get(key)) for key in columns] for item in objects))


def _format_cell(path: str, value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value
    try:
        return _format_json(value)
    except RecursionError:
        raise _make_depth_error(path) from None


def _format_json(value: Any) -> str:
    """Return a value as JSON in which each number is spelled as it was."""
    if isinstance(value, _JsonNumber):
        return value
    if isinstance(value, list):
        return f"[{','.join(map(_format_json, value))}]"
    if isinstance(value, dict):
        members = (f"{_format_json(key)}:{_format_json(member)}" for key, member in value.items())
        return f"{{{','.join(members)}}}"
    return json.dumps(value, ensure_ascii=False)
