"""The `stale-command` rule checks that a script or a target that a document runs is still defined."""

from collections.abc import Iterator

from tallymark.model.faults import PLANTED_FOLDER, BreakStatement, Fault
from tallymark.model.record import Record
from tallymark.model.statements import StaleStatement
from tallymark.rules.stale_statements import build_stale_rule


def _describe(stale: StaleStatement) -> str:
    message = f"`{stale.about}` is no longer defined in {stale.source}"
    return f"{message}, where `{stale.actual}` may have replaced it" if stale.actual else message


def _build_faults(record: Record) -> Iterator[Fault]:
    path = f"{PLANTED_FOLDER}/Makefile"
    change = BreakStatement(
        "Run `make planted-target`.", true_files={path: "planted-target:\n\ttrue\n"}, false_files={path: ""}
    )
    yield Fault("a named target removed", change)


RULE = build_stale_rule("command", _describe, fix_purpose="", faults=_build_faults)
