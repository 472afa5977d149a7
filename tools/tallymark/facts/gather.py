"""Gather the facts that are asked for, and no others."""

from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING

from tallymark.facts.base import read_base, read_retired_keys, read_upstream_base
from tallymark.facts.citations import read_citations, read_cited_contents
from tallymark.facts.command_runner import CommandRunner
from tallymark.facts.commits import CommitLookupFunction, look_up_commits
from tallymark.facts.half_written import find_half_written_error
from tallymark.facts.imports import add_new_paths, check_imports
from tallymark.facts.incomplete_indexes import read_incomplete_indexes
from tallymark.facts.leaks import search_snapshot_for_leaks
from tallymark.facts.link_targets import read_link_targets
from tallymark.facts.pins import look_up_file_pins, look_up_page_pins, look_up_tag_pins, start_fetching_refs
from tallymark.facts.pruned_notes import read_pruned_notes
from tallymark.facts.publication import read_publication
from tallymark.facts.receipts import read_frozen_receipts, read_receipts
from tallymark.facts.recent_renumbering import read_outdated_mentions
from tallymark.facts.renames import RenameFinder
from tallymark.model.errors import CheckError
from tallymark.model.facts import (
    STATEMENT_FACTS,
    Base,
    CitationSet,
    CitedContents,
    FactKind,
    Facts,
    LeakSearchResult,
    PinLookup,
    PublicationState,
)
from tallymark.model.receipts import ReceiptIndex
from tallymark.model.record import IdMention
from tallymark.model.rows import Pin
from tallymark.parse.statements.selection import read_instruction_files
from tallymark.session.snapshots import Snapshot

if TYPE_CHECKING:
    from tallymark.facts.statements.history import StatementHistory
    from tallymark.facts.web import WebClient


def gather_facts(
    snapshot: Snapshot,
    needs: Collection[FactKind],
    base: Base | None = None,
    look_up: CommitLookupFunction = look_up_commits,
    runner: CommandRunner | None = None,
    history: "StatementHistory | None" = None,
) -> Facts:
    """Return the facts of these kinds about a snapshot, and leave the others empty.

    A caller that checks many commits can give the `base`, and a `look_up` and a `history` that remember answers.
    """
    record = snapshot.record
    runner = runner or CommandRunner(snapshot)
    rows = runner.select_rows(needs)
    runner.start_commands(rows)

    pins = _select_pins(snapshot, needs)
    start_fetching_refs(snapshot, [*pins["tag"], *pins["remote"]])
    should_check_links = FactKind.EXTERNAL_LINKS in needs and snapshot.remotes.is_online
    web = _open_web_client(snapshot) if pins["page"] or should_check_links else None
    if web:
        web.start_fetching(pin.where.text for pin in pins["page"])
    citation_set = CitationSet()
    if FactKind.CITATIONS in needs or FactKind.CITED_COMMITS in needs:
        citation_set = read_citations(snapshot)
    commit_lookups = look_up(snapshot, citation_set.citations if FactKind.CITED_COMMITS in needs else ())
    cited_contents = CitedContents()
    if FactKind.CITED_COMMITS in needs:
        cited_contents = read_cited_contents(snapshot, citation_set, commit_lookups)
    pin_lookups = _look_up_pins(snapshot, pins, web)
    renames = RenameFinder(snapshot, history)
    base = base or _read_needed_base(snapshot, needs, renames)
    document_facts = _check_documents(snapshot, needs, renames)
    renames.save_history()
    external_link_results = {}
    if web and should_check_links:
        cited_places = citation_set.places
        links = (link for link in record.external_links if link.place not in cited_places)
        external_link_results = web.check_links(link.target for link in links)
    receipts_base = base if FactKind.FROZEN_RECEIPTS in needs else Base()
    return document_facts._replace(
        external_link_results=external_link_results,
        citation_set=citation_set,
        commit_lookups=commit_lookups,
        cited_contents=cited_contents,
        pin_lookups=pin_lookups,
        publication=read_publication(snapshot) if FactKind.PUBLICATION in needs else PublicationState(),
        base=base,
        retired_keys=read_retired_keys(snapshot, renames) if FactKind.RETIRED_IDS in needs else frozenset(),
        pruned_notes=read_pruned_notes(snapshot) if FactKind.RETIRED_IDS in needs else {},
        incomplete_indexes=read_incomplete_indexes(snapshot) if FactKind.INCOMPLETE_INDEXES in needs else (),
        receipts=read_receipts(snapshot) if FactKind.RECEIPTS in needs else ReceiptIndex(),
        frozen_receipts=read_frozen_receipts(snapshot, receipts_base),
        frozen_receipts_after_push=read_frozen_receipts(snapshot, receipts_base.base_after_push),
        leak_searches=_search_for_leaks(snapshot, needs),
        outdated_mentions=read_outdated_mentions(snapshot) if FactKind.OUTDATED_MENTIONS in needs else (),
        early_mentions=_find_early_mentions(snapshot, needs),
        half_written_error=find_half_written_error(snapshot) if FactKind.INTERRUPTED_WRITE in needs else None,
        today=snapshot.now.date(),
        is_shallow=snapshot.repository.is_shallow,
        command_outcomes=runner.collect_outcomes(rows),
        has_run_shell=runner.has_run_shell,
        confirmed_keys=frozenset(map(snapshot.resolve_row_key, snapshot.session.options.confirmed_ids)),
        should_move_pins=snapshot.session.options.should_move_pins,
    )


