"""Choose the reader of a result file by its extension."""

from tallymark.model.errors import CheckError
from tallymark.model.result_tables import ResultTable
from tallymark.parse.files import decode_text_strictly
from tallymark.parse.result_files.delimited import read_delimited_table
from tallymark.parse.result_files.json_rows import read_json_lines_table, read_json_table
from tallymark.syntax.file_roles import get_extension

_LFS_POINTER_START = b"version https://git-lfs"
_READERS = {
    "csv": read_delimited_table,
    "tsv": read_delimited_table,
    "json": read_json_table,
    "jsonl": read_json_lines_table,
    "ndjson": read_json_lines_table,
}


def read_result_table(path: str, data: bytes) -> ResultTable:
    """Parse a result file. Raise CheckError if it is of another type or cannot be read."""
    reader = _READERS.get(get_extension(path))
    if not reader:
        hint = "`sql` reads .csv, .tsv, .json, .jsonl and .ndjson files"
        raise CheckError(f"{path} is not named as a CSV, TSV, JSON or JSON Lines file", hint)
    if data.startswith(_LFS_POINTER_START):
        raise CheckError(f"{path} is only a pointer of Git LFS", "commit the file itself, or a summary of it")
    return reader(path, decode_text_strictly(path, data))
