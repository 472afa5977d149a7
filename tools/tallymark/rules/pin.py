"""The `pin` rule checks that each pinned file, tag or page still has the version that the record cites."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from tallymark.model.errors import CheckError
from tallymark.model.facts import FactKind, Facts, PinLookup, VersionDeclaration
from tallymark.model.faults import FAULT_HOST_FILE, Fault, NoFault
from tallymark.model.findings import Finding, Place
from tallymark.model.record import Record
from tallymark.model.rows import Pin
from tallymark.model.rule_definitions import Check, Rule, never
from tallymark.rules.fix_hints import suggest_fix
from tallymark.rules.row_faults import build_row_fault
from tallymark.syntax.version_names import has_version
from tallymark.util.regexes import lazy_regex
from tallymark.util.text import format_did_you_mean, format_list, shorten
from tallymark.util.values import has_date, is_same_version

_UPDATE_HINT = "read what changed, then update VERSION and all that rests on it"
_MAX_PAGE_VERSIONS = 50

# Matches "1a2b3c4".
_COMMIT_HASH = lazy_regex("[0-9a-fA-F]{7,64}")
# Matches "v1.2" or "2.31.0rc1".
_VERSION_NUMBER = lazy_regex(r"(?<![\w.])v?[0-9]+(?:\.[0-9]+)+\w*", re.ASCII)
# Matches the "==" of "==2.31.0", but not that of "==2.*,!=2.1".
_SOLE_EQUALITY_OPERATOR = lazy_regex("^==(?=[^,]*$)")


def check(record: Record, facts: Facts) -> Iterator[Finding]:
    """Check the pins of tracked files and of tags."""
    for pin in record.pins:
        if pin.kind in ("file", "tag"):
            yield from _check_pin(record, facts, pin)


def check_pages(record: Record, facts: Facts) -> Iterator[Finding]:
    """Check the pins of web pages and of other repositories' files, which can be read only as they are today."""
    for pin in record.pins:
        if pin.kind in ("page", "remote"):
            yield from _check_pin(record, facts, pin)


def _check_pin(record: Record, facts: Facts, pin: Pin) -> Iterator[Finding]:
    """Check that the pin's cells are well formed, and then compare them with its source."""
    lookup = facts.pin_lookups[pin]
    if pin.read_date.text and not has_date(pin.read_date.text):
        yield Finding(
            rule="pin",
            status="fail",
            message=f"READ `{pin.read_date.text}` is no date",
            place=pin.read_date.place,
            id=pin.id,
            hint="write YYYY-MM-DD",
        )
    if pin.commit.text and not _COMMIT_HASH.fullmatch(pin.commit.text):
        yield Finding(
            rule="pin",
            status="fail",
            message=f"COMMIT `{pin.commit.text}` is no commit hash",
            place=pin.commit.place,
            id=pin.id,
            hint="write 7 hex digits or more",
        )
    elif isinstance(lookup, CheckError):
        yield lookup.to_finding("pin", pin.where.place, pin.id)
    else:
        for finding in _compare_with_source(pin, lookup):
            is_movable = lookup.new_version and finding.place in (pin.version.place, pin.commit.place)
            yield _suggest_move(record, facts, pin, lookup, finding) if is_movable else finding
        yield from _report_unchecked_cells(pin, lookup)


def _suggest_move(record: Record, facts: Facts, pin: Pin, lookup: PinLookup, finding: Finding) -> Finding:
    """Return the finding with a hint about `fix --pins`. Only in that command does it have edits."""
    from tallymark.fixes.pins import move_pin

    try:
        edits = move_pin(record, pin, lookup)
    except CheckError as error:
        return replace(finding, hint=f"{_UPDATE_HINT}; `fix --pins` leaves this, because {error.message}")
    finding = suggest_fix(record, finding, edits, purpose="")
    if not finding.edits:
        return finding
    hint = f"read what changed, then run `tallymark fix --pins` to write {edits[0].text}"
    return replace(finding, hint=hint, edits=finding.edits if facts.should_move_pins else ())


def _compare_with_source(pin: Pin, lookup: PinLookup) -> Iterator[Finding]:
    if lookup.tags is not None:
        yield from _check_tag(pin, lookup.tags, lookup.newer_tag)
    if lookup.declarations is not None:
        yield from _check_declarations(pin, lookup)
    if lookup.matched_versions is not None:
        yield from _check_match_cell(pin, lookup)
    if lookup.page_text is not None:
        yield from _check_page_text(pin, lookup.page_text)
    if lookup.sha256:
        yield from _check_digest(pin, lookup.sha256)


def _check_tag(pin: Pin, commit_by_tag: Mapping[str, str], newer_tag: str | None) -> Iterator[Finding]:
    """Report a tag that is missing or points at another commit, and note a newer tag."""
    tag = pin.version.text
    if tag not in commit_by_tag:
        message = f"{pin.repository} has no tag {tag}{format_did_you_mean(tag, commit_by_tag)}"
        yield _report_wrong_version(pin, message, actual=None, hint="write the tag's name")
        return
    commit = commit_by_tag[tag]
    if not commit.startswith(pin.commit.text.lower()):
        message = f"COMMIT says {pin.commit.text}, but the tag {tag} points at {commit[:12]}"
        hint = "the tag was moved; read what changed, then update COMMIT"
        yield _report_wrong_commit(pin, message, actual=commit, hint=hint)
    if newer_tag:
        message = f"{pin.repository} has a newer tag, {newer_tag}"
        yield Finding(rule="pin", status="note", message=message, place=pin.version.place, id=pin.id)


