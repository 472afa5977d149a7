"""When each thing was false, on an axis of commits."""

from collections.abc import Mapping, Sequence

from tallymark.model.errors import Refusal
from tallymark.model.witness_results import History, Stretch
from tallymark.output.html.findings import by_rule
from tallymark.output.html.markup import Markup, folded, section, tag
from tallymark.output.html.prose import inline
from tallymark.output.witness_tables import ending, in_sum
from tallymark.util.text import counted

_LEGEND = "Red is still false, and amber was. Grey is where it held, or was not there to be judged."


def _span(one: Stretch) -> str:
    return f"{one.date}, from {one.first[:7]}, for {counted(one.commits, 'commit')} and {counted(one.days, 'day')}"


def _lane(subject: str, stretches: Sequence[Stretch], order: Mapping[str, int]) -> Markup:
    def share(commits: int) -> str:
        return f"{100 * commits / len(order):.3f}%"

    bars = (
        tag("rect.was" if one.fixed else "rect.is", x=share(order[one.first]), width=share(one.commits), height="100%")
        for one in stretches
    )
    is_open = not stretches[-1].fixed
    how_long = counted(sum(one.commits for one in stretches), "commit") + ", still false" * is_open
    summary = tag("summary", tag("span.id", subject), tag("svg", bars, aria_hidden="true"), tag("span.long", how_long))
    spans = (tag("p", tag("b", f"{_span(one)}; {ending(one)}"), ": ", inline(one.message)) for one in stretches)
    return tag("li", tag("details.lane", summary, tag("div.body", spans)))


def timeline(history: History | Refusal) -> Markup:
    title = "When something was false"
    if isinstance(history, Refusal):
        return section("history", title, tag("p", "The commits were not replayed."), by_rule([history.finding()]))
    order, days = {commit: index for index, commit in enumerate(history.days)}, list(history.days.values())
    subjects: dict[str, list[Stretch]] = {}
    for one in sorted(history.stretches, key=lambda one: (one.rule != "claim", order[one.first])):
        subjects.setdefault(f"{one.rule} {one.id or one.path or ''}", []).append(one)
    lanes = [_lane(subject, stretches, order) for subject, stretches in subjects.items()]
    events = [
        tag("li", tag("b", f"{one.date}, {one.commit[:7]}: {one.id or one.path} {one.kind}"), ": ", inline(one.message))
        for one in history.events
    ]
    gaps = by_rule([found for found in history.findings if found.status != "fail"])
    axis = tag("p.axis", tag("span", days[0]), tag("span", "one step a commit"), tag("span", days[-1]))
    return section(
        "history",
        title,
        tag("p.hint", in_sum(len(order), history.stretches, history.events)),
        [tag("p", "What the replay left out:"), *gaps] if gaps else None,
        [tag("p.hint", _LEGEND), axis, *folded("ul.lanes.box", lanes, 20)] if lanes else None,
        [tag("h3", "What no later check can see"), *folded("ul.events", events, 8)] if events else None,
    )
