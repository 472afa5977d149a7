"""Check the paths that documents name."""

from functools import cache, partial

from tallymark.facts.statements.context import StatementContext
from tallymark.facts.statements.path_matching import does_path_exist
from tallymark.model.statements import PathStatement, StatementResults


def check_paths(context: StatementContext) -> StatementResults:
    """Count the paths that exist, and find those that did once."""
    exists = cache(partial(does_path_exist, context.tree, context.now))
    true_count = 0
    missing = []
    for statement in context.reader.read(PathStatement):
        if statement.needs_known_folder and statement.path.partition("/")[0] not in context.now.folders_by_name:
            continue
        path = _drop_unknown_root(context, statement)
        if exists(statement.quote.document.path, path):
            true_count += 1
        else:
            missing.append((statement, path))
    if not missing:
        return StatementResults(true_count)
    from tallymark.facts.statements.path_history import decide_missing_paths

    return decide_missing_paths(context, true_count, missing)


def _drop_unknown_root(context: StatementContext, statement: PathStatement) -> str:
    """Return a statement's path, without the root of its drawn tree if that is no folder and may name the project."""
    root, _, rest = statement.path.partition("/")
    is_under_root = statement.path != statement.quote.text
    return rest if is_under_root and root not in context.now.folders_by_name else statement.path
