"""Check the versions that documents give for toolchains, dependencies and the project itself."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tallymark.facts.statements.context import StatementContext, build_stale_statement
from tallymark.facts.statements.questions import Answer, Question
from tallymark.facts.statements.version_history import VERSION_SEARCH, VersionSubject, get_subject_name
from tallymark.facts.statements.version_sources import read_present_declarations
from tallymark.model.manifests import Declaration
from tallymark.model.statements import StaleStatement, StatementResults, VersionStatement
from tallymark.syntax.version_names import cut_to_precision, is_version_match, list_label_names, list_name_spellings
from tallymark.util.regexes import lazy_regex

_LEAD_LENGTH = 24  # So many characters before a version identify its line in older texts.
_MAX_COMMAND_LENGTH = 200
# Matches in a line that installs something, such as `pip install`, `npx `, `rev: ` or `a@1`.
_INSTALL_WORD = lazy_regex(r"(?i)\b(?:install |npx |uvx |curl |wget |docker (?:pull|run)|go get|rev:|uses:)|@v?\Z|==\Z")
# Matches the end of the label of a badge or a field: `badge/version-`, `**Version:** v` or `latest release is `.
_VERSION_FIELD = lazy_regex(
    r"(?i)(?:badge/(?:version|release|v)-+|^\W*version\W*[:|]\W*|"
    r"\b(?:current|latest)(?: \w+)? (?:version|release)\W*(?:is )?\W*)v?\Z"
)


class _VersionSource(NamedTuple):
    """A declaration, and the file that has it now."""

    path: str
    declaration: Declaration


def check_versions(context: StatementContext) -> StatementResults:
    """Count the versions that a manifest or a constant gives, and find those that one did once."""
    return _VersionChecker(context).check()


class _VersionChecker:
    """Compares the versions in documents with what the files of one snapshot declare."""

    def __init__(self, context: StatementContext) -> None:
        self._context = context
        self._sources_by_spelling: dict[str, list[_VersionSource]] = defaultdict(list)
        self._project_sources: list[_VersionSource] = []
        for path, declarations in read_present_declarations(context.now, context.history.cache).items():
            for declaration in declarations:
                for spelling in list_name_spellings(declaration.name):
                    self._sources_by_spelling[spelling].append(_VersionSource(path, declaration))
                if declaration.role == "project":
                    self._project_sources.append(_VersionSource(path, declaration))
        self._disagreeing_sources: dict[VersionStatement, list[_VersionSource]] = {}

    def check(self) -> StatementResults:
        """Count the versions that are declared, and find those that were once."""
        if not self._sources_by_spelling and not self._project_sources:
            return StatementResults()
        true_count = 0
        questions = []
        for statement in self._context.reader.read_versions():
            word, sources = self._find_sources(statement)
            others = [item for item in sources if not is_version_match(statement.quote.text, item.declaration.version)]
            # All of its sources must give the project's version. For anything else, one of them is enough.
            if others and (others[0].declaration.role == "project" or others == sources):
                self._disagreeing_sources[statement] = others
                questions.append((statement, _build_question(statement, word, others)))
            elif sources:
                true_count += 1
        return self._context.decide(VERSION_SEARCH, true_count, questions, self._describe)

    def _find_sources(self, statement: VersionStatement) -> tuple[str, list[_VersionSource]]:
        """Return the word that says whose version it is, and the declarations that should give that version."""
        for word, spelling in list_label_names(statement.label):
            if sources := self._sources_by_spelling.get(spelling):
                if manifests := [source for source in sources if source.declaration.role == "project"]:
                    return word, self._list_project_sources(statement, manifests)
                minimums = [source for source in sources if source.declaration.is_minimum]
                return word, minimums if statement.is_minimum and minimums else sources
        if statement.quote.text.count(".") < 2 and not statement.has_prefix:
            return "", []
        folders = ("", posixpath.dirname(statement.quote.document.path))
        manifests = [source for source in self._project_sources if source.declaration.name]
        nearest_manifests = [source for source in manifests if posixpath.dirname(source.path) in folders]
        return "", self._list_project_sources(statement, nearest_manifests or manifests)

    def _list_project_sources(
        self, statement: VersionStatement, manifests: list[_VersionSource]
    ) -> list[_VersionSource]:
        """Return the manifests and the constants in the code, or nothing for `2` or `1.2+`, which name no release."""
        if statement.is_minimum or "." not in statement.quote.text:
            return []
        return [*manifests, *(source for source in self._project_sources if not source.declaration.name)]

    def _describe(self, answered: list[tuple[VersionStatement, Answer]]) -> Iterator[StaleStatement]:
        for statement, answer in answered:
            written = statement.quote.text
            sources = [source for source in self._disagreeing_sources[statement] if source.path in answer.sources]
            path, declaration = sources[0]
            replacements = {cut_to_precision(source.declaration.version, written) for source in sources}
            yield build_stale_statement(statement, answer)._replace(
                about=f"{get_subject_name(declaration) or 'version'} {written}",
                source=path,
                actual=declaration.version,
                replacement=replacements.pop() if len(replacements) == 1 else None,
                doubt=self._find_doubt(statement, declaration, answer),
            )

    def _find_doubt(self, statement: VersionStatement, declaration: Declaration, answer: Answer) -> str | None:
        if declaration.role == "toolchain" and statement.is_minimum and not declaration.is_minimum:
            return "no manifest declares a minimum, so the older version may still work"
        if (
            declaration.role == "project"
            and not answer.details["has_followed"]
            and not self._is_release_line(statement)
        ):
            return "the line has never followed a release, so it may mean that old one"
        return None

    def _is_release_line(self, statement: VersionStatement) -> bool:
        """Tell whether a version is in an install line, a badge or a field that gives the present release."""
        start = statement.quote.span.start
        text = statement.quote.document.source.text
        before = text[max(0, start - _MAX_COMMAND_LENGTH) : start].rpartition("\n")[2]
        if _INSTALL_WORD.search(before):
            return True
        if statement.is_in_code_block:
            return any(name in self._sources_by_spelling for _, name in list_label_names(statement.label))
        return _VERSION_FIELD.search(statement.label) is not None


def _build_question(statement: VersionStatement, word: str, sources: Sequence[_VersionSource]) -> Question:
    name = get_subject_name(sources[0].declaration)
    subject = VersionSubject(
        version=statement.quote.text,
        name=name,
        word=word,
        is_minimum=all(source.declaration.is_minimum for source in sources),
        lead="" if name else statement.label[-_LEAD_LENGTH:],
        paths=tuple(dict.fromkeys(source.path for source in sources)),
    )
    return Question("version", statement.quote.document.path, subject)
