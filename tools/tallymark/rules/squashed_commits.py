"""The part of the `citation` rule that reports a squashed or rebased commit, and offers the one that landed."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from tallymark.fixes.hashes import find_hash_span, find_link, replace_mention, replace_row
from tallymark.fixes.tables import find_citing_ids, update_cited_in_cell
from tallymark.model.document import Span, find_span_at
from tallymark.model.entries import Row
from tallymark.model.facts import Citation, CommitLookup, Facts, FileLookup, LandedCommit
from tallymark.model.findings import Edit, Finding
from tallymark.model.record import HashMention, Record
from tallymark.model.repositories import CitedRepository
from tallymark.rules.fix_hints import suggest_fix
from tallymark.util.regexes import lazy_regex

# What makes a hash the end of a range, or the way to another commit: the `..` of `A..B`, the `^` of `A^`.
_RANGE_BEFORE = lazy_regex(r"(?:\.\.|→)[\s`]*\Z")
_RANGE_AFTER = lazy_regex(r"[~^]|[\s`]*(?:\.\.\.?`?[^\W_]|→)")
# A word that sets one commit against another, so that they cannot both be the same: `introduced`, `reverted`.
_CONTRAST = lazy_regex(r"(?i)\b(?:introduc|revert|regress|broke|caus|undo|undid|before|after|between|until)")
_SHOWN_HASH_LENGTH = 10


class _Squash(NamedTuple):
    """A citation whose commit only a merged pull request reaches."""

    citation: Citation
    pull_request: str
    landed: LandedCommit


def report_squashed_commits(record: Record, facts: Facts) -> Iterator[Finding]:
    """Yield a finding for each squashed commit. Those that became one commit are fixed together."""
    squashes: defaultdict[str, list[_Squash]] = defaultdict(list)
    citations_by_commit: dict[str, Citation] = {}
    for citation in facts.citation_set.citations:
        lookups = list(_iter_lookups(facts, citation))
        if len(lookups) < len(citation.occurrences) or not citation.mentions:
            continue  # It is reported as wrong, and is for its author to correct.
        if landed := lookups[0].landed:
            squashes[landed.hash].append(_Squash(citation, str(lookups[0].pull_request), landed))
        else:
            citations_by_commit[lookups[0].commits[0]] = citation
    for commit, group in squashes.items():
        yield from _SquashReporter(record, facts, group, citations_by_commit.get(commit)).report()


def _iter_lookups(facts: Facts, citation: Citation) -> Iterator[CommitLookup]:
    """Yield the lookup of each spelling of a citation that names one commit."""
    if isinstance(citation.repository, CitedRepository):
        for occurrence in citation.occurrences:
            lookup = facts.commit_lookups.get((citation.repository, occurrence.hash))
            if isinstance(lookup, CommitLookup) and len(lookup.commits) == 1:
                yield lookup


class _SquashReporter:
    """Reports the citations that landed as one commit. `landed_citation` is that commit's own, if it is cited."""

    def __init__(
        self, record: Record, facts: Facts, squashes: Sequence[_Squash], landed_citation: Citation | None
    ) -> None:
        self._record = record
        self._facts = facts
        self._squashes = squashes
        self._landed = squashes[0].landed
        self._landed_citation = landed_citation
        self._shown_hash = self._landed.hash[: max(_SHOWN_HASH_LENGTH, self._landed.unique_length)]

    def report(self) -> Iterator[Finding]:
        """Yield the findings, each with its edits or with the reason why `fix` leaves it."""
        fixable = []
        for squash in self._squashes:
            finding = self._build_finding(squash)
            if finding.status != "note":
                yield finding
            elif reason := self._find_reason_not_to_fix(squash.citation):
                yield replace(finding, hint=f"cite {self._shown_hash} if it fits; `fix` leaves this, because {reason}")
            else:
                fixable.append((finding, squash.citation))
        edits = self._build_edits([citation for _, citation in fixable])
        for finding, _ in fixable:
            yield suggest_fix(self._record, finding, edits, f"to write {self._shown_hash}")

    def _build_finding(self, squash: _Squash) -> Finding:
        mentions = squash.citation.mentions
        run_mention = next(filter(self._is_needed_to_run, mentions), None)
        first = run_mention or mentions[0]
        finding = Finding(
            rule="citation",
            status="note",
            message=f"only {squash.pull_request} reaches {first.hash}; it landed as {self._shown_hash}",
            place=first.place,
            id=first.item_id,
            hint=f"cite {self._shown_hash}",
            expected=first.hash,
            actual=self._landed.hash[: max(len(first.hash), self._landed.unique_length)],
            related=tuple(other.place for other in squash.citation.occurrences if other is not first),
            about=first.hash,
        )
        if run_mention:
            hint = (
                f"a fresh clone lacks the commit that this row needs; write {self._shown_hash}, if the row holds there"
            )
            return replace(finding, status="fail", hint=hint)
        if not self._landed.is_pushed:
            return replace(finding, status="pending", message=f"{finding.message}, which is not pushed", hint="push it")
        return finding

    def _is_needed_to_run(self, mention: HashMention) -> bool:
        """Tell whether a hash is in a row's AT or in its command."""
        row = self._record.items_by_key.get(self._record.find_key(mention.item_id, mention.place.path))
        return isinstance(row, Row) and not mention.repository and row.is_run_at(self._record.to_offset(mention.place))

    def _find_reason_not_to_fix(self, citation: Citation) -> str | None:
        """Return why writing the commit that landed might make some text false, or None."""
        changed = [mention for mention in citation.mentions if not self._is_file_unchanged(mention)]
        # A link to a file that differs keeps its old hash, and does not stop the other mentions from being fixed.
        is_all_changed = len(changed) == len(citation.mentions)
        if is_all_changed or not all(find_link(self._record, mention) for mention in changed):
            return "the cited file is different there"
        others = [squash.citation for squash in self._squashes if squash.citation is not citation]
        other_passages = {self._find_passage(mention) for other in others for mention in other.mentions}
        landed_mentions = self._landed_citation.mentions if self._landed_citation else ()
        landed_owners = {mention.item_id or self._find_passage(mention) for mention in landed_mentions}
        for mention in citation.mentions:
            path, span = passage = self._find_passage(mention)
            document = self._record.documents[path]
            if (mention.item_id or passage) in landed_owners:
                return "the same text cites that commit already"
            if passage in other_passages and _CONTRAST.search(document.prose, *span):
                return "the text contrasts it with another commit of the same squash"
            if find_span_at(document.generated_spans, span.start):
                return "it is in a block that a command generates"
            if self._is_in_range(mention):
                return "it is part of a range"
            heading = document.find_heading_before(span.end)
            if heading and heading.start <= self._record.to_offset(mention.place) < heading.end:
                return "it is in a heading, which links may name"
        return None

    def _is_file_unchanged(self, mention: HashMention) -> bool:
        """Tell whether any file that a mention cites reads the same in the commit that landed."""
        lookup = self._facts.cited_contents.files.get(mention)
        return not mention.file or (isinstance(lookup, FileLookup) and lookup.survives_squash)

    def _find_passage(self, mention: HashMention) -> tuple[str, Span]:
        """Return the file and the paragraph of a mention."""
        offset = self._record.to_offset(mention.place)
        block = find_span_at(self._record.documents[mention.place.path].blocks, offset)
        return mention.place.path, block or Span(offset, offset)

    def _is_in_range(self, mention: HashMention) -> bool:
        if find_link(self._record, mention):
            return False
        text = self._record.documents[mention.place.path].source.text
        start, end = find_hash_span(self._record, mention)
        return bool(
            _RANGE_BEFORE.search(text, max(0, start - _SHOWN_HASH_LENGTH), start) or _RANGE_AFTER.match(text, end)
        )

    def _build_edits(self, citations: Sequence[Citation]) -> list[Edit]:
        """Return the edits that write the commit that landed, and that bring CITED IN up to date in its rows."""
        record = self._record
        mentions = [
            mention for citation in citations for mention in citation.mentions if self._is_file_unchanged(mention)
        ]
        rows = [row for citation in citations for row in citation.rows]
        edits = [edit for mention in mentions for edit in replace_mention(record, mention, self._landed)]
        edits += (edit for row in rows for edit in replace_row(record, row, self._landed))
        if self._landed_citation:
            mentions += self._landed_citation.mentions
            rows += self._landed_citation.rows
        ids = list(find_citing_ids(mentions).values())
        for row in rows:
            if row.cited_in.text:
                edits += update_cited_in_cell(record, row, ids)
        return edits
