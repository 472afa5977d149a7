"""Turn a request for a new entry into its id, its fields and the contents of the file that has it."""

import posixpath
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from tallymark.edit.changes import detect_line_ending
from tallymark.edit.conventions import FieldPairs, add_default_fields, has_dated_serial_id, make_next_dated_id
from tallymark.edit.draft import Draft
from tallymark.edit.entry_file import EntryFileRenderer
from tallymark.edit.entry_path import choose_entry_path, choose_note_id, require_free_path
from tallymark.edit.first_entry import find_empty_log, render_first_note
from tallymark.edit.style import EntryStyle, choose_example_entry, list_newest_first
from tallymark.facts.base import list_deletions
from tallymark.fixes.markdown_literals import escape_markdown, quote_if_relation, to_single_line
from tallymark.fixes.relations import format_item_reference
from tallymark.model import limits
from tallymark.model.entries import Entry, Item
from tallymark.model.errors import CheckError
from tallymark.model.ids import ADR_SERIES, SLUG_SERIES, format_id_like, normalize_series, parse_id
from tallymark.model.record import Record
from tallymark.model.relations import Relation
from tallymark.parse.entries import is_retracted_title
from tallymark.parse.forms.filenames import is_memory_index
from tallymark.parse.forms.labels import make_title_label
from tallymark.parse.forms.section_names import is_section_name, is_sentence_like
from tallymark.session.snapshots import SnapshotStore
from tallymark.syntax.labels import is_relation_field
from tallymark.util.regexes import lazy_regex
from tallymark.util.text import format_list, normalize_name

# `E` or `adr-`
_SERIES_NAME = lazy_regex("[A-Za-z]{1,32}-?")
# `E` or `ADR-`, which nobody means as a title
_SHORT_SERIES_NAME = lazy_regex("[A-Z]{1,4}-?|[a-z]{1,3}")
# `Severity` or `Root cause (short)`
_FIELD_NAME = lazy_regex(r"[^\W_][\w ./()'?-]{0,79}")
# `Amended by`
_BACK_POINTER_LABEL = lazy_regex(r"(?i)(?:amend|supersed|retract)ed by")


@dataclass(frozen=True)
class NewEntryRequest:
    """The arguments of the `new` command."""

    series: str | None
    title: str
    fields: tuple[tuple[str, str], ...] = ()
    body: str = ""
    relation: Relation = "amends"
    older_ids: tuple[str, ...] = ()  # The items that the new entry amends, supersedes or retracts.
    reason: str | None = None  # The text of `--because`.

    def validate(self) -> None:
        """Raise CheckError if the request is invalid, whatever the record contains."""
        if self.series is None and _SHORT_SERIES_NAME.fullmatch(self.title):
            raise CheckError("the title is missing", f'give it after the series: `tallymark new {self.title} "Title"`')
        if self.series is not None and not _SERIES_NAME.fullmatch(self.series):
            hint = "give its letters alone, such as E; the number is chosen for you"
            raise CheckError(f"`{self.series}` is not the name of a series", hint)
        if not to_single_line(self.title):
            raise CheckError("the title is empty", "say in a few words what happened")
        fields_length = sum(len(name) + len(value) for name, value in self.fields)
        if len(self.title) + len(self.body) + len(self.reason or "") + fields_length > limits.MAX_ENTRY_CHARACTERS:
            message = f"the entry is longer than the limit of {limits.MAX_ENTRY_CHARACTERS:,} characters"
            raise CheckError(message, "put the rest in a file, and link to that")
        if self.reason is not None and not self.older_ids:
            raise CheckError("--because has no correction to explain", "add --amends, --supersedes or --retracts")
        self._validate_field_names()

    def _validate_field_names(self) -> None:
        normalized_names = [normalize_name(name) for name, _ in self.fields]
        for name, _ in self.fields:
            if is_relation_field(normalize_name(name)) or _BACK_POINTER_LABEL.match(name):
                hint = "use --amends, --supersedes or --retracts"
                raise CheckError(f"`{name}` is a relation, which has two ends", hint)
            if not _FIELD_NAME.fullmatch(name) or "__" in name:
                raise CheckError(f"`{name}` cannot be a field's name", "use letters, digits, spaces and hyphens")
            if normalized_names.count(normalize_name(name)) > 1:
                raise CheckError(f"the field `{name}` is given twice", "give it once, with both values")


