"""A result file, such as a CSV file, as the `sql` query reads it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple


class ResultTable(NamedTuple):
    """The cells of a result file, each as the text that the file has."""

    columns: Sequence[str]  # A name may be empty.
    rows: Iterable[Sequence[str | None]]  # Each is as long as `columns`. Iterating may raise CheckError.
    delimiter: str | None = None  # None for JSON.
