"""The tables of `witness` and `history`, as text."""

from collections import Counter
from collections.abc import Sequence

from tallymark.model.witness_results import Event, Stretch, Trial
from tallymark.output.tables import table
from tallymark.util.text import counted, shortened


def witnessed(trials: Sequence[Trial]) -> tuple[str, str]:
    """The table, and the line that sums it up."""
    rows = [(one.result, one.check, shortened(one.fault, 48) or "-", shortened(one.seen, 64)) for one in trials]
    found = Counter(trial.result for trial in trials)
    rest = "".join(f", {found[result]} {result}" for result in ("vacuous", "unwitnessed") if found[result])
    return table(("RESULT", "CHECK", "FAULT", "SEEN"), rows), f"{found['witnessed']} of {len(trials)} witnessed{rest}"


def ending(one: Stretch) -> str:
    return f"{one.ended} in {one.fixed[:7]}" if one.fixed else "still false"


def replayed(commits: int, stretches: Sequence[Stretch], events: Sequence[Event]) -> tuple[str, str]:
    spans = [
        (
            one.date,
            one.first[:7],
            ending(one),
            one.commits,
            one.days,
            f"{one.rule} {one.id or one.path or ''}",
            shortened(one.message, 80),
        )
        for one in stretches
    ]
    happened = [
        (one.date, one.commit[:7], one.kind, one.id or "-", one.path, shortened(one.message, 100)) for one in events
    ]
    tables = table(("SINCE", "FIRST", "END", "COMMITS", "DAYS", "CHECK", "WHAT WAS FALSE"), spans)
    tables += table(("DATE", "COMMIT", "EVENT", "ID", "FILE", "WHAT"), happened)
    return tables, in_sum(commits, stretches, events)


def in_sum(commits: int, stretches: Sequence[Stretch], events: Sequence[Event]) -> str:
    still = sum(not one.fixed for one in stretches)
    false = f"{counted(len(stretches), 'span')} in which something was false, {still} still open"
    return f"{counted(commits, 'commit')} replayed: {false}, {counted(len(events), 'event')}"
