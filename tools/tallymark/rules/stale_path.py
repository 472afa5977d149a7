"""The `stale-path` rule checks that a file, folder or glob that a document names has not been moved or deleted."""

from collections.abc import Iterator

from tallymark.model.faults import PLANTED_FOLDER, BreakStatement, Fault
from tallymark.model.record import Record
from tallymark.model.statements import StaleStatement
from tallymark.rules.stale_statements import build_stale_rule


def _describe(stale: StaleStatement) -> str:
    if stale.actual:
        return f"`{stale.about}` was renamed to `{stale.actual}`"
    if "*" in stale.about:
        return f"`{stale.about}` no longer matches a file"
    if stale.source.strip("/") == stale.about.removeprefix("./").strip("/"):
        return f"`{stale.about}` was deleted"
    return f"`{stale.about}` was deleted; it was {stale.source}"


def _build_faults(record: Record) -> Iterator[Fault]:
    path = f"{PLANTED_FOLDER}/parser.py"
    change = BreakStatement(f"The parser is in `{path}`.", true_files={path: "pass\n"}, false_files={path: None})
    yield Fault("a named file deleted", change)


RULE = build_stale_rule("path", _describe, fix_purpose="to follow the rename", faults=_build_faults)
