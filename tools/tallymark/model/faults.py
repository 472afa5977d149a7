"""The faults that `witness` plants to show that a check can fail. Rules describe them, and `witness/` applies them."""

from collections.abc import Mapping
from typing import NamedTuple

from tallymark.model.findings import Edit

# The record file that takes a fault which must stand outside every entry, such as a table.
FAULT_HOST_FILE = "AGENTS.md"
# The folder of the files that make a planted statement true.
PLANTED_FOLDER = "tallymark-witness"


class AppendText(NamedTuple):
    """Add a block of text at the end of a file, which may be new."""

    text: str
    path: str | None = None  # None is the last file of entries, where the next entry would be written.


class PrependText(NamedTuple):
    """Put text before the first byte of a file, which need not be a document of the record."""

    text: str
    path: str


class EditDocuments(NamedTuple):
    """Replace spans of the record's documents."""

    edits: tuple[Edit, ...]


class CopyFile(NamedTuple):
    """Copy a file to a new path."""

    path: str
    new_path: str


class DeleteFile(NamedTuple):
    """Remove a file from the tree."""

    path: str


class BreakStatement(NamedTuple):
    """Commit a statement with the files that make it true, and then change those files."""

    statement: str  # It is written into a document that is searched for statements.
    true_files: Mapping[str, str]  # The text of each new file, by its path.
    false_files: Mapping[str, str | None]  # None removes a file.


FaultChange = AppendText | PrependText | EditDocuments | CopyFile | DeleteFile | BreakStatement


class Fault(NamedTuple):
    """A change to the files that must make a check fail."""

    description: str
    change: FaultChange
    expected_failures: int = 1  # The least number of new failures.
    # If the entry that it damages is the only one, the checker may stop with an error, which then counts as failing.
    is_entry_damaged: bool = False


class NoFault(NamedTuple):
    """Stands in place of a check's faults, to say why `witness` cannot plant one."""

    reason: str
