"""The `stale-count` rule checks that a count that a document gives is still the size of what it counts."""

from collections.abc import Iterator

from tallymark.model.faults import PLANTED_FOLDER, BreakStatement, Fault
from tallymark.model.record import Record
from tallymark.model.statements import StaleStatement
from tallymark.rules.stale_statements import build_stale_rule


def _describe(stale: StaleStatement) -> str:
    return f"the text says {stale.about}, and the number of {stale.source} is now {stale.actual}"


def _build_faults(record: Record) -> Iterator[Fault]:
    folder = f"{PLANTED_FOLDER}/jobs/"
    change = BreakStatement(
        f"The folder `{folder}` has four files.",
        true_files={f"{folder}{name}.sh": "true\n" for name in "abcd"},
        false_files={f"{folder}e.sh": "true\n"},
    )
    yield Fault("a file added to a counted folder", change)


RULE = build_stale_rule("count", _describe, fix_purpose="to write the new number", faults=_build_faults)
