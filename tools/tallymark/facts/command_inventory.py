"""Which shell commands a record has, today and in its history."""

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


class ShellCommand(NamedTuple):
    """A COMMAND, CROSS-CHECK or WITNESS cell that needs a shell, with the id of its row."""

    id: str
    text: str
    place: Place


def list_shell_commands(claims: Iterable[Claim], invariants: Iterable[Invariant]) -> list[ShellCommand]:
    found: list[ShellCommand] = []
    rows: list[Claim | Invariant] = [*claims, *invariants]
    for row in rows:
        # A built-in check runs without a shell in an invariant, but needs one in a claim.
        commands = (one for one in row.commands if one.needs_shell or (one.delegated_checks and isinstance(row, Claim)))
        found += (ShellCommand(row.id, command.text, command.place) for command in commands)
        if isinstance(row.witness, WitnessCommand):
            found.append(ShellCommand(row.id, row.witness.command, row.witness.place))
    return found


def may_have_had_shell_commands(repository: Repository) -> bool:
    """Tell whether a table in any commit has a shell command. It is also true where the clone cannot tell."""
    if repository.is_shallow:
        return True
    try:
        return any(
            _has_shell_command(raise_if_error(data)) for _, data in read_blobs(repository, _list_documents(repository))
        )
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
    links = {blob for path in (*paths, CONFIG_PATH) for blob in versions.get(path, ()) if blob.mode == SYMLINK_MODE}
    if not all(
        is_markdown(raise_if_error(target).decode(errors="replace")) for _, target in read_blobs(repository, links)
    ):
        raise CheckError("a symlink may have made any file a record file")
    return set(_list_regular_files(versions, paths))


def _list_regular_files(versions: dict[str, set[Blob]], paths: Iterable[str]) -> Iterator[Blob]:
    return (blob for path in paths for blob in versions.get(path, ()) if blob.is_regular_file)


def _has_shell_command(data: bytes) -> bool:
    if not re.search(rb"\|[ \t]*:?-|-:?[ \t]*\|", data):  # Each table has a line such as `--- | ---`.
        return False
    rows = read_tables([parse_document("a document", data)])
    cells = [command for some in (rows.claims, rows.invariants) for row in some for command in row.commands]
    # At that commit, check_agents.py may have been any program.
    return bool(list_shell_commands(rows.claims, rows.invariants)) or any(
        CHECK_SCRIPT in command.text for command in cells
    )
