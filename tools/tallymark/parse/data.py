"""TOML, JSON and YAML files as strings, lists and dicts. A number keeps its spelling, so `1.10` is not `1.1`."""

import posixpath
from functools import lru_cache
from typing import Any

from tallymark.model import limits
from tallymark.model.document import Source
from tallymark.model.errors import Refusal
from tallymark.parse.yaml_text import bare, read_yaml
from tallymark.util.regexes import regex

_TOML_LOCKS = ("uv.lock", "poetry.lock", "pdm.lock", "Cargo.lock")
# The time of tomllib is quadratic in the parts of a dotted key.
_DEEP_KEY = regex(
    rf"""(?m)(?:^|[{{,])[ \t\[]*+(?:(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+\.[ \t]*+){{{limits.DATA_DEPTH}}}"""
)


@lru_cache(maxsize=8)
def read_data(path: str, text: str) -> Any:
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
            return bare(read_yaml(Source(path, text), aliases=True))
    except RecursionError:
        raise Refusal(f"{path} is nested deeper than the limit of {limits.DATA_DEPTH}", "flatten it") from None
    except ValueError as error:
        raise Refusal(f"{path} cannot be parsed: {error}", "mend the file") from error
    except Refusal as refusal:
        raise Refusal(f"{refusal.place}: {refusal.message}", refusal.hint) from refusal
    raise Refusal(f"{path} is not named as a TOML, JSON or YAML file", "use `tallymark count lines` or a shell command")
