"""Classify how the commands of a claim or an invariant react to a fault."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Literal, NamedTuple

from tallymark.diff.weakened_checks import has_vacuous_command
from tallymark.model.errors import CheckError
from tallymark.model.facts import CommandOutcome, CommandOutput, CommandTimeoutError, FailedCallError
from tallymark.model.rows import Claim, Invariant, RowCommand
from tallymark.rules.claim import do_outputs_agree, is_claim_satisfied, reject_bad_exit
from tallymark.util import values
from tallymark.util.regexes import lazy_regex
from tallymark.util.text import shorten

CommandRow = Claim | Invariant
OutcomesByCommand = Mapping[RowCommand, CommandOutcome]
ReactionKind = Literal[
    "green",  # The row holds.
    "moved",  # The claim's value changed, but is still within its bound.
    "red",  # The row is false.
    "broken",  # The command, or a call in it, failed with an error.
    "broken_unchanged",  # A call in the command failed, but the command still gave the same value or exit code.
    "not_run",  # The command was not run, or timed out.
]

# A command whose form makes it true of an empty tree: a negation, a test for emptiness, or a test of every file.
_ABSENCE_COMMAND = lazy_regex(
    r"(?:^|[;&|({\[]|\b(?:test|if|then|do))\s*!\s"  # ! grep -r TODO src
    r"|\s-z\s"  # test -z "$(ls src)"
    r"|\s(?:-eq|-le|==?)\s+[\"']?0[\"']?(?![\w.])"  # test $count -eq 0
    r"|\s-l[te]\s"  # test $count -lt 5
    r"|\s==?\s+(?:\"\"|'')"  # test "$names" = ""
    r"|\b(?:xargs|while|for|if)\b"  # ls | xargs lint
    r"|\s-exec\b"  # find . -exec lint {} +
    r"|&&\s*(?:exit 1|false)"  # grep -r TODO src && exit 1
    r"|\s--(?:check|exit-code)\b"  # black --check .
    r"|\bdiff\b.*--quiet"  # git diff --quiet
    r"|\bawk\b.*\bexit\b"  # awk '/TODO/ { exit 1 }' notes
)
# A last call that always succeeds, and so decides the exit code: `grep -q x notes || echo no`, `grep x notes | wc -l`.
_ALWAYS_SUCCESSFUL_ENDING = lazy_regex(
    r"(?:(?:\|\||;) *(?:echo|printf)|\| *(?:cat|wc|head|tail|sort|tee|sed|cut))\b[^|;&)]*$"
)
# A choice between two outputs: `test -f a && echo yes || echo no`, `if test -f a; then echo 1; else echo 2; fi`.
_TWO_WAY_CHOICE = lazy_regex(r"&& *echo .*\|\| *echo |\bthen\b.*\belse\b")
_ABSENCE_VALUES = ("", "none", "no", "false", "null", "absent")


class FaultReaction(NamedTuple):
    """The reaction of one command to a fault."""

    kind: ReactionKind
    message: str  # What was observed, such as "gives 3" or "exits 1".


class ValueChange(NamedTuple):
    """A command's output or error message before and after a fault, shortened for display."""

    old_text: str
    new_text: str
    difference: Decimal | None  # None unless both are numbers.


def classify_row_reactions(
    row: CommandRow, outcomes: OutcomesByCommand, baseline: OutcomesByCommand | None = None
) -> list[FaultReaction]:
    """Return the reaction of each of the row's commands. `baseline` has their outcomes before the fault.

    A COMMAND and a CROSS-CHECK that disagree turn the row red, even if both values are within the claim's bound.
    """
    reactions = [
        _classify_reaction(row, command, outcomes[command], baseline[command] if baseline else None)
        for command in row.commands
    ]
    if not _has_conflicting_outputs(row, outcomes):
        return reactions
    if any(reaction.kind not in ("green", "moved") for reaction in reactions):
        return reactions
    # The command that moved caused the disagreement. Without a baseline, both count as red.
    return [
        FaultReaction("red" if reaction.kind == "moved" or not baseline else "green", "its two commands disagree")
        for reaction in reactions
    ]


