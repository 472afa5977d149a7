"""`tallymark receipt`: make, undo, withdraw, verify and print signed receipts."""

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
)
from tallymark.commands.printing import print_lines, print_reports, show_progress
from tallymark.facts.query_parser import RaisingArgumentParser
from tallymark.model.errors import CheckError
from tallymark.model.findings import COUNTED_KINDS, Report
from tallymark.model.options import Options
from tallymark.model.paths import RECEIPTS_DIR
from tallymark.model.receipts import MIN_RECEIPT_DIGITS, RunAction, UndoAction, WithdrawalAction, to_receipt_path

_RUN_FLAGS = ("--changes", "--read-back", "--expect", "--authorized-by", "--undoable", "--keep-arguments")


def configure_parser(parser: RaisingArgumentParser) -> None:
    actions = parser.add_subparsers(required=True)
    summary = "make a private key outside the repository, and trust it here"
    keygen = add_subcommand(actions, "keygen", summary, _generate_key)
    keygen.add_argument("--name", help="what the signers file calls it (default: git's user.email)")

    run = add_subcommand(actions, "run", "run a command, and print the id of its receipt last", _run_command)
    _add_run_arguments(run)

    undo = add_subcommand(actions, "undo", "restore what a run with --undoable changed", _undo_run)
    undo.add_argument("id", metavar="ID")

    summary = "delete a receipt that holds a secret, and sign that"
    withdraw = add_subcommand(actions, "withdraw", summary, _withdraw_receipt)
    withdraw.add_argument("id", metavar="ID")
    withdraw.add_argument("--because", required=True, metavar="REASON", help="why; it is stored")

    summary = "verify each receipt's bytes, key and parents, offline"
    verify = add_subcommand(actions, "verify", summary, _verify_receipts)
    verify.add_argument("--rev", help="read this commit, not the files on disk")
    verify.add_argument("--offline", action="store_true", help=argparse.SUPPRESS)
    add_report_format_argument(verify)

    listing = add_subcommand(actions, "list", "print a line for each receipt, the newest last", _list_receipts)
    add_text_or_json_argument(listing, "them")

    show = add_subcommand(actions, "show", "print what a receipt says", _show_receipt)
    show.add_argument("id", metavar="ID")
    add_text_or_json_argument(show, "it")


def _add_run_arguments(parser: RaisingArgumentParser) -> None:
    add = parser.add_argument
    repeatable: dict[str, Any] = {"action": "append", "default": []}
    add("--changes", **repeatable, metavar="PATH", help="a file or folder that it must change; may repeat")
    help = "a line of shell that shows the effect; one for each target"
    add("--read-back", **repeatable, metavar="COMMAND", help=help)
    add("--expect", **repeatable, metavar="TEXT", help="what the read-back must print, as a whole token")
    add("--authorized-by", metavar="NAME", help="who allowed it")
    add("--undoable", action="store_true", help="first save a copy of each PATH, for `receipt undo`")
    add("--keep-arguments", action="store_true", help="also store the words that no tracked file has")
    add("--timeout", type=float, metavar="SECONDS", help="for one read-back (default: 60)")
    add("command", nargs=argparse.REMAINDER, metavar="-- COMMAND", help="a program and its arguments; no shell")


def _generate_key(arguments: argparse.Namespace) -> int:
    from tallymark.agents.receipts.keygen import register_signer
    from tallymark.agents.receipts.store import ReceiptStore

    print_lines(register_signer(ReceiptStore(Path()), arguments.name), sys.stdout)
    return 0


def _run_command(arguments: argparse.Namespace) -> int:
    from tallymark.agents.receipts.keygen import warn_if_receipts_ignored
    from tallymark.agents.receipts.readback import pair_read_backs
    from tallymark.agents.receipts.run import ReceiptRunner, RunRequest
    from tallymark.agents.receipts.store import ReceiptStore

    Options(timeout=arguments.timeout).validate()
    request = RunRequest(
        command=_read_command(arguments.command),
        watched_paths=arguments.changes,
        read_backs=pair_read_backs(arguments.read_back, arguments.expect),
        authorized_by=arguments.authorized_by,
        is_undoable=arguments.undoable,
        timeout=arguments.timeout,
        should_keep_arguments=arguments.keep_arguments,
    )
    store = ReceiptStore(Path())
    warnings = list(warn_if_receipts_ignored(store))
    with show_progress() as track_progress:
        runner = ReceiptRunner(store, request, track_progress)
        receipt = runner.run()
    assert isinstance(receipt.action, RunAction)
    print_lines((f"tallymark: {line}" for line in (*warnings, *runner.failures)), sys.stderr)
    print_lines((f"      = {note}" for note in runner.notes), sys.stderr)
    print_lines(_describe_stored_lines(receipt.action), sys.stdout)
    print(f"receipt:{receipt.id}")
    return 1 if runner.failures else 0


