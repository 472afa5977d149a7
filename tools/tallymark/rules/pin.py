"""`pin`: the file, the tag or the page still has the version that the record cites."""

import re
from collections.abc import Iterator, Mapping

from tallymark.model.errors import CheckError
from tallymark.model.facts import FactKind, Facts, PinLookup, VersionDeclaration
from tallymark.model.faults import FAULT_HOST_FILE, Fault, NoFault
from tallymark.model.findings import Finding, Place
from tallymark.model.record import Record
from tallymark.model.rows import Pin
from tallymark.model.rule_definitions import Check, Rule, never
from tallymark.rules.row_faults import build_row_fault
from tallymark.util.text import format_did_you_mean, format_list, shorten
from tallymark.util.values import has_date, has_version, is_same_version

_REREAD = "read what changed, then update VERSION and all that rests on it"


def check(record: Record, facts: Facts) -> Iterator[Finding]:
    for pin in record.pins:
        if pin.kind != "page":
            yield from _pin(pin, facts.pin_lookups[pin])


def check_pages(record: Record, facts: Facts) -> Iterator[Finding]:
    for pin in record.pins:
        if pin.kind == "page":
            yield from _pin(pin, facts.pin_lookups[pin])


def _moved(pin: Pin, message: str, actual: str | None, hint: str = _REREAD, related: tuple[Place, ...] = ()) -> Finding:
    about = f"{actual or 'nothing'} for {pin.version.text}"
    return Finding(
        rule="pin",
        status="fail",
        message=message,
        place=pin.version.place,
        id=pin.id,
        hint=hint,
        expected=pin.version.text,
        actual=actual,
        related=related,
        about=about,
    )


def _pin(pin: Pin, seen: PinLookup | CheckError) -> Iterator[Finding]:
    if pin.read_date.text and not has_date(pin.read_date.text):
        yield Finding(
            rule="pin",
            status="fail",
            message=f"READ `{pin.read_date.text}` is no date",
            place=pin.read_date.place,
            id=pin.id,
            hint="write YYYY-MM-DD",
        )
    if pin.commit.text and not re.fullmatch("[0-9a-fA-F]{7,64}", pin.commit.text):
        message = f"COMMIT `{pin.commit.text}` is no commit hash"
        yield Finding(
            rule="pin",
            status="fail",
            message=message,
            place=pin.commit.place,
            id=pin.id,
            hint="write 7 hex digits or more",
        )
        return
    if isinstance(seen, CheckError):
        yield seen.to_finding("pin", pin.where.place, pin.id)
        return
    if seen.tags is not None:
        yield from _tag(pin, seen.tags, seen.newer_tag)
    if seen.declarations is not None:
        yield from _declared(pin, seen.declarations)
    if seen.matched_versions is not None:
        yield from _match(pin, seen.matched_versions)
    if seen.page_text is not None and not has_version(seen.page_text, pin.version.text):
        shown = list(dict.fromkeys(re.findall(r"(?<![\w.])v?[0-9]+(?:\.[0-9]+)+\w*", seen.page_text)[:50]))
        message = f"the page no longer holds {pin.version.text}" + (
            f"; it shows {format_list(shown, 4)}" if shown else ""
        )
        yield _moved(pin, message, shown[0] if shown else None)
    if seen.sha256 and seen.sha256 != pin.sha256.text.lower().removeprefix("sha256:"):
        message = f"SHA256 says {pin.sha256.text}, but the bytes of {pin.where.text} give {seen.sha256}"
        hint = "read what changed, then write the new digest whole"
        yield Finding(
            rule="pin",
            status="fail",
            message=message,
            place=pin.sha256.place,
            id=pin.id,
            hint=hint,
            expected=pin.sha256.text,
            actual=seen.sha256,
        )
    yield from _unused_cells(pin, seen)


