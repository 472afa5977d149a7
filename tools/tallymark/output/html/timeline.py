"""The page's timeline, which shows the commits in which each check failed."""

from collections.abc import Mapping, Sequence

from tallymark.model.errors import CheckError
from tallymark.model.witness_results import FailureSpan, HistoryEvent, HistoryResult
from tallymark.output.html.findings import render_findings_by_rule
from tallymark.output.html.markup import Markup, render_collapsible_list, render_section, tag
from tallymark.output.html.prose import render_inline
from tallymark.output.result_tables import describe_span_end, describe_span_subject, format_history_summary
from tallymark.util.text import format_count

_TITLE = "When something was false"
_LEGEND = "Red is still false, and amber was false. Grey is where it held, or did not exist yet."
_VISIBLE_LANES = 20
_VISIBLE_EVENTS = 8


def render_timeline(history: HistoryResult | CheckError) -> Markup:
    """Return the section with the failure spans and the events, or with the error that prevented the replay."""
    if isinstance(history, CheckError):
        error = render_findings_by_rule([history.to_finding()])
        return render_section("history", _TITLE, tag("p", "The commits were not replayed."), error)

    summary = format_history_summary(len(history.dates_by_commit), history.failure_spans, history.events)
    parts = [tag("p.hint", summary)]
    if omissions := [finding for finding in history.findings if finding.status != "fail"]:
        parts.append(tag("p", "What the replay left out:"))
        parts += render_findings_by_rule(omissions)
    if history.failure_spans:
        parts += [tag("p.hint", _LEGEND), _render_axis(history)]
        parts += render_collapsible_list("ul.lanes.box", _render_lanes(history), visible_count=_VISIBLE_LANES)
    if history.events:
        events = [_render_event(event) for event in history.events]
        parts.append(tag("h3", "Changes that only the history shows"))
        parts += render_collapsible_list("ul.events", events, visible_count=_VISIBLE_EVENTS)
    return render_section("history", _TITLE, parts)


def _render_axis(history: HistoryResult) -> Markup:
    dates = list(history.dates_by_commit.values())
    return tag("p.axis", tag("span", dates[0]), tag("span", "one step for each commit"), tag("span", dates[-1]))


def _render_lanes(history: HistoryResult) -> list[Markup]:
    """Return one row of the timeline for each check that ever failed: claims first, then in order of first failure."""
    positions = {commit: position for position, commit in enumerate(history.dates_by_commit)}
    spans_by_subject: dict[str, list[FailureSpan]] = {}
    for span in sorted(history.failure_spans, key=lambda span: (span.rule != "claim", positions[span.first_commit])):
        spans_by_subject.setdefault(describe_span_subject(span), []).append(span)
    return [_render_lane(subject, spans, positions) for subject, spans in spans_by_subject.items()]


def _render_lane(subject: str, spans: Sequence[FailureSpan], positions: Mapping[str, int]) -> Markup:
    """Return a row with a bar for each span. It opens to show their dates and messages."""
    bars = tag("svg", (_render_bar(span, positions) for span in spans), aria_hidden="true")
    duration = format_count(sum(span.commit_count for span in spans), "commit")
    if not spans[-1].closing_commit:
        duration += ", still false"
    summary = tag("summary", tag("span.id", subject), bars, tag("span.long", duration))
    return tag("li", tag("details.lane", summary, tag("div.body", map(_render_span_details, spans))))


def _render_bar(span: FailureSpan, positions: Mapping[str, int]) -> Markup:
    left = 100 * positions[span.first_commit] / len(positions)
    width = 100 * span.commit_count / len(positions)
    selector = "rect.was" if span.closing_commit else "rect.is"
    return tag(selector, x=f"{left:.3f}%", width=f"{width:.3f}%", height="100%")


def _render_span_details(span: FailureSpan) -> Markup:
    duration = f"{format_count(span.commit_count, 'commit')} and {format_count(span.days, 'day')}"
    heading = f"{span.start_date}, from {span.first_commit[:7]}, for {duration}; {describe_span_end(span)}"
    return tag("p", tag("b", heading), ": ", render_inline(span.message))


def _render_event(event: HistoryEvent) -> Markup:
    heading = f"{event.date}, {event.commit[:7]}: {event.id or event.path} {event.kind}"
    return tag("li", tag("b", heading), ": ", render_inline(event.message))
