"""Entries that were looked up, as text or JSON."""

from collections.abc import Container, Iterator, Sequence
from typing import Any

from tallymark.model.cards import Card, RelatedItem, SealOrigin
from tallymark.model.findings import Place
from tallymark.model.relations import BACKWARD_PHRASES
from tallymark.output.json import dump_json
from tallymark.output.terminal import escape_for_terminal


def _warnings(card: Card) -> Iterator[str]:
    for tie in card.corrected_by:
        verb = (
            BACKWARD_PHRASES[tie.relation].upper()
            if tie.is_stated
            else f"said in passing to be {BACKWARD_PHRASES[tie.relation]}"
        )
        yield f"{verb} {tie.id}: {tie.title}"
    if card.is_retracted and not any(tie.relation == "retracts" for tie in card.corrected_by):
        yield "RETRACTED"
    if card.is_withdrawn and not card.corrected_by:
        yield f"not current: its status is {card.fields['status']}"
    if card.seal_origin and not card.seal_origin.is_intact:
        yield "not as it was sealed" if card.sealed_by else "BROKEN: its section has changed"
    if card.lapsed_expiry:
        yield f"only a hypothesis: its verdict was to expire on {card.lapsed_expiry}"


def format_card_list(cards: Sequence[Card]) -> str:
    """One line each, so that a `grep` of it cannot part a title from its correction."""
    width = max((len(card.id) for card in cards), default=0)
    lines = ("  ".join([card.id.ljust(width), card.title, *(f"[{one}]" for one in _warnings(card))]) for card in cards)
    return "".join(f"{escape_for_terminal(line)}\n" for line in lines)


def format_card_details(cards: Sequence[Card]) -> str:
    def lines(card: Card) -> Iterator[str]:
        ties = ", ".join(f"{tie.relation} {tie.id}" for tie in card.corrects if tie.is_stated)
        yield from (f"{card.id} is {warning}" for warning in _warnings(card))
        yield f"{card.id}. {card.title}"
        yield f"  = {card.place.path}:{card.place.line}{f'; {ties}' if ties else ''}"
        if held := card.seal_origin:
            since = held.why_unknown or f"first held by the commit {held.commit} of {held.date}"
            yield f"  = {f'sealed by {card.sealed_by}' if card.sealed_by else 'a seal'}: {since}"
        # The margin also keeps a line that starts with `::` from GitHub Actions.
        yield from (f"  | {line.expandtabs(4)}".rstrip() for line in card.text.split("\n") if card.text)

    return "\n".join("".join(f"{escape_for_terminal(line)}\n" for line in lines(card)) for card in cards)


def format_cards_json(cards: Sequence[Card], matched: Container[Place], damage: str | None) -> str:
    entries = [_card(card) | {"matched": card.place in matched} for card in cards]
    return dump_json({"schema": 1, "damage": damage, "entries": entries})


def _card(card: Card) -> dict[str, Any]:
    return {
        "id": card.id,
        "standing": card.state,
        "corrected_by": list(map(_encode_correction, card.corrected_by)),
        "expired": card.lapsed_expiry,
        "title": card.title,
        "path": card.place.path,
        "line": card.place.line,
        "corrects": list(map(_encode_correction, card.corrects)),
        "fields": card.fields,
        "text": card.text,
        "sealed": card.seal_origin and _encode_seal(card.sealed_by or card.id, card.seal_origin),
    }


def _encode_correction(correction: RelatedItem) -> dict[str, object]:
    """Return an item of `corrects` or `corrected_by`."""
    return {
        "id": correction.id,
        "relation": correction.relation,
        "title": correction.title,
        "stated": correction.is_stated,
    }


def _encode_seal(seal_id: str, origin: SealOrigin) -> dict[str, object]:
    return {
        "by": seal_id,
        "commit": origin.commit,
        "date": origin.date,
        "doubt": origin.why_unknown,
        "intact": origin.is_intact,
    }
