"""Evaluate the built-in queries. A query that cannot be answered raises an error, and never gives 0."""

from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from tallymark.facts.citations import read_citations
from tallymark.facts.lfs_files import are_all_in_lfs, build_lfs_error
from tallymark.facts.user_patterns import UserPattern
from tallymark.git.overlay_tree import OverlayTree
from tallymark.git.tree import list_folders, raise_if_error
from tallymark.git.worktree import WorkingTree
from tallymark.model import limits
from tallymark.model.document import Document, Table
from tallymark.model.entries import Entry
from tallymark.model.errors import UNSHALLOW_HINT, CheckError
from tallymark.model.facts import Citation
from tallymark.model.options import TRUST_HINT
from tallymark.model.record import Record
from tallymark.model.repositories import CitedRepository
from tallymark.parse import files
from tallymark.parse.data_files import parse_data_file
from tallymark.parse.inlines import render_multiline
from tallymark.parse.sections import find_section_span, get_heading_by_anchor, split_path_and_anchor
from tallymark.parse.tables import normalize_column_name
from tallymark.session.snapshots import Snapshot
from tallymark.syntax.labels import require_single_clause
from tallymark.util.globs import Glob, filter_by_globs
from tallymark.util.regexes import lazy_regex
from tallymark.util.text import format_did_you_mean, format_list, normalize_name
from tallymark.util.values import is_field_match

# Shell-style alternatives in a glob: `{a,b}`.
_BRACE_ALTERNATIVES = lazy_regex(r"\{[^{}]*,[^{}]*\}")
# One step of a key path: `tool`, `"a.b"` and `0` in `tool."a.b"[0]`.
_KEY_STEP = lazy_regex(r'"[^"]*"|[^."\[\]]+')
_SECONDS_PER_HOUR = 3600


def _require_known_name(name: str, known_names: Iterable[str], *, problem: str, plural_noun: str) -> None:
    """Raise an error that starts with `problem` and lists the known names, unless the name is one of them."""
    known_names = sorted(set(known_names))
    if name in known_names:
        return
    if known_names:
        hint = f"the {plural_noun} are {format_list(known_names, 12)}"
    else:
        hint = f"there are no {plural_noun} at all"
    raise CheckError(f"{problem} `{name}`{format_did_you_mean(name, known_names)}", hint)


def _read_conditions(query: Namespace) -> list[tuple[str, str]]:
    """Return the name and the wanted value of each --where."""
    return [(name, require_single_clause(value)) for name, value in query.where]


def _count_entries(snapshot: Snapshot, query: Namespace) -> int:
    if not snapshot.record.entry_files:
        raise CheckError(
            "there is no LEDGER.md or other record to count entries in",
            "name the record under `entries` in tallymark.yaml",
        )
    return len(filter_entries(snapshot.record, query))


def filter_entries(record: Record, query: Namespace) -> list[Entry]:
    """Return the entries that --series, --where and --all select. An unknown series or field is an error."""
    entries = [entry for entry in record.entries if query.all or not entry.is_retracted]
    if query.series is not None:
        series = record.resolve_series(query.series)
        _require_known_name(series, record.entry_series, problem="no entry is in the series", plural_noun="series")
        entries = [entry for entry in entries if entry.key.series == series]
    for typed_name, wanted in _read_conditions(query):
        name = normalize_name(typed_name)
        _require_known_name(name, _list_field_names(record), problem="no entry has the field", plural_noun="fields")
        entries = [entry for entry in entries if any(is_field_match(text, wanted) for text in entry.render_field(name))]
    return entries


def _list_field_names(record: Record) -> list[str]:
    """Return the names of the entries' fields, and of the index columns that give them values."""
    names = [field.name for entry in record.entries for field in entry.fields]
    names += (cell.name for entry in record.entries for cell in entry.index_values)
    return names


def list_where_values(snapshot: Snapshot, query: Namespace, typed_name: str) -> list[str]:
    """Return the text of a field in every entry, or for `count rows` that of a column in every row."""
    if query.query == "rows":
        return _render_column(*_find_table(snapshot, query.section), typed_name)
    return [text for entry in snapshot.record.entries for text in entry.render_field(normalize_name(typed_name))]


def _count_rows(snapshot: Snapshot, query: Namespace) -> int:
    """Count the rows that --where selects in the first table under a heading."""
    document, table = _find_table(snapshot, query.section)
    indexes = set(range(len(table.rows)))
    for typed_column, wanted in _read_conditions(query):
        texts = _render_column(document, table, typed_column)
        indexes = {index for index in indexes if is_field_match(texts[index], wanted)}
    return len(indexes)


