"""The limits that docs/limits.md states. Input that passes one is rejected with a finding that names the limit."""

MIB = 1024 * 1024

MAX_FILE_BYTES = 64 * MIB  # One file, or one record of a transcript.
MAX_MARKDOWN_LINES = 1_000_000  # A line counts again for each list or quote around it.
MAX_MARKUP_CHARACTERS = 1_000_000  # Backticks, square brackets, `<`, `|` and `\` in one Markdown file.
MAX_MARKDOWN_DEPTH = 32  # Nested lists and quotes.
MAX_TEMPLATE_LENGTH = 300
MAX_STACKED_TEMPLATES = 100  # Above one block.
MAX_DATA_DEPTH = 50  # Nested YAML. JSON and TOML may go at least as deep.
MAX_YAML_DELIMITERS = 200_000  # Lines, commas and opening brackets in one YAML text.
MAX_RANGE_CHARACTERS = 1000  # One range of versions in a manifest that a pin reads.
MAX_FINDINGS = 50_000  # The findings that `check` lists.
MAX_OUTPUT_BYTES = 1 * MIB  # Each of a command's stdout and stderr.
MAX_PARSED_CALLS = 1000  # The calls that are written in one command.
MAX_TRACED_CALLS = 100_000  # The calls that a command's shell makes as it runs.
MAX_PAGE_BYTES = 16 * MIB  # A pinned page, or the output of a read-back.
MAX_RECEIPT_BYTES = 1 * MIB
MAX_COMMAND_BYTES = 50_000  # The arguments of `receipt run`.
MAX_EFFECTS = 500  # The paths and read-backs of `receipt run`.
MAX_ENTRY_CHARACTERS = 100_000  # The text that is given to `new`.
MAX_CALC_CHARACTERS = 1000  # One `calc` expression.
MAX_CALC_DIGITS = 1000  # A number in a `calc` expression, or one that `get` reads.
MAX_CALC_DEPTH = 20  # A chain of `calc` claims, each of which uses a later one.
MAX_SQL_COLUMNS = 999  # One result file. An old SQLite binds no more values in a statement.
MAX_RENAME_CANDIDATES = 5000  # The files of one commit among which git looks for a rename with edits.
MAX_RENAME_STEPS = 20  # The renames of one path that are followed.
MAX_PULL_REQUESTS = 10  # Those that are tried for one commit which no branch reaches, the nearest first.
MAX_PATCH_CANDIDATES = 2000  # The commits of the default branch, from a change's date on, that are compared with it.
DEFAULT_TIMEOUT_SECONDS = 60  # One command or fetch.
MAX_TIMEOUT_SECONDS = 86_400
BASE_SEARCH_SECONDS = 3  # One search with a record's regex, or one SQL query.
SEARCH_CHARACTERS_PER_SECOND = 4_000_000  # Such a search gets one more second for each so many characters.
DEFAULT_CLONE_SECONDS = 600  # The clone that `verify` makes.
LOCK_WAIT_SECONDS = 600  # The wait for a file lock that another tallymark process holds.
MAX_REQUESTS_PER_HOST = 4  # At the same time.


def compute_search_seconds(timeout: float, text_length: int) -> float:
    """Return the time that one search or SQL query may take. Unless the user has raised the timeout, it is far less."""
    if timeout > DEFAULT_TIMEOUT_SECONDS:
        return timeout
    return min(timeout, BASE_SEARCH_SECONDS + text_length // SEARCH_CHARACTERS_PER_SECOND)


def format_mib(limit: int) -> str:
    """Format a number of bytes in whole mebibytes, such as `64 MiB`."""
    return f"{limit // MIB} MiB"
