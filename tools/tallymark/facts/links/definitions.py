"""Find the links whose definition was deleted. Only the history tells them from text that has brackets."""

from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from tallymark.facts.renames import RenameFinder
from tallymark.facts.statements.questions import Answer, Evidence, HistorySearch, Question
from tallymark.model.document import Document
from tallymark.model.errors import UNSHALLOW_HINT, CheckError
from tallymark.model.links import Exemption, LinkTarget
from tallymark.model.record import LinkReference
from tallymark.parse.undefined_references import UndefinedReference, find_undefined_references, list_defined_labels
from tallymark.session.snapshots import Snapshot
from tallymark.syntax.includes import has_include_directive

if TYPE_CHECKING:
    from tallymark.facts.statements.past import Past

_UNKNOWN_HISTORY = "this clone lacks the history that tells whether a definition was deleted"
_LIKELY_LINK = Exemption(f"may be dead or only text: {_UNKNOWN_HISTORY}", UNSHALLOW_HINT, "pending")
_LIKELY_TEXT = Exemption(f"will be taken for text in brackets: {_UNKNOWN_HISTORY}", UNSHALLOW_HINT, "skip")


def find_deleted_definitions(snapshot: Snapshot, renames: RenameFinder) -> dict[LinkReference, LinkTarget]:
    """Return a missing target for each reference whose document once had its definition."""
    references: list[tuple[Document, UndefinedReference]] = []
    for document in snapshot.record.documents.values():
        found = list(find_undefined_references(document))
        if found and not has_include_directive(document):  # The included text may have the definitions.
            references += ((document, reference) for reference in found)
    if not references:
        return {}
    questions = [Question("definition", document.path, reference.label) for document, reference in references]
    search = HistorySearch(_find_evidence)
    answers = renames.open_history().ask(snapshot.commit, snapshot.tree, search, questions)
    targets = {}
    for (document, reference), question in zip(references, questions, strict=True):
        link = LinkReference(f"[{reference.label}]", document.source.to_place(reference.offset), reference.label)
        missing = LinkTarget(f"{document.path} {link.target}", exists=False)
        if answer := answers.get(question):
            targets[link] = missing._replace(error=_explain_deletion(reference.label, answer), did_exist=True)
        elif question not in answers:
            targets[link] = missing._replace(exemption=_LIKELY_LINK if reference.is_likely_link else _LIKELY_TEXT)
    return targets


def _find_evidence(past: "Past", questions: Sequence[Question]) -> dict[Question, Evidence]:
    """Return the commits at which each question's document defined its label."""
    list_labels = lru_cache(maxsize=1)(list_defined_labels)
    commits_by_question = dict.fromkeys(questions, 0)
    for question, text, commits in past.iter_document_texts(questions):
        if question.subject in list_labels(text):
            commits_by_question[question] |= commits
    return {question: Evidence({question.document: commits}) for question, commits in commits_by_question.items()}


def _explain_deletion(label: str, answer: Answer) -> CheckError:
    message = f"the definition of [{label}] was deleted, so the link shows as text in brackets"
    return CheckError(message, f"restore it from commit {answer.true_at[:12]}, or take the brackets out")
