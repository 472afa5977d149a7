"""What is asked of `new`, and the id and the text that it comes to."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from tallymark.edit.changes import detect_line_ending
from tallymark.edit.conventions import add_default_fields, has_dated_serial_id, make_next_dated_id
from tallymark.edit.draft import Draft
from tallymark.edit.entry_file import EntryFileRenderer, choose_entry_path
from tallymark.edit.style import EntryStyle, list_newest_first
from tallymark.fixes import markdown_literals as literal
from tallymark.fixes.relations import format_item_reference
from tallymark.model import limits
from tallymark.model.entries import Entry, Item
from tallymark.model.errors import CheckError
from tallymark.model.ids import ADR_SERIES, format_id_like, normalize_series
from tallymark.model.record import Record
from tallymark.model.relations import Relation
from tallymark.parse.entries import is_retracted_title
from tallymark.session.snapshots import SnapshotStore
from tallymark.syntax.labels import is_relation_field
from tallymark.util.text import format_list, normalize_name


@dataclass(frozen=True)
class NewEntryRequest:
    series: str
    title: str
    fields: tuple[tuple[str, str], ...] = ()
    body: str = ""
    relation: Relation = "amends"
    older_ids: tuple[str, ...] = ()
    reason: str | None = None

    def validate(self) -> None:
        if not re.fullmatch("[A-Za-z]{1,32}-?", self.series):
            raise CheckError(
                f"`{self.series}` is no series", "give its letters alone, such as E; the number is chosen for you"
            )
        if not literal.to_single_line(self.title):
            raise CheckError("the title is empty", "say in a few words what happened")
        texts = [self.title, self.body, self.reason or "", *(text for field in self.fields for text in field)]
        if sum(map(len, texts)) > limits.MAX_ENTRY_CHARACTERS:
            message = f"the entry is longer than the limit of {limits.MAX_ENTRY_CHARACTERS:,} characters"
            raise CheckError(message, "put the rest in a file, and link to that")
        if self.reason is not None and not self.older_ids:
            raise CheckError("--because has no correction to explain", "add --amends, --supersedes or --retracts")
        names = [normalize_name(name) for name, _ in self.fields]
        for name, _ in self.fields:
            if is_relation_field(normalize_name(name)) or re.match(r"(?i)(?:amend|supersed|retract)ed by", name):
                raise CheckError(
                    f"`{name}` is a relation, which has two ends", "use --amends, --supersedes or --retracts"
                )
            if not re.fullmatch(r"[^\W_][\w ./()'?-]{0,79}", name) or "__" in name:
                raise CheckError(f"`{name}` cannot be a field's name", "use letters, digits, spaces and hyphens")
            if names.count(normalize_name(name)) > 1:
                raise CheckError(f"the field `{name}` is given twice", "give it once, with both values")


class EntryComposer:
    """`id` is empty where the title will be part of it."""

    def __init__(self, draft: Draft, request: NewEntryRequest, older: Sequence[Item]) -> None:
        self._draft, self._record, self._day = draft, draft.record, datetime.now().astimezone().date()
        record, series = draft.record, normalize_series(request.series)
        # A record whose ids have no letters has one series, whatever it is called.
        has_no_letters = record.entries and all(entry.id[0].isdigit() for entry in record.entries)
        self._series = ADR_SERIES if has_no_letters else series
        self._neighbours = list_newest_first(record, self._series)
        model = next(iter(self._neighbours or reversed(record.entries)), None)
        self._is_a_file = model.form == "file" if model else record.entry_sources[-1] not in draft.snapshot.tree.files
        if self._is_a_file and not self._neighbours and (record.entries or series != ADR_SERIES):
            hint = f"name one of its series: {format_list(sorted(record.entry_series)) or ADR_SERIES}"
            raise CheckError(f"this folder has a file for each entry, and none of the series {series}", hint)
        self.id, self.notes = "", list[str]()
        if not (self._neighbours and self._neighbours[0].key.is_dated):
            self.id, self.notes = _next_id(draft.snapshots, record, ADR_SERIES if has_no_letters else request.series)
        elif has_dated_serial_id(self._neighbours[0]):
            self.id = make_next_dated_id(record, self._neighbours[0], self._day)
        given = [
            (name, value if normalize_name(name) == "status" else literal.quote_if_relation(value))
            for name, value in request.fields
        ]
        self.fields = add_default_fields(given, self._neighbours, self._day)
        if self._is_a_file and not model:
            self.id = "0001"
            self.fields = list({"Date": self._day.isoformat(), "Status": "Accepted", **dict(given)}.items())
        if older and not self._is_a_file and not (model and model.form == "row"):
            path = model.place.path if model else record.entry_files[-1]
            names = ", ".join(format_item_reference(one, path) for one in older)
            self.fields = [*self.fields, (request.relation.capitalize(), names)]
        title = literal.escape_markdown(request.title)
        self._title = (
            f'"{title}"'
            if is_retracted_title(literal.to_single_line(request.title))
            else literal.quote_if_relation(title)
        )

    def render_files(self, body: str) -> dict[str, bytes]:
        record, draft = self._record, self._draft
        if not self._is_a_file:
            indexed = _indexed_only(self._neighbours)
            fields = [(name, value) for name, value in self.fields if normalize_name(name) not in indexed]
            return draft.compute_edited_files(
                draft.snapshot,
                [EntryStyle(record, self._series).build_entry_edit(self.id, self._title, fields, body, self._day)],
            )
        model = next(iter(self._neighbours), None)
        path = choose_entry_path(
            model, draft.snapshot.tree.resolve_symlinks(record.entry_sources[-1]) or "", self.id, self._title, self._day
        )
        if os.path.lexists(draft.snapshots.repository.root / path):
            raise CheckError(f"{path} is there already, so nothing was written", "give the entry another title")
        text = EntryFileRenderer(record, self._neighbours).render(self.id, self._title, self.fields, body, self._day)
        return {
            path: text.encode().replace(b"\n", detect_line_ending((model and draft.read_file(model.place.path)) or b""))
        }


def _indexed_only(neighbours: Sequence[Entry]) -> set[str]:
    """The fields that this record keeps in its Index table alone."""
    model = next(iter(neighbours), None)
    if not model or not model.index_values:
        return set()
    return {cell.name for cell in model.index_values} - {field.name for entry in neighbours for field in entry.fields}


def _next_id(snapshots: SnapshotStore, record: Record, name: str) -> tuple[str, list[str]]:
    """Above every entry here, on the default branch and on this branch's upstream, as last fetched."""
    series, repository = normalize_series(name), snapshots.repository
    if series in record.last_item_by_series and series not in record.entry_series:
        raise CheckError(
            f"{series} is a series of table rows, not of entries", "add the row by hand, or name another series"
        )
    known = [(entry, "") for entry in record.entries if entry.key.series == series and entry.key.is_numbered]
    branches = {f"{remote}/{branch.name}": branch.commit for remote, branch in repository.default_branches.items()}
    for branch, commit in {**branches, "this branch's upstream": repository.resolve_commit("@{upstream}")}.items():
        with suppress(CheckError):
            entries = snapshots.load_commit(commit).outline.entries if commit else ()
            known += ((entry, branch) for entry in entries if entry.key.series == series and entry.key.is_numbered)
    if not known:
        hyphen = "-" * name.endswith("-")
        return f"{series}{hyphen}1", [f"this starts the series {series}"] if record.entries else []
    last, branch = max(known, key=lambda pair: pair[0].key.number)
    return format_id_like(last.id, last.key.number + 1), [
        f"{last.id} is on {branch}, and not here yet"
    ] if branch else []
