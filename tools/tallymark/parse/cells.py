"""Read the cells of one table row as a claim, an invariant, a pin, a seal, a prediction or a citation."""

import posixpath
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
from tallymark.parse.commands import read_command
from tallymark.parse.inlines import find_inlines, render_one_line, render_text
from tallymark.parse.tables import ClassifiedTable
from tallymark.syntax.verdicts import VERDICT_FIELDS
from tallymark.util.globs import join_to_folder
from tallymark.util.regexes import lazy_regex

_EMPTY_CELL_SPELLINGS = ("-", "--", "–", "—", "n/a", "none")
_PREREQUISITE_KINDS = ("file", "tool", "env")
_MARKUP_OPENINGS = ("*", "`", "[", "<")
_MAX_EXIT_CODE = 255

# Matches the ` <!-- why -->` at the end of "`make` <!-- why -->".
_COMMENT_AFTER_CODE = lazy_regex(r"(?<=`) *<!--[^>`]*-->$")
# Matches a backtick, `<br>` or `<br />`.
_BACKTICK_OR_BREAK = lazy_regex("`|<br ?/?>")
# Matches the `, ` and the ` and ` in `file:a b.txt, tool:jq and env:CI`.
_PREREQUISITE_SEPARATOR = lazy_regex(rf" *[,;] *| +(?:and +)?(?=(?:{'|'.join(_PREREQUISITE_KINDS)}):)")
# Matches `+1: ` or `**-2:** `, which says by how much a witness must move the row's value.
_WITNESS_STEP = lazy_regex(r"(\*\*|`|)(?P<step>[-+][1-9][0-9]{0,5}) ?:\1 *")
# Matches `0` or `127`.
_EXIT_CODE = lazy_regex("[0-9]{1,3}")
# Matches 64 digits such as `9f86d081...`.
_SHA256_DIGEST = lazy_regex("[0-9a-f]{64}")
# Matches `3b3c701`.
_COMMIT_HASH = lazy_regex("[0-9a-fA-F]{4,64}")


