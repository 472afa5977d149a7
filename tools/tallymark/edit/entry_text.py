"""What is asked of `new`, and the id and the text that it comes to."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from tallymark.edit.changes import line_end
from tallymark.edit.conventions import is_stamped, next_stamp, with_the_usual
from tallymark.edit.draft import Draft
from tallymark.edit.entry_file import NewFile, file_name
from tallymark.edit.style import Style, latest_first
from tallymark.fixes import markdown_literals as literal
from tallymark.fixes.relations import reference
from tallymark.model import limits
from tallymark.model.entries import Entry, Holder
from tallymark.model.errors import Refusal
from tallymark.model.ids import ADR, series_of, spelled_like
from tallymark.model.record import Record
from tallymark.model.relations import Relation
from tallymark.parse.entries import says_retracted
from tallymark.session.session import Session
from tallymark.syntax.labels import is_relation
from tallymark.util.text import folded, listed


@dataclass(frozen=True)
class Request:
    series: str
    title: str
    fields: tuple[tuple[str, str], ...] = ()
    body: str = ""
    relation: Relation = "amends"
    older: tuple[str, ...] = ()
    because: str | None = None

    def validate(self) -> None:
        if not re.fullmatch("[A-Za-z]{1,32}-?", self.series):
            raise Refusal(
                f"`{self.series}` is no series", "give its letters alone, such as E; the number is chosen for you"
            )
        if not literal.one_line(self.title):
            raise Refusal("the title is empty", "say in a few words what happened")
        texts = [self.title, self.body, self.because or "", *(text for field in self.fields for text in field)]
        if sum(map(len, texts)) > limits.ENTRY_CHARACTERS:
            message = f"the entry is longer than the limit of {limits.ENTRY_CHARACTERS:,} characters"
            raise Refusal(message, "put the rest in a file, and link to that")
        if self.because is not None and not self.older:
            raise Refusal("--because has no correction to explain", "add --amends, --supersedes or --retracts")
        names = [folded(name) for name, _ in self.fields]
        for name, _ in self.fields:
            if is_relation(folded(name)) or re.match(r"(?i)(?:amend|supersed|retract)ed by", name):
                raise Refusal(f"`{name}` is a relation, which has two ends", "use --amends, --supersedes or --retracts")
            if not re.fullmatch(r"[^\W_][\w ./()'?-]{0,79}", name) or "__" in name:
                raise Refusal(f"`{name}` cannot be a field's name", "use letters, digits, spaces and hyphens")
            if names.count(folded(name)) > 1:
                raise Refusal(f"the field `{name}` is given twice", "give it once, with both values")


class Composer:
    """`id` is empty where the title will be part of it."""

    def __init__(self, draft: Draft, request: Request, older: Sequence[Holder]) -> None:
        self._draft, self._record, self._day = draft, draft.record, datetime.now().astimezone().date()
        record, series = draft.record, series_of(request.series)
        # A record whose ids have no letters has one series, whatever it is called.
        has_no_letters = record.entries and all(entry.id[0].isdigit() for entry in record.entries)
        self._series = ADR if has_no_letters else series
        self._neighbours = latest_first(record, self._series)
        model = next(iter(self._neighbours or reversed(record.entries)), None)
        self._is_a_file = model.form == "file" if model else record.origins[-1] not in draft.snapshot.tree.files
        if self._is_a_file and not self._neighbours and (record.entries or series != ADR):
            hint = f"name one of its series: {listed(sorted(record.entry_series)) or ADR}"
            raise Refusal(f"this folder has a file for each entry, and none of the series {series}", hint)
        self.id, self.remarks = "", list[str]()
        if not (self._neighbours and self._neighbours[0].key.dated):
            self.id, self.remarks = _next_id(draft.session, record, ADR if has_no_letters else request.series)
        elif is_stamped(self._neighbours[0]):
            self.id = next_stamp(record, self._neighbours[0], self._day)
        given = [
            (name, value if folded(name) == "status" else literal.unrelating(value)) for name, value in request.fields
        ]
        self.fields = with_the_usual(given, self._neighbours, self._day)
        if self._is_a_file and not model:
            self.id = "0001"
            self.fields = list({"Date": self._day.isoformat(), "Status": "Accepted", **dict(given)}.items())
        if older and not self._is_a_file and not (model and model.form == "row"):
            path = model.place.path if model else record.entry_files[-1]
            names = ", ".join(reference(one, path) for one in older)
            self.fields = [*self.fields, (request.relation.capitalize(), names)]
        title = literal.literal(request.title)
        self._title = f'"{title}"' if says_retracted(literal.one_line(request.title)) else literal.unrelating(title)

    def files(self, body: str) -> dict[str, bytes]:
        record, draft = self._record, self._draft
        if not self._is_a_file:
            indexed = _indexed_only(self._neighbours)
            fields = [(name, value) for name, value in self.fields if folded(name) not in indexed]
            return draft.edited(
                draft.snapshot, [Style(record, self._series).entry(self.id, self._title, fields, body, self._day)]
            )
        model = next(iter(self._neighbours), None)
        path = file_name(model, draft.snapshot.tree.resolve(record.origins[-1]) or "", self.id, self._title, self._day)
        if os.path.lexists(draft.session.repository.root / path):
            raise Refusal(f"{path} is there already, so nothing was written", "give the entry another title")
        text = NewFile(record, self._neighbours).text(self.id, self._title, self.fields, body, self._day)
        return {path: text.encode().replace(b"\n", line_end((model and draft.read(model.place.path)) or b""))}


def _indexed_only(neighbours: Sequence[Entry]) -> set[str]:
    """The fields that this record keeps in its Index table alone."""
    model = next(iter(neighbours), None)
    if not model or not model.indexed:
        return set()
    return {cell.name for cell in model.indexed} - {field.name for entry in neighbours for field in entry.fields}


def _next_id(session: Session, record: Record, name: str) -> tuple[str, list[str]]:
    """Above every entry here, on the default branch and on this branch's upstream, as last fetched."""
    series, repository = series_of(name), session.repository
    if series in record.highest and series not in record.entry_series:
        raise Refusal(
            f"{series} is a series of table rows, not of entries", "add the row by hand, or name another series"
        )
    known = [(entry, "") for entry in record.entries if entry.key.series == series and entry.key.numbered]
    branches = {f"{remote}/{branch.name}": branch.commit for remote, branch in repository.default_branches.items()}
    for branch, commit in {**branches, "this branch's upstream": repository.commit("@{upstream}")}.items():
        with suppress(Refusal):
            entries = session.at(commit).outline.entries if commit else ()
            known += ((entry, branch) for entry in entries if entry.key.series == series and entry.key.numbered)
    if not known:
        hyphen = "-" * name.endswith("-")
        return f"{series}{hyphen}1", [f"this starts the series {series}"] if record.entries else []
    last, branch = max(known, key=lambda pair: pair[0].key.number)
    return spelled_like(last.id, last.key.number + 1), [f"{last.id} is on {branch}, and not here yet"] if branch else []
