"""The arguments of the queries. The command line and a table's cell share them, so both mean the same."""

import argparse
from collections.abc import Sequence
from functools import cache
from typing import Any, NoReturn

from tallymark.model.findings import Refusal


class Parser(argparse.ArgumentParser):
    """Raises where argparse would exit 2, which here means "not confirmed yet"."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(allow_abbrev=False, **settings)

    def error(self, message: str) -> NoReturn:
        raise Refusal(message, f"see `{self.prog} --help`")


def name_and_value(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals or not name.strip():
        raise argparse.ArgumentTypeError(f"`{text}` is not NAME=VALUE")
    return name.strip(), value.strip()


def _add_where(parser: Parser, name: str) -> None:
    help = f"only where the first clause of the {name.lower()} is VALUE; may repeat"
    parser.add_argument("--where", action="append", default=[], type=name_and_value, metavar=f"{name}=VALUE", help=help)


def add_entry_filters(parser: Parser) -> None:
    parser.add_argument("--series", metavar="S", help="only this series, such as E")
    _add_where(parser, "FIELD")


def add_queries(commands: Any, parents: Sequence[Parser] = (), add_help: bool = True) -> None:
    def add(group: Any, name: str, help: str, query: str | None = None) -> Any:
        parser = group.add_parser(
            name, help=help, description=help, parents=parents if query else (), add_help=add_help
        )
        parser.set_defaults(query=query)
        return parser

    count = add(commands, "count", "count entries, rows, files, lines or citations")
    things = count.add_subparsers(required=True)
    entries = add(things, "entries", "count the entries, by their headings", "entries")
    add_entry_filters(entries)
    entries.add_argument("--all", action="store_true", help="count retracted entries too")
    rows = add(things, "rows", "count the rows of the table under a heading", "rows")
    rows.add_argument("section", metavar="FILE#ANCHOR")
    _add_where(rows, "COLUMN")
    add(things, "files", "count tracked files", "files").add_argument("globs", nargs="+", metavar="GLOB")
    lines = add(things, "lines", "count the lines of tracked files that match a pattern", "lines")
    lines.add_argument("pattern", metavar="REGEX")
    lines.add_argument("globs", nargs="+", metavar="GLOB")
    citations = add(things, "citations", "count the distinct commits that the record cites", "citations")
    citations.add_argument("--repository", metavar="NAME", help="only those of this repository")

    get = add(commands, "get", "print a value from a TOML, JSON or YAML file", "get")
    get.add_argument("file", metavar="FILE")
    get.add_argument("key", metavar="KEY.PATH")
    calc = add(commands, "calc", "do arithmetic on claims, such as '100 * DRV-03 / DRV-02'", "calc")
    calc.add_argument("expression", metavar="EXPRESSION")
    calc.add_argument("--digits", type=int, metavar="N", help="round half up to N decimal places")
    add(commands, "age", "print the whole hours since a file last changed", "age").add_argument("path", metavar="PATH")


@cache
def _cell_parser() -> Parser:
    parser = Parser(prog="tallymark", add_help=False)
    add_queries(parser.add_subparsers(required=True), add_help=False)
    return parser


def parse_query(words: Sequence[str]) -> argparse.Namespace:
    return _cell_parser().parse_args(words)
