"""`tallymark report`. It exits 0 once it has written, whatever the verdict."""

import argparse
import sys
from pathlib import Path

from tallymark.checker import chosen, examine
from tallymark.commands.arguments import add_conditions, add_shared, conditions, options_of
from tallymark.edit.changes import write
from tallymark.facts.query_parser import Parser
from tallymark.lookup.overview import overview
from tallymark.model.errors import Refusal
from tallymark.model.witness_results import History
from tallymark.output import badge, text
from tallymark.output.html import page
from tallymark.output.terminal import inert
from tallymark.session.session import Session, open_session


def define(parser: Parser) -> None:
    parser.set_defaults(run=run)
    parser.add_argument("--output", metavar="FILE", help="write one HTML page that loads nothing; - for stdout")
    parser.add_argument("--badge", metavar="FILE", help="write an SVG of the verdict; - for stdout")
    parser.add_argument("--history", action="store_true", help="replay the commits, for a timeline on the page")
    add_shared(parser)
    add_conditions(parser)


def run(arguments: argparse.Namespace) -> int:
    _validate(arguments)
    with options_of(arguments, **conditions(arguments)) as options, open_session(Path(), options) as session:
        report, facts = examine(session.subject, chosen(options), options.strict)
        files = {arguments.badge: badge.render(report)} if arguments.badge else {}
        if arguments.output:
            shown = overview(session.subject, report, facts)
            files[arguments.output] = page.render(
                shown._replace(history=_history(session)) if arguments.history else shown
            )
    for name, content in files.items():
        if name == "-":
            sys.stdout.buffer.write(content.encode())
        else:
            write(Path(name).resolve(), content.encode())
    if "-" not in files:
        print(f"wrote {inert(' and '.join(reversed(files)))}\n{report.verdict}: {text.tally(report)}")
    return 0


def _history(session: Session) -> History | Refusal:
    from tallymark.history.replay import replay

    try:
        return replay(session, None, secrets=False)
    except Refusal as refusal:
        return refusal


def _validate(arguments: argparse.Namespace) -> None:
    if not arguments.output and (arguments.history or not arguments.badge):
        raise Refusal("there is no file for the page", "give --output FILE, or only --badge FILE")
    if arguments.output and arguments.badge and Path(arguments.output).resolve() == Path(arguments.badge).resolve():
        raise Refusal("the page and the badge cannot share a file", "give each its own")
    for name, suffixes in (arguments.output, (".html", ".htm")), (arguments.badge, (".svg",)):
        path = Path(name or "-").resolve()
        if name not in (None, "-") and path.exists():
            if not path.is_file():
                raise Refusal(f"{name} is no plain file", f"name a file, such as record{suffixes[0]}, or - for stdout")
            if path.suffix.lower() not in suffixes and path.stat().st_size:
                raise Refusal(f"{name} exists, and would be lost", f"name a file that ends in {suffixes[0]}")
