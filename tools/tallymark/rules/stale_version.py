"""The `stale-version` rule checks that a version that a document gives is still the one in the manifest."""

from collections.abc import Iterator

from tallymark.model.faults import PLANTED_FOLDER, BreakStatement, Fault
from tallymark.model.record import Record
from tallymark.model.statements import StaleStatement
from tallymark.rules.stale_statements import build_stale_rule


def _describe(stale: StaleStatement) -> str:
    if stale.actual is None:
        return f"the text says {stale.about}, and {stale.source} no longer has that dependency"
    return f"the text says {stale.about}, and {stale.source} now gives {stale.actual}"


def _build_faults(record: Record) -> Iterator[Fault]:
    path = f"{PLANTED_FOLDER}/package.json"
    change = BreakStatement(
        "The project uses plantedlib 1.2.3.",
        true_files={path: '{"dependencies": {"plantedlib": "1.2.3"}}\n'},
        false_files={path: '{"dependencies": {"plantedlib": "2.0.0"}}\n'},
    )
    yield Fault("a named dependency upgraded", change)


RULE = build_stale_rule("version", _describe, fix_purpose="to write the new version", faults=_build_faults)
