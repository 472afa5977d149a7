"""Find signs that a count is low only because its query is out of date: a glob or a value that selects nothing."""

from argparse import Namespace
from collections.abc import Iterator

from tallymark.facts.queries import list_where_values, select_paths
from tallymark.model.errors import UNSHALLOW_HINT, CheckError
from tallymark.model.facts import OutputNote
from tallymark.session.snapshots import Snapshot
from tallymark.util.globs import Glob
from tallymark.util.text import find_closest_match, shorten
from tallymark.util.values import get_first_clause, is_field_match


def find_unknown_values(snapshot: Snapshot, query: Namespace) -> Iterator[OutputNote]:
    """Yield a note for each value of --where that no entry or row has, with the nearest one that some have."""
    noun = "entry" if query.query == "entries" else "row"
    for name, wanted in getattr(query, "where", ()):
        texts = list_where_values(snapshot, query, name)
        if any(is_field_match(text, wanted) for text in texts):
            continue
        clauses = filter(None, (get_first_clause(text.replace("\n", " ")) for text in texts))
        message = f"no {noun} has {name}={wanted}"
        if nearest := find_closest_match(wanted, clauses, min_similarity=0):
            message += f"; the nearest value is `{shorten(nearest, 60)}`"
        yield OutputNote(message, "correct the value if it is misspelt or has been renamed")


def require_globs_still_match(snapshot: Snapshot, query: Namespace) -> None:
    """Raise CheckError if one of a query's globs matches nothing, and matched something in an earlier commit."""
    for pattern in getattr(query, "globs", ()):
        if not snapshot.commit or select_paths(query, [pattern], snapshot.tree.files):
            continue
        hint = "correct the glob or take it out; a row that proves that the files are gone must claim exactly 0"
        old_files = snapshot.repository.list_paths_in_history(snapshot.commit, Glob(pattern).fixed_folder)
        if old_paths := select_paths(query, [pattern], old_files):
            raise CheckError(f"`{pattern}` matches nothing now, but it once matched {old_paths[0]}", hint)
        if snapshot.repository.is_shallow:
            message = f"`{pattern}` matches nothing, and a shallow clone cannot tell whether it ever did"
            raise CheckError(message, UNSHALLOW_HINT, status="pending")
