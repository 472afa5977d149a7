"""The part of the `citation` rule that reports a cited tag, file or line which does not exist."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from tallymark.model.errors import CheckError
from tallymark.model.facts import Facts, FileLookup, TagLookup
from tallymark.model.findings import Finding, FindingStatus
from tallymark.model.links import format_line_range
from tallymark.model.record import CitedFile, HashMention, TagMention
from tallymark.model.repositories import CitedRepository
from tallymark.util.text import format_count, format_did_you_mean

_SHORT_HASH_LENGTH = 12


def check_cited_contents(facts: Facts) -> Iterator[Finding]:
    """Yield one finding for each tag and each file that is not confirmed, with its other places as related ones."""
    findings: defaultdict[tuple[str, str], list[Finding]] = defaultdict(list)

    def add(mention: HashMention | TagMention, error: CheckError | None, about: str) -> None:
        if error:
            finding = replace(error.to_finding("citation", mention.place, mention.item_id), about=about)
            findings[mention.place.path, error.message].append(finding)

    for tag, tag_lookup in facts.cited_contents.tags.items():
        add(tag, _find_tag_problem(tag.tag, facts.citation_set.tags[tag], tag_lookup), f"{tag.repository}@{tag.tag}")
    for mention, lookup in facts.cited_contents.files.items():
        revision = mention.tag if isinstance(mention, TagMention) else mention.hash[:_SHORT_HASH_LENGTH]
        if mention.file:
            where = f"{mention.repository}@{revision}" if mention.repository else revision
            add(mention, _find_file_problem(mention.file, where, lookup), f"{revision}:{mention.file.path}")
    for first, *others in findings.values():
        yield replace(first, related=tuple(other.place for other in others if other.place))


def _find_tag_problem(tag: str, repository: CitedRepository, lookup: TagLookup | CheckError) -> CheckError | None:
    if isinstance(lookup, CheckError):
        return CheckError(f"the tag {tag} is not confirmed: {lookup.message}", lookup.hint, status=lookup.status)
    if lookup.commit:
        return None
    message = f"{repository.name} has no tag {tag}{format_did_you_mean(tag, lookup.other_tags)}"
    if not tag.startswith("v") and "/" not in repository.name and not any(map(_is_bare_version, lookup.other_tags)):
        return CheckError(message, "correct it, unless it is the version of a package", status="note")
    if repository.is_this_repository:
        return CheckError(message, "push that tag once the release is made, or correct it", status="pending")
    return CheckError(message, "correct the tag or its repository")


def _is_bare_version(tag: str) -> bool:
    return tag[:1].isdigit()


def _find_file_problem(file: CitedFile, where: str, lookup: FileLookup | CheckError) -> CheckError | None:
    if isinstance(lookup, CheckError):
        status: FindingStatus = "skip" if lookup.status == "skip" else "pending"
        return CheckError(f"{file.path} at {where} is not confirmed: {lookup.message}", lookup.hint, status=status)
    if lookup.kind == "missing":
        return CheckError(f"{where} has no {file.path}", "give the path that it had at that commit, from the root")
    if file.lines and lookup.kind == "folder":
        return CheckError(f"{file.path} at {where} is a folder, which has no lines", "cite a file in it")
    count = lookup.line_count
    if count is not None and not all(0 < line <= count for line in file.lines):
        message = f"{file.path} at {where} has {format_count(count, 'line')}, so no {format_line_range(file.lines)}"
        return CheckError(message, "give the lines as they were at that commit")
    return None