def _check_declarations(pin: Pin, lookup: PinLookup) -> Iterator[Finding]:
    """Compare the pin with what a dependency file, a lock file or a workflow declares for its source."""
    path = pin.where.text
    if not lookup.declarations:
        message = f"{path} does not name {pin.source or 'an empty SOURCE'}"
        hint = "write SOURCE as that file names it, or name the file that does"
        yield _report_wrong_version(pin, message, actual=None, hint=hint)
    elif not any(declaration.text for declaration in lookup.declarations):
        message = f"{path} gives {pin.source} no version"
        yield _report_wrong_version(pin, message, actual=None, hint="give it one there, or pin the lock file")
    elif conflicts := lookup.conflicts:
        yield _report_conflicts(pin, conflicts)
    elif commit := _find_other_commit(pin, lookup):
        message = f"COMMIT says {pin.commit.text}, {path} says {commit}"
        yield _report_wrong_commit(pin, message, actual=commit, hint=_UPDATE_HINT)


def _find_other_commit(pin: Pin, lookup: PinLookup) -> str | None:
    """Return a commit that the file gives for the pinned version, and that is not the pin's COMMIT."""
    commits = (item.commit for item in lookup.declarations or () if item.is_satisfied and item.commit)
    return next((commit for commit in commits if not commit.startswith(pin.commit.text.lower())), None)


def _report_conflicts(pin: Pin, conflicts: Sequence[VersionDeclaration]) -> Finding:
    """Return the failure for the declarations that rule the pinned version out."""
    versions = [_SOLE_EQUALITY_OPERATOR.sub("", declaration.text) for declaration in conflicts]
    actual = format_list(dict.fromkeys(versions))
    prefix = f"{pin.repository}:" if pin.kind == "remote" else ""
    path = prefix + conflicts[0].path if len({item.path for item in conflicts}) == 1 else pin.where.text
    speaker = f"an override in {path}" if all(item.is_override for item in conflicts) else path
    message = f"the table says {pin.source} {pin.version.text}, {speaker} says {actual}"
    hint = _UPDATE_HINT
    if workspaces := [item.workspace for item in conflicts if item.workspace]:
        message += f" for {format_list(dict.fromkeys(workspaces))}"
        hint = "to pin the copy of one workspace, end WHERE with `#` and its folder"
    places = tuple(Place(item.path, item.line) for item in conflicts if item.line and not prefix)
    return _report_wrong_version(pin, message, actual=actual, hint=hint, related=places)


def _check_match_cell(pin: Pin, lookup: PinLookup) -> Iterator[Finding]:
    if not lookup.matched_versions:
        message = f"MATCH finds nothing in {pin.where.text}"
        yield _report_wrong_version(pin, message, actual=None, hint="see how it states its version now")
        return
    actual = shorten(lookup.matched_versions[0])
    if not is_same_version(lookup.matched_versions[0], pin.version.text):
        message = f"the table says {pin.version.text}, {pin.where.text} says {actual}"
        yield _report_wrong_version(pin, message, actual=actual)
    if lookup.comment_line:
        yield Finding(
            rule="pin",
            status="note",
            message=f"MATCH first finds {actual} in a comment, on line {lookup.comment_line} of {pin.where.text}",
            place=pin.match.place,
            id=pin.id,
            hint="make it match only the line that counts, as by starting it with `^`",
        )


def _check_page_text(pin: Pin, page_text: str) -> Iterator[Finding]:
    if has_version(page_text, pin.version.text):
        return
    page_versions = _VERSION_NUMBER.findall(page_text)[:_MAX_PAGE_VERSIONS]
    message = f"the page no longer holds {pin.version.text}"
    actual = None
    if page_versions:
        message += f"; it shows {format_list(dict.fromkeys(page_versions), 4)}"
        actual = page_versions[0]
    yield _report_wrong_version(pin, message, actual=actual)


def _check_digest(pin: Pin, digest: str) -> Iterator[Finding]:
    if digest != pin.sha256.text.lower().removeprefix("sha256:"):
        yield Finding(
            rule="pin",
            status="fail",
            message=f"SHA256 says {pin.sha256.text}, but the bytes of {pin.where.text} give {digest}",
            place=pin.sha256.place,
            id=pin.id,
            hint="read what changed, then write the new digest whole",
            expected=pin.sha256.text,
            actual=digest,
        )


def _report_unchecked_cells(pin: Pin, lookup: PinLookup) -> Iterator[Finding]:
    """Yield a skip for each cell that is filled in, but that this kind of source has nothing to compare with."""
    has_commit = lookup.tags is not None or any(declaration.commit for declaration in lookup.declarations or ())
    cells = (
        ("COMMIT", pin.commit, has_commit),
        ("MATCH", pin.match, lookup.tags is None),
        ("SHA256", pin.sha256, bool(lookup.sha256)),
    )
    for column, cell, is_checked in cells:
        if cell.text and not is_checked:
            yield Finding(
                rule="pin",
                status="skip",
                message=f"{column} is not checked, because {pin.where.text} has nothing to compare it with",
                place=cell.place,
                id=pin.id,
                hint="empty the cell, or give it a pin of its own",
            )


def _report_wrong_version(
    pin: Pin, message: str, actual: str | None, hint: str = _UPDATE_HINT, related: tuple[Place, ...] = ()
) -> Finding:
    """Return a failure at the pin's VERSION cell. `actual` is None if the source has no version."""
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
        about=f"{actual or 'nothing'} for {pin.version.text}",
    )


def _report_wrong_commit(pin: Pin, message: str, actual: str, hint: str) -> Finding:
    """Return a failure at the pin's COMMIT cell."""
    return Finding(
        rule="pin",
        status="fail",
        message=message,
        place=pin.commit.place,
        id=pin.id,
        hint=hint,
        expected=pin.commit.text,
        actual=actual,
    )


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