class RowReader:
    """Reads the cells of one row. Its methods raise CheckError for a cell that keeps the row from being checked.

    `folder` is that of the row's package. The row's commands and paths start there.
    """

    def __init__(self, table: ClassifiedTable, row: TableRow, folder: str = "") -> None:
        self._table = table
        self._source = table.document.source
        self.row = row
        self.cells: Mapping[str, Cell] = table.get_cells_by_column(row)
        self._folder = folder
        self.id = self.read_cell("id").text
        self.key = parse_id(self.id)._replace(folder=folder)

    def read_cell(self, column: str) -> LocatedText:
        """Return a cell's text as GitHub shows it. It is empty if the cell is absent, or holds a dash or `n/a`."""
        return self._locate_text(column, render_one_line(self._get_markdown(column)))

    def require_value(self, cell: LocatedText, column: str) -> LocatedText:
        """Return the cell, or raise CheckError if it is empty."""
        if not cell.text:
            message = f"this row's {column.upper()} is empty, so it is not checked"
            raise CheckError(message, "fill it in, or delete the row", cell.place)
        return cell

    def read_claim(self) -> Claim:
        """Read a row of a DERIVED table."""
        written_value = self._get_markdown("value")
        cross_check = self._read_verbatim("cross check")
        return Claim(
            id=self.id,
            key=self.key,
            place=self.read_cell("value").place,
            value=render_text(written_value).strip(),
            written_value=written_value,
            cross_check=self._classify_command(cross_check) if cross_check.text else None,
            command=self._read_command(),
            prerequisites=self._read_prerequisites(),
            revision=self.read_cell("at").text,
            witness=self._read_witness(),
        )

    def read_invariant(self) -> Invariant:
        """Read a row of an INVARIANTS table."""
        command = self._read_command()
        expect = self.read_cell("expect")
        if not _EXIT_CODE.fullmatch(expect.text) or int(expect.text) > _MAX_EXIT_CODE:
            hint = "write the exit code that the command must end with, such as 0; a printed value belongs in DERIVED"
            raise CheckError(f"the EXPECT `{expect.text}` is no exit code, so this row is not run", hint, expect.place)
        return Invariant(
            id=self.id,
            key=self.key,
            expected_exit_code=int(expect.text),
            command=command,
            prerequisites=self._read_prerequisites(),
            witness=self._read_witness(),
        )

    def read_pin(self) -> Pin:
        """Read a row of a PINS table."""
        where = self.require_value(self._read_address("where"), "where")
        return Pin(
            id=self.id,
            key=self.key,
            source=self.read_cell("source").text,
            version=self.require_value(self.read_cell("version"), "version"),
            where=where._replace(text=self._resolve_path(where.text)),
            match=self._read_verbatim("match"),
            commit=self.read_cell("commit"),
            sha256=self.read_cell("sha256"),
            read_date=self.read_cell("read"),
        )

    def read_seal(self) -> Seal:
        """Read a row of a SEALED table."""
        sha256 = self.require_value(self.read_cell("sha256"), "sha256")
        digest = sha256.text.lower().removeprefix("sha256:")
        if not _SHA256_DIGEST.fullmatch(digest):
            hint = "put back all of its 64 digits; for a new row, delete it and run `tallymark seal FILE#anchor`"
            raise CheckError("this SHA256 is no whole digest, so the section is not checked", hint, sha256.place)
        section = self.require_value(self._read_section("section"), "section")
        until = self._read_section("until")
        _, _, until_anchor = until.text.rpartition("#")
        return Seal(
            id=self.id,
            key=self.key,
            section=section,
            until=LocatedText(until_anchor.lower(), until.place),
            sha256=LocatedText(digest, sha256.place),
        )

    def read_citation_row(self) -> CitationRow:
        """Read a row of a Citations table."""
        commit = self.require_value(self.read_cell("hash"), "hash")
        if not _COMMIT_HASH.fullmatch(commit.text):
            hint = "give one hash in each row, with 7 digits or more"
            raise CheckError(f"`{commit.text}` is no commit hash", hint, commit.place)
        subject = self.read_cell("subject").text
        return CitationRow(
            hash=commit.text.lower(),
            place=commit.place,
            repository=self.require_value(self._read_address("repository"), "repository"),
            cited_in=self.read_cell("cited in"),
            subjects=(subject, self._get_markdown("subject")) if subject else (),
        )

    def read_verdict(self) -> Verdict | None:
        """Return the verdict of an ASSERTED row, or None if its STATUS, BASIS and EXPIRES are all empty."""
        status, basis, expiry = map(self.read_cell, VERDICT_FIELDS)
        if not (status.text or basis.text or expiry.text):
            return None
        return Verdict(
            id=self.id,
            key=self.key,
            place=self.read_cell("id").place,
            statuses=(status,) if status.text else (),
            bases=(basis,) if basis.text else (),
            expiries=(expiry,) if expiry.text else (),
            evidence_spans=tuple(self.cells[name].span for name in ("source", "evidence") if name in self.cells),
        )

    def read_forecast(self) -> PredictionRow | None:
        """Return the prediction that the row makes, or the outcome that it gives for an id, or None if neither."""
        columns = self._table.columns
        has_prediction = "prediction" in columns and "refuted if" in columns
        has_outcome = "outcome" in columns
        if not (has_prediction or (has_outcome and self.id)):
            return None
        return PredictionRow(
            id=self.id,
            place=self.read_cell("id").place,
            prediction=self.read_cell("prediction") if has_prediction else None,
            refuted_if=self.read_cell("refuted if") if has_prediction else None,
            outcome=self.read_cell("outcome") if has_outcome else None,
            table_place=self._source.to_place(self._table.table.span.start),
        )

    def _get_markdown(self, column: str) -> str:
        """Return a cell as it was typed, but with its pipes unescaped. An absent cell is empty."""
        return self.cells[column].raw.replace("\\|", "|") if column in self.cells else ""

    def _locate_text(self, column: str, text: str) -> LocatedText:
        """Pair a text with the place of its cell, or of the row if the cell is absent. A dash becomes empty."""
        start = self.cells[column].start if column in self.cells else self.row.span.start
        if text.lower() in _EMPTY_CELL_SPELLINGS:
            text = ""
        return LocatedText(text, self._source.to_place(start))

    def _read_verbatim(self, column: str, start: int = 0) -> LocatedText:
        """Return a cell as it was typed, from `start` on. If that is one code span, return the code in it."""
        markdown = _COMMENT_AFTER_CODE.sub("", self._get_markdown(column)[start:])
        elements = find_inlines(markdown, {}) if "`" in markdown else []
        code_spans = [element for element in elements if element.token["type"] == "codespan"]
        if not code_spans and not markdown.startswith("`"):
            return self._locate_text(column, markdown)
        if len(code_spans) == 1:
            code = code_spans[0]
            text_outside = markdown[: code.start] + markdown[code.end :]
            if not text_outside.strip("*_"):
                return self._locate_text(column, code.token["raw"].strip())
        message = f"the {column.upper().replace(' ', '-')} cell is only partly in backticks, so it is not run"
        hint = "put all of it between one pair of backticks, and any remark in a column of its own"
        raise CheckError(message, hint, self.read_cell(column).place)

    def _read_address(self, column: str) -> LocatedText:
        """Return the path, name or URL in a cell. For a WHERE cell with a link, that is the link's target."""
        markdown = self._get_markdown(column)
        target = _find_first_link_target(markdown) if column == "where" else None
        if target is not None and not render_one_line(markdown).startswith("git:"):
            if "://" not in target:
                target = unquote(target.partition("#")[0])
            return self._locate_text(column, target)
        if markdown.startswith(_MARKUP_OPENINGS):
            return self.read_cell(column)
        return self._locate_text(column, markdown)  # Rendering would spoil a path such as `a/__init__.py`.

    def _read_section(self, column: str) -> LocatedText:
        """Return a cell as FILE#anchor from the root. A link is relative to the row's file, and a plain path is not."""
        path = self._source.path
        target = _find_first_link_target(self._get_markdown(column))
        section = self._read_address(column).text if target is None else unquote(target)
        if section.startswith("#"):
            section = path + section
        elif target is not None:
            section = posixpath.join(posixpath.dirname(path), section)
        elif column == "section" and section:
            section = self._resolve_path(section)
        return self._locate_text(column, section)

    def _read_command(self) -> RowCommand:
        return self._classify_command(self.require_value(self._read_verbatim("command"), "command"))

    def _classify_command(self, cell: LocatedText) -> RowCommand:
        return read_command(cell.text, cell.place)._replace(folder=self._folder)

    def _resolve_path(self, path: str) -> str:
        """Return a path in one of the row's cells from the repository's root. A URL or `name:path` stays as it is."""
        return path if ":" in path else join_to_folder(self._folder, path)

    def _read_prerequisites(self) -> tuple[Prerequisite, ...]:
        cell = self._locate_text("needs", _BACKTICK_OR_BREAK.sub(" ", self._get_markdown("needs")).strip())
        prerequisites = []
        for item in filter(None, _PREREQUISITE_SEPARATOR.split(cell.text)):
            kind, _, name = item.partition(":")
            kind = kind.strip().lower()
            name = name.strip()
            if kind not in _PREREQUISITE_KINDS or not name or (kind != "file" and " " in name):
                hint = "write file:PATH, tool:NAME or env:NAME, with commas between them"
                raise CheckError(f"`{item}` is not a known kind of NEEDS, so this row is not run", hint, cell.place)
            is_relative_file = (
                kind != "env" and not name.startswith(("/", "~", "$")) and (kind == "file" or "/" in name)
            )
            prerequisites.append(Prerequisite(kind, self._resolve_path(name) if is_relative_file else name))
        return tuple(prerequisites)

    def _read_witness(self) -> WitnessCommand | CheckError | None:
        """Read the WITNESS cell, whose step may come before the backticks or inside them.

        `check` does not run the witness, so an error is returned instead of raised, and the row is still checked.
        """
        outer_step = _WITNESS_STEP.match(self._get_markdown("witness"))
        try:
            cell = self._read_verbatim("witness", start=outer_step.end() if outer_step else 0)
        except CheckError as error:
            return error
        inner_step = _WITNESS_STEP.match(cell.text)
        command = cell.text[inner_step.end() :] if inner_step else cell.text
        if step := outer_step or inner_step:
            return WitnessCommand(command, cell.place, step=int(step["step"]))
        return WitnessCommand(command, cell.place) if command else None


def _find_first_link_target(markdown: str) -> str | None:
    links = (element.token for element in find_inlines(markdown, {}) if element.token["type"] == "link")
    return next((link["attrs"]["url"] for link in links), None)
