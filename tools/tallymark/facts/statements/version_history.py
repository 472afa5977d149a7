"""Find the commits at which a manifest or a constant gave the version that a document states."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from tallymark.facts.statements.past import Past
from tallymark.facts.statements.questions import Evidence, HistorySearch, Question
from tallymark.facts.statements.version_sources import iter_declarations, list_own_manifests, rank_by_depth
from tallymark.git.timeline import CommitSet, unite
from tallymark.model.errors import CheckError
from tallymark.model.manifests import Declaration
from tallymark.parse.statements.versions import index_version_labels
from tallymark.syntax.version_names import is_version_match, list_name_spellings

_LEAD_LENGTH = 24


class VersionSubject(NamedTuple):
    """A version in a document, and the files that should give it."""

    version: str
    name: str  # The toolchain or the dependency. Empty for the project itself, whatever each file calls that.
    word: str  # The word before the version that says whose it is, in lower case. It may be empty.
    is_minimum: bool  # Whether only a declared minimum counts.
    lead: str  # For the project's version, the text before it, by which its line is known in older documents.
    paths: tuple[str, ...] = ()  # The files that should give the project's version. Any manifest may give another.


def get_subject_name(declaration: Declaration) -> str:
    """Return the name that a VersionSubject has for a declaration."""
    return "" if declaration.role == "project" else declaration.name


@lru_cache(maxsize=4096)
def _list_subject_names(declaration: Declaration) -> list[str]:
    """List the names that a subject may have for a declaration. A dependency that is gone is known only from prose."""
    spellings = list_name_spellings(declaration.name) if declaration.role == "dependency" else ()
    return [get_subject_name(declaration), *spellings]


class _DeclarationHistory:
    """The declarations that some questions are about, in every version of their files."""

    def __init__(self, past: Past, questions: Sequence[Question]) -> None:
        # By subject name, and then by file and declaration.
        self._commits: dict[str, dict[tuple[str, Declaration], CommitSet]] = defaultdict(lambda: defaultdict(int))
        names = {question.subject.name for question in questions}
        paths = {path for question in questions for path in question.subject.paths}
        if any(names):
            paths.update(list_own_manifests(past.timeline))
        versions = (
            version for path in sorted(paths, key=rank_by_depth) for version in past.timeline.list_versions(path)
        )
        for version, declarations in iter_declarations(past.timeline, versions):
            if isinstance(declarations, CheckError):
                past.open_questions.update(
                    item for item in questions if item.subject.name or version.path in item.subject.paths
                )
                continue
            for declaration in declarations or ():
                for name in names.intersection(_list_subject_names(declaration)):
                    self._commits[name][version.path, declaration] |= version.commits

    def find_commits(self, subject: VersionSubject) -> dict[str, CommitSet]:
        """Return the commits at which each file gave the subject's version."""
        commits_by_path: dict[str, CommitSet] = defaultdict(int)
        for (path, declaration), commits in self._commits[subject.name].items():
            is_right_kind = declaration.is_minimum or not subject.is_minimum
            is_right_file = bool(subject.name) or path in subject.paths
            if is_right_kind and is_right_file and is_version_match(subject.version, declaration.version):
                commits_by_path[path] |= commits
        return commits_by_path


def _find_evidence(past: Past, questions: Sequence[Question]) -> dict[Question, Evidence]:
    """Return the evidence, with the detail `followed`: the earlier releases that the line gave in their time."""
    declarations = _DeclarationHistory(past, questions)
    evidence = past.keep_stated({item: declarations.find_commits(item.subject) for item in questions}, _is_stated)
    own_questions = [question for question in questions if question.subject.lead and evidence[question].commits]
    commits_by_other_version: dict[tuple[Question, str], CommitSet] = defaultdict(int)
    for question, text, commits in past.iter_document_texts(own_questions):
        for other_version in _iter_other_versions(question.subject, text):
            commits_by_other_version[question, other_version] |= commits
    followed: dict[Question, list[str]] = {question: [] for question in questions}
    for (question, other_version), commits in commits_by_other_version.items():
        if commits & unite(declarations.find_commits(question.subject._replace(version=other_version)).values()):
            followed[question].append(other_version)
    return {item: evidence[item]._replace(details={"followed": sorted(followed[item])}) for item in questions}


def _is_stated(question: Question, text: str) -> bool:
    """Tell whether a document has the version, after the word that says whose it is."""
    labels = _join_labels(text).get(question.subject.version)
    return labels is not None and question.subject.word in labels


@lru_cache(maxsize=1)
def _join_labels(text: str) -> dict[str, str]:
    return {version: "\n".join(labels).lower() for version, labels in index_version_labels(text).items()}


def _iter_other_versions(subject: VersionSubject, text: str) -> Iterator[str]:
    """Yield the versions that an older text has in place of the subject's, unless it has the subject's there too."""
    versions = _index_versions_by_lead(text).get(subject.lead, ())
    if subject.version not in versions:
        yield from versions


@lru_cache(maxsize=1)
def _index_versions_by_lead(text: str) -> dict[str, set[str]]:
    versions = defaultdict(set)
    for version, labels in index_version_labels(text).items():
        for label in labels if "." in version else ():
            versions[get_lead(label)].add(version)
    return versions


def get_lead(label: str) -> str:
    """Return the end of a version's label, by which its line is known in older texts. It is empty if it has no word."""
    lead = label[-_LEAD_LENGTH:]
    return lead if any(map(str.isalpha, lead.rstrip("vV"))) else ""


VERSION_SEARCH = HistorySearch(_find_evidence, needs_full_history=True)
