"""Other names for a series: where the file 0001-gas.md is titled `KEP-0001: Gas`, `KEP-0001` spells the id `0001`."""

from collections.abc import Iterable, Mapping

from tallymark.model.entries import Entry
from tallymark.model.ids import ADR_SERIES, IdKey
from tallymark.util.regexes import lazy_regex

# The `KEP` of `KEP-0001`, `KEP 1` or `KEP #1`.
_WRITTEN_SERIES = lazy_regex(r"[A-Z]{1,32}(?=[-–_ ]?#?[0-9]+[a-z]?$)")


def find_series_aliases(entries: Iterable[Entry]) -> dict[str, str]:
    """Map each prefix that only the titles of entry files have to the series of those files."""
    aliases: dict[str, str] = {}
    real_series = {ADR_SERIES}
    for entry in entries:
        real_series.add(entry.key.series)
        if entry.form == "file" and entry.key.is_numbered and (prefix := _WRITTEN_SERIES.match(entry.written_id)):
            aliases.setdefault(prefix[0], entry.key.series)
    return {alias: series for alias, series in aliases.items() if alias not in real_series}


def respell_key(key: IdKey, aliases: Mapping[str, str]) -> IdKey:
    """Return the key that the record has for an id, which may be spelled with one of the aliases."""
    return key._replace(series=aliases[key.series]) if key.is_numbered and key.series in aliases else key
