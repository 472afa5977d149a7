"""Gather the facts about the statements of one snapshot."""

from collections.abc import Callable, Collection, Iterator

from tallymark.facts.statements.commands import check_commands
from tallymark.facts.statements.context import StatementContext
from tallymark.facts.statements.count_candidates import is_about_entries, iter_entry_sets
from tallymark.facts.statements.counts import check_counts
from tallymark.facts.statements.history import StatementHistory
from tallymark.facts.statements.paths import check_paths
from tallymark.facts.statements.symbols import check_symbols
from tallymark.facts.statements.versions import check_versions
from tallymark.model.facts import MissingImport
from tallymark.model.statements import CountStatement, Quote, StatementFacts, StatementKind, StatementResults
from tallymark.parse.statements.selection import SelectedDocuments, read_current_documents, read_instruction_files
from tallymark.session.snapshots import Snapshot

_CHECKS: dict[StatementKind, Callable[[StatementContext], StatementResults]] = {
    "path": check_paths,
    "symbol": check_symbols,
    "command": check_commands,
    "version": check_versions,
    "count": check_counts,
}


def check_statements(
    snapshot: Snapshot,
    kinds: Collection[StatementKind],
    history: StatementHistory,
    instruction_files: SelectedDocuments,
    missing_imports: Collection[MissingImport],
) -> StatementFacts:
    """Check the statements of these kinds. The missing imports are left out, since the `link` rule reports them."""
    documents, errors = read_current_documents(snapshot.tree, snapshot.record, snapshot.parse, instruction_files)
    context = StatementContext(snapshot, documents.values(), history)
    results = {kind: check(context) for kind, check in _CHECKS.items() if kind in kinds}
    if "path" in results:
        results["path"] = _drop_quotes(results["path"], {item.quote for item in missing_imports})
    return StatementFacts(results, documents, errors)


def _drop_quotes(results: StatementResults, quotes: Collection[Quote]) -> StatementResults:
    return results._replace(
        stale=tuple(stale for stale in results.stale if stale.quote not in quotes),
        undecided=tuple(quote for quote in results.undecided if quote not in quotes),
    )


def find_entry_counts(snapshot: Snapshot, count: int) -> Iterator[CountStatement]:
    """Yield the statements that the record has this many entries. No history is read."""
    instruction_files = read_instruction_files(snapshot.tree, snapshot.record, snapshot.parse)
    documents, _ = read_current_documents(snapshot.tree, snapshot.record, snapshot.parse, instruction_files)
    context = StatementContext(snapshot, documents.values(), StatementHistory(snapshot.session))
    for statement in context.reader.read(CountStatement):
        if statement.value != count or statement.words != ("entries",) or statement.list_size:
            continue
        is_about_record = is_about_entries(context, statement) and any(iter_entry_sets(context, statement))
        if is_about_record and context.reader.is_present(statement):
            yield statement
