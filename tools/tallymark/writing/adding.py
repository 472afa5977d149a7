"""A new entry: its number, its text, and all that goes with it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from tallymark.facts.session import Session
from tallymark.mending import literal
from tallymark.model import limits
from tallymark.model.findings import Edit, Refusal
from tallymark.model.ids import ID, key_of, series_of, spelled_like
from tallymark.model.record import Entry, Record, Relation
from tallymark.reading.entries import says_retracted
from tallymark.reading.inlines import folded
from tallymark.reading.relations import is_relation
from tallymark.reading.selection import LEDGER
from tallymark.writing.draft import Draft
from tallymark.writing.index import index_lines
from tallymark.writing.relating import relate
from tallymark.writing.style import Style

# Lines that a `grep` or git would take for structure, also inside a code block.
_QUOTES_A_RECORD = re.compile(
    rf"(?m)^(?:#+ ?{ID}|[<=>]{{7}} )|^\W{{0,9}}(?i:amend|supersed|retract)[\w :*]{{1,12}}{ID}"
)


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


def add_entry(draft: Draft, request: Request) -> tuple[str, list[str]]:
    """Its id, and what its author should know."""
    draft.require_whole()
    older = list(dict.fromkeys(draft.record.holder(id).id for id in request.older))
    if not draft.record.entry_files:
        if draft.record.config.entries:
            raise Refusal("the folder of entries has no file to write in", "create a Markdown file there")
        draft.put({LEDGER: b"# Ledger\n"})
    id, remarks = _next_id(draft.session, draft.record, request.series)
    style = Style(draft.record, series_of(request.series))
    fields = [*request.fields, *([(request.relation.capitalize(), ", ".join(older))] if older else [])]
    title = literal.literal(request.title)
    heading = style.heading(id, f'"{title}"' if says_retracted(literal.one_line(request.title)) else title)
    for body in _bodies(request.body):
        edit = style.insertion(style.text(heading, fields, body))
        if entry := _as_meant(draft, edit, style.insertion(style.text(heading, fields, "")), id):
            break
    else:
        raise Refusal(f"{style.path} would not read this as one entry, so nothing was written", "write it by hand")
    if body.startswith(" ```"):
        remarks.append("the body has what the record would take for its own structure, so it is in a code block")
    draft.edit([edit])
    draft.edit(index_lines(draft.record, entry, {folded(name): value for name, value in fields}))
    for one in older:
        relate(draft, id, request.relation, one, request.title if request.because is None else request.because)
    return id, remarks


def _bodies(typed: str) -> Iterator[str]:
    body = re.sub(r"\A\s*\n", "", literal.printable(typed)).rstrip()
    if not _QUOTES_A_RECORD.search(body):
        yield literal.prose(body)
    yield literal.quoted(body)


def _as_meant(draft: Draft, edit: Edit, bare: Edit, id: str) -> Entry | None:
    """The entry, if the record gains just that one, and its body adds nothing but words."""
    record = draft.trial([edit])
    entry = record.defined.get(key_of(id))
    if not isinstance(entry, Entry) or len(record.entries) != len(draft.record.entries) + 1 or record.damage:
        return None
    return (
        entry if edit == bare or _structure(record, edit.path) == _structure(draft.trial([bare]), edit.path) else None
    )


def _structure(record: Record, path: str) -> list[int]:
    document = record.documents[path]
    stated = [end for end in record.relation_ends if end.standing == "stated"]
    fields = [field for entry in record.entries for field in entry.fields]
    return list(map(len, (document.headings, document.comments, record.listings, record.problems, stated, fields)))


def _next_id(session: Session, record: Record, name: str) -> tuple[str, list[str]]:
    """Above every entry here, on the default branch and on this branch's upstream, as last fetched."""
    series, repository = series_of(name), session.repository
    if series in record.highest and series not in record.entry_series:
        raise Refusal(
            f"{series} is a series of table rows, not of entries", "add the row by hand, or name another series"
        )
    known = [(entry, "") for entry in record.entries if entry.key.series == series]
    branches = {f"{remote}/{branch.name}": branch.commit for remote, branch in repository.default_branches.items()}
    for branch, commit in {**branches, "this branch's upstream": repository.commit("@{upstream}")}.items():
        with suppress(Refusal):
            entries = session.at(commit).outline.entries if commit else ()
            known += ((entry, branch) for entry in entries if entry.key.series == series)
    if not known:
        hyphen = "-" * name.endswith("-")
        return f"{series}{hyphen}1", [f"this starts the series {series}"] if record.entries else []
    last, branch = max(known, key=lambda pair: pair[0].key.number)
    return spelled_like(last.id, last.key.number + 1), [f"{last.id} is on {branch}, and not here yet"] if branch else []
