"""The `link` rule checks that relative links reach a tracked path and its anchor, and that external links answer."""

from collections.abc import Collection, Iterator
from unicodedata import normalize
from urllib.parse import unquote

from tallymark.model.errors import CheckError
from tallymark.model.facts import FactKind, Facts
from tallymark.model.faults import AppendText, Fault, NoFault
from tallymark.model.findings import Finding
from tallymark.model.links import LinkTarget
from tallymark.model.record import Record
from tallymark.model.rule_definitions import Check, Rule
from tallymark.rules.link_renames import LinkFixer, check_imports
from tallymark.util.git_urls import strip_url_credentials
from tallymark.util.regexes import lazy_regex
from tallymark.util.text import MAX_GUESSES, format_count, format_did_you_mean

# Matches GitHub's anchors for lines, such as "L10", "L10-L20" and "L10C3-L20C8". The groups are the line numbers.
_LINE_ANCHOR = lazy_regex(r"L([0-9]{1,12})(?:C[0-9]+)?(?:-L?([0-9]{1,12})(?:C[0-9]+)?)?")


def check(record: Record, facts: Facts) -> Iterator[Finding]:
    """Report each broken relative link or import. One note counts the links that work only on a generated site."""
    yield from check_imports(record, facts)
    fixer = LinkFixer(record, facts)
    broken_count = 0
    for link, target in facts.link_targets.items():
        if target.exists:
            error = _find_anchor_problem(target, should_suggest=broken_count < MAX_GUESSES)
        else:
            error = _explain_missing_target(target)
        if not error:
            continue
        broken_count += 1
        hint = error.hint
        if link.label:
            hint = f"{hint}; the target is in the definition of [{link.label}]"
        decoded_target = unquote(link.target)
        finding = Finding(
            rule="link",
            status="fail",
            message=error.message,
            place=link.place,
            hint=hint,
            expected=decoded_target,
            about=decoded_target,
        )
        if target.renamed_to and not _find_anchor_problem(target.renamed_to, should_suggest=False):
            finding = fixer.add_edits(finding, link, target.path, target.renamed_to.path)
        yield finding
    generated_links = [link for link, target in facts.link_targets.items() if target.is_generated]
    if generated_links:
        count = format_count(len(generated_links), "link")
        yield Finding(
            rule="link",
            status="note",
            message=f"{count} like this can work only on a site that is built from these files",
            place=generated_links[0].place,
            hint="to have one checked, link to the file itself",
        )


def _explain_missing_target(target: LinkTarget) -> CheckError:
    message = f"the link leads to {target.path}, which is no tracked file or folder"
    if target.is_untracked:
        return CheckError(message, f"run `git add {target.path}`, or no reader will have it")
    if target.renamed_to:
        anchor_error = _find_anchor_problem(target.renamed_to, should_suggest=False)
        hint = f"correct the path and the anchor: {anchor_error.message}" if anchor_error else "correct the path"
        return CheckError(f"{message}; it was renamed to {target.renamed_to.path}", hint)
    if target.similar_path and normalize("NFC", target.similar_path) == normalize("NFC", target.path):
        message += "; git has that name with its accents encoded another way"
        return CheckError(message, "copy it from `git ls-files`")
    if target.similar_path:
        return CheckError(f"{message}; git has {target.similar_path}", "spell it as git does, letter case and all")
    return CheckError(message, "correct the path; it starts at this file's folder, or after a / at the root")


def _find_anchor_problem(target: LinkTarget, should_suggest: bool) -> CheckError | None:
    """Return an error if the target is known to lack the link's anchor or lines, and None otherwise."""
    anchor = target.anchor.removeprefix("user-content-")  # GitHub puts this before the id of each heading.
    if not anchor or anchor in (target.anchors or ()):
        return None
    line_match = _LINE_ANCHOR.fullmatch(anchor)
    if line_match and target.line_count is not None:
        if all(0 < int(number) <= target.line_count for number in line_match.groups() if number):
            return None
        message = f"the link leads to #{anchor}, but {target.path} has {format_count(target.line_count, 'line')}"
        return CheckError(message, "correct it")
    if target.anchors is None or anchor.lower() in target.anchors or anchor.lower() == "top":
        return None
    message = f"{target.path} has no anchor #{anchor}"
    if should_suggest:
        message += _suggest_anchor(anchor, target.anchors)
    return CheckError(message, "an anchor is the heading in lower case, without punctuation and with - for each space")


def _suggest_anchor(anchor: str, known_anchors: Collection[str]) -> str:
    """Return a "did you mean" clause for a missing anchor, or an empty string if no known anchor is close."""
    # A heading that was reworded still starts with its id.
    id_prefix = anchor.lower().split("-")[0] + "-"
    anchors_with_id = [known for known in known_anchors if known.startswith(id_prefix)]
    if len(anchors_with_id) == 1:
        return f"; did you mean `{anchors_with_id[0]}`?"
    return format_did_you_mean(anchor, sorted(known_anchors))


def check_external(record: Record, facts: Facts) -> Iterator[Finding]:
    """Report each external link that did not answer properly, and count in one note those that were not opened."""
    for link in record.external_links:
        if error := facts.external_link_results.get(link.target):
            url = strip_url_credentials(link.target)
            yield Finding(
                rule="link",
                status=error.status,
                message=f"{url}: {error.message}",
                place=link.place,
                hint=error.hint,
                about=url,
            )
    unopened_links = [link for link in record.external_links if link.target not in facts.external_link_results]
    if unopened_links:
        message = f"{format_count(len(unopened_links), 'external link')} not opened without --online"
        yield Finding(rule="link", status="note", message=message)


def _build_faults(record: Record) -> Iterator[Fault]:
    yield Fault("a link to no file", AppendText("See [this](planted-and-missing.md)."))


def _count_checked(record: Record, facts: Facts) -> dict[str, int]:
    opened_links = [link for link in record.external_links if link.target in facts.external_link_results]
    import_count = facts.imports.found_count + len(facts.imports.missing)
    return {"links": len(facts.link_targets) + len(opened_links) + import_count}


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
    should_report_unchecked=False,
)