def _has_conflicting_outputs(row: CommandRow, outcomes: OutcomesByCommand) -> bool:
    row_outcomes = (outcomes[command] for command in row.commands)
    outputs = [outcome for outcome in row_outcomes if isinstance(outcome, CommandOutput)]
    return isinstance(row, Claim) and not do_outputs_agree(row, outputs)


def _classify_reaction(
    row: CommandRow, command: RowCommand, outcome: CommandOutcome, baseline: CommandOutcome | None
) -> FaultReaction:
    if isinstance(row, Claim):
        outcome = reject_bad_exit(outcome)
    if isinstance(outcome, CheckError):
        return FaultReaction(_classify_error(row, outcome, baseline), outcome.message)
    if isinstance(row, Invariant):
        is_satisfied = outcome.exit_code == row.expected_exit_code
        return FaultReaction("green" if is_satisfied else "red", f"exits {outcome.exit_code}")
    prefix = "gives" if command == row.command else "its CROSS-CHECK gives"
    message = f"{prefix} {shorten(outcome.text, 40) or 'nothing'}"
    if not is_claim_satisfied(row, outcome):
        return FaultReaction("red", message)
    if isinstance(baseline, CommandOutput) and not values.is_same_value(baseline.raw_text, outcome.raw_text):
        return FaultReaction("moved", message)
    return FaultReaction("green", message)


def _classify_error(row: CommandRow, error: CheckError, baseline: CommandOutcome | None) -> ReactionKind:
    if isinstance(error, FailedCallError) and isinstance(baseline, CommandOutput):
        if isinstance(row, Claim):
            is_unchanged = error.output.raw_text == baseline.raw_text
        else:
            is_unchanged = error.output.exit_code == row.expected_exit_code
        return "broken_unchanged" if is_unchanged else "broken"
    if error.status == "fail" and not isinstance(error, CommandTimeoutError):
        return "broken"
    return "not_run"


def is_absence_check(row: CommandRow, baseline: OutcomesByCommand) -> bool:
    """Tell whether the row would also hold in an empty tree, so that emptying the tree does not test it."""
    if isinstance(row, Invariant):
        return row.expected_exit_code != 0 or _ABSENCE_COMMAND.search(row.command.text) is not None
    if row.command.query_args[:1] == ("age",):  # An age of 0 is no absence: it lasts only for an hour.
        return False
    outcome = baseline[row.command]
    text = outcome.text if isinstance(outcome, CommandOutput) else row.value
    return (
        values.parse_scientific(text.removesuffix("%")) == 0
        or text.lower() in _ABSENCE_VALUES
        or _TWO_WAY_CHOICE.search(row.command.text) is not None
    )


def has_constant_exit_code(row: CommandRow) -> bool:
    """Tell whether the row is an invariant whose exit code follows from the form of its command alone."""
    if not isinstance(row, Invariant):
        return False
    return has_vacuous_command(row) or _ALWAYS_SUCCESSFUL_ENDING.search(row.command.text) is not None


def measure_value_changes(claim: Claim, outcomes: OutcomesByCommand, baseline: OutcomesByCommand) -> list[ValueChange]:
    """Return how the value of each of the claim's commands differs from its baseline."""
    changes = []
    for command in claim.commands:
        old_text = _describe_outcome(baseline[command])
        new_text = _describe_outcome(outcomes[command])
        old_number = values.parse_scientific(old_text)
        new_number = values.parse_scientific(new_text)
        difference = None
        if old_number is not None and new_number is not None:
            difference = new_number - old_number
        changes.append(ValueChange(shorten(old_text, 60), shorten(new_text, 60), difference))
    return changes


def _describe_outcome(outcome: CommandOutcome) -> str:
    """Return the output of a claim's command, or the error message if it failed."""
    outcome = reject_bad_exit(outcome)
    return outcome.message if isinstance(outcome, CheckError) else outcome.text
