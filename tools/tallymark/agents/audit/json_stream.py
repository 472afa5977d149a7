"""Read the JSON records of a file one at a time, from JSON Lines or from the lists of one JSON document."""

import json
from collections.abc import Callable, Iterator
from typing import NamedTuple, TextIO

from tallymark.agents.audit.formats.json_values import JsonObject
from tallymark.model import limits
from tallymark.util.regexes import lazy_regex

SAVE_AS_UTF8_HINT = "save the file as UTF-8"

# The keys under which a request or a response lists its records.
_RECORD_LIST_KEYS = ("messages", "input", "output", "choices", "items", "data")
_CHUNK_SIZE = 256 * 1024
_TOO_LONG_REASON = f"it is longer than the limit of {limits.format_mib(limits.MAX_FILE_BYTES)} for one record"
_NOT_UTF8_REASON = "it is not UTF-8 text"
# Any character but white space and the byte order mark, such as `{`.
_NON_SPACE = lazy_regex(r"[^\s\ufeff]")
_DECODER = json.JSONDecoder(strict=False)


class UnreadableJson(NamedTuple):
    """A part of a file that could not be read as a record."""

    reason: str
    excerpt: str  # The start of its text.

    @property
    def hint(self) -> str:
        """Return advice for the user on what to do about it."""
        if self.reason.startswith(_NOT_UTF8_REASON):
            return SAVE_AS_UTF8_HINT
        return "if the session is still running, audit it when it has ended"


# None marks the start of a new conversation.
_StreamValue = JsonObject | UnreadableJson | None
# A value with the number of the line on which it starts.
JsonStreamItem = tuple[int, _StreamValue]


def read_json_stream(file: TextIO, is_document: bool, advance: Callable[[int], None]) -> Iterator[JsonStreamItem]:
    """Return the records of a file with their line numbers. `advance` is called with each count of characters read.

    A file that starts like a JSON document is read as one, even if `is_document` is false.
    """
    first_line = file.readline(_CHUNK_SIZE)
    if is_document or first_line.strip() == "{" or first_line.lstrip().startswith("["):
        return _JsonDocumentReader(file, first_line, advance).read_items()
    if not first_line.endswith("\n"):
        first_line += file.readline(limits.MAX_FILE_BYTES)
    return _read_json_lines(file, first_line, advance)


def _explain_decode_error(error: Exception, text: str) -> str:
    if "\0" in text[:200]:
        return _NOT_UTF8_REASON
    if isinstance(error, RecursionError):
        return "it is nested too deeply"
    return "it is cut off, or is not JSON"


def _read_json_lines(file: TextIO, first_line: str, advance: Callable[[int], None]) -> Iterator[JsonStreamItem]:
    line = first_line
    number = 0
    while line:
        number += 1
        advance(len(line))
        if len(line) > limits.MAX_FILE_BYTES:
            yield number, UnreadableJson(_TOO_LONG_REASON, line[:_CHUNK_SIZE])
            while line and not line.endswith("\n"):  # Skip the rest of the line.
                line = file.readline(_CHUNK_SIZE)
        else:
            for record in _decode_line(line):
                yield number, record
        line = file.readline(limits.MAX_FILE_BYTES + 1)


def _decode_line(line: str) -> Iterator[_StreamValue]:
    """Yield the records of a line. There may be several if two processes wrote to the file at once."""
    end = 0
    while first_character := _NON_SPACE.search(line, end):
        start = first_character.start()
        try:
            value, end = _DECODER.raw_decode(line, start)
        except (ValueError, RecursionError) as error:
            yield UnreadableJson(_explain_decode_error(error, line), line[start : start + _CHUNK_SIZE])
            return
        yield from _flatten_record(value)


def _flatten_record(value: object) -> Iterator[_StreamValue]:
    """Yield a decoded object and, if it is a container such as a request, the records in its lists."""
    if not isinstance(value, dict):
        yield UnreadableJson("it is no JSON object", excerpt="")
        return
    if "type" in value or "role" in value:
        yield value
        return
    list_keys = [key for key in _RECORD_LIST_KEYS if isinstance(value.get(key), list)]
    if "messages" in list_keys:
        yield None
    yield value
    for key in list_keys:
        yield from (item for item in value[key] if isinstance(item, dict))