def _find_early_mentions(snapshot: Snapshot, needs: Collection[FactKind]) -> frozenset[IdMention]:
    if FactKind.EARLY_MENTIONS not in needs or not snapshot.record.mentions:
        return frozenset()
    from tallymark.facts.early_mentions import find_early_mentions

    return find_early_mentions(snapshot)


def _open_web_client(snapshot: Snapshot) -> "WebClient | None":
    """Return a client, unless the run is offline. Importing it is slow, so call this only if one is needed."""
    if snapshot.session.options.network == "offline":
        return None
    from tallymark.facts.web import WebClient

    return WebClient(snapshot.session, snapshot.config.timeout, snapshot.remotes.url_policy)


def _select_pins(snapshot: Snapshot, needs: Collection[FactKind]) -> dict[str, list[Pin]]:
    """Return the pins that these facts are about, by kind."""
    fact_by_kind = {
        "file": FactKind.FILE_AND_TAG_PINS,
        "tag": FactKind.FILE_AND_TAG_PINS,
        "page": FactKind.PAGE_PINS,
        "remote": FactKind.PAGE_PINS,
    }
    return {
        kind: [pin for pin in snapshot.record.pins if pin.kind == kind and fact in needs]
        for kind, fact in fact_by_kind.items()
    }


def _look_up_pins(
    snapshot: Snapshot, pins: Mapping[str, Sequence[Pin]], web: "WebClient | None"
) -> dict[Pin, PinLookup | CheckError]:
    return {
        **look_up_file_pins(snapshot, [*pins["file"], *pins["remote"]]),
        **look_up_tag_pins(snapshot, pins["tag"]),
        **look_up_page_pins(web, pins["page"], snapshot.config.timeout),
    }


def _read_needed_base(snapshot: Snapshot, needs: Collection[FactKind], renames: RenameFinder) -> Base:
    if FactKind.BASE in needs or FactKind.FROZEN_RECEIPTS in needs:
        return read_base(snapshot, renames)
    if FactKind.UPSTREAM_IDS in needs:
        return read_upstream_base(snapshot)
    return Base()


def _search_for_leaks(snapshot: Snapshot, needs: Collection[FactKind]) -> dict[FactKind, LeakSearchResult]:
    configured_scope = snapshot.record.config.disclosure
    scopes = {FactKind.LEAKS: configured_scope, FactKind.WIDEST_LEAKS: configured_scope.widen()}
    return {
        kind: search_snapshot_for_leaks(snapshot, scope)
        for kind, scope in scopes.items()
        if kind in needs and not scope.is_off
    }


def _check_documents(snapshot: Snapshot, needs: Collection[FactKind], renames: RenameFinder) -> Facts:
    """Return the facts about links, imports and statements, which share the instruction files and the history."""
    is_stale_on = not snapshot.record.config.stale.is_off
    kinds = [kind for kind, fact in STATEMENT_FACTS.items() if fact in needs and is_stale_on]
    facts = Facts()
    if not kinds and FactKind.LINK_TARGETS not in needs:
        return facts
    instruction_files = read_instruction_files(snapshot.tree, snapshot.record, snapshot.parse)
    imports = check_imports(snapshot, instruction_files.documents)
    if FactKind.LINK_TARGETS in needs:
        facts = Facts(link_targets=read_link_targets(snapshot, renames), imports=add_new_paths(imports, renames))
    if not kinds:
        return facts
    from tallymark.facts.statements.gather import check_statements

    statements = check_statements(snapshot, kinds, renames.open_history(), instruction_files, imports.missing)
    return facts._replace(statements=statements)
