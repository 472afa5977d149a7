"""Read the markers and blocks of all documents, and tie each to the nearest row that has its id."""

from collections import defaultdict
from collections.abc import Container, Iterator, Mapping

from tallymark.model.document import Document, GeneratedBlock
from tallymark.model.ids import IdKey, find_nearest_key
from tallymark.model.record import Marker
from tallymark.model.rows import Claim, Pin
from tallymark.parse.block_markers import read_unbound_block_markers
from tallymark.parse.markers_and_links import read_markers
from tallymark.parse.package_files import is_foreign_agent_file
from tallymark.parse.rows import ParsedTables, read_tables
from tallymark.parse.template_markers import read_template_markers


class MarkerBinder:
    """Finds the row of each marker. One that belongs to a fixture's own AGENTS.md is not the record's, and is left."""

    def __init__(self, documents: Mapping[str, Document], tables: ParsedTables, read_paths: Container[str]) -> None:
        self._documents = documents
        self._claims = tables.claims
        rows: list[Claim | Pin] = [*tables.claims, *tables.pins]
        self._rows_by_key = {row.key: row for row in reversed(rows)}
        foreign_paths = [path for path in documents if is_foreign_agent_file(path) and path not in read_paths]
        foreign_tables = read_tables((documents[path] for path in foreign_paths), package_files=foreign_paths)
        self._foreign_keys = {row.key for row in foreign_tables.rows if row.is_in_known_table}
        self._package_keys = {row.key for row in tables.rows if row.key.folder} | self._foreign_keys

    def attach_blocks(self) -> list[Claim]:
        """Return the claims, each whose VALUE is `(block)` with the blocks that name it."""
        blocks: defaultdict[IdKey, list[GeneratedBlock]] = defaultdict(list)
        for document in self._documents.values():
            for block in document.generated_blocks:
                blocks[self._find_key(block.id, document.path)].append(block)
        return [claim._replace(blocks=tuple(blocks[claim.key])) if claim.is_block else claim for claim in self._claims]

    def read_markers(self) -> Iterator[Marker]:
        """Yield the markers of each document in order of position."""
        for path, document in self._documents.items():
            markers = [
                *read_markers(document),
                *read_template_markers(document, self._find_row),
                *read_unbound_block_markers(document, self._find_row),
            ]
            own_markers = (marker for marker in markers if self._find_key(marker.id, path) not in self._foreign_keys)
            yield from sorted(own_markers, key=lambda marker: marker.place)

    def _find_key(self, id: str, path: str) -> IdKey:
        return find_nearest_key(id, path, self._package_keys)

    def _find_row(self, id: str, path: str) -> Claim | Pin | None:
        return self._rows_by_key.get(self._find_key(id, path))
