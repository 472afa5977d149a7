"""What the shell commands of a record read from git."""

from tallymark.model.record import Record
from tallymark.model.rows import RowCommand
from tallymark.shell.git_usage import GitUsage, classify_git_usage


def is_head_dependent(command: RowCommand) -> bool:
    """Tell whether a command reads HEAD, so that it cannot see uncommitted changes."""
    return command.needs_shell and GitUsage.HEAD in classify_git_usage(command.text)


def has_ref_dependent_command(record: Record) -> bool:
    """Tell whether any claim or invariant reads branches or tags."""
    commands = (command for rows in (record.claims, record.invariants) for row in rows for command in row.commands)
    return any(command.needs_shell and GitUsage.REFS in classify_git_usage(command.text) for command in commands)
