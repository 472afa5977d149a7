"""Which files of a tree are the record and which are documents, and reading them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from tallymark.git.tree import Tree, or_raise
from tallymark.model.document import Document, is_markdown
from tallymark.model.findings import Finding, Place, Refusal, Status
from tallymark.model.globs import matching
from tallymark.model.layout import BUNDLE
from tallymark.model.options import Config
from tallymark.model.record import Problem
from tallymark.model.wording import did_you_mean
from tallymark.reading import files

LEDGER, AGENTS, RESEARCH, SOURCES = "LEDGER.md", "AGENTS.md", "RESEARCH.md", "SOURCES.md"
OTHER_RECORD_FILES = (AGENTS, RESEARCH, SOURCES)
_READ_BY_GATES = (".tallymark/", BUNDLE)

Parse = Callable[[str, bytes], Document]


class Files(NamedTuple):
    documents: dict[str, Document]
    record_files: list[str]
    entry_files: list[str]
    problems: list[Problem]


def read_files(tree: Tree, config: Config, parse: Parse, outline: bool) -> Files:
    """An outline has only the record files, and takes entries that the tree lacks for none."""
    expected = [*(config.entries or [LEDGER]), *OTHER_RECORD_FILES]
    for path in [*expected, *(path for path in tree.untracked if path.startswith(_READ_BY_GATES))]:
        tree.admit(path)
    problems = list(_in_another_case(tree, expected))
    entry_files = _located(tree, _entry_paths(tree, config, outline), problems)
    record_files = list(dict.fromkeys([*entry_files, *_located(tree, OTHER_RECORD_FILES, problems)]))
    others = [] if outline else [path for path in tree.files if is_markdown(path) and tree.is_plain(path)]
    left_out = {*matching(config.exclude, others), *record_files}
    documents = _documents(tree, record_files, [path for path in others if path not in left_out], parse, problems)
    record_files, entry_files = ([path for path in paths if path in documents] for paths in (record_files, entry_files))
    return Files(documents, record_files, entry_files, problems)


def _in_another_case(tree: Tree, expected: Sequence[str]) -> Iterator[Problem]:
    absent = {path.lower(): path for path in expected if path not in tree.files}
    for path in tree.files:
        if meant := absent.get(path.lower()):
            message, hint = f"{path} is not read as {meant}", f"if it is part of the record, rename it to {meant}"
            yield Problem(Finding("format", "note", message, Place(path), hint=hint), ())


def _entry_paths(tree: Tree, config: Config, may_lack: bool) -> Iterator[str]:
    if not config.entries:
        yield LEDGER
    for path, place in config.entries.items():
        if (folder := tree.resolve(path)) in tree.folders:
            names = {name for name in tree.files if name.startswith(f"{folder}/") and is_markdown(name)}
            yield from sorted(names.difference(matching(config.exclude, names)))
        elif path in tree.files:
            yield path
        elif not may_lack:
            guess = did_you_mean(path, filter(is_markdown, tree.files))
            raise Refusal(f"the entries `{path}` do not exist{guess}", "give a path from the repository's root", place)


def _located(tree: Tree, paths: Iterable[str], problems: list[Problem]) -> list[str]:
    """The files that these paths stand for. A symlink, as from AGENTS.md to CLAUDE.md, stands for its target."""
    located = []
    for path in filter(tree.files.__contains__, paths):
        try:
            located.append(tree.locate(path))
        except Refusal as refusal:
            problems.append(Problem(refusal.finding("format", Place(path))))
    return list(dict.fromkeys(located))


def _documents(
    tree: Tree, record_files: Sequence[str], others: Sequence[str], parse: Parse, problems: list[Problem]
) -> dict[str, Document]:
    """A record file is read as far as it can be, so that damage hides no other finding. Another file is skipped."""
    in_record, documents = set(record_files), {}

    def report(path: str, refusal: Refusal) -> None:
        status: Status = "fail" if path in in_record else "skip"
        message = refusal.message if path in in_record else f"{refusal.message}, so it is not read"
        problems.append(Problem(Finding("format", status, message, refusal.place or Place(path), hint=refusal.hint)))

    for path, result in tree.read_all([*record_files, *others]):
        try:
            data = or_raise(result)
            if bad_bytes := files.bad_bytes(path, data):
                if path not in in_record:
                    raise bad_bytes
                report(path, bad_bytes)
            documents[path] = parse(path, data)
        except Refusal as refusal:
            report(path, refusal)
    for path in record_files:
        problems += map(Problem, files.damage(documents[path]) if path in documents else ())
    return documents
