"""Gathering the facts that some checks need, and no others."""

from collections.abc import Collection

from tallymark.facts.base import read_base, read_upstream
from tallymark.facts.citations import read_citations
from tallymark.facts.command_runner import Runner
from tallymark.facts.commits import LookUp, look_up
from tallymark.facts.leaks import search
from tallymark.facts.link_targets import read_targets
from tallymark.facts.pins import among_tags, in_files, on_pages
from tallymark.facts.publication import read_publication
from tallymark.facts.receipts import read_frozen, read_receipts
from tallymark.model.facts import Base, Cited, Facts, Publication
from tallymark.model.ids import key_of_typed
from tallymark.model.receipts import Receipts
from tallymark.session.session import Snapshot


def gather(
    snapshot: Snapshot,
    checks: Collection[str],
    base: Base | None = None,
    look_up: LookUp = look_up,
    runner: Runner | None = None,
) -> Facts:
    """One who checks many commits can give the `base`, and remember what was looked up."""
    record, timeout = snapshot.record, snapshot.config.timeout
    runner = runner or Runner(snapshot)
    runner.start(rows := runner.rows_for(checks))

    web = None
    if snapshot.remotes.online:
        from tallymark.facts.web import Web

        web = Web(snapshot.session, timeout, snapshot.remotes.fence)
    pins = {kind: [pin for pin in record.pins if pin.kind == kind] for kind in ("file", "tag", "page")}
    sightings = on_pages(web, pins["page"], timeout) if "page-pin" in checks else {}
    weighs = "evidence" in checks or ("receipt" in checks and record.receipt_citations)
    needs_commits = "citation" in checks or (weighs and record.warrants)
    cited = read_citations(snapshot) if needs_commits else Cited()
    lookups = look_up(snapshot, cited.citations if "citation" in checks else ())
    if "pin" in checks:
        sightings |= in_files(snapshot, pins["file"]) | among_tags(snapshot, pins["tag"])
    scopes = {"disclosure": record.config.disclosure, "secrets": record.config.disclosure.widest()}
    base = base or _base(snapshot, checks)
    needs_receipts = {"receipt", "frozen-receipts"} & {*checks} or ("evidence" in checks and record.receipt_citations)
    return Facts(
        targets=read_targets(snapshot) if "link" in checks else {},
        answers=web.answers(link.target for link in record.external_links) if web and "external-link" in checks else {},
        cited=cited,
        lookups=lookups,
        sightings=sightings,
        publication=read_publication(snapshot) if "published" in checks else Publication(),
        base=base,
        receipts=read_receipts(snapshot) if needs_receipts else Receipts(),
        frozen=read_frozen(snapshot, base) if "frozen-receipts" in checks else None,
        frozen_next=read_frozen(snapshot, base.next) if "frozen-receipts" in checks else None,
        searches={
            name: search(snapshot, scope) for name, scope in scopes.items() if name in checks and not scope.is_off
        },
        today=snapshot.now.date(),
        is_shallow=snapshot.repository.shallow,
        outcomes=runner.outcomes(rows),
        shell_ran=runner.shell_ran,
        confirmed=frozenset(map(key_of_typed, snapshot.session.options.confirmed)),
    )


def _base(snapshot: Snapshot, checks: Collection[str]) -> Base:
    if "append-only" in checks or "frozen-receipts" in checks or ("seal" in checks and snapshot.record.seals):
        return read_base(snapshot)
    return read_upstream(snapshot) if any(name.startswith("numbering") for name in checks) else Base()
