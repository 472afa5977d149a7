"""List the shell commands of a record, and tell whether any commit may have had one."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tallymark.git.repository import Repository
from tallymark.git.tree import SYMLINK_MODE, Blob, raise_if_error
from tallymark.git.walk import list_file_versions, read_blobs
from tallymark.model.document import is_markdown
from tallymark.model.errors import CheckError
from tallymark.model.findings import Place
from tallymark.model.paths import CHECK_SCRIPT, CONFIG_PATH
from tallymark.model.rows import Claim, Invariant, WitnessCommand
from tallymark.parse.config import parse_config
from tallymark.parse.files import parse_document
from tallymark.parse.rows import read_tables

# Part of the line under a table's header, as in `--- | ---`. It is for bytes, which `lazy_regex` does not take.
_TABLE_DELIMITER_PATTERN = rb"\|[ \t]*:?-|-:?[ \t]*\|"


class ShellCommand(NamedTuple):
    """A COMMAND, CROSS-CHECK or WITNESS cell that needs a shell, with the id of its row."""

    id: str
    text: str
    place: Place


def list_shell_commands(claims: Iterable[Claim], invariants: Iterable[Invariant]) -> list[ShellCommand]:
    """Return the cells of these rows that need a shell."""
    shell_commands: list[ShellCommand] = []
    rows: list[Claim | Invariant] = [*claims, *invariants]
    for row in rows:
        for command in row.commands:
            # A built-in check runs without a shell in an invariant, but needs one in a claim.
            if command.needs_shell or (command.delegated_checks and isinstance(row, Claim)):
                shell_commands.append(ShellCommand(row.id, command.text, command.place))
        if isinstance(row.witness, WitnessCommand):
            shell_commands.append(ShellCommand(row.id, row.witness.command, row.witness.place))
    return shell_commands


def may_have_had_shell_commands(repository: Repository) -> bool:
    """Tell whether a table in any commit has a shell command. It is also true where the clone cannot tell."""
    if repository.is_shallow:
        return True
    try:
        documents = read_blobs(repository, _list_documents(repository))
        return any(_has_shell_command(raise_if_error(data)) for _, data in documents)
    except CheckError:
        return True


def _list_documents(repository: Repository) -> set[Blob]:
    """List each version of each file that could have been a record file."""
    versions = list_file_versions(repository)
    paths = set(filter(is_markdown, versions))
    for _, data in read_blobs(repository, _list_regular_files(versions, [CONFIG_PATH])):
        paths.update(parse_config(raise_if_error(data)).entries)
    for path in paths - versions.keys() - {"."}:
        if not any(name.startswith(f"{path}/") for name in versions):
            raise CheckError(f"{path} may have been behind a symlink")
    symlinks = {blob for blob in _list_versions(versions, [*paths, CONFIG_PATH]) if blob.mode == SYMLINK_MODE}
    for _, target in read_blobs(repository, symlinks):
        if not is_markdown(raise_if_error(target).decode(errors="replace")):
            raise CheckError("a symlink may have made any file a record file")
    return set(_list_regular_files(versions, paths))


def _list_versions(versions: dict[str, set[Blob]], paths: Iterable[str]) -> Iterator[Blob]:
    for path in paths:
        yield from versions.get(path, ())


def _list_regular_files(versions: dict[str, set[Blob]], paths: Iterable[str]) -> Iterator[Blob]:
    return (blob for blob in _list_versions(versions, paths) if blob.is_regular_file)


def _has_shell_command(data: bytes) -> bool:
    if not re.search(_TABLE_DELIMITER_PATTERN, data):
        return False
    rows = read_tables([parse_document("a document", data)])
    if list_shell_commands(rows.claims, rows.invariants):
        return True
    command_rows: list[Claim | Invariant] = [*rows.claims, *rows.invariants]
    # At that commit, check_agents.py may have been any program.
    return any(CHECK_SCRIPT in command.text for row in command_rows for command in row.commands)
