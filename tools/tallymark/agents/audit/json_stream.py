"""The JSON records of a file with their lines, one at a time: a record a line, or the items of a document."""

import json
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TextIO

from tallymark.model import limits
from tallymark.util.regexes import lazy_regex

_LISTS = ("messages", "input", "output", "choices", "items", "data")
_PIECE = 256 * 1024
_TOO_LONG = f"it is longer than the limit of {limits.format_mib(limits.MAX_FILE_BYTES)} for one record"
_NOT_UTF8 = "it is not UTF-8 text"
SAVE_AS_UTF8_HINT = "save the file as UTF-8"
_NOT_SPACE = lazy_regex(r"[^\s\ufeff]")
_DECODER = json.JSONDecoder(strict=False)


class UnreadableJson(NamedTuple):
    """`text` is how it starts."""

    reason: str
    excerpt: str

    @property
    def hint(self) -> str:
        return (
            SAVE_AS_UTF8_HINT
            if self.reason.startswith(_NOT_UTF8)
            else "if the session is still running, audit it when it has ended"
        )


# None starts a conversation of its own.
JsonStreamItem = tuple[int, dict[str, Any] | UnreadableJson | None]


def read_json_stream(file: TextIO, is_document: bool, advance: Callable[[int], None]) -> Iterator[JsonStreamItem]:
    """`advance` is told how many characters were read."""
    start = file.readline(_PIECE)
    if is_document or start.strip() == "{" or start.lstrip().startswith("["):
        return _Document(file, start, advance).read_items()
    return _lines(file, start if start.endswith("\n") else start + file.readline(limits.MAX_FILE_BYTES), advance)


def _why(error: Exception, text: str) -> str:
    if "\0" in text[:200]:
        return _NOT_UTF8
    return "it is nested too deeply" if isinstance(error, RecursionError) else "it is cut off, or is not JSON"


def _lines(file: TextIO, line: str, advance: Callable[[int], None]) -> Iterator[JsonStreamItem]:
    number = 0
    while line:
        number += 1
        advance(len(line))
        if len(line) > limits.MAX_FILE_BYTES:
            yield number, UnreadableJson(_TOO_LONG, line[:_PIECE])
            while line and not line.endswith("\n"):
                line = file.readline(_PIECE)
        elif start := _NOT_SPACE.search(line):
            yield from ((number, record) for record in _records(line, start.start()))
        line = file.readline(limits.MAX_FILE_BYTES + 1)


def _records(line: str, start: int) -> Iterator[dict[str, Any] | UnreadableJson | None]:
    """Two writers may put two records on one line."""
    while True:
        try:
            value, end = _DECODER.raw_decode(line, start)
        except (ValueError, RecursionError) as error:
            yield UnreadableJson(_why(error, line), line[start : start + _PIECE])
            return
        yield from _unwrapped(value)
        if not (more := _NOT_SPACE.search(line, end)):
            return
        start = more.start()


def _unwrapped(value: object) -> Iterator[dict[str, Any] | UnreadableJson | None]:
    if not isinstance(value, dict):
        yield UnreadableJson("it is no JSON object", "")
        return
    lists = [] if "type" in value or "role" in value else [key for key in _LISTS if isinstance(value.get(key), list)]
    if "messages" in lists:
        yield None
    yield value
    yield from (item for key in lists for item in value[key] if isinstance(item, dict))


class _Document:
    """A list of records, or an object with such lists. The standard library decodes each item."""

    def __init__(self, file: TextIO, start: str, advance: Callable[[int], None]) -> None:
        self._file, self._advance = file, advance
        self._text, self._at, self._line = start, 0, 1

    def read_items(self) -> Iterator[JsonStreamItem]:
        try:
            while sign := self._next():
                yield from self._list() if sign == "[" else self._object()
        except (ValueError, RecursionError) as error:
            rest = self._text[self._at :]
            why = _TOO_LONG if len(rest) > limits.MAX_FILE_BYTES else _why(error, rest)
            yield self._line, UnreadableJson(f"{why}, and the rest of the file was not read", rest[:_PIECE])

    def _list(self) -> Iterator[JsonStreamItem]:
        for _ in self._members("[", "]"):
            line = self._line
            yield from ((line, record) for record in _unwrapped(self._value()))

    def _object(self) -> Iterator[JsonStreamItem]:
        line, rest = self._line, dict[str, Any]()
        for _ in self._members("{", "}"):
            key = str(self._value())
            self._take(":")
            if key in _LISTS and self._next() == "[" and "type" not in rest:
                yield from ((line, one) for one in ([rest] if rest else []) + [None] * (key == "messages"))
                yield from self._list()
                rest = {}
            else:
                rest[key] = self._value()
        yield line, rest

    def _members(self, opening: str, closing: str) -> Iterator[None]:
        self._take(opening)
        while self._next() != closing:
            yield
            if self._next() != closing:
                self._take(",")
        self._take(closing)

    def _take(self, sign: str) -> None:
        if self._next() != sign:
            raise ValueError(sign)
        self._move(self._at + 1)

    def _move(self, to: int) -> None:
        self._line += self._text.count("\n", self._at, to)
        self._at = to

    def _read(self) -> bool:
        """Each read doubles what is held, so a long item is decoded only a few times."""
        held = len(self._text) - self._at
        piece = self._file.read(min(max(_PIECE, held), limits.MAX_FILE_BYTES + 1 - held))
        self._text, self._at = self._text[self._at :] + piece, 0
        self._advance(len(piece))
        return bool(piece)

    def _next(self) -> str:
        """The next character that is no space, or nothing at the end."""
        while not (sign := _NOT_SPACE.search(self._text, self._at)):
            self._move(len(self._text))
            if not self._read():
                return ""
        self._move(sign.start())
        return sign[0]

    def _value(self) -> object:
        self._next()
        while len(self._text) - self._at < 1000 and self._read():  # Half a number would decode too.
            pass
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except ValueError:
                if not self._read():
                    raise
            else:
                self._move(end)
                return value
