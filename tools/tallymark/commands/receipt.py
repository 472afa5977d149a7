"""`tallymark receipt`."""

import argparse
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tallymark.commands.arguments import add_command, add_format, add_text_or_json, progress
from tallymark.commands.edit_support import say
from tallymark.commands.report_output import show
from tallymark.facts.query_parser import Parser
from tallymark.model.errors import Refusal
from tallymark.model.findings import COUNTED, Report
from tallymark.model.options import Options
from tallymark.model.paths import RECEIPTS
from tallymark.model.receipts import SHORTEST, Run, Undo, Withdrawal, path_of

_OF_A_RUN = ("--changes", "--read-back", "--expect", "--authorized-by", "--undoable", "--keep-arguments")


def define(parser: Parser) -> None:
    actions = parser.add_subparsers(required=True)
    keygen = add_command(actions, "keygen", "make a private key outside the repository, and trust it here", _keygen)
    keygen.add_argument("--name", help="what the signers file calls it (default: git's user.email)")

    add = add_command(actions, "run", "run a command, and print the id of its receipt last", _run).add_argument
    many: dict[str, Any] = {"action": "append", "default": []}
    add("--changes", **many, metavar="PATH", help="a file or folder that it must change; may repeat")
    add("--read-back", **many, metavar="COMMAND", help="a line of shell that shows the effect; one for each target")
    add("--expect", **many, metavar="TEXT", help="what the read-back must print, as a whole token")
    add("--authorized-by", metavar="NAME", help="who allowed it")
    add("--undoable", action="store_true", help="first save a copy of each PATH, for `receipt undo`")
    add("--keep-arguments", action="store_true", help="also store the words that no tracked file has")
    add("--timeout", type=float, metavar="SECONDS", help="for one read-back (default: 60)")
    add("command", nargs=argparse.REMAINDER, metavar="-- COMMAND", help="a program and its arguments; no shell")

    add_command(actions, "undo", "restore what a run with --undoable changed", _undo).add_argument("id", metavar="ID")
    withdraw = add_command(actions, "withdraw", "delete a receipt that holds a secret, and sign that", _withdraw)
    withdraw.add_argument("id", metavar="ID")
    withdraw.add_argument("--because", required=True, metavar="REASON", help="why; it is stored")
    verify = add_command(actions, "verify", "verify each receipt's bytes, key and parents, offline", _verify)
    verify.add_argument("--rev", help="read this commit, not the files on disk")
    verify.add_argument("--offline", action="store_true", help=argparse.SUPPRESS)
    add_format(verify)
    listing = add_command(actions, "list", "print a line for each receipt, the newest last", _look_up)
    listing.set_defaults(id=None)
    one = add_command(actions, "show", "print what a receipt says", _look_up)
    one.add_argument("id", metavar="ID")
    add_text_or_json(listing, "them")
    add_text_or_json(one, "it")


def _keygen(arguments: argparse.Namespace) -> int:
    from tallymark.agents.receipts.keygen import enrol
    from tallymark.agents.receipts.store import Store

    say(enrol(Store(Path()), arguments.name), sys.stdout)
    return 0


def _run(arguments: argparse.Namespace) -> int:
    from tallymark.agents.receipts.keygen import ignored
    from tallymark.agents.receipts.readback import paired
    from tallymark.agents.receipts.run import Plan, Runner
    from tallymark.agents.receipts.store import Store

    Options(timeout=arguments.timeout).validate()
    command = arguments.command
    if command[:1] == ["--"]:
        command = command[1:]
    elif late := [word for word in command if word.partition("=")[0] in _OF_A_RUN or word == "--"]:
        hint = "put the options first and the command last, after `--`"
        raise Refusal(f"`{late[0]}` would go to the command, and not to tallymark", hint)
    probes, store = paired(arguments.read_back, arguments.expect), Store(Path())
    options = arguments.authorized_by, arguments.undoable, arguments.timeout, arguments.keep_arguments
    warnings = list(ignored(store))
    with progress() as watch:
        runner = Runner(store, Plan(command, arguments.changes, probes, *options), watch)
        receipt = runner.run()
    assert isinstance(receipt.act, Run)
    say((f"tallymark: {line}" for line in (*warnings, *runner.faults)), sys.stderr)
    say((f"      = {remark}" for remark in runner.remarks), sys.stderr)
    say(_describe_stored_lines(receipt.act), sys.stdout)
    print(f"receipt:{receipt.id}")
    return 1 if runner.faults else 0


