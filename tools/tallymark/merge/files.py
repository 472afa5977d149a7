"""One conflicted file, merged again from its three versions."""

from codecs import BOM_UTF8
from collections.abc import Container
from typing import NamedTuple

from tallymark.edit.changes import line_end
from tallymark.edit.style import is_newest_first
from tallymark.git.merges import Clash, merge_sequences
from tallymark.merge.conflicts import Conflicted
from tallymark.merge.resolve_conflict import NotOursError, weave
from tallymark.merge.segments import Piece, pieces
from tallymark.model.ids import Key
from tallymark.session.session import Drafted, Session


class Versions(NamedTuple):
    """The working tree with each conflict taken from one version."""

    base: Drafted
    ours: Drafted
    theirs: Drafted


class Merged(NamedTuple):
    """`provisional` has our side of each conflict that is left, and no markers."""

    data: bytes
    provisional: bytes
    resolved: int
    left: int


def merge_file(
    session: Session, versions: Versions, path: str, conflicted: Conflicted, ours_moves: bool, contested: Container[Key]
) -> Merged:
    ending = line_end(conflicted.ours or conflicted.theirs)
    in_file = (version.record.entries_in.get(path, ()) for version in versions)
    newest_first = any(map(is_newest_first, in_file))
    numbers: dict[tuple[Key | None, bytes], int] = {}
    sequences, known = [], []
    for version in versions:
        lines = version.tree.read(path).removeprefix(BOM_UTF8).splitlines(keepends=True)
        lines[-1:] = (line if line.endswith((b"\n", b"\r")) else line + ending for line in lines[-1:])
        found = pieces(version.record, versions.base.record, path, lines, contested, newest_first)
        sequences.append([numbers.setdefault((piece.under, piece.raw), len(numbers)) for piece in found])
        known.append(dict(zip(sequences[-1], found, strict=True)))
    raws = [raw for _, raw in numbers]
    parts, marked, resolved = [BOM_UTF8 * conflicted.ours.startswith(BOM_UTF8)], {}, 0
    for item in merge_sequences(session.repository, session.workers.scratch, Clash(*sequences)):
        if isinstance(item, int):
            parts.append(raws[item])
            continue
        base, ours, theirs = ([by_number[one] for one in side] for by_number, side in zip(known, item, strict=True))
        kept, moving = (theirs, ours) if ours_moves else (ours, theirs)
        try:
            parts += [piece.raw for piece in weave(base, kept, moving, newest_first, Piece(ending, "", "blank"))]
            resolved += 1
        except NotOursError:
            texts = [b"".join(raws[number] for number in side) for side in item]
            marked[len(parts)] = conflicted.markers.around(*(text.splitlines(keepends=True) for text in texts))
            parts.append(texts[1])
    data = b"".join(marked.get(index, part) for index, part in enumerate(parts))
    data = data.removesuffix(ending) if conflicted.ends_bare and not marked else data
    return Merged(data, b"".join(parts), resolved, len(marked))