def _read_command(words: list[str]) -> list[str]:
    """Return the command to run. Without a leading `--`, reject one that seems to hold tallymark's own flags."""
    if words[:1] == ["--"]:
        return words[1:]
    for word in words:
        flag, _, _ = word.partition("=")
        if flag in _RUN_FLAGS or word == "--":
            hint = "put the options first and the command last, after `--`"
            raise CheckError(f"`{word}` would go to the command, and not to tallymark", hint)
    return words


def _describe_stored_lines(run: RunAction) -> Iterator[str]:
    yield f"stored as: {shlex.join(run.command)}"
    for read_back in run.read_backs:
        yield f"read-back stored as: {read_back.command} (expects {', '.join(read_back.expected_texts)})"


def _undo_run(arguments: argparse.Namespace) -> int:
    from tallymark.agents.receipts.store import ReceiptStore
    from tallymark.agents.receipts.undo import restore_unsigned_copy, undo_run
    from tallymark.agents.receipts.undo_backup import UndoBackup
    from tallymark.agents.receipts.undo_copies import UNSIGNED_PREFIX

    store = ReceiptStore(Path())
    backup = UndoBackup(store)
    receipt = None
    try:
        with show_progress() as track_progress, track_progress("the copy"):
            if arguments.id.startswith(UNSIGNED_PREFIX):
                lines = [f"restored {path}" for path in restore_unsigned_copy(store, arguments.id, backup)]
            else:
                receipt = undo_run(store, arguments.id, backup)
                assert isinstance(receipt.action, UndoAction)
                lines = list(_describe_restored_paths(receipt.action))
        print_lines(lines or ["the run changed nothing, so there was nothing to restore"], sys.stdout)
    finally:
        if backup.folder:
            print_lines([f"what was removed or overwritten is kept in {backup.folder}"], sys.stdout)
    if receipt:
        print(f"receipt:{receipt.id}")
    return 0


def _describe_restored_paths(undo: UndoAction) -> Iterator[str]:
    for change in undo.changes:
        if change.before != change.after:
            verb = "removed" if change.after.type == "absent" else "restored"
            yield f"{verb} {change.path}"


def _withdraw_receipt(arguments: argparse.Namespace) -> int:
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


def _verify_receipts(arguments: argparse.Namespace) -> int:
    from tallymark.checker import run_reporting_errors

    report = run_reporting_errors(lambda: _build_verification_report(arguments.rev))
    return print_reports([report], arguments.format)


def _build_verification_report(rev: str | None) -> Report:
    from tallymark.facts.receipts import read_receipts
    from tallymark.rules.receipt import check_receipt_integrity
    from tallymark.session.snapshots import open_snapshots

    with show_progress() as track_progress, open_snapshots(Path(), Options(rev=rev, network="offline")) as snapshots:
        with track_progress("the receipts"):
            receipts = read_receipts(snapshots.subject)
        if not receipts.ids and not receipts.errors:
            hint = "`tallymark receipt run` writes one; one that git ignores does not count"
            raise CheckError(f"there is no receipt in {RECEIPTS_DIR}, so nothing was verified", hint)
        return Report(
            findings=tuple(check_receipt_integrity(receipts)),
            command="receipt",
            commit=snapshots.subject.commit,
            checked=dict.fromkeys(COUNTED_KINDS, 0) | {"receipts": len(receipts.ids)},
            success_message="each is as a trusted key signed it",
        )


def _list_receipts(arguments: argparse.Namespace) -> int:
    """Print the receipts that verify. Return 1 if any other does not."""
    from tallymark.agents.receipts.store import ReceiptStore
    from tallymark.output.receipts import format_receipt_list, format_receipts_json

    receipts = ReceiptStore(Path()).load_receipts()
    if arguments.format == "json":
        sys.stdout.write(format_receipts_json(receipts.sorted_by_time, receipts))
    else:
        sys.stdout.write(format_receipt_list(receipts))
    if unverified_count := len(receipts.ids) - len(receipts.verified):
        message = f"tallymark: {unverified_count} more did not verify; `tallymark receipt verify` says why"
        print_lines([message], sys.stderr)
        return 1
    if not receipts.verified:
        print_lines([f"tallymark: there is no receipt in {RECEIPTS_DIR}"], sys.stderr)
    return 0


def _show_receipt(arguments: argparse.Namespace) -> int:
    from tallymark.agents.receipts.store import ReceiptStore, resolve_receipt_id
    from tallymark.output.receipts import format_receipt_details, format_receipts_json

    receipts = ReceiptStore(Path()).load_receipts()
    receipt = resolve_receipt_id(receipts, arguments.id)
    if arguments.format == "json":
        sys.stdout.write(format_receipts_json([receipt], receipts))
    else:
        sys.stdout.write(format_receipt_details(receipt, receipts))
    return 0
