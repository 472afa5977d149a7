"""What the readers of all manifests share: clean text, logical lines, and the error for a file of the wrong shape."""

from collections.abc import Iterator
from contextlib import contextmanager

from tallymark.model.errors import CheckError
from tallymark.util.regexes import lazy_regex

# A line break with no backslash before it.
_UNESCAPED_NEWLINE = lazy_regex(r"(?<!\\)\n")


def normalize_text(text: str) -> str:
    """Return a text with no BOM and only LF line ends."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n")


def split_logical_lines(text: str) -> Iterator[tuple[int, str]]:
    """Yield the number and the text of each line. A line that ends in a backslash is joined to the next."""
    line_number = 1
    for logical_line in _UNESCAPED_NEWLINE.split(text):
        yield line_number, logical_line.replace("\\\n", "")
        line_number += logical_line.count("\n") + 1


def require_text(value: object) -> str:
    """Return a value of a data file if it is a string. Raise TypeError otherwise, for `report_wrong_shape`."""
    if not isinstance(value, str):
        raise TypeError("the value is not a string")
    return value


@contextmanager
def report_wrong_shape(path: str, hint: str = "fix the file") -> Iterator[None]:
    """Raise CheckError in place of the errors that a missing key or a value of the wrong type causes."""
    try:
        yield
    except (AttributeError, LookupError, TypeError) as error:
        raise CheckError(f"{path} is not laid out as such a file should be", hint) from error
