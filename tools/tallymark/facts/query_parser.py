"""Parse the arguments of queries. The command line and table cells share the parsers, so both mean the same."""

import argparse
from collections.abc import Sequence
from functools import cache
from typing import Any, NoReturn

from tallymark.model.errors import CheckError
from tallymark.util.globs import join_glob_to_folder, join_to_folder
from tallymark.util.regexes import lazy_regex
from tallymark.util.text import format_did_you_mean

# argparse's message `invalid choice: 'row' (choose from 'rows', 'files')`.
_INVALID_CHOICE = lazy_regex(r"invalid choice: '(?P<typed>.*)' \(choose from (?P<choices>.*)\)")
# argparse's message `unrecognized arguments: --seris`.
_UNKNOWN_FLAG = lazy_regex(r"unrecognized arguments: (?P<typed>--[\w-]+)")
# `rows` or `agent-hook`.
_CHOICE = lazy_regex(r"[\w-]+")
# `--dry-run`.
_LONG_FLAG = lazy_regex(r"--[\w-]+")


class RaisingArgumentParser(argparse.ArgumentParser):
    """A parser that raises CheckError. argparse would exit with 2, which for tallymark means "not confirmed yet"."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(allow_abbrev=False, **settings)

    def error(self, message: str) -> NoReturn:
        """Raise argparse's message as an error, with a suggestion if a word seems to be mistyped."""
        raise CheckError(message + self._suggest_correction(message), f"see `{self.prog} --help`")

    def _suggest_correction(self, message: str) -> str:
        """Return a "did you mean" for a mistyped choice or flag, or an empty string."""
        if match := _INVALID_CHOICE.search(message):
            return format_did_you_mean(match["typed"], _CHOICE.findall(match["choices"]))
        if match := _UNKNOWN_FLAG.match(message):
            return format_did_you_mean(match["typed"], _LONG_FLAG.findall(self.format_usage()), min_similarity=0.75)
        return ""


def parse_name_and_value(text: str) -> tuple[str, str]:
    """Split an argument of the form NAME=VALUE."""
    name, equals, value = text.partition("=")
    if not equals or not name.strip():
        raise argparse.ArgumentTypeError(f"`{text}` is not NAME=VALUE")
    return name.strip(), value.strip()


def _add_where_option(parser: RaisingArgumentParser, placeholder: str) -> None:
    help = f"only where the first clause of the {placeholder.lower()} is VALUE; may repeat"
    parser.add_argument(
        "--where", action="append", default=[], type=parse_name_and_value, metavar=f"{placeholder}=VALUE", help=help
    )


def add_entry_filters(parser: RaisingArgumentParser) -> None:
    """Add --series and --where, which select entries."""
    parser.add_argument("--series", metavar="S", help="only this series, such as E")
    _add_where_option(parser, "FIELD")


def _add_count_queries(parser: RaisingArgumentParser) -> list[RaisingArgumentParser]:
    """Add a subcommand for each thing that `count` can count, and return their parsers."""
    subparsers: Any = parser.add_subparsers(required=True, dest="query", metavar="THING")

    def add(name: str, help: str) -> Any:
        return subparsers.add_parser(name, help=help, description=help, add_help=parser.add_help)

    entries = add("entries", "count the entries, by their headings")
    add_entry_filters(entries)
    entries.add_argument("--all", action="store_true", help="count retracted entries too")
    rows = add("rows", "count the rows of the table under a heading")
    rows.add_argument("section", metavar="FILE#ANCHOR")
    _add_where_option(rows, "COLUMN")
    files = add("files", "count tracked files")
    files.add_argument("globs", nargs="+", metavar="GLOB")
    folders = add("folders", "count the folders that have tracked files")
    folders.add_argument("globs", nargs="+", metavar="GLOB")
    lines = add("lines", "count the lines of tracked files that match a pattern")
    lines.add_argument("pattern", metavar="REGEX")
    lines.add_argument("globs", nargs="+", metavar="GLOB")
    citations = add("citations", "count the distinct commits that the record cites")
    citations.add_argument("--repository", metavar="NAME", help="only those of this repository")
    return list(subparsers.choices.values())


def add_query_arguments(parser: RaisingArgumentParser) -> list[RaisingArgumentParser]:
    """Add the arguments of a command such as `tallymark count`, and return the parser of each query under it."""
    name = parser.prog.split()[-1]
    match name:
        case "count":
            return _add_count_queries(parser)
        case "get":
            parser.add_argument("file", metavar="FILE")
            parser.add_argument("key", metavar="KEY.PATH")
        case "sql":
            parser.add_argument("statement", metavar="QUERY", help="a SELECT statement, in SQLite's SQL")
            parser.add_argument("files", nargs="+", metavar="FILE", help="a table, named without its extension")
        case "calc":
            parser.add_argument("expression", metavar="EXPRESSION")
            parser.add_argument("--digits", type=int, metavar="N", help="round half up to N decimal places")
        case "age":
            parser.add_argument("path", metavar="PATH")
    parser.set_defaults(query=name)
    return [parser]


@cache
def _build_cell_parser(name: str) -> RaisingArgumentParser:
    """Return the parser for a query in a table cell, which has no --help."""
    parser = RaisingArgumentParser(prog=f"tallymark {name}", add_help=False)
    add_query_arguments(parser)
    return parser


def parse_query(words: Sequence[str]) -> argparse.Namespace:
    """Parse the words of a query. The first word is its name, such as `count`."""
    return _build_cell_parser(words[0]).parse_args(words[1:])


def resolve_query_paths(folder: str, query: argparse.Namespace) -> argparse.Namespace:
    """Return a query whose paths start in a package's folder, with them written from the root."""
    arguments = vars(query) | {"folder": folder}
    for name in arguments.keys() & {"file", "path", "section"}:
        arguments[name] = join_to_folder(folder, arguments[name])
    if "globs" in arguments:
        arguments["globs"] = [join_glob_to_folder(folder, pattern) for pattern in query.globs]
    if "files" in arguments:
        arguments["files"] = [
            (join_glob_to_folder if "*" in name else join_to_folder)(folder, name) for name in query.files
        ]
    return argparse.Namespace(**arguments)
