"""One row's cells to a claim, an invariant, a pin, a seal or a citation row."""

import posixpath
import re
from collections.abc import Mapping
from urllib.parse import unquote

from tallymark.model.document import Cell, TableRow
from tallymark.model.errors import Refusal
from tallymark.model.ids import key_of
from tallymark.model.rows import (
    CitationRow,
    Claim,
    Command,
    Forecast,
    Invariant,
    Need,
    Pin,
    Seal,
    Stated,
    Warrant,
    Witness,
)
from tallymark.parse import inlines
from tallymark.parse.commands import read_command
from tallymark.parse.inlines import plain
from tallymark.parse.tables import Known
from tallymark.syntax.verdicts import SAYS
from tallymark.util.regexes import regex

_NOTHING = ("-", "--", "–", "—", "n/a", "none")
_STEP = regex(r"(\*\*|`|)(?P<step>[-+][1-9][0-9]{0,5}) ?:\1 *")
_NEEDS = ("file", "tool", "env")


class RowReader:
    def __init__(self, known: Known, row: TableRow) -> None:
        self._source, self.row = known.document.source, row
        self.cells: Mapping[str, Cell] = known.cells(row)
        self.id = self.stated("id").text

    def _raw(self, column: str) -> str:
        return self.cells[column].raw.replace("\\|", "|") if column in self.cells else ""

    def stated(self, column: str, text: str | None = None) -> Stated:
        """The cell as GitHub shows it. A dash stands for nothing."""
        text = plain(self._raw(column)) if text is None else text
        start = self.cells[column].start if column in self.cells else self.row.span.start
        return Stated("" if text.lower() in _NOTHING else text, self._source.place(start))

    def _verbatim(self, column: str, skipping: int = 0) -> Stated:
        """The cell as it was typed, or the code span that it consists of."""
        raw = re.sub(r"(?<=`) *<!--[^>`]*-->$", "", self._raw(column)[skipping:])
        found = inlines.locate(raw, {}) if "`" in raw else []
        code = [inline for inline in found if inline.token["type"] == "codespan"]
        if not code and not raw.startswith("`"):
            return self.stated(column, raw)
        if len(code) != 1 or (raw[: code[0].start] + raw[code[0].end :]).strip("*_"):
            hint = "put all of it between one pair of backticks, and any remark in a column of its own"
            message = f"the {column.upper().replace(' ', '-')} cell is only partly in backticks, so it is not run"
            raise Refusal(message, hint, self.stated(column).place)
        return self.stated(column, code[0].token["raw"].strip())

    def _address(self, column: str) -> Stated:
        """A path, a name or a URL: the target, where a WHERE cell is a link."""
        raw = self._raw(column)
        for inline in inlines.locate(raw, {}):
            if inline.token["type"] == "link" and column == "where" and not plain(raw).startswith("git:"):
                url = inline.token["attrs"]["url"]
                return self.stated(column, url if "://" in url else unquote(url.partition("#")[0]))
        return self.stated(column, None if re.match(r"[*`\[<]", raw) else raw)

    def required(self, stated: Stated, column: str) -> Stated:
        if not stated.text:
            message = f"this row's {column.upper()} is empty, so it is not checked"
            raise Refusal(message, "fill it in, or delete the row", stated.place)
        return stated

    def _command(self) -> Command:
        return read_command(*self.required(self._verbatim("command"), "command"))

    def _needs(self) -> tuple[Need, ...]:
        text, place = self.stated("needs", re.sub("`|<br ?/?>", " ", self._raw("needs")).strip())
        needs = []
        for item in filter(None, re.split(rf" *[,;] *| +(?:and +)?(?=(?:{'|'.join(_NEEDS)}):)", text)):
            kind, _, name = (part.strip() for part in item.partition(":"))
            if kind.lower() not in _NEEDS or not name or (kind.lower() != "file" and " " in name):
                hint = "write file:PATH, tool:NAME or env:NAME, with commas between them"
                raise Refusal(f"`{item}` is no need that tallymark knows, so this row is not run", hint, place)
            needs.append(Need(kind.lower(), name))
        return tuple(needs)

    def warrants(self) -> list[Warrant]:
        said = [(one,) if (one := self.stated(name)).text else () for name in SAYS]
        evidence = tuple(self.cells[name].span for name in ("source", "evidence") if name in self.cells)
        warrant = Warrant(self.id, key_of(self.id), self.stated("id").place, said[0], said[1], said[2], evidence)
        return [warrant] if any(said) else []

    def forecasts(self, known: Known) -> list[Forecast]:
        columns = known.columns
        predicts, scores = "prediction" in columns and "refuted if" in columns, "outcome" in columns
        if not (predicts or (scores and self.id)):
            return []
        prediction, refuted_if = (self.stated(name) if predicts else None for name in ("prediction", "refuted if"))
        outcome = self.stated("outcome") if scores else None
        table = self._source.place(known.table.span.start)
        return [Forecast(self.id, self.stated("id").place, prediction, refuted_if, outcome, table)]

    def _witness(self) -> Witness | Refusal | None:
        """`check` does not run it, so a cell that cannot be read is no fault of the row."""
        outside = _STEP.match(self._raw("witness"))
        try:
            text, place = self._verbatim("witness", outside.end() if outside else 0)
        except Refusal as refusal:
            return refusal
        inside = _STEP.match(text)
        step = int(found["step"]) if (found := outside or inside) else None
        return Witness(text[inside.end() if inside else 0 :], place, step) if text or step else None

    def seal(self) -> Seal:
        digest, place = self.required(self.stated("sha256"), "sha256")
        if not re.fullmatch("[0-9a-f]{64}", digest := digest.lower().removeprefix("sha256:")):
            hint = "put back all of its 64 digits; for a new row, delete it and run `tallymark seal FILE#anchor`"
            raise Refusal("this SHA256 is no whole digest, so the section is not checked", hint, place)
        section, until = self.required(self._section("section"), "section"), self._section("until")
        anchor = until._replace(text=until.text.rpartition("#")[2].lower())
        return Seal(self.id, key_of(self.id), section, anchor, Stated(digest, place))

    def _section(self, column: str) -> Stated:
        """A link is followed from its own file, and a path is from the root."""
        raw, path = self._raw(column), self._source.path
        links = [one.token["attrs"]["url"] for one in inlines.locate(raw, {}) if one.token["type"] == "link"]
        text = unquote(links[0]) if links else self._address(column).text
        if text.startswith("#"):
            text = path + text
        elif links:
            text = posixpath.join(posixpath.dirname(path), text)
        return self.stated(column, text)

    def claim(self) -> Claim:
        written, second = self._raw("value"), self._verbatim("cross check")
        value, place = inlines.rendered(written).strip(), self.stated("value").place
        cross_check = read_command(*second) if second.text else None
        command, needs, at = self._command(), self._needs(), self.stated("at").text
        return Claim(self.id, key_of(self.id), place, value, written, command, cross_check, needs, at, self._witness())

    def invariant(self) -> Invariant:
        command, (expect, place) = self._command(), self.stated("expect")
        if not re.fullmatch("[0-9]{1,3}", expect) or int(expect) > 255:
            hint = "write the exit code that the command must end with, such as 0; a printed value belongs in DERIVED"
            raise Refusal(f"the EXPECT `{expect}` is no exit code, so this row is not run", hint, place)
        return Invariant(self.id, int(expect), command, self._needs(), self._witness())

    def pin(self) -> Pin:
        return Pin(
            self.id,
            key_of(self.id),
            source=self.stated("source").text,
            version=self.required(self.stated("version"), "version"),
            where=self.required(self._address("where"), "where"),
            match=self._verbatim("match"),
            commit=self.stated("commit"),
            sha256=self.stated("sha256"),
            read=self.stated("read"),
        )

    def citation_row(self) -> CitationRow:
        hash, place = self.required(self.stated("hash"), "hash")
        if not re.fullmatch("[0-9a-fA-F]{4,64}", hash):
            raise Refusal(f"`{hash}` is no commit hash", "give one hash in each row, with 7 digits or more", place)
        subjects = (self.stated("subject").text, self._raw("subject")) if self.stated("subject").text else ()
        repository = self.required(self._address("repository"), "repository")
        return CitationRow(hash.lower(), place, repository, self.stated("cited in"), subjects)