def _unused_cells(pin: Pin, seen: PinLookup) -> Iterator[Finding]:
    has_commit = seen.tags is not None or any(declaration.commit for declaration in seen.declarations or ())
    cells = (
        ("COMMIT", pin.commit, has_commit),
        ("MATCH", pin.match, seen.tags is None),
        ("SHA256", pin.sha256, seen.sha256),
    )
    for name, cell, used in cells:
        if cell.text and not used:
            message = f"{name} is not checked, because {pin.where.text} has nothing to compare it with"
            yield Finding(
                rule="pin",
                status="skip",
                message=message,
                place=cell.place,
                id=pin.id,
                hint="empty the cell, or give it a pin of its own",
            )


def _tag(pin: Pin, tags: Mapping[str, str], newer: str | None) -> Iterator[Finding]:
    version, repository = pin.version.text, pin.repository
    if version not in tags:
        yield _moved(
            pin, f"{repository} has no tag {version}{format_did_you_mean(version, tags)}", None, "write the tag's name"
        )
        return
    if not tags[version].startswith(pin.commit.text.lower()):
        message = f"COMMIT says {pin.commit.text}, but the tag {version} points at {tags[version][:12]}"
        hint = "the tag was moved; read what changed, then update COMMIT"
        yield Finding(
            rule="pin",
            status="fail",
            message=message,
            place=pin.commit.place,
            id=pin.id,
            hint=hint,
            expected=pin.commit.text,
            actual=tags[version],
        )
    if newer:
        yield Finding(
            rule="pin",
            status="note",
            message=f"{repository} has a newer tag, {newer}",
            place=pin.version.place,
            id=pin.id,
        )


def _declared(pin: Pin, declarations: tuple[VersionDeclaration, ...]) -> Iterator[Finding]:
    path, versioned = pin.where.text, [declaration for declaration in declarations if declaration.text]
    if not declarations:
        hint = "write SOURCE as that file names it, or name the file that does"
        yield _moved(pin, f"{path} does not name {pin.source or 'an empty SOURCE'}", None, hint)
    elif not versioned:
        yield _moved(pin, f"{path} gives {pin.source} no version", None, "give it one there, or pin the lock file")
    one_applies = any(declaration.is_satisfied for declaration in versioned if declaration.is_alternative)
    if wrong := [found for found in versioned if not found.is_satisfied and not (found.is_alternative and one_applies)]:
        actual = format_list(dict.fromkeys(re.sub("^==(?=[^,]*$)", "", found.text) for found in wrong))
        message = f"the table says {pin.source} {pin.version.text}, {path} says {actual}"
        yield _moved(pin, message, actual, related=tuple(Place(path, found.line) for found in wrong if found.line))
    elif moved := [commit for *_, commit in versioned if commit and not commit.startswith(pin.commit.text.lower())]:
        message = f"COMMIT says {pin.commit.text}, {path} says {moved[0]}"
        yield Finding(
            rule="pin",
            status="fail",
            message=message,
            place=pin.commit.place,
            id=pin.id,
            hint=_REREAD,
            expected=pin.commit.text,
            actual=moved[0],
        )


def _match(pin: Pin, matched: tuple[str, ...]) -> Iterator[Finding]:
    if not matched:
        yield _moved(pin, f"MATCH finds nothing in {pin.where.text}", None, "see how it states its version now")
    elif not is_same_version(matched[0], pin.version.text):
        actual = shorten(matched[0])
        yield _moved(pin, f"the table says {pin.version.text}, {pin.where.text} says {actual}", actual)


def _build_faults(record: Record) -> Iterator[Fault]:
    row = {"source": "it", "version": "1", "where": FAULT_HOST_FILE, "sha256": "0" * 64}
    yield build_row_fault("a file that has changed", row)


RULE = Rule(
    checks=[
        Check(
            name="pin",
            run=check,
            faults=_build_faults,
            needs=(FactKind.FILE_AND_TAG_PINS,),
            is_in_use=lambda record: bool(record.pins),
            should_run_on_draft=never,
        ),
        Check(
            name="page-pin",
            run=check_pages,
            faults=NoFault("it needs the network"),
            needs=(FactKind.PAGE_PINS,),
            should_run_on_draft=never,
            is_replayed=False,
        ),
    ],
    count_checked=lambda record, facts: {"pins": len(facts.pin_lookups)},
)
