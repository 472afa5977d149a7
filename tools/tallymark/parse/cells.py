"""One row's cells to a claim, an invariant, a pin, a seal or a citation row."""

import posixpath
import re
from collections.abc import Mapping
from urllib.parse import unquote

from tallymark.model.document import Cell, TableRow
from tallymark.model.errors import CheckError
from tallymark.model.ids import parse_id
from tallymark.model.rows import (
    CitationRow,
    Claim,
    Invariant,
    LocatedText,
    Pin,
    PredictionRow,
    Prerequisite,
    RowCommand,
    Seal,
    Verdict,
    WitnessCommand,
)
from tallymark.parse import inlines
from tallymark.parse.commands import read_command
from tallymark.parse.inlines import render_one_line
from tallymark.parse.tables import ClassifiedTable
from tallymark.syntax.verdicts import VERDICT_FIELDS
from tallymark.util.regexes import lazy_regex

_NOTHING = ("-", "--", "–", "—", "n/a", "none")
_STEP = lazy_regex(r"(\*\*|`|)(?P<step>[-+][1-9][0-9]{0,5}) ?:\1 *")
_NEEDS = ("file", "tool", "env")


class RowReader:
    def __init__(self, known: ClassifiedTable, row: TableRow) -> None:
        self._source, self.row = known.document.source, row
        self.cells: Mapping[str, Cell] = known.get_cells_by_column(row)
        self.id = self.read_cell("id").text

    def _raw(self, column: str) -> str:
        return self.cells[column].raw.replace("\\|", "|") if column in self.cells else ""

    def read_cell(self, column: str, text: str | None = None) -> LocatedText:
        """The cell as GitHub shows it. A dash stands for nothing."""
        text = render_one_line(self._raw(column)) if text is None else text
        start = self.cells[column].start if column in self.cells else self.row.span.start
        return LocatedText("" if text.lower() in _NOTHING else text, self._source.to_place(start))

    def _verbatim(self, column: str, skipping: int = 0) -> LocatedText:
        """The cell as it was typed, or the code span that it consists of."""
        raw = re.sub(r"(?<=`) *<!--[^>`]*-->$", "", self._raw(column)[skipping:])
        found = inlines.find_inlines(raw, {}) if "`" in raw else []
        code = [inline for inline in found if inline.token["type"] == "codespan"]
        if not code and not raw.startswith("`"):
            return self.read_cell(column, raw)
        if len(code) != 1 or (raw[: code[0].start] + raw[code[0].end :]).strip("*_"):
            hint = "put all of it between one pair of backticks, and any remark in a column of its own"
            message = f"the {column.upper().replace(' ', '-')} cell is only partly in backticks, so it is not run"
            raise CheckError(message, hint, self.read_cell(column).place)
        return self.read_cell(column, code[0].token["raw"].strip())

    def _address(self, column: str) -> LocatedText:
        """A path, a name or a URL: the target, where a WHERE cell is a link."""
        raw = self._raw(column)
        for inline in inlines.find_inlines(raw, {}):
            if inline.token["type"] == "link" and column == "where" and not render_one_line(raw).startswith("git:"):
                url = inline.token["attrs"]["url"]
                return self.read_cell(column, url if "://" in url else unquote(url.partition("#")[0]))
        return self.read_cell(column, None if re.match(r"[*`\[<]", raw) else raw)

    def require_value(self, stated: LocatedText, column: str) -> LocatedText:
        if not stated.text:
            message = f"this row's {column.upper()} is empty, so it is not checked"
            raise CheckError(message, "fill it in, or delete the row", stated.place)
        return stated

    def _command(self) -> RowCommand:
        return read_command(*self.require_value(self._verbatim("command"), "command"))

    def _needs(self) -> tuple[Prerequisite, ...]:
        text, place = self.read_cell("needs", re.sub("`|<br ?/?>", " ", self._raw("needs")).strip())
        needs = []
        for item in filter(None, re.split(rf" *[,;] *| +(?:and +)?(?=(?:{'|'.join(_NEEDS)}):)", text)):
            kind, _, name = (part.strip() for part in item.partition(":"))
            if kind.lower() not in _NEEDS or not name or (kind.lower() != "file" and " " in name):
                hint = "write file:PATH, tool:NAME or env:NAME, with commas between them"
                raise CheckError(f"`{item}` is no need that tallymark knows, so this row is not run", hint, place)
            needs.append(Prerequisite(kind.lower(), name))
        return tuple(needs)

    def read_verdicts(self) -> list[Verdict]:
        said = [(one,) if (one := self.read_cell(name)).text else () for name in VERDICT_FIELDS]
        evidence = tuple(self.cells[name].span for name in ("source", "evidence") if name in self.cells)
        warrant = Verdict(self.id, parse_id(self.id), self.read_cell("id").place, said[0], said[1], said[2], evidence)
        return [warrant] if any(said) else []

    def read_forecasts(self, known: ClassifiedTable) -> list[PredictionRow]:
        columns = known.columns
        predicts, scores = "prediction" in columns and "refuted if" in columns, "outcome" in columns
        if not (predicts or (scores and self.id)):
            return []
        prediction, refuted_if = (self.read_cell(name) if predicts else None for name in ("prediction", "refuted if"))
        outcome = self.read_cell("outcome") if scores else None
        table = self._source.to_place(known.table.span.start)
        return [PredictionRow(self.id, self.read_cell("id").place, prediction, refuted_if, outcome, table)]

    def _witness(self) -> WitnessCommand | CheckError | None:
        """`check` does not run it, so a cell that cannot be read is no fault of the row."""
        outside = _STEP.match(self._raw("witness"))
        try:
            text, place = self._verbatim("witness", outside.end() if outside else 0)
        except CheckError as refusal:
            return refusal
        inside = _STEP.match(text)
        step = int(found["step"]) if (found := outside or inside) else None
        return WitnessCommand(text[inside.end() if inside else 0 :], place, step) if text or step else None

    def read_seal(self) -> Seal:
        digest, place = self.require_value(self.read_cell("sha256"), "sha256")
        if not re.fullmatch("[0-9a-f]{64}", digest := digest.lower().removeprefix("sha256:")):
            hint = "put back all of its 64 digits; for a new row, delete it and run `tallymark seal FILE#anchor`"
            raise CheckError("this SHA256 is no whole digest, so the section is not checked", hint, place)
        section, until = self.require_value(self._section("section"), "section"), self._section("until")
        anchor = until._replace(text=until.text.rpartition("#")[2].lower())
        return Seal(self.id, parse_id(self.id), section, anchor, LocatedText(digest, place))

    def _section(self, column: str) -> LocatedText:
        """A link is followed from its own file, and a path is from the root."""
        raw, path = self._raw(column), self._source.path
        links = [one.token["attrs"]["url"] for one in inlines.find_inlines(raw, {}) if one.token["type"] == "link"]
        text = unquote(links[0]) if links else self._address(column).text
        if text.startswith("#"):
            text = path + text
        elif links:
            text = posixpath.join(posixpath.dirname(path), text)
        return self.read_cell(column, text)

    def read_claim(self) -> Claim:
        written, second = self._raw("value"), self._verbatim("cross check")
        value, place = inlines.render_text(written).strip(), self.read_cell("value").place
        cross_check = read_command(*second) if second.text else None
        command, needs, at = self._command(), self._needs(), self.read_cell("at").text
        return Claim(
            self.id, parse_id(self.id), place, value, written, command, cross_check, needs, at, self._witness()
        )

    def read_invariant(self) -> Invariant:
        command, (expect, place) = self._command(), self.read_cell("expect")
        if not re.fullmatch("[0-9]{1,3}", expect) or int(expect) > 255:
            hint = "write the exit code that the command must end with, such as 0; a printed value belongs in DERIVED"
            raise CheckError(f"the EXPECT `{expect}` is no exit code, so this row is not run", hint, place)
        return Invariant(self.id, int(expect), command, self._needs(), self._witness())

    def read_pin(self) -> Pin:
        return Pin(
            self.id,
            parse_id(self.id),
            source=self.read_cell("source").text,
            version=self.require_value(self.read_cell("version"), "version"),
            where=self.require_value(self._address("where"), "where"),
            match=self._verbatim("match"),
            commit=self.read_cell("commit"),
            sha256=self.read_cell("sha256"),
            read_date=self.read_cell("read"),
        )

    def read_citation_row(self) -> CitationRow:
        hash, place = self.require_value(self.read_cell("hash"), "hash")
        if not re.fullmatch("[0-9a-fA-F]{4,64}", hash):
            raise CheckError(f"`{hash}` is no commit hash", "give one hash in each row, with 7 digits or more", place)
        subjects = (self.read_cell("subject").text, self._raw("subject")) if self.read_cell("subject").text else ()
        repository = self.require_value(self._address("repository"), "repository")
        return CitationRow(hash.lower(), place, repository, self.read_cell("cited in"), subjects)
