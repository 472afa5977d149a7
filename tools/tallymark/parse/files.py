"""From a file's bytes to a Document, and the damage that keeps a file from being read whole."""

import re
from collections.abc import Iterator

from tallymark.model import limits
from tallymark.model.document import Document, SourceText
from tallymark.model.errors import CheckError
from tallymark.model.findings import Finding
from tallymark.parse import markdown
from tallymark.util.regexes import lazy_regex

_CONFLICT = lazy_regex(r"\n(<{7}|>{7})(?=[ \n])")


def decode_text(data: bytes) -> str:
    """The text with no BOM and LF line ends. Bytes that are not UTF-8 become U+FFFD."""
    text = data.decode("utf-8-sig", errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def find_encoding_error(path: str, data: bytes) -> CheckError | None:
    try:
        data.decode()
        at = data.find(0)
    except UnicodeDecodeError as error:
        at = error.start
    if at < 0:
        return None
    before = decode_text(data[:at])
    message = f"{path} is not UTF-8 text: it has the byte 0x{data[at]:02x}"
    return CheckError(message, "save the file as UTF-8", SourceText(path, before).to_place(len(before)))


def decode_text_strictly(path: str, data: bytes) -> str:
    if refusal := find_encoding_error(path, data):
        raise refusal
    return decode_text(data)


def parse_document(path: str, data: bytes) -> Document:
    text = decode_text(data)
    return markdown.parse_markdown(SourceText(path, text if text.endswith("\n") else text + "\n"))


def find_markdown_errors(document: Document) -> Iterator[Finding]:
    """Conflict markers, and fences or HTML that swallow what follows them."""
    source = document.source

    def failure(offset: int, message: str, hint: str) -> Finding:
        return Finding(rule="format", status="fail", message=message, place=source.to_place(offset), hint=hint)

    in_conflict = False
    for match in _CONFLICT.finditer("\n" + source.text):
        if not document.is_hidden(match.start()):
            if match[1][0] == "<" or not in_conflict:
                hint = "keep the right text, and delete the <<<<<<<, ======= and >>>>>>> lines"
                yield failure(match.start(), "a merge conflict was never resolved", hint)
            in_conflict = match[1][0] == "<"
    for fence in document.fences:
        # An unclosed fence is ended by the next block's closing line, and that block's opening line is left inside.
        body = "\n" + source.text[fence.body.start : fence.body.end]
        inner = re.search(rf"\n {{0,3}}{fence.marker}+ ?\w", body)
        if not fence.is_closed or (inner and "\n##" in body[: inner.start()]):
            hint = f"end the block with a line of {fence.marker}"
            yield failure(fence.span.start, "this code fence is left open, so what follows it is not read", hint)
    if document.too_deep_offset is not None:
        message = f"lists and quotes are nested deeper than the limit of {limits.MAX_MARKDOWN_DEPTH}"
        yield failure(document.too_deep_offset, message, "flatten them, or put the text in a code fence")
    for offset, closing in document.unclosed_html:
        hint = f"end it with {closing}, or put it between backticks"
        yield failure(
            offset,
            f"this {'comment' if closing == '-->' else 'HTML'} is left open, so what follows it is not read",
            hint,
        )
