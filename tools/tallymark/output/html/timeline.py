"""When each thing was false, on an axis of commits."""

from collections.abc import Mapping, Sequence

from tallymark.model.errors import CheckError
from tallymark.model.witness_results import FailureSpan, HistoryResult
from tallymark.output.html.findings import render_findings_by_rule
from tallymark.output.html.markup import Markup, render_collapsible_list, render_section, tag
from tallymark.output.html.prose import render_inline
from tallymark.output.result_tables import describe_span_end, format_history_summary
from tallymark.util.text import format_count

_LEGEND = "Red is still false, and amber was. Grey is where it held, or was not there to be judged."


def _span(one: FailureSpan) -> str:
    return (
        f"{one.start_date}, from {one.first_commit[:7]}, "
        f"for {format_count(one.commit_count, 'commit')} and {format_count(one.days, 'day')}"
    )


def _lane(subject: str, stretches: Sequence[FailureSpan], order: Mapping[str, int]) -> Markup:
    def share(commits: int) -> str:
        return f"{100 * commits / len(order):.3f}%"

    bars = (
        tag(
            "rect.was" if one.closing_commit else "rect.is",
            x=share(order[one.first_commit]),
            width=share(one.commit_count),
            height="100%",
        )
        for one in stretches
    )
    is_open = not stretches[-1].closing_commit
    how_long = format_count(sum(one.commit_count for one in stretches), "commit") + ", still false" * is_open
    summary = tag("summary", tag("span.id", subject), tag("svg", bars, aria_hidden="true"), tag("span.long", how_long))
    spans = (
        tag("p", tag("b", f"{_span(one)}; {describe_span_end(one)}"), ": ", render_inline(one.message))
        for one in stretches
    )
    return tag("li", tag("details.lane", summary, tag("div.body", spans)))


def render_timeline(history: HistoryResult | CheckError) -> Markup:
    title = "When something was false"
    if isinstance(history, CheckError):
        return render_section(
            "history",
            title,
            tag("p", "The commits were not replayed."),
            render_findings_by_rule([history.to_finding()]),
        )
    order, days = (
        {commit: index for index, commit in enumerate(history.dates_by_commit)},
        list(history.dates_by_commit.values()),
    )
    subjects: dict[str, list[FailureSpan]] = {}
    for one in sorted(history.failure_spans, key=lambda one: (one.rule != "claim", order[one.first_commit])):
        subjects.setdefault(f"{one.rule} {one.id or one.path or ''}", []).append(one)
    lanes = [_lane(subject, stretches, order) for subject, stretches in subjects.items()]
    events = [
        tag(
            "li",
            tag("b", f"{one.date}, {one.commit[:7]}: {one.id or one.path} {one.kind}"),
            ": ",
            render_inline(one.message),
        )
        for one in history.events
    ]
    gaps = render_findings_by_rule([found for found in history.findings if found.status != "fail"])
    axis = tag("p.axis", tag("span", days[0]), tag("span", "one step a commit"), tag("span", days[-1]))
    return render_section(
        "history",
        title,
        tag("p.hint", format_history_summary(len(order), history.failure_spans, history.events)),
        [tag("p", "What the replay left out:"), *gaps] if gaps else None,
        [tag("p.hint", _LEGEND), axis, *render_collapsible_list("ul.lanes.box", lanes, 20)] if lanes else None,
        [tag("h3", "What no later check can see"), *render_collapsible_list("ul.events", events, 8)]
        if events
        else None,
    )
