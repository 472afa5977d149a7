"""Gather the facts about the statements of one snapshot."""

from collections.abc import Collection, Iterator
from importlib import import_module

from tallymark.facts.statements.context import StatementContext
from tallymark.facts.statements.history import StatementHistory
from tallymark.model.facts import MissingImport
from tallymark.model.statements import (
    STATEMENT_KINDS,
    CountStatement,
    Quote,
    StatementFacts,
    StatementKind,
    StatementResults,
)
from tallymark.parse.statements.selection import SelectedDocuments, read_current_documents, read_instruction_files
from tallymark.session.snapshots import Snapshot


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
    results: dict[StatementKind, StatementResults] = {}
    for statement_type, kind in STATEMENT_KINDS.items():
        if kind in kinds:
            results[kind] = _check_kind(context, kind) if context.reader.has_any(statement_type) else StatementResults()
    if "path" in results:
        results["path"] = _drop_quotes(results["path"], {item.quote for item in missing_imports})
    if any(kind_results.stale for kind_results in results.values()):
        from tallymark.facts.statements.other_repositories import add_doubts_about_moves

        results = add_doubts_about_moves(results)
    return StatementFacts(results, documents, errors)


def _check_kind(context: StatementContext, kind: StatementKind) -> StatementResults:
    """Call the check for one kind, such as `paths.check_paths`. Its module is imported only now, to save time."""
    module = import_module(f"tallymark.facts.statements.{kind}s")
    results: StatementResults = getattr(module, f"check_{kind}s")(context)
    return results


def _drop_quotes(results: StatementResults, quotes: Collection[Quote]) -> StatementResults:
    return results._replace(
        stale=tuple(stale for stale in results.stale if stale.quote not in quotes),
        undecided=tuple(quote for quote in results.undecided if quote not in quotes),
    )


def find_entry_counts(snapshot: Snapshot, count: int) -> Iterator[CountStatement]:
    """Yield the statements that the record has this many entries. No history is read."""
    from tallymark.facts.statements.count_candidates import is_about_entries, iter_entry_sets

    instruction_files = read_instruction_files(snapshot.tree, snapshot.record, snapshot.parse)
    documents, _ = read_current_documents(snapshot.tree, snapshot.record, snapshot.parse, instruction_files)
    context = StatementContext(snapshot, documents.values(), StatementHistory(snapshot.session))
    for statement in context.reader.read(CountStatement):
        if statement.value != count or statement.words != ("entries",) or statement.list_size:
            continue
        is_about_record = is_about_entries(context, statement) and any(iter_entry_sets(context, statement))
        if is_about_record and context.reader.is_worded_as_present(statement):
            yield statement
