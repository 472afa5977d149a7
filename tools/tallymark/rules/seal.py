"""The `seal` rule checks that sealed sections are unchanged, and that predictions are refutable and properly scored."""

from collections.abc import Iterator, Sequence

from tallymark.diff.seals import find_changed_seals
from tallymark.model.errors import CheckError
from tallymark.model.facts import Base, FactKind, Facts
from tallymark.model.faults import EditDocuments, Fault
from tallymark.model.findings import Edit, Finding
from tallymark.model.ids import parse_id
from tallymark.model.record import Record
from tallymark.model.rows import LocatedText, PredictionRow, Seal, SealedSection
from tallymark.model.rule_definitions import Check, Rule
from tallymark.rules.row_faults import build_row_fault
from tallymark.util.text import format_did_you_mean, format_list, shorten
from tallymark.util.values import get_first_clause, is_field_match, is_placeholder

_ALLOWED_OUTCOMES = ("held", "refuted", "unscored")


def check(record: Record, facts: Facts) -> Iterator[Finding]:
    """Report changed sections and seals, and predictions that are incomplete, badly scored or not sealed."""
    for seal, section in record.seals.items():
        yield from _check_section(record, seal, section)
    yield from _compare_seals_with_base(record, facts.base)
    predictions = [row for row in record.prediction_rows if row.prediction]
    for row in predictions:
        yield from _check_prediction_cells(row)
    yield from _check_scores(record, predictions)
    yield from _check_unsealed_predictions(record, predictions)


def check_required_seals(record: Record, facts: Facts) -> Iterator[Finding]:
    """Check the seals, and fail if there is none, since whoever asks for this check by name relies on one."""
    yield from check(record, facts)
    if not record.seals:
        message = "--receipt checks that sealed text is unchanged, and nothing is sealed"
        hint = "run `tallymark seal FILE#anchor`, with `--until ANCHOR` to stop at a heading"
        yield Finding(rule="seal", status="fail", message=message, hint=hint)


def _check_section(record: Record, seal: Seal, section: SealedSection | CheckError) -> Iterator[Finding]:
    """Report a sealed section that is missing, or whose digest differs from the seal's."""
    if isinstance(section, CheckError):
        yield Finding(
            rule="seal",
            status="fail",
            message=f"the sealed section is not there: {section.message}",
            place=seal.section.place,
            id=seal.id,
            hint="put it back",
            about="SECTION",
        )
    elif section.digest != seal.sha256.text:
        document = record.documents.get(section.path)
        related = (document.source.to_place(section.span.start),) if document else ()
        command = f"tallymark show {seal.id}"
        yield Finding(
            rule="seal",
            status="fail",
            message=f"{seal.section.text} has changed since it was sealed",
            place=seal.sha256.place,
            id=seal.id,
            hint=f"put its text back, and say what is new elsewhere; `{command}` names a commit that has it",
            expected=seal.sha256.text,
            actual=section.digest,
            related=related,
            about=section.digest[:12],
        )


def _compare_seals_with_base(record: Record, base: Base) -> Iterator[Finding]:
    """Report each published seal whose row has changed, or why the base could not be read."""
    if base.record:
        for seal, column, old_text in find_changed_seals(base.record, record):
            yield Finding(
                rule="seal",
                status="fail",
                message=f"its {column} has changed since the published commit {str(base.commit)[:7]}",
                place=seal.sha256.place,
                id=seal.id,
                hint="put the row and its section back, and seal a new section for what is new",
                expected=old_text,
                actual=seal.text_by_column[column],
                about="row",
            )
    if record.seals and not base.commit:
        for error in base.comparison_errors:
            message = "the seals were not compared with a base"
            yield Finding(rule="seal", status=error.status, message=message, hint=error.hint)


def _check_prediction_cells(row: PredictionRow) -> Iterator[Finding]:
    """Report a PREDICTION or REFUTED IF cell that is empty or a placeholder."""
    for column, cell in (("PREDICTION", row.prediction), ("REFUTED IF", row.refuted_if)):
        if cell and is_placeholder(cell.text):
            yield Finding(
                rule="seal",
                status="fail",
                message=f"this prediction has no {column}",
                place=cell.place,
                id=row.id or None,
                hint="say what will happen, and what would show it wrong",
                about=column,
            )


