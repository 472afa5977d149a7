"""TOML, JSON and YAML files as strings, lists and dicts. A number keeps its spelling, so `1.10` is not `1.1`."""

import posixpath
from functools import lru_cache
from typing import Any

from tallymark.model import limits
from tallymark.model.document import SourceText
from tallymark.model.errors import CheckError
from tallymark.parse.yaml_text import read_yaml, to_plain_data
from tallymark.util.regexes import lazy_regex

_TOML_LOCKS = ("uv.lock", "poetry.lock", "pdm.lock", "Cargo.lock")
# The time of tomllib is quadratic in the parts of a dotted key.
_DEEP_KEY = lazy_regex(
    rf"""(?m)(?:^|[{{,])[ \t\[]*+(?:(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+\.[ \t]*+){{{limits.MAX_DATA_DEPTH}}}"""
)


@lru_cache(maxsize=8)
def parse_data_file(path: str, text: str) -> Any:
    """Many pins ask about one lock file, so the result is shared between callers and must not be changed."""
    import json
    import tomllib

    name = posixpath.basename(path)
    try:
        if name.lower().endswith(".toml") or name in _TOML_LOCKS:
            if _DEEP_KEY.search(text):
                raise RecursionError
            return tomllib.loads(text, parse_float=str)
        if name.lower().endswith(".json"):
            return json.loads(text, parse_float=str, parse_int=str, parse_constant=str)
        if name.lower().endswith((".yaml", ".yml", ".cff")):
            return to_plain_data(read_yaml(SourceText(path, text), allow_aliases=True))
    except RecursionError:
        raise CheckError(f"{path} is nested deeper than the limit of {limits.MAX_DATA_DEPTH}", "flatten it") from None
    except ValueError as error:
        raise CheckError(f"{path} cannot be parsed: {error}", "fix the file") from error
    except CheckError as refusal:
        raise CheckError(f"{refusal.place}: {refusal.message}", refusal.hint) from refusal
    raise CheckError(
        f"{path} is not named as a TOML, JSON or YAML file", "use `tallymark count lines` or a shell command"
    )
