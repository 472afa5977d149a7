"""`link`: a relative link reaches a tracked file or folder and its anchor, and an external link answers."""

from collections.abc import Iterator
from unicodedata import normalize
from urllib.parse import unquote

from tallymark.model.errors import CheckError
from tallymark.model.facts import FactKind, Facts, LinkTarget
from tallymark.model.faults import AppendText, Fault, NoFault
from tallymark.model.findings import Finding
from tallymark.model.record import Record
from tallymark.model.rule_definitions import Check, Rule
from tallymark.util.git_urls import strip_url_credentials
from tallymark.util.regexes import lazy_regex
from tallymark.util.text import MAX_GUESSES, format_count, format_did_you_mean

_LINES = lazy_regex(r"L([0-9]{1,12})(?:C[0-9]+)?(?:-L?([0-9]{1,12})(?:C[0-9]+)?)?")


def check(record: Record, facts: Facts) -> Iterator[Finding]:
    broken = 0
    for link, target in facts.link_targets.items():
        if fault := _anchor_fault(target, guess=broken < MAX_GUESSES) if target.exists else _missing(target):
            broken += 1
            hint = f"{fault.hint}; the target is in the definition of [{link.label}]" if link.label else fault.hint
            yield Finding(
                rule="link",
                status="fail",
                message=fault.message,
                place=link.place,
                hint=hint,
                expected=(said := unquote(link.target)),
                about=said,
            )
    if generated := [link for link, target in facts.link_targets.items() if target.is_generated]:
        message = (
            f"{format_count(len(generated), 'link')} like this can work only on a site that is built from these files"
        )
        yield Finding(
            rule="link",
            status="note",
            message=message,
            place=generated[0].place,
            hint="to have one checked, link to the file itself",
        )


def _missing(target: LinkTarget) -> CheckError:
    message = f"the link leads to {target.path}, which is no tracked file or folder"
    if target.is_untracked:
        return CheckError(message, f"run `git add {target.path}`, or no reader will have it")
    if target.similar_path and normalize("NFC", target.similar_path) == normalize("NFC", target.path):
        return CheckError(
            f"{message}; git has that name with its accents encoded another way", "copy it from `git ls-files`"
        )
    if target.similar_path:
        return CheckError(f"{message}; git has {target.similar_path}", "spell it as git does, letter case and all")
    return CheckError(message, "correct the path; it starts at this file's folder, or after a / at the root")


def _anchor_fault(target: LinkTarget, guess: bool) -> CheckError | None:
    anchor = target.anchor.removeprefix("user-content-")
    if not anchor or anchor in (target.anchors or ()):
        return None
    if (lines := _LINES.fullmatch(anchor)) and target.line_count is not None:
        if all(0 < int(number) <= target.line_count for number in lines.groups() if number):
            return None
        return CheckError(
            f"the link leads to #{anchor}, but {target.path} has {format_count(target.line_count, 'line')}",
            "correct it",
        )
    if target.anchors is None or anchor.lower() in target.anchors or anchor.lower() == "top":
        return None
    near = ""
    if guess:  # A heading that was reworded still starts with its id.
        start = anchor.lower().split("-")[0] + "-"
        same_id = [known for known in target.anchors if known.startswith(start)]
        near = (
            f"; did you mean `{same_id[0]}`?"
            if len(same_id) == 1
            else format_did_you_mean(anchor, sorted(target.anchors))
        )
    hint = "an anchor is the heading in lower case, without punctuation and with - for each space"
    return CheckError(f"{target.path} has no anchor #{anchor}{near}", hint)


def check_external(record: Record, facts: Facts) -> Iterator[Finding]:
    for link in record.external_links:
        if fault := facts.external_link_results.get(link.target):
            message = f"{strip_url_credentials(link.target)}: {fault.message}"
            yield Finding(
                rule="link",
                status=fault.status,
                message=message,
                place=link.place,
                hint=fault.hint,
                about=strip_url_credentials(link.target),
            )
    if unopened := sum(link.target not in facts.external_link_results for link in record.external_links):
        yield Finding(
            rule="link", status="note", message=f"{format_count(unopened, 'external link')} not opened without --online"
        )


def _build_faults(record: Record) -> Iterator[Fault]:
    yield Fault("a link to no file", AppendText("See [this](planted-and-missing.md)."))


def _count_checked(record: Record, facts: Facts) -> dict[str, int]:
    opened_links = [link for link in record.external_links if link.target in facts.external_link_results]
    return {"links": len(facts.link_targets) + len(opened_links)}


RULE = Rule(
    checks=[
        Check(
            name="link",
            run=check,
            faults=_build_faults,
            needs=(FactKind.LINK_TARGETS,),
            is_in_use=lambda record: bool(record.links),
        ),
        Check(
            name="external-link",
            run=check_external,
            faults=NoFault("it needs the network"),
            needs=(FactKind.EXTERNAL_LINKS,),
            is_replayed=False,
        ),
    ],
    count_checked=_count_checked,
    should_report_unjudged=False,
)
