import re

import pytest

from kit import ROOT
from tallymark.model.errors import CheckError
from tallymark.parse.config import parse_config

PAGE = (ROOT / "docs/settings.md").read_text("utf-8")
UNKNOWN_KEYS = [
    "unknown: 1",
    "fields: {E: {Cause: {unknown: 1}}}",
    "accept: [{unknown: 1}]",
    "disclosure: {unknown: 1}",
    "disclosure: {patterns: [{unknown: 1}]}",
    "stale: {unknown: 1}",
    "agents: {unknown: 1}",
]


def list_keys_in_hint(settings):
    with pytest.raises(CheckError) as raised:
        parse_config(settings.encode())
    return raised.value.hint.removeprefix("the keys are ").partition(";")[0].split(", ")


def test_the_page_has_a_row_for_each_key_and_no_other():
    known = {"from", *(key for settings in UNKNOWN_KEYS for key in list_keys_in_hint(settings))}
    assert set(re.findall(r"(?m)^\| `([a-z-]+)` \|", PAGE)) == known