def _find_table(snapshot: Snapshot, section_name: str) -> tuple[Document, Table]:
    """Return the first table under the heading that FILE#ANCHOR names, with its document."""
    typed_path, anchor = split_path_and_anchor(section_name)
    path = snapshot.tree.require_tracked_file(typed_path)
    document = snapshot.record.documents.get(path) or snapshot.parse(path, snapshot.tree.read(path))
    section = find_section_span(document, get_heading_by_anchor(document, anchor))
    generated_tables = (table for table in document.generated_tables if section.start <= table.span.start < section.end)
    table = min([*document.find_tables_in(section), *generated_tables], default=None)
    if table is None:
        raise CheckError(f"there is no table under {section_name}", "name the heading that stands above the table")
    return document, table


def _render_column(document: Document, table: Table, typed_column: str) -> list[str]:
    """Return the text that each row has in one column."""
    columns = [normalize_column_name(cell.raw) for cell in table.head.cells]
    column = normalize_column_name(typed_column)
    _require_known_name(column, columns, problem="the table has no column", plural_noun="columns")
    for row in table.rows:
        if len(row.cells) > len(columns):
            place = document.source.to_place(row.span.start)
            raise CheckError(f"the row at {place} has too many cells", r"write a | inside a cell as \|")
    index = columns.index(column)
    return [render_multiline(row.cells[index].raw) if index < len(row.cells) else "" for row in table.rows]


def _find_tracked_paths(snapshot: Snapshot, query: Namespace, globs: list[str]) -> list[str]:
    for glob in globs:
        if ".." in glob.split("/") or _BRACE_ALTERNATIVES.search(glob):
            hint = "give each glob by itself, from the repository's root"
            raise CheckError(f"the glob `{glob}` has `..` or braces", hint)
    snapshot.record  # noqa: B018 - reading it adds the record files that are not tracked yet to the tree
    return select_paths(query, globs, snapshot.tree.files)


def select_paths(query: Namespace, globs: list[str], files: Iterable[str]) -> list[str]:
    """Return the files that the globs match or, for `count folders`, the folders of those files that they match."""
    if query.query != "folders":
        return filter_by_globs(globs, files)
    folder_globs = [Glob(glob.rstrip("/")) for glob in globs]
    return sorted(path for path in list_folders(files) if path and any(glob.names(path) for glob in folder_globs))


def _count_paths(snapshot: Snapshot, query: Namespace) -> int:
    return len(_find_tracked_paths(snapshot, query, query.globs))


def _query_result_files(snapshot: Snapshot, query: Namespace) -> str:
    from tallymark.facts.sql.query import answer_sql_query

    paths: list[str] = []
    for name in query.files:
        matches = _find_tracked_paths(snapshot, query, [name]) if "*" in name else []
        paths += map(snapshot.tree.require_tracked_file, matches or [name])
    result_files = tuple((path, next(_read_files(snapshot, query, [path]))) for path in dict.fromkeys(paths))
    return answer_sql_query(query.statement, result_files, snapshot.config.timeout)


def _count_lines(snapshot: Snapshot, query: Namespace) -> int:
    """Count the matching lines of tracked files. A file that symlinks also lead to is counted once."""
    tree = snapshot.tree
    pattern = UserPattern(query.pattern, snapshot.config.timeout)
    tracked_paths = _find_tracked_paths(snapshot, query, query.globs)
    targets = (path if tree.is_regular_file(path) else tree.resolve_symlinks(path) for path in tracked_paths)
    paths = list(dict.fromkeys(path for path in targets if path and tree.is_regular_file(path)))
    if not paths:
        hint = "globs start at the root; only ** crosses folders"
        raise CheckError(f"no tracked file matches {format_list(query.globs)}", hint)
    return pattern.count_lines(map(files.decode_text, _read_files(snapshot, query, paths)))


def _read_files(snapshot: Snapshot, query: Namespace, paths: list[str]) -> Iterator[bytes]:
    """Yield the contents of the files as a reader has them, or as they are on disk if the query's row NEEDS that."""
    tree = snapshot.tree
    converted_paths: set[str] = set()
    if snapshot.uses_filters and not query.reads_disk:
        if are_all_in_lfs(paths, snapshot):
            raise build_lfs_error(paths[0])
        if isinstance(tree, WorkingTree | OverlayTree):
            converted_paths.update(snapshot.snapshots.subject.local_differences.disk_state.find_converted(paths))
    plain_paths = [path for path in paths if path not in converted_paths]
    yield from map(tree.read_as_stored, converted_paths)
    yield from (raise_if_error(data) for _, data in tree.read_all(plain_paths))


def _count_citations(snapshot: Snapshot, query: Namespace) -> int:
    """Count the distinct commits that the record cites, in all repositories or in that of --repository."""
    citation_set = read_citations(snapshot)
    paths = set(snapshot.record.primary_files)
    citations = [found for found in citation_set.citations if any(at.place.path in paths for at in found.mentions)]
    wanted = snapshot.repository_resolver.resolve(query.repository) if query.repository is not None else None
    includes_this_repository = wanted is None or wanted.is_this_repository
    if citation_set.ignored_hashes and snapshot.repository.is_shallow and includes_this_repository:
        message = "a shallow clone cannot tell which hashes are its own commits"
        raise CheckError(message, UNSHALLOW_HINT, status="pending")
    if wanted is None:
        return len(citations)
    return _count_citations_of(snapshot, wanted, citations)


