"""`link`: a relative link reaches a tracked file or folder and its anchor, and an external link answers."""

from collections.abc import Iterator
from unicodedata import normalize
from urllib.parse import unquote

from tallymark.model.errors import Refusal
from tallymark.model.facts import Facts, Target
from tallymark.model.findings import Finding
from tallymark.model.record import Record
from tallymark.util.git_urls import without_credentials
from tallymark.util.regexes import regex
from tallymark.util.text import MOST_GUESSES, counted, did_you_mean

_LINES = regex(r"L([0-9]{1,12})(?:C[0-9]+)?(?:-L?([0-9]{1,12})(?:C[0-9]+)?)?")


def check(record: Record, facts: Facts) -> Iterator[Finding]:
    broken = 0
    for link, target in facts.targets.items():
        if fault := _anchor_fault(target, guess=broken < MOST_GUESSES) if target.exists else _missing(target):
            broken += 1
            hint = f"{fault.hint}; the target is in the definition of [{link.label}]" if link.label else fault.hint
            yield Finding(
                "link",
                "fail",
                fault.message,
                link.place,
                hint=hint,
                expected=(said := unquote(link.target)),
                about=said,
            )
    if generated := [link for link, target in facts.targets.items() if target.generated]:
        message = f"{counted(len(generated), 'link')} like this can work only on a site that is built from these files"
        yield Finding("link", "note", message, generated[0].place, hint="to have one checked, link to the file itself")


def _missing(target: Target) -> Refusal:
    message = f"the link leads to {target.path}, which is no tracked file or folder"
    if target.untracked:
        return Refusal(message, f"run `git add {target.path}`, or no reader will have it")
    if target.similar and normalize("NFC", target.similar) == normalize("NFC", target.path):
        return Refusal(
            f"{message}; git has that name with its accents encoded another way", "copy it from `git ls-files`"
        )
    if target.similar:
        return Refusal(f"{message}; git has {target.similar}", "spell it as git does, letter case and all")
    return Refusal(message, "correct the path; it starts at this file's folder, or after a / at the root")


def _anchor_fault(target: Target, guess: bool) -> Refusal | None:
    anchor = target.anchor.removeprefix("user-content-")
    if not anchor or anchor in (target.anchors or ()):
        return None
    if (lines := _LINES.fullmatch(anchor)) and target.lines is not None:
        if all(0 < int(number) <= target.lines for number in lines.groups() if number):
            return None
        return Refusal(
            f"the link leads to #{anchor}, but {target.path} has {counted(target.lines, 'line')}", "correct it"
        )
    if target.anchors is None or anchor.lower() in target.anchors or anchor.lower() == "top":
        return None
    near = ""
    if guess:  # A heading that was reworded still starts with its id.
        start = anchor.lower().split("-")[0] + "-"
        same_id = [known for known in target.anchors if known.startswith(start)]
        near = f"; did you mean `{same_id[0]}`?" if len(same_id) == 1 else did_you_mean(anchor, sorted(target.anchors))
    hint = "an anchor is the heading in lower case, without punctuation and with - for each space"
    return Refusal(f"{target.path} has no anchor #{anchor}{near}", hint)


def check_external(record: Record, facts: Facts) -> Iterator[Finding]:
    for link in record.external_links:
        if fault := facts.answers.get(link.target):
            message = f"{without_credentials(link.target)}: {fault.message}"
            yield Finding(
                "link", fault.status, message, link.place, hint=fault.hint, about=without_credentials(link.target)
            )
    if unopened := sum(link.target not in facts.answers for link in record.external_links):
        yield Finding("link", "note", f"{counted(unopened, 'external link')} not opened without --online")
