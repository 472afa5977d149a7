"""The output of `list`, `show` and `recall`, as text or JSON."""

from collections.abc import Container, Iterator, Sequence
from typing import Any

from tallymark.model.cards import Card, RelatedItem, SealOrigin
from tallymark.model.findings import Place
from tallymark.model.relations import BACKWARD_PHRASES
from tallymark.output.json import dump_json
from tallymark.output.terminal import join_escaped_lines


def format_card_list(cards: Sequence[Card]) -> str:
    """Return one line for each card, so that `grep` cannot separate a title from its correction."""
    id_width = max((len(card.id) for card in cards), default=0)
    lines = []
    for card in cards:
        warnings = (f"[{warning}]" for warning in _iter_warnings(card))
        lines.append("  ".join([card.id.ljust(id_width), card.title, *warnings]))
    return join_escaped_lines(lines)


def format_card_details(cards: Sequence[Card]) -> str:
    """Return each card in full, with a blank line between two cards."""
    return "\n".join(join_escaped_lines(_iter_detail_lines(card)) for card in cards)


def _iter_detail_lines(card: Card) -> Iterator[str]:
    for warning in _iter_warnings(card):
        yield f"{card.id} is {warning}"
    yield f"{card.id}. {card.title}"
    location = f"{card.place.path}:{card.place.line}"
    corrections = ", ".join(f"{older.relation} {older.id}" for older in card.corrects if older.is_stated)
    yield f"  = {location}; {corrections}" if corrections else f"  = {location}"
    if origin := card.seal_origin:
        label = f"sealed by {card.sealed_by}" if card.sealed_by else "a seal"
        since = origin.why_unknown or f"first held by the commit {origin.commit} of {origin.date}"
        yield f"  = {label}: {since}"
    if card.text:
        # The margin also stops GitHub Actions from obeying a line that starts with `::`.
        for line in card.text.split("\n"):
            yield f"  | {line.expandtabs(4)}".rstrip()


def _iter_warnings(card: Card) -> Iterator[str]:
    """Yield each reason not to rely on the item, as a phrase that can follow "ID is"."""
    for newer in card.corrected_by:
        phrase = BACKWARD_PHRASES[newer.relation]
        verb = phrase.upper() if newer.is_stated else f"said in passing to be {phrase}"
        yield f"{verb} {newer.id}: {newer.title}"
    if card.is_retracted and not any(newer.relation == "retracts" for newer in card.corrected_by):
        yield "RETRACTED"
    if card.is_withdrawn and not card.corrected_by:
        yield f"not current: its status is {card.fields['status']}"
    if card.seal_origin and not card.seal_origin.is_intact:
        yield "not as it was sealed" if card.sealed_by else "BROKEN: its section has changed"
    if card.lapsed_expiry:
        yield f"only a hypothesis: its verdict was to expire on {card.lapsed_expiry}"


def format_cards_json(cards: Sequence[Card], matched_places: Container[Place], read_error: str | None) -> str:
    """Return the cards as JSON. Those that are not at `matched_places` are only there as corrections."""
    entries = [_encode_card(card) | {"matched": card.place in matched_places} for card in cards]
    return dump_json({"schema": 1, "damage": read_error, "entries": entries})


def _encode_card(card: Card) -> dict[str, Any]:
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
        "sealed": _encode_seal(card.sealed_by or card.id, card.seal_origin) if card.seal_origin else None,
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
