"""The parts of the benchmark that time `history`, `receipt verify` and `audit`. They have no target."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.records import (
    CLAIM_COUNT,
    PROSE,
    commit_all,
    create_repository,
    format_claims_table,
    generate_ledger,
    publish_record,
)
from benchmarks.results import Measurement, build_memory_measurement
from benchmarks.timing import Program, build_installed_program, measure_programs, run_program
from tallymark.agents.receipts.store import ReceiptStore, ReceiptWriter
from tallymark.util.text import format_count

_COMMIT_COUNT = 500
_RECEIPT_COUNT = 1000
_TRANSCRIPT_BYTES = 200_000_000


def measure_history(scratch: Path) -> Iterator[Measurement]:
    """Time `history` on commits that each change the ledger, so that each is parsed. Every 50th has stale counts."""
    folder = create_repository(scratch / "record")
    queries = ("count entries", "count entries --where Severity=low", "count lines '^### ' LEDGER.md", "calc DRV-01")
    for number in range(_COMMIT_COUNT):
        claimed_count = 101 if number % 50 == 1 else 100
        claims = [(claimed_count, f"tallymark {query}") for query in queries]
        (folder / "AGENTS.md").write_text(format_claims_table(claims), "utf-8")
        ledger = f"{generate_ledger(100)}\n**Status:** open, at revision {number}.\n"
        (folder / "LEDGER.md").write_text(ledger, "utf-8")
        commit_all(folder, "revision")
    (cost,) = measure_programs([build_installed_program(folder, "tallymark", "history")], rounds=3)
    yield Measurement(
        f"`history` of {_COMMIT_COUNT} commits, with 100 entries and {len(queries)} queries", cost.seconds
    )


def measure_receipts(scratch: Path) -> Iterator[Measurement]:
    """Time `receipt verify` on one committed chain of runs, each with a change and a read-back."""
    folder = publish_record(create_repository(scratch / "record"), CLAIM_COUNT)
    first_run = "receipt run --changes copy --read-back ls --expect copy -- git config --file copy a.b c"
    for arguments in ("init", "receipt keygen --name benchmark", first_run):
        run_program(build_installed_program(folder, "tallymark", *arguments.split()))
    store = ReceiptStore(folder)
    writer = ReceiptWriter(store)
    (last_receipt,) = store.load_receipts().sorted_by_time
    for _ in range(_RECEIPT_COUNT - 1):
        assert last_receipt.action
        last_receipt = writer.sign_and_write(last_receipt.action, [last_receipt.id])
    commit_all(folder, "receipts")

    programs = [
        build_installed_program(folder, "tallymark", "receipt", "verify"),
        Program(folder, [sys.executable, "-S", "check_agents.py", "receipt", "verify"]),  # -S hides `cryptography`.
    ]
    installed, bundled = measure_programs(programs, rounds=7)
    work = f"`receipt verify` on a chain of {_RECEIPT_COUNT:,}"
    yield Measurement(f"{work}, with cryptography", installed.seconds)
    yield Measurement(f"{work}, in the bundle alone", bundled.seconds)


def measure_audit(scratch: Path) -> Iterator[Measurement]:
    """Time `audit` on the same amount of transcript, first as 100 files and then as one."""
    for file_count in (100, 1):
        folder = scratch / str(file_count)
        folder.mkdir()
        turn_count = 0
        for file_number in range(file_count):
            with (folder / f"{file_number}.jsonl").open("w", encoding="utf-8") as file:
                while file.tell() < _TRANSCRIPT_BYTES / file_count:
                    turn_count += 1
                    file.writelines(_generate_turn_lines(turn_count))
        (cost,) = measure_programs([build_installed_program(folder, "tallymark", "audit", ".")], rounds=3)
        work = f"`audit` of 200 MB in {format_count(file_count, 'file')}"
        yield Measurement(work, cost.seconds)
        yield build_memory_measurement(work, cost.megabytes)


def _generate_turn_lines(number: int) -> Iterator[str]:
    """Yield the lines of one turn in Claude Code's transcript format, about 19 KB in all.

    The turn makes two claims, in sentences that no other turn has.
    """
    listing = f"{number:>6}\trows = export(day, 'rows.csv')  # The filter drops the last day.\n" * 60
    test_output = f"{'.' * 72}\n" * 29 + "90 passed in 2s"
    calls = (
        ("Read", {"file_path": "export.py"}, listing),
        ("Edit", {"file_path": "export.py", "old_string": listing[:400], "new_string": listing[:500]}, "Updated."),
        ("Bash", {"command": f"cd app && pytest --seed {number} | tail -30"}, test_output),
        ("Agent", {"subagent_type": "clinic", "description": "Review", "prompt": PROSE}, PROSE),
    )
    messages: list[tuple[str, object]] = [("user", f"Fix fault {number}.")]
    for step, (tool, tool_input, tool_output) in enumerate(calls):
        call = {"type": "tool_use", "id": f"{number}-{step}", "name": tool, "input": tool_input}
        messages.append(("assistant", [{"type": "text", "text": f"Next is step {step} of fault {number}."}, call]))
        messages.append(("user", [{"type": "tool_result", "tool_use_id": call["id"], "content": tool_output}]))
    closing_text = f"{PROSE}\n\nCLINIC approved the fix for fault {number}. All {number + 90} tests pass."
    messages.append(("assistant", [{"type": "text", "text": closing_text}]))

    for index, (role, content) in enumerate(messages):
        line = {
            "type": role,
            "uuid": f"{number:032}-{index}",
            "sessionId": "s",
            "cwd": "/srv/app",
            "message": {"role": role, "content": content},
        }
        if role == "user":  # Claude Code stores each tool's result a second time.
            line["toolUseResult"] = {"blocks": content}
        yield json.dumps(line) + "\n"