def _count_citations_of(snapshot: Snapshot, wanted: CitedRepository, citations: list[Citation]) -> int:
    """Count the citations of one repository. One that is neither cited nor configured is an error, and not a 0."""
    repositories = [citation.repository for citation in citations if isinstance(citation.repository, CitedRepository)]
    count = sum(1 for repository in repositories if repository.normalized_address == wanted.normalized_address)
    if not count and not wanted.is_this_repository:
        names = [*snapshot.repository_resolver.configured_addresses, *(repository.name for repository in repositories)]
        problem = "nothing cites or lists the repository"
        _require_known_name(wanted.name, names, problem=problem, plural_noun="repositories")
    return count


def _read_data_value(snapshot: Snapshot, query: Namespace) -> str:
    """Return the single value at a key path in a tracked data file."""
    path = snapshot.tree.require_tracked_file(query.file)
    (contents,) = _read_files(snapshot, query, [path])
    data = parse_data_file(path, files.decode_text_strictly(path, contents))
    value = _follow_key_path(data, query.key, path)
    if isinstance(value, dict | list):
        raise CheckError(f"{query.key} in {path} is not one value", "add the key or the index of one of its items")
    if value is None:
        return "null"
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int) and abs(value) >= 10**limits.MAX_CALC_DIGITS:
        message = f"{query.key} in {path} is past the limit of {limits.MAX_CALC_DIGITS} digits"
        raise CheckError(message, "put it in quotes")
    return str(value)


def _follow_key_path(data: Any, key_path: str, file_path: str) -> Any:
    """Return the part of the data at a path such as `tool.lint[0]`."""
    value = data
    steps = [step.strip('"') for step in _KEY_STEP.findall(key_path)]
    problem = f"{key_path} is not in {file_path}: there is no key"
    while steps:
        children = value if isinstance(value, dict) else {}
        if isinstance(value, list):
            children = {str(index): child for index, child in enumerate(value)}
        # A key may itself contain dots, so take the fewest steps that spell a key.
        step_count = next((count for count in range(1, len(steps) + 1) if ".".join(steps[:count]) in children), 1)
        key = ".".join(steps[:step_count])
        _require_known_name(key, children, problem=problem, plural_noun="keys there")
        value = children[key]
        steps = steps[step_count:]
    return value


def _measure_age(snapshot: Snapshot, query: Namespace) -> int:
    """Return the whole hours since a tracked path's last commit, or since an untracked file was modified."""
    path = snapshot.tree.resolve_symlinks(query.path)
    if snapshot.tree.has_path(path):
        changed_at = _read_last_commit_time(snapshot, path or ".", typed_path=query.path)
    else:
        changed_at = _read_modification_time(snapshot, query.path)
    return max(0, int(snapshot.now.timestamp() - changed_at) // _SECONDS_PER_HOUR)


def _read_last_commit_time(snapshot: Snapshot, path: str, *, typed_path: str) -> int:
    last_change = snapshot.repository.find_last_change(snapshot.commit, path) if snapshot.commit else None
    if not last_change:
        raise CheckError(f"{typed_path} has no commit yet", "commit it", status="pending")
    changed_at, has_parent = last_change
    if snapshot.repository.is_shallow and not has_parent:
        message = f"a shallow clone cannot tell when {typed_path} last changed"
        raise CheckError(message, UNSHALLOW_HINT, status="pending")
    return changed_at


def _read_modification_time(snapshot: Snapshot, path: str) -> int:
    """Return when an untracked file was modified. Only a trusted clone may ask."""
    if snapshot.session.options.needs_trust:
        message = f"{path} is not a tracked file, and this clone is not trusted to read others"
        raise CheckError(message, TRUST_HINT, status="pending")
    if snapshot.session.options.is_untrusted:
        hint = f"if only some machines have it, put file:{path} in a NEEDS column"
        raise CheckError(f"{path} is not a tracked file, and nothing outside the clone is read", hint)
    try:
        return int((snapshot.folder / path).stat().st_mtime)
    except (OSError, ValueError) as error:
        hint = f"fix the path; if not every machine has it, put file:{path} in a NEEDS column"
        raise CheckError(f"there is no file {path}", hint) from error


_QUERIES: Mapping[str, Callable[[Snapshot, Namespace], int | str]] = {
    "entries": _count_entries,
    "rows": _count_rows,
    "files": _count_paths,
    "folders": _count_paths,
    "lines": _count_lines,
    "citations": _count_citations,
    "get": _read_data_value,
    "sql": _query_result_files,
    "age": _measure_age,
}


def evaluate_query(snapshot: Snapshot, query: Namespace) -> str:
    """Return the text that a query prints. `calc` is not handled here, because it needs the values of claims."""
    return str(_QUERIES[query.query](snapshot, query))
