"""Gather the facts about the statements of one snapshot."""

from collections.abc import Callable, Collection

from tallymark.facts.statements.commands import check_commands
from tallymark.facts.statements.context import StatementContext
from tallymark.facts.statements.counts import check_counts
from tallymark.facts.statements.history import StatementHistory
from tallymark.facts.statements.paths import check_paths
from tallymark.facts.statements.symbols import check_symbols
from tallymark.facts.statements.versions import check_versions
from tallymark.model.statements import StatementFacts, StatementKind, StatementResults
from tallymark.parse.statements.selection import read_current_documents, read_instruction_files
from tallymark.session.snapshots import Snapshot

_CHECKS: dict[StatementKind, Callable[[StatementContext], StatementResults]] = {
    "path": check_paths,
    "symbol": check_symbols,
    "command": check_commands,
    "version": check_versions,
    "count": check_counts,
}


def check_statements(
    snapshot: Snapshot, kinds: Collection[StatementKind], history: StatementHistory | None = None
) -> StatementFacts:
    """Check the statements of these kinds. A caller that checks many commits gives the same `history` for each."""
    record = snapshot.record
    instruction_files = read_instruction_files(snapshot.tree, record, snapshot.parse)
    documents, errors = read_current_documents(snapshot.tree, record, snapshot.parse, instruction_files)
    history = history or StatementHistory(snapshot.session)
    context = StatementContext(snapshot, documents.values(), history)
    results = {kind: check(context) for kind, check in _CHECKS.items() if kind in kinds}
    history.save(snapshot.tree)
    return StatementFacts(results, documents, errors)
