"""How a row's commands answer a fault, and what that proves."""

import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Literal, NamedTuple

from tallymark.diff.weakened_checks import cannot_fail
from tallymark.model.errors import Refusal
from tallymark.model.facts import FailedCall, Outcome, Output, TimedOut
from tallymark.model.rows import Claim, Command, Invariant
from tallymark.rules.claim import holds, usable
from tallymark.util import values
from tallymark.util.regexes import regex
from tallymark.util.text import shortened

Check = Claim | Invariant
Outcomes = Mapping[Command, Outcome]

# A command that is true of an empty tree by its form: a negation, an emptiness, or something said of all files.
_ABSENCE = regex(
    r"(?:^|[;&|({\[]|\b(?:test|if|then|do))\s*!\s|\s-z\s|\s(?:-eq|-le|==?)\s+[\"']?0[\"']?(?![\w.])|\s-l[te]\s"
    r"|\s==?\s+(?:\"\"|'')|\b(?:xargs|while|for|if)\b|\s-exec\b|&&\s*(?:exit 1|false)|\s--(?:check|exit-code)\b"
    r"|\bdiff\b.*--quiet|\bawk\b.*\bexit\b"
)
# The last call of such a command decides its exit code, and that call never says no.
_DROPS_THE_ANSWER = regex(r"(?:(?:\|\||;) *(?:echo|printf)|\| *(?:cat|wc|head|tail|sort|tee|sed|cut))\b[^|;&)]*$")
_NOTHING = ("", "none", "no", "false", "null", "absent")


class Reaction(NamedTuple):
    """A value that has `moved` is still within its bound. A command is `broken` where a call in it failed.

    It is only `shaken` where it then still gave what it gave before.
    """

    kind: Literal["green", "moved", "red", "broken", "shaken", "unrun"]
    seen: str


def reaction(row: Check, command: Command, now: Outcome, before: Outcome | None = None) -> Reaction:
    now = usable(now) if isinstance(row, Claim) else now
    if isinstance(now, FailedCall) and isinstance(before, Output):
        is_same = now.output.real_text == before.real_text if isinstance(row, Claim) else now.output.exit == row.expect
        return Reaction("shaken" if is_same else "broken", now.message)
    if isinstance(now, Refusal):
        return Reaction("broken" if now.status == "fail" and not isinstance(now, TimedOut) else "unrun", now.message)
    if isinstance(row, Invariant):
        return Reaction("green" if now.exit == row.expect else "red", f"exits {now.exit}")
    said = f"{'gives' if command == row.command else 'its CROSS-CHECK gives'} {shortened(now.text, 40) or 'nothing'}"
    if not holds(row, now):
        return Reaction("red", said)
    has_moved = isinstance(before, Output) and values.normal(before.real_text) != values.normal(now.real_text)
    return Reaction("moved" if has_moved else "green", said)


def reactions(row: Check, now: Outcomes, before: Outcomes | None = None) -> list[Reaction]:
    """One for each of its commands. Two that disagree are red, also within a bound."""
    found = [reaction(row, command, now[command], before[command] if before else None) for command in row.commands]
    texts = {values.normal(one.real_text) for command in row.commands if isinstance(one := now[command], Output)}
    if len(texts) > 1 and all(one.kind in ("green", "moved") for one in found):
        return [
            Reaction("red" if one.kind == "moved" or not before else one.kind, "its two commands disagree")
            for one in found
        ]
    return found


def asserts_absence(row: Check, before: Outcomes) -> bool:
    """Whether an empty tree would leave it as it is, so that emptying the tree tests nothing."""
    if isinstance(row, Invariant):
        return row.expect != 0 or _ABSENCE.search(row.command.text) is not None
    if row.command.query[:1] == ("age",):  # It is 0 only for an hour.
        return False
    text = outcome.text if isinstance(outcome := before[row.command], Output) else row.value
    is_a_choice = re.search(r"&& *echo .*\|\| *echo |\bthen\b.*\belse\b", row.command.text)
    return values.number(text.removesuffix("%")) == 0 or text.lower() in _NOTHING or is_a_choice is not None


def is_fixed(row: Check) -> bool:
    """Whether the form of an invariant's command decides its exit code."""
    return isinstance(row, Invariant) and (cannot_fail(row) or _DROPS_THE_ANSWER.search(row.command.text) is not None)


def step_of(row: Claim, before: Outcomes, now: Outcomes) -> list[tuple[str, str, Decimal | None]]:
    """What each command gave, what it gives, and the difference if both are numbers."""
    steps: list[tuple[str, str, Decimal | None]] = []
    for command in row.commands:
        texts = [
            one.message if isinstance(one, Refusal) else one.text
            for one in map(usable, (before[command], now[command]))
        ]
        old, new = map(values.number, texts)
        steps.append(
            (shortened(texts[0], 60), shortened(texts[1], 60), None if old is None or new is None else new - old)
        )
    return steps
