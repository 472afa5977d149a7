"""`tallymark receipt`."""

import argparse
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tallymark.commands.arguments import (
    add_report_format_argument,
    add_subcommand,
    add_text_or_json_argument,
    show_progress,
)
from tallymark.commands.edit_support import print_lines
from tallymark.commands.report_output import print_reports
from tallymark.facts.query_parser import RaisingArgumentParser
from tallymark.model.errors import CheckError
from tallymark.model.findings import COUNTED_KINDS, Report
from tallymark.model.options import Options
from tallymark.model.paths import RECEIPTS_DIR
from tallymark.model.receipts import MIN_RECEIPT_DIGITS, RunAction, UndoAction, WithdrawalAction, to_receipt_path

_OF_A_RUN = ("--changes", "--read-back", "--expect", "--authorized-by", "--undoable", "--keep-arguments")


def define(parser: RaisingArgumentParser) -> None:
    actions = parser.add_subparsers(required=True)
    keygen = add_subcommand(actions, "keygen", "make a private key outside the repository, and trust it here", _keygen)
    keygen.add_argument("--name", help="what the signers file calls it (default: git's user.email)")

    add = add_subcommand(actions, "run", "run a command, and print the id of its receipt last", _run).add_argument
    many: dict[str, Any] = {"action": "append", "default": []}
    add("--changes", **many, metavar="PATH", help="a file or folder that it must change; may repeat")
    add("--read-back", **many, metavar="COMMAND", help="a line of shell that shows the effect; one for each target")
    add("--expect", **many, metavar="TEXT", help="what the read-back must print, as a whole token")
    add("--authorized-by", metavar="NAME", help="who allowed it")
    add("--undoable", action="store_true", help="first save a copy of each PATH, for `receipt undo`")
    add("--keep-arguments", action="store_true", help="also store the words that no tracked file has")
    add("--timeout", type=float, metavar="SECONDS", help="for one read-back (default: 60)")
    add("command", nargs=argparse.REMAINDER, metavar="-- COMMAND", help="a program and its arguments; no shell")

    add_subcommand(actions, "undo", "restore what a run with --undoable changed", _undo).add_argument(
        "id", metavar="ID"
    )
    withdraw = add_subcommand(actions, "withdraw", "delete a receipt that holds a secret, and sign that", _withdraw)
    withdraw.add_argument("id", metavar="ID")
    withdraw.add_argument("--because", required=True, metavar="REASON", help="why; it is stored")
    verify = add_subcommand(actions, "verify", "verify each receipt's bytes, key and parents, offline", _verify)
    verify.add_argument("--rev", help="read this commit, not the files on disk")
    verify.add_argument("--offline", action="store_true", help=argparse.SUPPRESS)
    add_report_format_argument(verify)
    listing = add_subcommand(actions, "list", "print a line for each receipt, the newest last", _look_up)
    listing.set_defaults(id=None)
    one = add_subcommand(actions, "show", "print what a receipt says", _look_up)
    one.add_argument("id", metavar="ID")
    add_text_or_json_argument(listing, "them")
    add_text_or_json_argument(one, "it")


def _keygen(arguments: argparse.Namespace) -> int:
    from tallymark.agents.receipts.keygen import register_signer
    from tallymark.agents.receipts.store import ReceiptStore

    print_lines(register_signer(ReceiptStore(Path()), arguments.name), sys.stdout)
    return 0


def _run(arguments: argparse.Namespace) -> int:
    from tallymark.agents.receipts.keygen import warn_if_receipts_ignored
    from tallymark.agents.receipts.readback import pair_read_backs
    from tallymark.agents.receipts.run import ReceiptRunner, RunRequest
    from tallymark.agents.receipts.store import ReceiptStore

    Options(timeout=arguments.timeout).validate()
    command = arguments.command
    if command[:1] == ["--"]:
        command = command[1:]
    elif late := [word for word in command if word.partition("=")[0] in _OF_A_RUN or word == "--"]:
        hint = "put the options first and the command last, after `--`"
        raise CheckError(f"`{late[0]}` would go to the command, and not to tallymark", hint)
    probes, store = pair_read_backs(arguments.read_back, arguments.expect), ReceiptStore(Path())
    options = arguments.authorized_by, arguments.undoable, arguments.timeout, arguments.keep_arguments
    warnings = list(warn_if_receipts_ignored(store))
    with show_progress() as watch:
        runner = ReceiptRunner(store, RunRequest(command, arguments.changes, probes, *options), watch)
        receipt = runner.run()
    assert isinstance(receipt.action, RunAction)
    print_lines((f"tallymark: {line}" for line in (*warnings, *runner.failures)), sys.stderr)
    print_lines((f"      = {remark}" for remark in runner.notes), sys.stderr)
    print_lines(_describe_stored_lines(receipt.action), sys.stdout)
    print(f"receipt:{receipt.id}")
    return 1 if runner.failures else 0


