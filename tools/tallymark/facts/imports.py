"""Find the `@path` imports and the symlinks of instruction files that lead to nothing."""

import posixpath
from collections.abc import Collection, Mapping

from tallymark.facts.renames import RenameFinder
from tallymark.git.ignore_rules import find_ignored_paths
from tallymark.git.tree import SYMLINK_MODE, Tree
from tallymark.model.document import Document, is_markdown
from tallymark.model.facts import ImportFacts, MissingImport
from tallymark.model.statements import PathStatement
from tallymark.parse.statements.imports import Import, find_imports, is_alone_on_line, is_example
from tallymark.session.snapshots import Snapshot
from tallymark.syntax.file_roles import is_instruction_file
from tallymark.util.globs import filter_by_globs
from tallymark.util.regexes import lazy_regex

# Matches a prompt that is read on demand, such as `.claude/commands/plan.md` or `.agents/skills/a/SKILL.md`.
_PROMPT_FILE = lazy_regex(r"(?:^|/)\.(?:claude|agents)/(?:commands|skills|agents)/")
# Matches Cursor's rules, which may name a file by the end of its path: `.cursorrules` or `rules/style.mdc`.
_CURSOR_FILE = lazy_regex(r"\.(?:cursorrules|mdc)$|(?:^|/)\.cursor/")


def check_imports(snapshot: Snapshot, documents: Mapping[str, Document]) -> ImportFacts:
    """Check the imports of these instruction files, and the symlinks. A path that git ignores may be absent."""
    tree = snapshot.tree
    imports = [item for document in documents.values() for item in find_imports(document)]
    absent = [item for item in imports if not _exists(tree, item)]
    missing = _drop_other_wordings(snapshot, [item for item in absent if _is_meant_as_import(snapshot.tree, item)])
    symlinks = _find_broken_symlinks(snapshot)
    paths = {*symlinks.values(), *(path for item in missing for path in item.possible_paths)}
    ignored_paths = _find_ignored_files_or_folders(snapshot, paths)
    missing = [item for item in missing if ignored_paths.isdisjoint(item.possible_paths)]
    return ImportFacts(
        found_count=len(imports) - len(absent),
        missing=tuple(
            MissingImport(item.quote, item.possible_paths, is_untracked=item.path in tree.untracked_paths)
            for item in missing
        ),
        broken_symlinks={path: target for path, target in symlinks.items() if target not in ignored_paths},
        documents=documents,
    )


def add_new_paths(imports: ImportFacts, renames: RenameFinder) -> ImportFacts:
    """Return the facts with the new path of each missing import whose file was renamed."""
    new_paths = renames.find_new_paths(
        {path for item in imports.missing if not item.is_untracked for path in item.paths}
    )
    missing = []
    for item in imports.missing:
        old_path = next(filter(new_paths.get, item.paths), None)
        missing.append(item._replace(paths=(old_path,), new_path=new_paths[old_path]) if old_path else item)
    return imports._replace(missing=tuple(missing))


def _is_reachable(tree: Tree, path: str) -> bool:
    """Tell whether a path is tracked, or leads where the tree cannot tell."""
    resolved = tree.resolve_symlinks(path)
    return resolved is None or tree.has_path(resolved)


def _exists(tree: Tree, item: Import) -> bool:
    if any(_is_reachable(tree, path) for path in item.possible_paths):
        return True
    ending = f"/{item.quote.text}"
    return bool(_CURSOR_FILE.search(item.quote.document.path)) and any(path.endswith(ending) for path in tree.files)


def _is_meant_as_import(tree: Tree, item: Import) -> bool:
    """Tell whether an `@path` names a file that should be there, and not a package, a person or an example."""
    if is_example(item):
        return False
    written = item.quote.text
    folders = [posixpath.dirname(path) for path in item.possible_paths]
    is_in_known_folder = "/" in written and any(_is_reachable(tree, folder) for folder in folders if folder)
    is_explicit = written.startswith(("./", "../"))
    # A prompt often names the files that an earlier step writes.
    if _PROMPT_FILE.search(item.quote.document.path) and not is_in_known_folder:
        return False
    is_document = is_markdown(written)
    return is_explicit or is_document or is_in_known_folder or is_alone_on_line(item)


def _drop_other_wordings(snapshot: Snapshot, imports: list[Import]) -> list[Import]:
    """Return the imports that have a line to themselves, or whose sentence is worded as the present."""
    documents = {item.quote.document for item in imports if not is_alone_on_line(item)}
    if not documents:
        return imports
    from tallymark.parse.statements.reader import StatementReader

    reader = StatementReader(snapshot.record, documents, stored={})
    return [
        item
        for item in imports
        if is_alone_on_line(item) or reader.is_worded_as_present(PathStatement(item.quote, item.quote.text))
    ]


def _find_broken_symlinks(snapshot: Snapshot) -> dict[str, str]:
    """Return the missing target of each symlink that stands for an instruction file or a folder of them."""
    tree = snapshot.tree
    symlinks = [path for path, blob in tree.files.items() if blob.mode == SYMLINK_MODE]
    paths = {path for path in symlinks if is_instruction_file(path) or is_instruction_file(f"{path}/any.md")}
    paths -= set(filter_by_globs(snapshot.config.exclude, paths))
    # A record file that cannot be read is already a failure of the `format` rule.
    paths -= {problem.finding.path for problem in snapshot.record.problems if problem.finding.status == "fail"}
    return {path: str(tree.resolve_symlinks(path)) for path in sorted(paths) if not _is_reachable(tree, path)}


def _find_ignored_files_or_folders(snapshot: Snapshot, paths: Collection[str]) -> set[str]:
    spellings = [path + suffix for path in paths for suffix in ("", "/")]
    return {path.rstrip("/") for path in find_ignored_paths(snapshot.tree, spellings, snapshot.session.workers)}
