"""The commands that do more than one check. They have no target."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.checking import Result
from benchmarks.records import CLAIMS, PROSE, claims, clone, git, ledger, publish
from benchmarks.timing import Program, in_turn, installed, run
from tallymark.agents.receipts.store import ReceiptStore, ReceiptWriter

_COMMITS = 500
_RECEIPTS = 1000
_TRANSCRIPT_BYTES = 200_000_000


def history(scratch: Path) -> Iterator[Result]:
    """Each commit changes the ledger, so each is parsed. Every 50th also leaves a count stale for one commit."""
    folder = clone(scratch / "record")
    queries = ("count entries", "count entries --where Severity=low", "count lines '^### ' LEDGER.md", "calc DRV-01")
    for number in range(_COMMITS):
        rows = ((100 + (number % 50 == 1), f"tallymark {query}") for query in queries)
        (folder / "AGENTS.md").write_text(claims(rows), "utf-8")
        (folder / "LEDGER.md").write_text(f"{ledger(100)}\n**Status:** open, at revision {number}.\n", "utf-8")
        for arguments in ("add .", "commit --quiet -m revision"):
            git(folder, arguments)
    (cost,) = in_turn([installed(folder, "tallymark", "history")], 3)
    yield True, f"history of {_COMMITS} commits, 100 entries and {len(queries)} queries: {cost.seconds:.1f} s"


def receipts(scratch: Path) -> Iterator[Result]:
    """One chain of runs, each with a change and a read-back, in a repository that has committed them."""
    folder = publish(clone(scratch / "record"), CLAIMS)
    first = "receipt run --changes copy --read-back ls --expect copy -- git config --file copy a.b c"
    for arguments in ("init", "receipt keygen --name benchmark", first):
        run(installed(folder, "tallymark", *arguments.split()))
    notary, (last,) = ReceiptWriter(store := ReceiptStore(folder)), store.load_receipts().sorted_by_time
    for _ in range(_RECEIPTS - 1):
        assert last.action
        last = notary.sign_and_write(last.action, [last.id])
    for arguments in ("add .", "commit --quiet -m receipts"):
        git(folder, arguments)
    bundle = Program(folder, [sys.executable, "-S", "check_agents.py", "receipt", "verify"])
    quick, alone = (cost.seconds for cost in in_turn([installed(folder, "tallymark", "receipt", "verify"), bundle], 7))
    yield True, f"verifying {_RECEIPTS:,} receipts: {quick:.2f} s with cryptography, {alone:.2f} s in the bundle alone"


def _turn(number: int) -> Iterator[str]:
    """Some 19 KB in Claude Code's format. It has two claims, in sentences that no other turn has."""
    listing = f"{number:>6}\trows = export(day, 'rows.csv')  # The filter drops the last day.\n" * 60
    calls = (
        ("Read", {"file_path": "export.py"}, listing),
        ("Edit", {"file_path": "export.py", "old_string": listing[:400], "new_string": listing[:500]}, "Updated."),
        ("Bash", {"command": f"cd app && pytest --seed {number} | tail -30"}, f"{'.' * 72}\n" * 29 + "90 passed in 2s"),
        ("Agent", {"subagent_type": "clinic", "description": "Review", "prompt": PROSE}, PROSE),
    )
    messages: list[tuple[str, object]] = [("user", f"Fix fault {number}.")]
    for step, (name, given, output) in enumerate(calls):
        call = {"type": "tool_use", "id": f"{number}-{step}", "name": name, "input": given}
        messages.append(("assistant", [{"type": "text", "text": f"Next is step {step} of fault {number}."}, call]))
        messages.append(("user", [{"type": "tool_result", "tool_use_id": call["id"], "content": output}]))
    closing = f"{PROSE}\n\nCLINIC approved the fix for fault {number}. All {number + 90} tests pass."
    for step, (role, content) in enumerate([*messages, ("assistant", [{"type": "text", "text": closing}])]):
        record = {"type": role, "uuid": f"{number:032}-{step}", "sessionId": "s", "cwd": "/srv/app"}
        again = {"toolUseResult": {"blocks": content}} if role == "user" else {}
        yield json.dumps(record | {"message": {"role": role, "content": content}} | again) + "\n"


def audit(scratch: Path) -> Iterator[Result]:
    for files in 100, 1:
        number, sessions = 0, scratch / str(files)
        sessions.mkdir()
        for name in range(files):
            with (sessions / f"{name}.jsonl").open("w", encoding="utf-8") as file:
                while file.tell() < _TRANSCRIPT_BYTES / files:
                    file.writelines(_turn(number := number + 1))
        (cost,) = in_turn([installed(sessions, "tallymark", "audit", ".")], 3)
        yield True, f"audit of {number:,} turns, 200 MB in {files} files: {cost.seconds:.1f} s, {cost.megabytes:.0f} MB"
