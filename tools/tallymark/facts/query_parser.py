"""The arguments of the queries. The command line and a table's cell share them, so both mean the same."""

import argparse
import re
from collections.abc import Sequence
from functools import cache
from typing import Any, NoReturn

from tallymark.model.errors import CheckError
from tallymark.util.text import format_did_you_mean


class RaisingArgumentParser(argparse.ArgumentParser):
    """Raises where argparse would exit 2, which here means "not confirmed yet"."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(allow_abbrev=False, **settings)

    def error(self, message: str) -> NoReturn:
        raise CheckError(message + self._guess(message), f"see `{self.prog} --help`")

    def _guess(self, message: str) -> str:
        """For a mistyped choice or flag."""
        if choice := re.search(r"invalid choice: '(.*)' \(choose from (.*)\)", message):
            return format_did_you_mean(choice[1], re.findall(r"[\w-]+", choice[2]))
        if flag := re.match(r"unrecognized arguments: (--[\w-]+)", message):
            return format_did_you_mean(flag[1], re.findall(r"--[\w-]+", self.format_usage()), min_similarity=0.75)
        return ""


def parse_name_and_value(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals or not name.strip():
        raise argparse.ArgumentTypeError(f"`{text}` is not NAME=VALUE")
    return name.strip(), value.strip()


def _add_where(parser: RaisingArgumentParser, name: str) -> None:
    help = f"only where the first clause of the {name.lower()} is VALUE; may repeat"
    parser.add_argument(
        "--where", action="append", default=[], type=parse_name_and_value, metavar=f"{name}=VALUE", help=help
    )


def add_entry_filters(parser: RaisingArgumentParser) -> None:
    parser.add_argument("--series", metavar="S", help="only this series, such as E")
    _add_where(parser, "FIELD")


def _define_count(parser: RaisingArgumentParser) -> list[RaisingArgumentParser]:
    things: Any = parser.add_subparsers(required=True, dest="query", metavar="THING")

    def add(name: str, help: str) -> Any:
        return things.add_parser(name, help=help, description=help, add_help=parser.add_help)

    entries = add("entries", "count the entries, by their headings")
    add_entry_filters(entries)
    entries.add_argument("--all", action="store_true", help="count retracted entries too")
    rows = add("rows", "count the rows of the table under a heading")
    rows.add_argument("section", metavar="FILE#ANCHOR")
    _add_where(rows, "COLUMN")
    add("files", "count tracked files").add_argument("globs", nargs="+", metavar="GLOB")
    lines = add("lines", "count the lines of tracked files that match a pattern")
    lines.add_argument("pattern", metavar="REGEX")
    lines.add_argument("globs", nargs="+", metavar="GLOB")
    citations = add("citations", "count the distinct commits that the record cites")
    citations.add_argument("--repository", metavar="NAME", help="only those of this repository")
    return list(things.choices.values())


def add_query_arguments(parser: RaisingArgumentParser) -> list[RaisingArgumentParser]:
    """Give `tallymark count`, `get`, `calc` or `age` its arguments. Returns the parser of each query under it."""
    match name := parser.prog.split()[-1]:
        case "count":
            return _define_count(parser)
        case "get":
            parser.add_argument("file", metavar="FILE")
            parser.add_argument("key", metavar="KEY.PATH")
        case "calc":
            parser.add_argument("expression", metavar="EXPRESSION")
            parser.add_argument("--digits", type=int, metavar="N", help="round half up to N decimal places")
        case "age":
            parser.add_argument("path", metavar="PATH")
    parser.set_defaults(query=name)
    return [parser]


@cache
def _cell_parser(name: str) -> RaisingArgumentParser:
    add_query_arguments(parser := RaisingArgumentParser(prog=f"tallymark {name}", add_help=False))
    return parser


def parse_query(words: Sequence[str]) -> argparse.Namespace:
    """The words start with the name of a query."""
    return _cell_parser(words[0]).parse_args(words[1:])
