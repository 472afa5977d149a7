"""tallymark makes a record that is kept in git check itself.

report = tallymark.check("path/to/clone")
report.verdict  # "holds", "fails" or "pending"
"""

import os
from collections.abc import Iterable
from datetime import date

from tallymark.model.findings import Finding, Place, Report
from tallymark.model.options import CommandMode, NetworkMode, Options
from tallymark.model.version import __version__

__all__ = ["Finding", "Place", "Report", "__version__", "check"]


def check(
    path: str | os.PathLike[str] = ".",
    *,
    rev: str | None = None,
    entries: Iterable[str] = (),
    only: Iterable[str] = (),
    strict: bool = False,
    network: NetworkMode = "default",
    commands: CommandMode | None = None,
    timeout: float | None = None,
    base: str | None = None,
    as_of: date | None = None,
) -> Report:
    """Check the repository that holds `path`, as `tallymark check` does. It prints nothing.

    The record's shell commands run only in a trusted clone, unless `commands` is "trust", "none", or "sandbox" for
    bubblewrap. `network` is "offline", "default" or "online". A check that cannot run raises nothing: its report
    fails, with a finding of the rule `error`.
    """
    from pathlib import Path

    from tallymark.checker import run_check

    options = Options(
        rev=rev,
        entries=_to_tuple(entries),
        only=_to_tuple(only),
        strict=strict,
        network=network,
        command_mode=commands,
        timeout=timeout,
        base=base,
        as_of=as_of,
    )
    return run_check(Path(path), options)


def _to_tuple(names: Iterable[str]) -> tuple[str, ...]:
    """Return the names as a tuple. A single string is one name."""
    if isinstance(names, str):
        return (names,)
    return tuple(names)
