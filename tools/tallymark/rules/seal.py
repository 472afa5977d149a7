"""`seal`: a sealed section keeps its text, and a prediction says what would refute it and is scored in set words."""

from collections.abc import Iterator

from tallymark.diff.seals import find_changed_seals
from tallymark.model.errors import CheckError
from tallymark.model.facts import Base, FactKind, Facts
from tallymark.model.faults import EditDocuments, Fault
from tallymark.model.findings import Edit, Finding
from tallymark.model.ids import parse_id
from tallymark.model.record import Record
from tallymark.model.rows import PredictionRow, Seal, SealedSection
from tallymark.model.rule_definitions import Check, Rule
from tallymark.rules.row_faults import build_row_fault
from tallymark.util.text import format_did_you_mean, format_list, shorten
from tallymark.util.values import get_first_clause, is_field_match, is_placeholder

_OUTCOMES = ("held", "refuted", "unscored")


def check(record: Record, facts: Facts) -> Iterator[Finding]:
    for seal, part in record.seals.items():
        yield from _broken(record, seal, part)
    yield from _moved(record, facts.base)
    predictions = [row for row in record.forecasts if row.prediction]
    for row in predictions:
        yield from _unfalsifiable(row)
    yield from _scores(record, predictions)
    if loose := [row for row in predictions if not record.find_seal_at(row.place.path, record.to_offset(row.place))]:
        heading = record.documents[path := loose[0].place.path].find_heading_before(record.to_offset(loose[0].place))
        message = f"no seal keeps {format_list(row.id or f'line {row.place.line}' for row in loose)} from being edited"
        hint = f"run `tallymark seal {path}#{heading.anchor if heading else 'anchor'}` before the outcome is known"
        yield Finding(rule="seal", status="note", message=message, place=loose[0].place, hint=hint)


def _broken(record: Record, seal: Seal, part: SealedSection | CheckError) -> Iterator[Finding]:
    if isinstance(part, CheckError):
        message = f"the sealed section is not there: {part.message}"
        yield Finding(
            rule="seal",
            status="fail",
            message=message,
            place=seal.section.place,
            id=seal.id,
            hint="put it back",
            about="SECTION",
        )
    elif part.digest != seal.sha256.text:
        document = record.documents.get(part.path)
        related = (document.source.to_place(part.span.start),) if document else ()
        message = f"{seal.section.text} has changed since it was sealed"
        hint = (
            f"put its text back, and say what is new elsewhere; `tallymark show {seal.id}` names a commit that has it"
        )
        yield Finding(
            rule="seal",
            status="fail",
            message=message,
            place=seal.sha256.place,
            id=seal.id,
            hint=hint,
            expected=seal.sha256.text,
            actual=part.digest,
            related=related,
            about=part.digest[:12],
        )


def _moved(record: Record, base: Base) -> Iterator[Finding]:
    for seal, column, was in find_changed_seals(base.record, record) if base.record else ():
        message = f"its {column} has changed since the published commit {str(base.commit)[:7]}"
        hint = "put the row and its section back, and seal a new section for what is new"
        yield Finding(
            rule="seal",
            status="fail",
            message=message,
            place=seal.sha256.place,
            id=seal.id,
            hint=hint,
            expected=was,
            actual=seal.text_by_column[column],
            about="row",
        )
    if (
        record.seals
        and not base.commit
        and (doubt := next((one for one in base.comparison_errors if one.status == "skip"), None))
    ):
        yield Finding(rule="seal", status="skip", message="the seals were not compared with a base", hint=doubt.hint)


def _unfalsifiable(row: PredictionRow) -> Iterator[Finding]:
    for column, cell in (("PREDICTION", row.prediction), ("REFUTED IF", row.refuted_if)):
        if cell and is_placeholder(cell.text):
            message, hint = f"this prediction has no {column}", "say what will happen, and what would show it wrong"
            yield Finding(
                rule="seal",
                status="fail",
                message=message,
                place=cell.place,
                id=row.id or None,
                hint=hint,
                about=column,
            )


def _scores(record: Record, predictions: list[PredictionRow]) -> Iterator[Finding]:
    """Other tables have an OUTCOME column too, so only one that has an id of the predictions' series is judged."""
    keys = {parse_id(row.id) for row in predictions}
    series = {key.series for key in keys}
    tables = {row.table_place for row in record.forecasts if parse_id(row.id).series in series}
    scores = [(row, row.outcome) for row in record.forecasts if row.outcome and row.table_place in tables]
    for row, (text, place) in scores:
        if parse_id(row.id) not in keys and parse_id(row.id) not in record.entries_by_key:
            message, hint = f"this row scores {row.id}, which was never predicted", "correct the id, or delete the row"
            yield Finding(
                rule="seal", status="fail", message=message, place=row.place, id=row.id, hint=hint, about="ID"
            )
        elif parse_id(row.id) in keys and not any(is_field_match(text, word) for word in _OUTCOMES):
            said = shorten(get_first_clause(text) or text, 60)
            message = (
                f"its OUTCOME `{said}` is no score{format_did_you_mean(said, _OUTCOMES)}"
                if said
                else "it has no OUTCOME"
            )
            hint = "write held, refuted or unscored; a remark may follow a comma or a bracket"
            yield Finding(
                rule="seal", status="fail", message=message, place=place, id=row.id or None, hint=hint, about="OUTCOME"
            )
    scored = {parse_id(row.id) for row, _ in scores}
    begun = {key.series for key in scored}
    if left := [row for row in predictions if (key := parse_id(row.id)) not in scored and key.series in begun]:
        message = f"the scores leave out {format_list(row.id for row in left)}, so a count of them does too"
        yield Finding(
            rule="seal",
            status="note",
            message=message,
            place=left[0].place,
            id=left[0].id,
            hint="give each a row, if only as `unscored`",
        )


def _build_faults(record: Record) -> Iterator[Fault]:
    """Yield an edit to the first sealed section, or a bad prediction if no document has a sealed section."""
    for section in record.seals.values():
        if isinstance(section, SealedSection) and section.path in record.documents:
            edit = Edit(section.path, section.span.end, section.span.end, "\n\nPlanted")
            yield Fault("a word added to a sealed section", EditDocuments((edit,)))
            return
    yield build_row_fault("a prediction that nothing refutes", {"prediction": "It will.", "refuted if": ""})


def _has_seals_or_predictions(record: Record) -> bool:
    return bool(record.seals) or any(row.prediction for row in record.forecasts)


RULE = Rule(
    checks=[
        Check(
            name="seal",
            run=check,
            faults=_build_faults,
            needs_if={FactKind.BASE: lambda record: bool(record.seals)},
            is_in_use=_has_seals_or_predictions,
        ),
    ],
    count_checked=lambda record, facts: {"seals": len(record.seals)},
    should_report_unjudged=False,
)
