"""`seal`: a sealed section keeps its text, and a prediction says what would refute it and is scored in set words."""

from collections.abc import Iterator

from tallymark.diff.seals import changed_terms
from tallymark.model.errors import Refusal
from tallymark.model.facts import Base, Facts
from tallymark.model.findings import Finding
from tallymark.model.ids import key_of
from tallymark.model.record import Record
from tallymark.model.rows import Forecast, Seal, Sealed
from tallymark.util.text import did_you_mean, listed, shortened
from tallymark.util.values import first_clause, is_placeholder, says

_OUTCOMES = ("held", "refuted", "unscored")


def check(record: Record, facts: Facts) -> Iterator[Finding]:
    for seal, part in record.seals.items():
        yield from _broken(record, seal, part)
    yield from _moved(record, facts.base)
    predictions = [row for row in record.forecasts if row.prediction]
    for row in predictions:
        yield from _unfalsifiable(row)
    yield from _scores(record, predictions)
    if loose := [row for row in predictions if not record.seal_at(row.place.path, record.offset(row.place))]:
        heading = record.documents[path := loose[0].place.path].heading_before(record.offset(loose[0].place))
        message = f"no seal keeps {listed(row.id or f'line {row.place.line}' for row in loose)} from being edited"
        hint = f"run `tallymark seal {path}#{heading.anchor if heading else 'anchor'}` before the outcome is known"
        yield Finding("seal", "note", message, loose[0].place, hint=hint)


def _broken(record: Record, seal: Seal, part: Sealed | Refusal) -> Iterator[Finding]:
    if isinstance(part, Refusal):
        message = f"the sealed section is not there: {part.message}"
        yield Finding("seal", "fail", message, seal.section.place, seal.id, "put it back", about="SECTION")
    elif part.digest != seal.sha256.text:
        document = record.documents.get(part.path)
        related = (document.source.place(part.span.start),) if document else ()
        message, digests = f"{seal.section.text} has changed since it was sealed", (seal.sha256.text, part.digest)
        hint = (
            f"put its text back, and say what is new elsewhere; `tallymark show {seal.id}` names a commit that has it"
        )
        yield Finding(
            "seal", "fail", message, seal.sha256.place, seal.id, hint, *digests, related, about=part.digest[:12]
        )


def _moved(record: Record, base: Base) -> Iterator[Finding]:
    for seal, column, was in changed_terms(base.record, record) if base.record else ():
        message = f"its {column} has changed since the published commit {str(base.commit)[:7]}"
        hint = "put the row and its section back, and seal a new section for what is new"
        yield Finding("seal", "fail", message, seal.sha256.place, seal.id, hint, was, seal.terms[column], about="row")
    if record.seals and not base.commit and (doubt := next((one for one in base.doubts if one.status == "skip"), None)):
        yield Finding("seal", "skip", "the seals were not compared with a base", hint=doubt.hint)


def _unfalsifiable(row: Forecast) -> Iterator[Finding]:
    for column, cell in (("PREDICTION", row.prediction), ("REFUTED IF", row.refuted_if)):
        if cell and is_placeholder(cell.text):
            message, hint = f"this prediction has no {column}", "say what will happen, and what would show it wrong"
            yield Finding("seal", "fail", message, cell.place, row.id or None, hint, about=column)


def _scores(record: Record, predictions: list[Forecast]) -> Iterator[Finding]:
    """Other tables have an OUTCOME column too, so only one that has an id of the predictions' series is judged."""
    keys = {key_of(row.id) for row in predictions}
    series = {key.series for key in keys}
    tables = {row.table for row in record.forecasts if key_of(row.id).series in series}
    scores = [(row, row.outcome) for row in record.forecasts if row.outcome and row.table in tables]
    for row, (text, place) in scores:
        if key_of(row.id) not in keys and key_of(row.id) not in record.by_key:
            message, hint = f"this row scores {row.id}, which was never predicted", "correct the id, or delete the row"
            yield Finding("seal", "fail", message, row.place, row.id, hint, about="ID")
        elif key_of(row.id) in keys and not any(says(text, word) for word in _OUTCOMES):
            said = shortened(first_clause(text) or text, 60)
            message = (
                f"its OUTCOME `{said}` is no score{did_you_mean(said, _OUTCOMES)}" if said else "it has no OUTCOME"
            )
            hint = "write held, refuted or unscored; a remark may follow a comma or a bracket"
            yield Finding("seal", "fail", message, place, row.id or None, hint, about="OUTCOME")
    scored = {key_of(row.id) for row, _ in scores}
    begun = {key.series for key in scored}
    if left := [row for row in predictions if (key := key_of(row.id)) not in scored and key.series in begun]:
        message = f"the scores leave out {listed(row.id for row in left)}, so a count of them does too"
        yield Finding("seal", "note", message, left[0].place, left[0].id, "give each a row, if only as `unscored`")