def _describe_stored_lines(run: RunAction) -> Iterator[str]:
    yield f"stored as: {shlex.join(run.command)}"
    for back in run.read_backs:
        yield f"read-back stored as: {back.command} (expects {', '.join(back.expected_texts)})"


def _undo(arguments: argparse.Namespace) -> int:
    from tallymark.agents.receipts.store import ReceiptStore
    from tallymark.agents.receipts.undo import restore_unsigned_copy, undo_run
    from tallymark.agents.receipts.undo_backup import UndoBackup
    from tallymark.agents.receipts.undo_copies import UNSIGNED_PREFIX

    store = ReceiptStore(Path())
    backup = UndoBackup(store)
    receipt = None
    try:
        with show_progress() as watch, watch("the copy"):
            if arguments.id.startswith(UNSIGNED_PREFIX):
                lines = [f"restored {path}" for path in restore_unsigned_copy(store, arguments.id, backup)]
            else:
                receipt = undo_run(store, arguments.id, backup)
                assert isinstance(receipt.action, UndoAction)
                restored = (one for one in receipt.action.changes if one.before != one.after)
                lines = [f"{'removed' if one.after.type == 'absent' else 'restored'} {one.path}" for one in restored]
        print_lines(lines or ["the run changed nothing, so there was nothing to restore"], sys.stdout)
    finally:
        if backup.folder:
            print_lines([f"what was removed or overwritten is kept in {backup.folder}"], sys.stdout)
    if receipt:
        print(f"receipt:{receipt.id}")
    return 0


def _withdraw(arguments: argparse.Namespace) -> int:
    from tallymark.agents.receipts.store import ReceiptStore
    from tallymark.agents.receipts.undo_copies import UNSIGNED_PREFIX, UndoCopy
    from tallymark.agents.receipts.withdraw import withdraw_receipt

    store = ReceiptStore(Path())
    receipt = withdraw_receipt(store, arguments.id, arguments.because)
    assert isinstance(receipt.action, WithdrawalAction)
    lines = [
        f"deleted {to_receipt_path(receipt.action.withdrawn_id)}",
        "a commit that has it still holds its text: amend one that is not pushed, and else revoke the secret",
    ]
    copy = UndoCopy.from_id(store, receipt.action.withdrawn_id)
    if copy.folder.is_dir():
        name = UNSIGNED_PREFIX + receipt.action.withdrawn_id[:MIN_RECEIPT_DIGITS]
        copy.folder.rename(UndoCopy.from_id(store, name).folder)
        lines.append(f"`tallymark receipt undo {name}` still restores the copy of that run")
    print_lines(lines, sys.stdout)
    print(f"receipt:{receipt.id}")
    return 0


def _verify(arguments: argparse.Namespace) -> int:
    from tallymark.checker import run_reporting_errors
    from tallymark.facts.receipts import read_receipts
    from tallymark.rules.receipt import check_receipt_integrity
    from tallymark.session.snapshots import open_snapshots

    def verified() -> Report:
        with show_progress() as watch, open_snapshots(Path(), Options(arguments.rev, network="offline")) as snapshots:
            with watch("the receipts"):
                receipts = read_receipts(snapshots.subject)
            if not receipts.ids and not receipts.errors:
                hint = "`tallymark receipt run` writes one; one that git ignores does not count"
                raise CheckError(f"there is no receipt in {RECEIPTS_DIR}, so nothing was verified", hint)
            checked = dict.fromkeys(COUNTED_KINDS, 0) | {"receipts": len(receipts.ids)}
            clear = "each is as a trusted key signed it"
            return Report(
                tuple(check_receipt_integrity(receipts)), snapshots.subject.commit, checked, success_message=clear
            )

    return print_reports([run_reporting_errors(verified)], arguments.format)


def _look_up(arguments: argparse.Namespace) -> int:
    """What does not verify is never shown as if it did."""
    from tallymark.agents.receipts.store import ReceiptStore, resolve_receipt_id
    from tallymark.output import receipts as output

    receipts = ReceiptStore(Path()).load_receipts()
    shown = receipts.sorted_by_time if arguments.id is None else [resolve_receipt_id(receipts, arguments.id)]
    unsound = len(receipts.ids) - len(receipts.verified) if arguments.id is None else 0
    if arguments.format == "json":
        sys.stdout.write(output.format_receipts_json(shown, receipts))
    else:
        sys.stdout.write(
            output.format_receipt_list(receipts)
            if arguments.id is None
            else output.format_receipt_details(shown[0], receipts)
        )
    if unsound:
        print_lines([f"tallymark: {unsound} more did not verify; `tallymark receipt verify` says why"], sys.stderr)
    elif not shown:
        print_lines([f"tallymark: there is no receipt in {RECEIPTS_DIR}"], sys.stderr)
    return 1 if unsound else 0