def _describe_stored_lines(run: Run) -> Iterator[str]:
    yield f"stored as: {shlex.join(run.command)}"
    for back in run.read_backs:
        yield f"read-back stored as: {back.command} (expects {', '.join(back.expect)})"


def _undo(arguments: argparse.Namespace) -> int:
    from tallymark.agents.receipts.store import Store
    from tallymark.agents.receipts.undo import restore_unsigned_copy, undo
    from tallymark.agents.receipts.undo_backup import UndoBackup
    from tallymark.agents.receipts.undo_copies import UNSIGNED_PREFIX

    store = Store(Path())
    backup = UndoBackup(store)
    receipt = None
    try:
        with progress() as watch, watch("the copy"):
            if arguments.id.startswith(UNSIGNED_PREFIX):
                lines = [f"restored {path}" for path in restore_unsigned_copy(store, arguments.id, backup)]
            else:
                receipt = undo(store, arguments.id, backup)
                assert isinstance(receipt.act, Undo)
                restored = (one for one in receipt.act.changes if one.before != one.after)
                lines = [f"{'removed' if one.after.type == 'absent' else 'restored'} {one.path}" for one in restored]
        say(lines or ["the run changed nothing, so there was nothing to restore"], sys.stdout)
    finally:
        if backup.folder:
            say([f"what was removed or overwritten is kept in {backup.folder}"], sys.stdout)
    if receipt:
        print(f"receipt:{receipt.id}")
    return 0


def _withdraw(arguments: argparse.Namespace) -> int:
    from tallymark.agents.receipts.store import Store
    from tallymark.agents.receipts.undo_copies import UNSIGNED_PREFIX, Copy
    from tallymark.agents.receipts.withdraw import withdraw_receipt

    store = Store(Path())
    receipt = withdraw_receipt(store, arguments.id, arguments.because)
    assert isinstance(receipt.act, Withdrawal)
    lines = [
        f"deleted {path_of(receipt.act.of)}",
        "a commit that has it still holds its text: amend one that is not pushed, and else revoke the secret",
    ]
    copy = Copy.of(store, receipt.act.of)
    if copy.folder.is_dir():
        name = UNSIGNED_PREFIX + receipt.act.of[:SHORTEST]
        copy.folder.rename(Copy.of(store, name).folder)
        lines.append(f"`tallymark receipt undo {name}` still restores the copy of that run")
    say(lines, sys.stdout)
    print(f"receipt:{receipt.id}")
    return 0


def _verify(arguments: argparse.Namespace) -> int:
    from tallymark.checker import reporting
    from tallymark.facts.receipts import read_receipts
    from tallymark.rules.receipt import integrity
    from tallymark.session.session import open_session

    def verified() -> Report:
        with progress() as watch, open_session(Path(), Options(arguments.rev, network="offline")) as session:
            with watch("the receipts"):
                receipts = read_receipts(session.subject)
            if not receipts.ids and not receipts.faults:
                hint = "`tallymark receipt run` writes one; one that git ignores does not count"
                raise Refusal(f"there is no receipt in {RECEIPTS}, so nothing was verified", hint)
            checked = dict.fromkeys(COUNTED, 0) | {"receipts": len(receipts.ids)}
            clear = "each is as a trusted key signed it"
            return Report(tuple(integrity(receipts)), session.subject.commit, checked, all_clear=clear)

    return show([reporting(verified)], arguments.format)


def _look_up(arguments: argparse.Namespace) -> int:
    """What does not verify is never shown as if it did."""
    from tallymark.agents.receipts.store import Store, named
    from tallymark.output import receipts as output

    receipts = Store(Path()).receipts()
    shown = receipts.in_order if arguments.id is None else [named(receipts, arguments.id)]
    unsound = len(receipts.ids) - len(receipts.sound) if arguments.id is None else 0
    if arguments.format == "json":
        sys.stdout.write(output.as_json(shown, receipts))
    else:
        sys.stdout.write(output.listing(receipts) if arguments.id is None else output.in_full(shown[0], receipts))
    if unsound:
        say([f"tallymark: {unsound} more did not verify; `tallymark receipt verify` says why"], sys.stderr)
    elif not shown:
        say([f"tallymark: there is no receipt in {RECEIPTS}"], sys.stderr)
    return 1 if unsound else 0
