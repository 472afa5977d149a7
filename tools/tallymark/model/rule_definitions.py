"""The types with which a rule's module declares all that the rest of tallymark knows about the rule.

Each default is the choice that checks more, so a field that is left out cannot hide a failure.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from tallymark.model.facts import FactKind, Facts
from tallymark.model.faults import Fault, NoFault
from tallymark.model.findings import Finding, FindingStatus
from tallymark.model.record import Record
from tallymark.model.statements import StatementFacts


def always(*subjects: Record | StatementFacts) -> bool:
    """Return True, as a condition of a Check that holds for every record."""
    return True


def never(*records: Record) -> bool:
    """Return False, as a condition of a Check that holds for no record."""
    return False


class Check(NamedTuple):
    """One function from a record and its facts to findings, with what it needs and where it runs."""

    name: str
    run: Callable[[Record, Facts], Iterable[Finding]]
    # Builds the deliberate mistakes that `witness` makes to prove that the check can fail, or says why there are none.
    faults: Callable[[Record], Iterable[Fault]] | NoFault
    # The facts that `run` reads. A fact that no selected check needs is not gathered.
    needs: tuple[FactKind, ...] = ()
    # Further facts, each gathered only for a record that meets its condition.
    needs_if: Mapping[FactKind, Callable[[Record], bool]] = {}
    # Whether a record has anything for this check. `witness` plants faults only if it has.
    is_in_use: Callable[[Record], bool] = always
    # The same for the statements of the documents, which only the facts know.
    is_in_use_by_statements: Callable[[StatementFacts], bool] = always
    # Whether commands that edit the record, such as `new`, run it before they save. It gets the old and new record.
    should_run_on_draft: Callable[[Record, Record], bool] = always
    # Whether `history` runs it on old commits. False if it depends on live URLs or on what is being pushed.
    is_replayed: bool = True


class Rule(NamedTuple):
    """The value of `RULE` in a rule's module. Its checks are those that the registry names for it, in that order."""

    checks: Sequence[Check]
    # Counts what was looked at, for `Report.checked`. Each key is a regular plural, which text output shows as a noun.
    count_checked: Callable[[Record, Facts], Mapping[str, int]] | None = None
    # Builds the check for one series, which has a name such as `numbering:E`.
    build_series_check: Callable[[str], Check] | None = None
    # The status of the findings that a planted fault must cause.
    fault_status: FindingStatus = "fail"
    # False if a finding is about one push, and is gone with the next. Then `history` and `init` leave the rule out.
    is_lasting: bool = True
    # Whether `history` reports the commits in which a finding was pending or skipped as "not checked".
    should_report_unchecked: bool = True
    # True if a command such as `new` may fix a finding as a side effect. It then removes that finding from `accept`.
    is_fixed_by_writers: bool = False
