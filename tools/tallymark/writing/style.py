"""How a record writes its entries, as seen in the neighbours of a new one."""

import json
import re
from collections.abc import Sequence
from itertools import pairwise

from tallymark.mending.ends import FieldStyle
from tallymark.mending.literal import inline, one_line
from tallymark.model.findings import Edit
from tallymark.model.record import Entry, Record
from tallymark.reading.inlines import folded

_MARK = re.compile(r"\.| ?:| [–—]| -+|[–—](?= )")
_RULE = re.compile(r" {0,3}([-*_])(?: *\1){2,} *")
_OWN_ANCHOR = re.compile(r"(?m)^<a (?:id|name)=[^>\n]*>(?:</a>)?\s*\Z")
_PLAIN_YAML = re.compile(r"\w[\w .,;()/-]*")


def content_end(record: Record, entry: Entry) -> int:
    """The end of the entry's last line that is not blank, a rule or the next entry's anchor."""
    lines = record.text_of(entry).split("\n")
    while (
        not lines[-1].strip() or _OWN_ANCHOR.match(lines[-1]) or (_RULE.fullmatch(lines[-1]) and not lines[-2].strip())
    ):
        lines.pop()
    return entry.span.start + len("\n".join(lines))


def is_newest_first(entries: Sequence[Entry]) -> bool:
    steps = [later.key < one.key for one, later in pairwise(entries) if one.key.series == later.key.series]
    return sum(steps) * 2 > len(steps)


class Style:
    """The model is the highest entry of the series, or the last of the record where the series is new."""

    def __init__(self, record: Record, series: str) -> None:
        own = [entry for entry in record.entries if entry.key.series == series]
        self._record = record
        last = next(reversed(record.entries), None)
        self.model = max(own, key=lambda entry: (not entry.key.letter, entry.key), default=last)
        self.path = self.model.place.path if self.model else record.entry_files[-1]
        self._document = record.documents[self.path]
        self._in_file = [entry for entry in record.entries if entry.place.path == self.path]
        self._neighbours = [entry for entry in self._in_file if entry.key.series == series or not own]

    def heading(self, id: str, title: str) -> str:
        marks = (_MARK.match(entry.heading.text.partition(entry.id)[2]) for entry in self._nearest)
        mark = next((match[0] for match in marks if match), ".")
        return f"{'#' * (self.model.heading.level if self.model else 3)} {id}{mark} {title}"

    @property
    def _nearest(self) -> list[Entry]:
        return sorted(self._neighbours, key=lambda entry: entry.key, reverse=True)

    def text(self, heading: str, fields: Sequence[tuple[str, str]], body: str) -> str:
        """A blank line stands before the body, which would otherwise run on from the last field."""
        text = self._document.source.text
        full = (entry for entry in self._nearest if content_end(self._record, entry) > self._under(entry))
        gap = "\n\n" if (one := next(full, None)) and re.compile(r"\n *\n").match(text, self._under(one)) else "\n"
        parts = [part for part in (self._fields([(self._name(name), value) for name, value in fields]), body) if part]
        return gap.join([heading, "\n\n".join(parts)]) if parts else heading

    def _under(self, entry: Entry) -> int:
        return self._document.source.line_end(entry.heading.end)

    def _name(self, name: str) -> str:
        """As the record spells it."""
        for entry in reversed(self._record.entries):
            for field in entry.fields:
                if field.name == folded(name):
                    return self._record.documents[entry.place.path].source.text[slice(*field.label)].strip("\"'")
        return name

    def _fields(self, fields: Sequence[tuple[str, str]]) -> str:
        model = next((entry for entry in self._nearest if entry.fields), None)
        if model and model.fields[0].in_yaml and fields:
            is_lower = self._document.source.text[model.fields[0].label.start].islower()
            lines = (f"{_yaml(name.lower() if is_lower else name)}: {_yaml(value)}" for name, value in fields)
            return "\n".join(["```yaml", *lines, "```"])
        source = self._document.source
        starts = [source.line_start(field.label.start) for field in model.fields] if model else []
        style = (starts and FieldStyle.at(self._document, starts[-1])) or FieldStyle()
        joint = re.search(r"(?:  |\\)?\n\n?\Z", source.text[starts[-2] : starts[-1]]) if len(starts) > 1 else None
        return (joint[0] if joint else "\n").join(style.line(name, inline(value)) for name, value in fields)

    def insertion(self, text: str) -> Edit:
        """At the end of the model's section, or at its start in a record that has the newest first."""
        if not self.model:
            end = len(self._document.source.text.rstrip("\n"))
            return Edit(self.path, end, end, f"\n\n{text}" if end else f"{text}\n")
        gaps = (
            self._document.source.text[content_end(self._record, one) : later.span.start]
            for one, later in reversed(list(pairwise(self._in_file)))
            if one.span.end == later.span.start
        )
        gap = _OWN_ANCHOR.sub("", next(gaps, "\n\n"))
        section = [entry for entry in self._neighbours if entry.heading.parent == self.model.heading.parent]
        if is_newest_first(self._neighbours if len(self._neighbours) > 1 else self._in_file):
            start = section[0].span.start
            anchor = _OWN_ANCHOR.search(self._document.source.text, max(0, start - 400), start)
            return Edit(self.path, at := anchor.start() if anchor else start, at, text + gap)
        last = section[-1]
        for entry in self._in_file:  # One such as `#### E1b` stands under its `### E1`.
            if entry.span.start == last.span.end and entry.heading.level > self.model.heading.level:
                last = entry
        end = content_end(self._record, last)
        return Edit(self.path, end, end, gap + text)


def _yaml(text: str) -> str:
    line = one_line(text)
    return line if _PLAIN_YAML.fullmatch(line) else json.dumps(line, ensure_ascii=False)
