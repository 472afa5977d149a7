"""Parse TOML, JSON and YAML files into strings, lists and dicts. A number keeps its spelling: `1.10` is not `1.1`."""

import posixpath
from functools import lru_cache
from typing import Any

from tallymark.model import limits
from tallymark.model.document import SourceText
from tallymark.model.errors import CheckError
from tallymark.parse.yaml_text import read_yaml, to_plain_data
from tallymark.util.regexes import lazy_regex

_TOML_LOCK_FILES = ("uv.lock", "poetry.lock", "pdm.lock", "Cargo.lock")
# Matches the start of a dotted TOML key such as `a."b".c.`, if it has MAX_DATA_DEPTH dots.
# The time that tomllib takes is quadratic in the number of parts.
_TOO_DEEP_TOML_KEY = lazy_regex(
    rf"""(?m)(?:^|[{{,])[ \t\[]*+(?:(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+\.[ \t]*+){{{limits.MAX_DATA_DEPTH}}}"""
)


@lru_cache(maxsize=8)
def parse_data_file(path: str, text: str, *, is_toml: bool = False) -> Any:
    """Parse a file as TOML, or else in the format that its name implies. Raise CheckError if it cannot be read.

    Many pins ask about one lock file, so the result is cached. Callers share it and must not change it.
    """
    import json
    import tomllib

    name = posixpath.basename(path)
    try:
        if is_toml or name.lower().endswith(".toml") or name in _TOML_LOCK_FILES:
            if _TOO_DEEP_TOML_KEY.search(text):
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
    except CheckError as error:
        raise CheckError(f"{error.place}: {error.message}", error.hint) from error
    hint = "use `tallymark count lines` or a shell command"
    raise CheckError(f"{path} is not named as a TOML, JSON or YAML file", hint)
