"""Find the items that correct one another in a cycle, for the `supersede` rule."""

from collections.abc import Iterator, Mapping
from itertools import pairwise

from tallymark.model.findings import Finding
from tallymark.model.ids import IdKey
from tallymark.model.record import Record, RelationEnd

_MAX_LISTED_IDS = 11


def check_cycles(record: Record, end_by_pair: Mapping[tuple[IdKey, IdKey], RelationEnd]) -> Iterator[Finding]:
    """Report each cycle among the relations, which are given as one end for each pair of a newer and an older id."""
    corrected_keys: dict[IdKey, list[IdKey]] = {}
    for newer, older in end_by_pair:
        corrected_keys.setdefault(newer, []).append(older)
    for cycle in _find_disjoint_cycles(corrected_keys):
        ids = [record.items_by_key[key].id for key in cycle]
        if len(ids) > _MAX_LISTED_IDS:
            ids = [*ids[: _MAX_LISTED_IDS - 1], "..."]
        places = [end_by_pair[pair].place for pair in pairwise(cycle)]
        yield Finding(
            rule="supersede",
            status="fail",
            message=f"these correct one another in a cycle: {' -> '.join(ids)}",
            place=places[0],
            id=ids[0],
            hint="only the later entry corrects the earlier one; take out the link that points the other way",
            related=tuple(places[1:]),
            about="cycle",
        )


def _find_disjoint_cycles(edges: Mapping[IdKey, list[IdKey]]) -> Iterator[list[IdKey]]:
    """Yield cycles that have no id in common, from one depth-first search. Each ends with its first id again."""
    finished: set[IdKey] = set()
    for root in edges:
        # The path from the root, as the depth of each id on it. `popitem` removes the deepest.
        path = {root: 0}
        # For each id on the path, the edges that have not been followed yet.
        remaining_edges = [iter(edges[root])]
        while remaining_edges and root not in finished:
            key = next(remaining_edges[-1], None)
            if key is None:
                deepest_key, _ = path.popitem()
                finished.add(deepest_key)
                remaining_edges.pop()
            elif key in path:
                cycle_length = len(path) - path[key]
                reversed_cycle = [path.popitem()[0] for _ in range(cycle_length)]
                del remaining_edges[len(path) :]
                finished.update(reversed_cycle)
                yield [*reversed(reversed_cycle), key]
            elif key not in finished:
                path[key] = len(path)
                remaining_edges.append(iter(edges.get(key, ())))
