"""How a row's commands answer a fault, and what that proves."""

import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Literal, NamedTuple

from tallymark.diff.weakened_checks import has_vacuous_command
from tallymark.model.errors import CheckError
from tallymark.model.facts import CommandOutcome, CommandOutput, CommandTimeoutError, FailedCallError
from tallymark.model.rows import Claim, Invariant, RowCommand
from tallymark.rules.claim import is_claim_satisfied, reject_bad_exit
from tallymark.util import values
from tallymark.util.regexes import lazy_regex
from tallymark.util.text import shorten

CommandRow = Claim | Invariant
OutcomesByCommand = Mapping[RowCommand, CommandOutcome]

# A command that is true of an empty tree by its form: a negation, an emptiness, or something said of all files.
_ABSENCE = lazy_regex(
    r"(?:^|[;&|({\[]|\b(?:test|if|then|do))\s*!\s|\s-z\s|\s(?:-eq|-le|==?)\s+[\"']?0[\"']?(?![\w.])|\s-l[te]\s"
    r"|\s==?\s+(?:\"\"|'')|\b(?:xargs|while|for|if)\b|\s-exec\b|&&\s*(?:exit 1|false)|\s--(?:check|exit-code)\b"
    r"|\bdiff\b.*--quiet|\bawk\b.*\bexit\b"
)
# The last call of such a command decides its exit code, and that call never says no.
_DROPS_THE_ANSWER = lazy_regex(r"(?:(?:\|\||;) *(?:echo|printf)|\| *(?:cat|wc|head|tail|sort|tee|sed|cut))\b[^|;&)]*$")
_NOTHING = ("", "none", "no", "false", "null", "absent")


class FaultReaction(NamedTuple):
    """A value that has `moved` is still within its bound. A command is `broken` where a call in it failed.

    It is only `shaken` where it then still gave what it gave before.
    """

    kind: Literal["green", "moved", "red", "broken", "shaken", "unrun"]
    message: str


def classify_reaction(
    row: CommandRow, command: RowCommand, now: CommandOutcome, before: CommandOutcome | None = None
) -> FaultReaction:
    now = reject_bad_exit(now) if isinstance(row, Claim) else now
    if isinstance(now, FailedCallError) and isinstance(before, CommandOutput):
        is_same = (
            now.output.raw_text == before.raw_text
            if isinstance(row, Claim)
            else now.output.exit_code == row.expected_exit_code
        )
        return FaultReaction("shaken" if is_same else "broken", now.message)
    if isinstance(now, CheckError):
        return FaultReaction(
            "broken" if now.status == "fail" and not isinstance(now, CommandTimeoutError) else "unrun", now.message
        )
    if isinstance(row, Invariant):
        return FaultReaction("green" if now.exit_code == row.expected_exit_code else "red", f"exits {now.exit_code}")
    said = f"{'gives' if command == row.command else 'its CROSS-CHECK gives'} {shorten(now.text, 40) or 'nothing'}"
    if not is_claim_satisfied(row, now):
        return FaultReaction("red", said)
    has_moved = isinstance(before, CommandOutput) and values.normalize_value(before.raw_text) != values.normalize_value(
        now.raw_text
    )
    return FaultReaction("moved" if has_moved else "green", said)


def classify_row_reactions(
    row: CommandRow, now: OutcomesByCommand, before: OutcomesByCommand | None = None
) -> list[FaultReaction]:
    """One for each of its commands. Two that disagree are red, also within a bound."""
    found = [
        classify_reaction(row, command, now[command], before[command] if before else None) for command in row.commands
    ]
    texts = {
        values.normalize_value(one.raw_text)
        for command in row.commands
        if isinstance(one := now[command], CommandOutput)
    }
    if len(texts) > 1 and all(one.kind in ("green", "moved") for one in found):
        return [
            FaultReaction("red" if one.kind == "moved" or not before else one.kind, "its two commands disagree")
            for one in found
        ]
    return found


def is_absence_check(row: CommandRow, before: OutcomesByCommand) -> bool:
    """Whether an empty tree would leave it as it is, so that emptying the tree tests nothing."""
    if isinstance(row, Invariant):
        return row.expected_exit_code != 0 or _ABSENCE.search(row.command.text) is not None
    if row.command.query_args[:1] == ("age",):  # It is 0 only for an hour.
        return False
    text = outcome.text if isinstance(outcome := before[row.command], CommandOutput) else row.value
    is_a_choice = re.search(r"&& *echo .*\|\| *echo |\bthen\b.*\belse\b", row.command.text)
    return values.parse_number(text.removesuffix("%")) == 0 or text.lower() in _NOTHING or is_a_choice is not None


def has_constant_exit_code(row: CommandRow) -> bool:
    """Whether the form of an invariant's command decides its exit code."""
    return isinstance(row, Invariant) and (
        has_vacuous_command(row) or _DROPS_THE_ANSWER.search(row.command.text) is not None
    )


def measure_value_changes(
    row: Claim, before: OutcomesByCommand, now: OutcomesByCommand
) -> list[tuple[str, str, Decimal | None]]:
    """What each command gave, what it gives, and the difference if both are numbers."""
    steps: list[tuple[str, str, Decimal | None]] = []
    for command in row.commands:
        texts = [
            one.message if isinstance(one, CheckError) else one.text
            for one in map(reject_bad_exit, (before[command], now[command]))
        ]
        old, new = map(values.parse_number, texts)
        steps.append((shorten(texts[0], 60), shorten(texts[1], 60), None if old is None or new is None else new - old))
    return steps
