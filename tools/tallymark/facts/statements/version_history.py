"""Find the commits at which a manifest or a constant gave the version that a document states."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from tallymark.facts.statements.past import Past
from tallymark.facts.statements.questions import Evidence, HistorySearch, Question
from tallymark.facts.statements.version_sources import iter_declarations
from tallymark.git.timeline import CommitSet, unite
from tallymark.model.errors import CheckError
from tallymark.model.manifests import Declaration
from tallymark.parse.statements.versions import LABEL_LENGTH, VERSION_PATTERN, decode_badge_escapes
from tallymark.syntax.version_names import is_version_match


class VersionSubject(NamedTuple):
    """A version in a document, and the files that should give it."""

    version: str
    name: str  # The toolchain or the dependency. Empty for the project itself, whatever each file calls that.
    word: str  # The word before the version that says whose it is, in lower case. It may be empty.
    is_minimum: bool  # Whether only a declared minimum counts.
    lead: str  # For the project's version, the text before it, by which its line is known in older documents.
    paths: tuple[str, ...]


def get_subject_name(declaration: Declaration) -> str:
    """Return the name that a VersionSubject has for a declaration."""
    return "" if declaration.role == "project" else declaration.name


class _DeclarationHistory:
    """The declarations that some questions are about, in every version of their files."""

    def __init__(self, past: Past, questions: Sequence[Question]) -> None:
        self._commits: dict[tuple[str, str], dict[Declaration, CommitSet]] = defaultdict(lambda: defaultdict(int))
        names = {question.subject.name for question in questions}
        paths = sorted({path for question in questions for path in question.subject.paths})
        versions = (version for path in paths for version in past.timeline.list_versions(path))
        for version, declarations in iter_declarations(past.timeline, versions):
            if isinstance(declarations, CheckError):
                past.open_questions.update(item for item in questions if version.path in item.subject.paths)
                continue
            for declaration in declarations:
                if get_subject_name(declaration) in names:
                    self._commits[version.path, get_subject_name(declaration)][declaration] |= version.commits

    def find_commits(self, subject: VersionSubject) -> dict[str, CommitSet]:
        """Return, for each of the subject's files, the commits at which it gave the subject's version."""
        commits_by_path = dict.fromkeys(subject.paths, 0)
        for path in subject.paths:
            for declaration, commits in self._commits[path, subject.name].items():
                is_right_kind = declaration.is_minimum or not subject.is_minimum
                if is_right_kind and is_version_match(subject.version, declaration.version):
                    commits_by_path[path] |= commits
        return commits_by_path


def _find_evidence(past: Past, questions: Sequence[Question]) -> dict[Question, Evidence]:
    """Return the evidence, with the detail `has_followed`: whether the line gave an earlier release in its time."""
    declarations = _DeclarationHistory(past, questions)
    evidence = past.keep_stated({item: declarations.find_commits(item.subject) for item in questions}, _is_stated)
    own_questions = [question for question in questions if not question.subject.name and evidence[question].commits]
    commits_by_other_version: dict[tuple[Question, str], CommitSet] = defaultdict(int)
    for question, text, commits in past.iter_document_texts(own_questions):
        for other_version in _list_other_versions(question.subject, text):
            commits_by_other_version[question, other_version] |= commits
    followers = set()
    for (question, other_version), commits in commits_by_other_version.items():
        if commits & unite(declarations.find_commits(question.subject._replace(version=other_version)).values()):
            followers.add(question)
    return {item: evidence[item]._replace(details={"has_followed": item in followers}) for item in questions}


def _is_stated(question: Question, text: str) -> bool:
    """Tell whether a document has the version, after the word that says whose it is."""
    text = decode_badge_escapes(text)
    for match in re.finditer(rf"{re.escape(question.subject.version)}(?!\.?[0-9])", text):
        label = text[max(0, match.start() - LABEL_LENGTH) : match.start()]
        if question.subject.word in label.lower() and not label.endswith(tuple("0123456789.")):
            return True
    return False


def _list_other_versions(subject: VersionSubject, text: str) -> Collection[str]:
    """List the versions that an older text has in place of the subject's, unless it has the subject's too."""
    if not any(map(str.isalpha, subject.lead.rstrip("vV"))):
        return ()
    versions = set(re.findall(f"{re.escape(subject.lead)}({VERSION_PATTERN})", decode_badge_escapes(text)))
    return () if subject.version in versions else versions


VERSION_SEARCH = HistorySearch(_find_evidence)
