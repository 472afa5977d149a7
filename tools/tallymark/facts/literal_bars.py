"""Give a note or an error for a row whose basic regular expression has a `|` that may be meant as "or"."""

from tallymark.model.errors import CheckError
from tallymark.model.facts import CommandOutcome, CommandOutput, OutputNote
from tallymark.shell.basic_regexes import LiteralBar
from tallymark.util.text import shorten


def judge_literal_bar(
    bar: LiteralBar, output: CommandOutput, outcome_with_alternation: CommandOutcome | None, compares_text: bool
) -> CommandOutcome:
    """Return the output with a note if both readings of the bar give the same, and otherwise an error.

    Exit codes are always compared, and what was printed only with `compares_text`.
    """
    message = (
        f"the pattern `{shorten(bar.pattern, 60)}` is ambiguous: a table's \\| reaches {bar.program} as |, "
        "which is a literal bar in a basic regular expression"
    )
    hint = f'for "or", write `{bar.program} -E` and keep the \\|; for a literal bar, write `[\\|]`'
    other = outcome_with_alternation
    has_same_exit_code = isinstance(other, CommandOutput) and other.exit_code == output.exit_code
    has_same_text = isinstance(other, CommandOutput) and other.raw_text == output.raw_text
    if has_same_exit_code and (has_same_text or not compares_text):
        return output._replace(notes=(OutputNote(f"{message}; both readings agree for now", hint),))
    return CheckError(f'{message}; read as "or", it gives another result' if other else message, hint)
