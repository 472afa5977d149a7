"""Give the dead links that have one cause one finding."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from tallymark.model.findings import Finding
from tallymark.model.links import LinkTarget
from tallymark.model.record import LinkReference, Record
from tallymark.rules.link_messages import is_machine_path
from tallymark.syntax.link_targets import normalize_label
from tallymark.util.globs import Glob
from tallymark.util.text import format_count

# With fewer links than this to one target, each keeps its own finding, since each needs its own edit.
_MIN_LINKS_TO_ONE_TARGET = 4


class DeadLink(NamedTuple):
    """A dead link, with the finding that it would have alone."""

    link: LinkReference
    target: LinkTarget
    finding: Finding


class _Cause(NamedTuple):
    """Something that several dead links may have in common."""

    find_key: Callable[[DeadLink], Hashable]  # Gives None for a link that cannot have this cause.
    min_links: int
    wording: str  # Follows a count of the other links. `{}` is the key.


def _get_definition(item: DeadLink) -> Hashable:
    label = item.link.label
    return (item.link.place.path, normalize_label(label)) if label else None


def _get_target(item: DeadLink) -> Hashable:
    target = item.target
    return target.path.rstrip("/"), target.anchor if target.exists else ""


def _get_both_documents(item: DeadLink) -> Hashable:
    return (item.link.place.path, item.target.path) if item.target.exists else None


def _count_written_targets(items: Sequence[DeadLink]) -> int:
    """Count the places at which the targets of these links are written. Those of one definition have one."""
    return len({_get_definition(item) or item.link.place for item in items})


_CAUSES = (
    _Cause(lambda item: item.link.place.path if is_machine_path(item.link) else None, 2, "like it in this file"),
    _Cause(
        lambda item: item.link.place.path if item.target.line_suffix else None,
        _MIN_LINKS_TO_ONE_TARGET,
        "like it in this file",
    ),
    _Cause(lambda item: item.target.missing_folder, _MIN_LINKS_TO_ONE_TARGET, "into the missing folder {}"),
    _Cause(_get_target, _MIN_LINKS_TO_ONE_TARGET, "to the same target"),
    _Cause(_get_both_documents, _MIN_LINKS_TO_ONE_TARGET, "to missing anchors of the same file"),
    _Cause(_get_definition, 2, "with the same definition"),
)


def merge_by_cause(record: Record, dead_links: Sequence[DeadLink]) -> Iterator[Finding]:
    """Yield one finding for each cause, at its first link, with the other places and the edits of all.

    A link that `accept` names shares a finding only with those of its own definition, so that the item hides no other.
    """
    items = [item for item in record.config.accept if item.rule == "link"]
    accepted = [(Glob(item.path or "**"), item.about) for item in items]

    def is_accepted(finding: Finding) -> bool:
        return any(about in (None, finding.about) and glob.matches(finding.path or "") for glob, about in accepted)

    for cause in _CAUSES:
        is_definition = cause.find_key is _get_definition
        count_links = len if is_definition else _count_written_targets
        groups: dict[tuple[Hashable, str, bool], list[DeadLink]] = defaultdict(list)
        for item in dead_links:
            can_merge = is_definition or not is_accepted(item.finding)
            key = cause.find_key(item) if can_merge else None
            groups[key, item.finding.status, bool(item.finding.edits)].append(item)
        remaining = []
        for (key, _, _), group in groups.items():
            if key is None or count_links(group) < cause.min_links:
                remaining += group
            else:
                yield _merge_findings([item.finding for item in group], cause.wording.format(key))
        dead_links = remaining
    yield from (item.finding for item in dead_links)


def _merge_findings(findings: Sequence[Finding], wording: str) -> Finding:
    first, *others = findings
    return replace(
        first,
        message=f"{first.message} (and {format_count(len(others), 'more link')} {wording})",
        related=tuple(finding.place for finding in others if finding.place),
        edits=tuple(dict.fromkeys(edit for finding in findings for edit in finding.edits)),
    )