def _check_scores(record: Record, predictions: Sequence[PredictionRow]) -> Iterator[Finding]:
    """Report scores of ids that were never predicted, scores in other words, and predictions that are left out."""
    predicted_keys = {parse_id(row.id) for row in predictions}
    predicted_series = {key.series for key in predicted_keys}
    # Other tables have an OUTCOME column too, so only those with an id of the predictions' series are checked.
    score_tables = {row.table_place for row in record.prediction_rows if parse_id(row.id).series in predicted_series}
    score_rows = []
    for row in record.prediction_rows:
        if not row.outcome or row.table_place not in score_tables:
            continue
        score_rows.append(row)
        key = parse_id(row.id)
        if key in predicted_keys:
            yield from _check_outcome_cell(row, row.outcome)
        elif key not in record.entries_by_key:
            yield Finding(
                rule="seal",
                status="fail",
                message=f"this row scores {row.id}, which was never predicted",
                place=row.place,
                id=row.id,
                hint="correct the id, or delete the row",
                about="ID",
            )
    yield from _check_unscored_predictions(predictions, score_rows)


def _check_outcome_cell(row: PredictionRow, cell: LocatedText) -> Iterator[Finding]:
    if any(is_field_match(cell.text, allowed) for allowed in _ALLOWED_OUTCOMES):
        return
    outcome = shorten(get_first_clause(cell.text) or cell.text, 60)
    if outcome:
        message = f"its OUTCOME `{outcome}` is no score{format_did_you_mean(outcome, _ALLOWED_OUTCOMES)}"
    else:
        message = "it has no OUTCOME"
    yield Finding(
        rule="seal",
        status="fail",
        message=message,
        place=cell.place,
        id=row.id or None,
        hint="write held, refuted or unscored; a remark may follow a comma or a bracket",
        about="OUTCOME",
    )


def _check_unscored_predictions(
    predictions: Sequence[PredictionRow], score_rows: Sequence[PredictionRow]
) -> Iterator[Finding]:
    """Note the predictions that have no score, although others of their series have one."""
    scored_keys = {parse_id(row.id) for row in score_rows}
    scored_series = {key.series for key in scored_keys}
    unscored = []
    for row in predictions:
        key = parse_id(row.id)
        if key not in scored_keys and key.series in scored_series:
            unscored.append(row)
    if unscored:
        yield Finding(
            rule="seal",
            status="note",
            message=f"the scores leave out {format_list(row.id for row in unscored)}, so a count of them does too",
            place=unscored[0].place,
            id=unscored[0].id,
            hint="give each a row, if only as `unscored`",
        )


def _check_unsealed_predictions(record: Record, predictions: Sequence[PredictionRow]) -> Iterator[Finding]:
    """Yield one note for all the predictions that are outside every sealed section."""
    unsealed = [row for row in predictions if not record.find_seal_at(row.place.path, record.to_offset(row.place))]
    if not unsealed:
        return
    place = unsealed[0].place
    heading = record.documents[place.path].find_heading_before(record.to_offset(place))
    anchor = heading.anchor if heading else "anchor"
    names = format_list(row.id or f"line {row.place.line}" for row in unsealed)
    yield Finding(
        rule="seal",
        status="note",
        message=f"no seal keeps {names} from being edited",
        place=place,
        hint=f"run `tallymark seal {place.path}#{anchor}` before the outcome is known",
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
    return bool(record.seals) or any(row.prediction for row in record.prediction_rows)


_CHECK = Check(
    name="seal",
    run=check,
    faults=_build_faults,
    needs_if={FactKind.BASE: lambda record: bool(record.seals)},
    is_in_use=_has_seals_or_predictions,
)
RULE = Rule(
    checks=[_CHECK, _CHECK._replace(name="required-seals", run=check_required_seals)],
    count_checked=lambda record, facts: {"seals": len(record.seals)},
    should_report_unchecked=False,
)
