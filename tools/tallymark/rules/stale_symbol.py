"""The `stale-symbol` rule checks that an identifier or a flag that a document names has not left the code."""

from collections.abc import Iterator

from tallymark.model.faults import PLANTED_FOLDER, BreakStatement, Fault
from tallymark.model.record import Record
from tallymark.model.statements import StaleStatement
from tallymark.rules.stale_statements import build_stale_rule


def _describe(stale: StaleStatement) -> str:
    message = f"`{stale.about}` is no longer in the code; it was in {stale.source}"
    return f"{message}, where `{stale.actual}` may have replaced it" if stale.actual else message


def _build_faults(record: Record) -> Iterator[Fault]:
    name = f"{PLANTED_FOLDER.replace('-', '_')}_run"  # It is not spelt out, so that no copy of this file has it.
    path = f"{PLANTED_FOLDER}/main.py"
    change = BreakStatement(
        f"The entry point is `{name}()`.", true_files={path: f"def {name}():\n    pass\n"}, false_files={path: "pass\n"}
    )
    yield Fault("a named function removed", change)


RULE = build_stale_rule("symbol", _describe, fix_purpose="", faults=_build_faults)