class EntryComposer:
    """Chooses the id, title and fields of a new entry, and renders it with a given body.

    `id` is empty in a series whose ids are made from the title. `notes` are for the entry's author.
    """

    def __init__(self, draft: Draft, request: NewEntryRequest, older_items: Sequence[Item]) -> None:
        record = draft.record
        self._draft = draft
        self._record = record
        self._day = datetime.now().astimezone().date()
        self._empty_log = None if request.series else find_empty_log(record)
        # The MEMORY.md of a folder that has no note yet.
        self.empty_index = self._empty_log if self._empty_log and is_memory_index(self._empty_log) else None
        series_name = SLUG_SERIES if self._empty_log else _choose_series(record, request.series)
        self._series = normalize_series(series_name)
        self._neighbours = list_newest_first(record, self._series)
        self._example_entry = choose_example_entry(record, self._neighbours)
        if self._example_entry:
            self._has_own_file = self._example_entry.form == "file"
        else:
            self._has_own_file = not self._empty_log and record.entry_sources[-1] not in draft.snapshot.tree.files
        self._require_series_in_folder(normalize_series(request.series or series_name))
        self.id, self.notes = self._choose_id(series_name)
        if self._has_own_file and not self._example_entry:
            self.id = "0001"
        if self.empty_index or (self._has_own_file and self._neighbours and self._neighbours[0].key.is_slug):
            self.id = choose_note_id(self._neighbours, to_single_line(request.title), request.fields)
        self.fields = self._choose_fields(request, older_items)
        if not self.id and self._series == SLUG_SERIES:
            self._check_plain_heading(request)
        self._title = _escape_title(request.title)

    def render_files(self, body: str) -> dict[str, bytes]:
        """Return the path and the new contents of the one file that has the entry. The draft is not changed."""
        if self.empty_index:
            path = posixpath.join(posixpath.dirname(self.empty_index), f"{self.id}.md")
            return self._make_file(path, render_first_note(self._title, self.fields, body), self.empty_index)
        if self._has_own_file:
            return self._render_own_file(body)
        index_only_names = _find_index_only_fields(self._neighbours)
        fields = [(name, value) for name, value in self.fields if normalize_name(name) not in index_only_names]
        style = EntryStyle(self._record, self._series, self._empty_log)
        edit = style.build_entry_edit(id=self.id, title=self._title, fields=fields, body=body, day=self._day)
        return self._draft.compute_edited_files(self._draft.snapshot, [edit])

    def _render_own_file(self, body: str) -> dict[str, bytes]:
        draft = self._draft
        neighbour = next(iter(self._neighbours), None)
        folder = draft.snapshot.tree.resolve_symlinks(self._record.entry_sources[-1]) or ""
        path = choose_entry_path(neighbour, folder, id=self.id, title=self._title, day=self._day)
        renderer = EntryFileRenderer(self._record, self._neighbours)
        text = renderer.render(id=self.id, title=self._title, fields=self.fields, body=body, day=self._day)
        return self._make_file(path, text, neighbour.place.path if neighbour else None)

    def _make_file(self, path: str, text: str, neighbour_path: str | None) -> dict[str, bytes]:
        """Return a new file with the line ends of its neighbour, or raise CheckError if its name is taken."""
        require_free_path(self._draft.snapshot.tree, path)
        neighbour_data = self._draft.read_file(neighbour_path) if neighbour_path else None
        return {path: text.encode().replace(b"\n", detect_line_ending(neighbour_data or b""))}

    def _require_series_in_folder(self, series: str) -> None:
        """Raise CheckError if this would start a series in a folder of entry files. Only an empty one may start ADR."""
        if self._has_own_file and not self._neighbours and (self._record.entries or series != ADR_SERIES):
            hint = f"name one of its series: {format_list(sorted(self._record.entry_series)) or ADR_SERIES}"
            raise CheckError(f"this folder has a file for each entry, and none of the series {series}", hint)

    def _check_plain_heading(self, request: NewEntryRequest) -> None:
        """Raise CheckError if the title cannot be an entry's id. Add a date if it would look like an empty category."""
        title = to_single_line(request.title)
        hint = "give the entry another title, which says what was learned"
        if is_section_name(title):
            raise CheckError(f"`{title}` would be read as the name of a section, so nothing was written", hint)
        if other := self._record.items_by_key.get(parse_id(make_title_label(title).id)):
            raise CheckError(f"{other.id} has such a title already, so nothing was written", hint, other.place)
        if not (self.fields or request.body.strip() or is_sentence_like(title)):
            self.fields = [("Date", self._day.isoformat())]

    def _choose_id(self, series_name: str) -> tuple[str, list[str]]:
        """Return the new entry's id, and any notes about it."""
        is_first_title = self._series == SLUG_SERIES and not self._record.entries
        if is_first_title or (self._neighbours and self._neighbours[0].key.is_slug):
            return "", []
        if not self._neighbours or not self._neighbours[0].key.is_dated:
            return _choose_numbered_id(self._draft.snapshots, self._record, series_name)
        if has_dated_serial_id(self._neighbours[0]):
            return make_next_dated_id(self._record, self._neighbours[0], self._day), []
        return "", []

    def _choose_fields(self, request: NewEntryRequest, older_items: Sequence[Item]) -> FieldPairs:
        """Return the requested fields with the default ones, and with the relation if that is written as a field."""
        # Only the status may state a relation.
        given_fields = [
            (name, value if normalize_name(name) == "status" else quote_if_relation(value))
            for name, value in request.fields
        ]
        example_entry = self._example_entry
        if self._has_own_file and not example_entry:
            default_fields = [("Date", self._day.isoformat()), ("Status", "Accepted")]
            fields_by_name = {normalize_name(name): (name, value) for name, value in (*default_fields, *given_fields)}
            return list(fields_by_name.values())
        fields = add_default_fields(given_fields, self._neighbours, self._day)
        is_row = example_entry and example_entry.form == "row"
        if not older_items or self._has_own_file or is_row:
            return fields
        path = example_entry.place.path if example_entry else self._record.entry_files[-1]
        references = ", ".join(format_item_reference(item, path) for item in older_items)
        return [*fields, (request.relation.capitalize(), references)]


