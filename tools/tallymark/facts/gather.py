"""Gathering the facts that some checks need, and no others."""

from collections.abc import Collection

from tallymark.facts.base import read_base, read_upstream_base
from tallymark.facts.citations import read_citations
from tallymark.facts.command_runner import CommandRunner
from tallymark.facts.commits import CommitLookupFunction, look_up_commits
from tallymark.facts.leaks import search_snapshot_for_leaks
from tallymark.facts.link_targets import read_link_targets
from tallymark.facts.pins import look_up_file_pins, look_up_page_pins, look_up_tag_pins
from tallymark.facts.publication import read_publication
from tallymark.facts.receipts import read_frozen_receipts, read_receipts
from tallymark.model.facts import Base, CitationSet, Facts, PublicationState
from tallymark.model.ids import parse_user_id
from tallymark.model.receipts import ReceiptIndex
from tallymark.session.snapshots import Snapshot


def gather_facts(
    snapshot: Snapshot,
    checks: Collection[str],
    base: Base | None = None,
    look_up: CommitLookupFunction = look_up_commits,
    runner: CommandRunner | None = None,
) -> Facts:
    """One who checks many commits can give the `base`, and remember what was looked up."""
    record, timeout = snapshot.record, snapshot.config.timeout
    runner = runner or CommandRunner(snapshot)
    runner.start_commands(rows := runner.select_rows(checks))

    web = None
    if snapshot.remotes.is_online:
        from tallymark.facts.web import WebClient

        web = WebClient(snapshot.session, timeout, snapshot.remotes.url_policy)
    pins = {kind: [pin for pin in record.pins if pin.kind == kind] for kind in ("file", "tag", "page")}
    sightings = look_up_page_pins(web, pins["page"], timeout) if "page-pin" in checks else {}
    weighs = "evidence" in checks or ("receipt" in checks and record.receipt_citations)
    needs_commits = "citation" in checks or (weighs and record.verdicts)
    cited = read_citations(snapshot) if needs_commits else CitationSet()
    lookups = look_up(snapshot, cited.citations if "citation" in checks else ())
    if "pin" in checks:
        sightings |= look_up_file_pins(snapshot, pins["file"]) | look_up_tag_pins(snapshot, pins["tag"])
    scopes = {"disclosure": record.config.disclosure, "secrets": record.config.disclosure.widen()}
    base = base or _base(snapshot, checks)
    needs_receipts = {"receipt", "frozen-receipts"} & {*checks} or ("evidence" in checks and record.receipt_citations)
    return Facts(
        link_targets=read_link_targets(snapshot) if "link" in checks else {},
        external_link_results=web.check_links(link.target for link in record.external_links)
        if web and "external-link" in checks
        else {},
        citation_set=cited,
        commit_lookups=lookups,
        pin_lookups=sightings,
        publication=read_publication(snapshot) if "published" in checks else PublicationState(),
        base=base,
        receipts=read_receipts(snapshot) if needs_receipts else ReceiptIndex(),
        frozen_receipts=read_frozen_receipts(snapshot, base) if "frozen-receipts" in checks else None,
        frozen_receipts_after_push=read_frozen_receipts(snapshot, base.base_after_push)
        if "frozen-receipts" in checks
        else None,
        leak_searches={
            name: search_snapshot_for_leaks(snapshot, scope)
            for name, scope in scopes.items()
            if name in checks and not scope.is_off
        },
        today=snapshot.now.date(),
        is_shallow=snapshot.repository.is_shallow,
        command_outcomes=runner.collect_outcomes(rows),
        has_run_shell=runner.has_run_shell,
        confirmed_keys=frozenset(map(parse_user_id, snapshot.session.options.confirmed_ids)),
    )


def _base(snapshot: Snapshot, checks: Collection[str]) -> Base:
    if "append-only" in checks or "frozen-receipts" in checks or ("seal" in checks and snapshot.record.seals):
        return read_base(snapshot)
    return read_upstream_base(snapshot) if any(name.startswith("numbering") for name in checks) else Base()