class _JsonDocumentReader:
    """Stream a JSON list of records, or an object that has such lists, without loading the whole file.

    This class parses only the outer punctuation. The standard library decodes each item.
    """

    def __init__(self, file: TextIO, first_line: str, advance: Callable[[int], None]) -> None:
        self._file = file
        self._advance = advance
        self._buffer = first_line
        self._position = 0  # An index into the buffer.
        self._line_number = 1

    def read_items(self) -> Iterator[JsonStreamItem]:
        """Yield the records up to the end of the file, or up to the first error."""
        try:
            while character := self._peek():
                if character == "[":
                    yield from self._read_list()
                else:
                    yield from self._read_object()
        except (ValueError, RecursionError) as error:
            rest = self._buffer[self._position :]
            reason = _TOO_LONG_REASON if len(rest) > limits.MAX_FILE_BYTES else _explain_decode_error(error, rest)
            unreadable = UnreadableJson(f"{reason}, and the rest of the file was not read", rest[:_CHUNK_SIZE])
            yield self._line_number, unreadable

    def _read_list(self) -> Iterator[JsonStreamItem]:
        for _ in self._step_through_members("[", "]"):
            line_number = self._line_number
            for record in _flatten_record(self._decode_value()):
                yield line_number, record

    def _read_object(self) -> Iterator[JsonStreamItem]:
        """Yield the records in an object's lists. The other fields before and after a list form records too."""
        line_number = self._line_number
        fields: JsonObject = {}
        for _ in self._step_through_members("{", "}"):
            key = str(self._decode_value())
            self._expect(":")
            if key in _RECORD_LIST_KEYS and self._peek() == "[" and "type" not in fields:
                if fields:
                    yield line_number, fields
                if key == "messages":
                    yield line_number, None
                yield from self._read_list()
                fields = {}
            else:
                fields[key] = self._decode_value()
        yield line_number, fields

    def _step_through_members(self, opening: str, closing: str) -> Iterator[None]:
        """Consume the brackets and commas of a list or an object, pausing at each member for the caller to read it."""
        self._expect(opening)
        while self._peek() != closing:
            yield
            if self._peek() != closing:
                self._expect(",")
        self._expect(closing)

    def _expect(self, character: str) -> None:
        """Consume this character, or raise ValueError if another comes next."""
        if self._peek() != character:
            raise ValueError(character)
        self._move_to(self._position + 1)

    def _move_to(self, position: int) -> None:
        self._line_number += self._buffer.count("\n", self._position, position)
        self._position = position

    def _read_more(self) -> bool:
        """Extend the buffer, and return False at the end of the file or at the size limit.

        Each read doubles the unread text, so a long item is decoded only a few times.
        """
        unread_count = len(self._buffer) - self._position
        room = limits.MAX_FILE_BYTES + 1 - unread_count
        chunk = self._file.read(min(max(_CHUNK_SIZE, unread_count), room))
        self._buffer = self._buffer[self._position :] + chunk
        self._position = 0
        self._advance(len(chunk))
        return bool(chunk)

    def _peek(self) -> str:
        """Skip white space and return the next character, or an empty string at the end of the file."""
        while not (match := _NON_SPACE.search(self._buffer, self._position)):
            self._move_to(len(self._buffer))
            if not self._read_more():
                return ""
        self._move_to(match.start())
        return match[0]

    def _decode_value(self) -> object:
        self._peek()
        # Read ahead, because a number that is cut off at the end of the buffer would decode without an error.
        while len(self._buffer) - self._position < 1000 and self._read_more():
            pass
        while True:
            try:
                value, end = _DECODER.raw_decode(self._buffer, self._position)
            except ValueError:
                if not self._read_more():
                    raise
            else:
                self._move_to(end)
                return value
