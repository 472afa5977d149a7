"""Check the versions that documents give for toolchains, dependencies and the project itself."""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from tallymark.facts.statements.context import StatementContext, build_stale_statement
from tallymark.facts.statements.questions import Answer, Question
from tallymark.facts.statements.version_history import VERSION_SEARCH, VersionSubject, get_lead, get_subject_name
from tallymark.facts.statements.version_sources import read_present_declarations
from tallymark.model.manifests import Declaration
from tallymark.model.statements import StaleStatement, StatementResults, VersionStatement
from tallymark.parse.manifests.readers import is_version_manifest
from tallymark.syntax.version_names import cut_to_precision, is_version_match, list_name_spellings
from tallymark.util.regexes import lazy_regex

# A document with more of the project's old versions than this uses them to date its features.
_MAX_OLD_VERSIONS = 3
_MAX_COMMAND_LENGTH = 200
# Matches in a line that installs something, such as `pip install`, `npx `, `rev: ` or `a@1`.
_INSTALL_WORD = lazy_regex(r"(?i)\b(?:install |npx |uvx |curl |wget |docker (?:pull|run)|go get|rev:|uses:)|@v?\Z|==\Z")
# Matches the end of the label of a badge or a field: `badge/version-`, `**Version:** v` or `latest release is `.
_VERSION_FIELD = lazy_regex(
    r"(?i)(?:badge/(?:version|release|v)-+|^\W*version\W*[:|]\W*|"
    r"\b(?:current|latest)(?: \w+)? (?:version|release)\W*(?:is )?\W*)v?\Z"
)
# Matches the end of a label that may name a dependency, such as `Vue `, `**Redux** v` or `lodash@`, but not `Step `.
_DEPENDENCY_LABEL = lazy_regex(
    r"(?:\b(?!(?i:step|phase|section|chapter|part|option|method|example|level|tier|layer|stage|rule|version|table|"
    r"figure|page|line|day|week|top|all|the|these|in|on|of|with|has)\b)[A-Z][\w.-]*[*`]* v?|\w(?:@\^?|==))\Z"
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
        declarations_by_path = read_present_declarations(context.now, context.history.cache)
        self._manifests = tuple(filter(is_version_manifest, declarations_by_path))
        self._broken_manifests = tuple(path for path in self._manifests if declarations_by_path[path] is None)
        for path, declarations in declarations_by_path.items():
            for declaration in declarations or ():
                sources = [_VersionSource(path, declaration)] if declaration.version else []
                for spelling in list_name_spellings(declaration.name):
                    self._sources_by_spelling[spelling] += sources
                if declaration.role == "project":
                    self._project_sources += sources
        self._disagreeing_sources: dict[VersionStatement, list[_VersionSource]] = {}

    def check(self) -> StatementResults:
        """Count the versions that are declared, and find those that were once."""
        if not self._manifests and not self._project_sources:
            return StatementResults()
        true_count = 0
        questions = []
        removal_questions = []
        for statement in self._context.reader.read(VersionStatement):
            word, sources = self._find_sources(statement)
            others = [item for item in sources if not is_version_match(statement.quote.text, item.declaration.version)]
            # All of its sources must give the project's version. For anything else, one of them is enough.
            if others and (others[0].declaration.role == "project" or others == sources):
                self._disagreeing_sources[statement] = others
                questions.append((statement, _build_question(statement, word, others)))
            elif sources:
                true_count += 1
            if not word and (question := self._ask_about_removed_dependency(statement)):
                removal_questions.append((statement, question))
        results = self._context.decide(VERSION_SEARCH, true_count, questions, self._describe)
        # Any name before a number might once have been a dependency, so a shallow clone does not count these.
        removed = self._context.decide(VERSION_SEARCH, 0, removal_questions, _describe_removed).stale
        return results._replace(stale=(*results.stale, *removed), broken_manifests=self._broken_manifests)

    def _ask_about_removed_dependency(self, statement: VersionStatement) -> Question | None:
        """Return the question for a version after a name such as `Vue`, if no manifest has that name now."""
        names = statement.names
        if not names or not self._manifests or any(name in self._sources_by_spelling for _, name in names):
            return None
        word, name = names[-1]
        if self._broken_manifests or statement.is_in_code_block or not _DEPENDENCY_LABEL.search(statement.label):
            return None
        subject = VersionSubject(statement.quote.text, name, word, is_minimum=False, lead="")
        return Question("version", statement.quote.document.path, subject)

    def _find_sources(self, statement: VersionStatement) -> tuple[str, list[_VersionSource]]:
        """Return the word that says whose version it is, and the declarations that should give that version."""
        for word, spelling in statement.names:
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
        old_versions = defaultdict(set)  # By document.
        for statement, _ in answered:
            if self._disagreeing_sources[statement][0].declaration.role == "project":
                old_versions[statement.quote.document.path].add(statement.quote.text)
        for statement, answer in answered:
            written = statement.quote.text
            sources = self._disagreeing_sources[statement]
            # The file that gave the old version may have been replaced by another.
            path, declaration = next((source for source in sources if source.path in answer.sources), sources[0])
            doubt = None
            if declaration.role == "toolchain" and statement.is_minimum and not declaration.is_minimum:
                doubt = "no manifest declares a minimum, so the older version may still work"
            elif declaration.role == "project":
                kept_versions = old_versions[statement.quote.document.path]
                if not self._means_latest_release(statement, set(answer.details["followed"]) - kept_versions):
                    is_aside = statement.is_in_code_block or statement.label.rstrip("v").endswith("(")
                    if is_aside or len(kept_versions) > _MAX_OLD_VERSIONS:  # It is an example, or dates a feature.
                        continue
                    doubt = "the line has not followed the releases, so it may mean that old one"
            yield build_stale_statement(statement, answer)._replace(
                about=f"{get_subject_name(declaration) or 'version'} {written}",
                source=path,
                actual=declaration.version,
                replacement=_choose_replacement(written, sources, path, answer),
                doubt=doubt,
            )

    def _means_latest_release(self, statement: VersionStatement, followed_versions: Collection[str]) -> bool:
        """Tell whether a version's line has followed the releases, or is an install line, a badge or a field."""
        start = statement.quote.span.start
        text = statement.quote.document.source.text
        before = text[max(0, start - _MAX_COMMAND_LENGTH) : start].rpartition("\n")[2]
        if _INSTALL_WORD.search(before):
            return True
        if not statement.is_in_code_block:
            return bool(followed_versions or _VERSION_FIELD.search(statement.label))
        is_named = any(name in self._sources_by_spelling for _, name in statement.names)
        is_requirement = is_named and any(sign in statement.label for sign in "=:@")
        # An example of a program's output is sometimes refreshed, so one earlier release shows little.
        return is_requirement or len(followed_versions) > 1


def _choose_replacement(written: str, sources: Sequence[_VersionSource], path: str, answer: Answer) -> str | None:
    """Return the version to write, or None if the files disagree. `path` is the file that the finding names."""
    if len(answer.sources) == 1:  # Other files may never have agreed with the document.
        sources = [source for source in sources if source.path == path]
    replacements = {cut_to_precision(source.declaration.version, written) for source in sources}
    return replacements.pop() if len(replacements) == 1 else None


def _describe_removed(answered: list[tuple[VersionStatement, Answer]]) -> Iterator[StaleStatement]:
    for statement, answer in answered:
        word, _ = statement.names[-1]
        yield build_stale_statement(statement, answer)._replace(about=f"{word} {statement.quote.text}")


def _build_question(statement: VersionStatement, word: str, sources: Sequence[_VersionSource]) -> Question:
    name = get_subject_name(sources[0].declaration)
    subject = VersionSubject(
        version=statement.quote.text,
        name=name,
        word=word,
        is_minimum=all(source.declaration.is_minimum for source in sources),
        lead="" if name else get_lead(statement.label),
        paths=() if name else tuple(dict.fromkeys(source.path for source in sources)),
    )
    return Question("version", statement.quote.document.path, subject)