def _choose_series(record: Record, requested: str | None) -> str:
    """Return the name of the new entry's series. Where no id has letters, the user's name for it does not matter."""
    slug_count = sum(entry.key.is_slug for entry in record.entries)
    if requested and slug_count and normalize_series(requested) == SLUG_SERIES:
        return SLUG_SERIES
    if record.entries and all(entry.key.is_slug or entry.id[0].isdigit() for entry in record.entries):
        return SLUG_SERIES if slug_count * 2 > len(record.entries) else ADR_SERIES
    if requested:
        return requested
    if not record.entries and record.config.entries and record.entry_files:
        return SLUG_SERIES
    example = min(record.entry_series, default="E")
    raise CheckError("the series is missing", f'give it before the title: `tallymark new {example} "Title"`')


def _escape_title(title: str) -> str:
    """Return the title as Markdown, in quotes if it would otherwise retract the entry or state a relation."""
    markdown = escape_markdown(title)
    if is_retracted_title(to_single_line(title)):
        return f'"{markdown}"'
    return quote_if_relation(markdown)


def _find_index_only_fields(neighbours: Sequence[Entry]) -> set[str]:
    """Return the names of the fields that the series has in its Index table, but in none of its entries."""
    if not neighbours or not neighbours[0].index_values:
        return set()
    index_names = {value.name for value in neighbours[0].index_values}
    return index_names - {field.name for entry in neighbours for field in entry.fields}


def _choose_numbered_id(snapshots: SnapshotStore, record: Record, series_name: str) -> tuple[str, list[str]]:
    """Return the next id of a series, and any notes about it.

    Its number is above every entry here, on the default branches and on this branch's upstream, as last fetched.
    A frozen entry that was deleted counts too.
    """
    series = normalize_series(series_name)
    if series in record.last_item_by_series and series not in record.entry_series:
        hint = "add the row by hand, or name another series"
        raise CheckError(f"{series} is a series of table rows, not of entries", hint)
    ids_by_remark = {"": [entry.id for entry in record.entries]}
    for branch, entries in _load_remote_entries(snapshots).items():
        ids_by_remark[f"is on {branch}, and not here yet"] = [entry.id for entry in entries]
    ids_by_remark["was deleted, and keeps its number"] = [event.id for event in list_deletions(snapshots.subject)]
    unread_numbers = (key.number for key in record.unread_keys if key.series == series and key.is_numbered)
    example_id = next((entry.id for entry in record.entries if _is_numbered_in(series, entry.id)), None)
    if example_id and (last_unread := max(unread_numbers, default=0)):
        ids_by_remark[""].append(format_id_like(example_id, last_unread))
    taken = [(id, remark) for remark, ids in ids_by_remark.items() for id in ids if _is_numbered_in(series, id)]
    if not taken:
        hyphen = "-" if series_name.endswith("-") else ""
        notes = [f"this starts the series {series}"] if record.entries else []
        return f"{series}{hyphen}1", notes
    last_id, remark = max(taken, key=lambda pair: parse_id(pair[0]).number)
    notes = [f"{last_id} {remark}"] if remark else []
    return format_id_like(last_id, parse_id(last_id).number + 1), notes


def _is_numbered_in(series: str, id: str) -> bool:
    key = parse_id(id)
    return key.series == series and key.is_numbered


def _load_remote_entries(snapshots: SnapshotStore) -> dict[str, Sequence[Entry]]:
    """Return the entries on each default branch and on the upstream, by a name for messages. Skip unreadable ones."""
    repository = snapshots.repository
    commits: dict[str, str | None] = {
        f"{remote}/{branch.name}": branch.commit for remote, branch in repository.default_branches.items()
    }
    commits["this branch's upstream"] = repository.resolve_commit("@{upstream}")
    entries_by_branch: dict[str, Sequence[Entry]] = {}
    for branch_name, commit in commits.items():
        if commit:
            with suppress(CheckError):
                entries_by_branch[branch_name] = snapshots.load_commit(commit).outline.entries
    return entries_by_branch
