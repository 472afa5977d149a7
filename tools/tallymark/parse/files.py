"""Decode a file's bytes, parse them into a Document, and find the errors that keep part of it from being read."""

import re
from collections.abc import Iterator

from tallymark.model import limits
from tallymark.model.document import CodeFence, Document, SourceText
from tallymark.model.errors import CheckError
from tallymark.model.findings import Finding
from tallymark.parse import markdown
from tallymark.util.regexes import lazy_regex

# Matches the start of "\n<<<<<<< HEAD" or "\n>>>>>>> topic".
_CONFLICT_MARKER = lazy_regex(r"\n(<{7}|>{7})(?=[ \n])")
MERGE_CONFLICT_MESSAGE = "a merge conflict was never resolved"


def decode_text(data: bytes) -> str:
    """Decode UTF-8 to a text with no BOM and only LF line ends. Invalid bytes become U+FFFD."""
    text = data.decode("utf-8-sig", errors="replace")
    if "\r" not in text:
        return text
    return text.replace("\r\n", "\n").replace("\r", "\n")


def find_encoding_error(path: str, data: bytes) -> CheckError | None:
    """Return an error that points at the first byte that is not UTF-8, or else at the first NUL, if there is one."""
    try:
        data.decode()
        bad_index = data.find(0)
    except UnicodeDecodeError as error:
        bad_index = error.start
    if bad_index < 0:
        return None
    text_before = decode_text(data[:bad_index])
    place = SourceText(path, text_before).to_place(len(text_before))
    message = f"{path} is not UTF-8 text: it has the byte 0x{data[bad_index]:02x}"
    return CheckError(message, "save the file as UTF-8", place)


def decode_text_strictly(path: str, data: bytes) -> str:
    """Decode like `decode_text`, but raise CheckError if the bytes are not UTF-8 text."""
    if error := find_encoding_error(path, data):
        raise error
    return decode_text(data)


def parse_document(path: str, data: bytes) -> Document:
    """Parse the bytes of a Markdown file. A last line end is added if it is missing."""
    text = decode_text(data)
    if not text.endswith("\n"):
        text += "\n"
    return markdown.parse_markdown(SourceText(path, text))


def find_markdown_errors(document: Document) -> Iterator[Finding]:
    """Yield a failure for each merge conflict, each fence or HTML block left open, and nesting that is too deep."""

    def make_failure(offset: int, message: str, hint: str) -> Finding:
        place = document.source.to_place(offset)
        return Finding(rule="format", status="fail", message=message, place=place, hint=hint)

    for offset in _find_conflict_offsets(document):
        hint = "keep the right text, and delete the <<<<<<<, ======= and >>>>>>> lines"
        yield make_failure(offset, MERGE_CONFLICT_MESSAGE, hint)
    for fence in document.fences:
        if _is_left_open(fence, document.source):
            hint = f"end the block with a line of {fence.marker}"
            yield make_failure(fence.span.start, "this code fence is left open, so what follows it is not read", hint)
    if document.too_deep_offset is not None:
        message = f"lists and quotes are nested deeper than the limit of {limits.MAX_MARKDOWN_DEPTH}"
        yield make_failure(document.too_deep_offset, message, "flatten them, or put the text in a code fence")
    for offset, closing in document.unclosed_html:
        noun = "comment" if closing == "-->" else "HTML"
        hint = f"end it with {closing}, or put it between backticks"
        yield make_failure(offset, f"this {noun} is left open, so what follows it is not read", hint)


def _find_conflict_offsets(document: Document) -> Iterator[int]:
    """Yield the offset of each `<<<<<<<` line, and of each `>>>>>>>` line that does not close one."""
    is_in_conflict = False
    # The added line end shifts the text by one, so a match starts at the marker's offset in the document.
    for match in _CONFLICT_MARKER.finditer("\n" + document.source.text):
        if document.is_hidden(match.start()):
            continue
        is_opening = match[1].startswith("<")
        if is_opening or not is_in_conflict:
            yield match.start()
        is_in_conflict = is_opening


def _is_left_open(fence: CodeFence, source: SourceText) -> bool:
    """Tell whether a code fence lacks a closing line of its own.

    Such a fence may be ended by the closing line of the next code block. The sign of that is a heading in its body,
    followed by the next block's opening line.
    """
    if not fence.is_closed:
        return True
    body = "\n" + source.text[fence.body.start : fence.body.end]
    # Matches the start of an opening line with a language, such as "\n~~~python".
    inner_opening = re.search(rf"\n {{0,3}}{fence.marker}+ ?\w", body)
    return inner_opening is not None and "\n##" in body[: inner_opening.start()]
