"""Find the texts in quotes with which a query compares a column, as in `status = 'OOM'`."""

import re
from collections.abc import Mapping

from tallymark.util.regexes import lazy_regex

# Matches `'OOM'`.
_STRING = lazy_regex("'([^']*+)'")


def find_compared_texts(query: str, column_name: str) -> set[str]:
    """Return the texts that a query tests a column for, with `=`, `!=`, `is` or `in`."""
    return {
        text for comparison in _compile(column_name).finditer(query) for text in _STRING.findall(comparison["texts"])
    }


def replace_compared_texts(query: str, column_name: str, replacements: Mapping[str, float]) -> str:
    """Return the query with numbers in place of some of the texts that it tests a column for."""

    def replace_texts(comparison: re.Match[str]) -> str:
        texts = _STRING.sub(lambda string: str(replacements.get(string[1], string[0])), comparison["texts"])
        return f"{comparison['test']} {texts} "

    return _compile(column_name).sub(replace_texts, query)


def _compile(column_name: str) -> re.Pattern[str]:
    """Return a pattern that matches `name != 'a'` or `"name" in ('a', 'b')`."""
    operator_pattern = r"==?|!=|<>|is(?:\s+not)?|(?:not\s+)?in"
    texts_pattern = r"'[^']*+'|\((?:\s*+'[^']*+'\s*+,?)++\)"
    name_pattern = rf"""(?<!\w){re.escape(column_name)}["`\]]?"""
    return re.compile(rf"(?i)(?P<test>{name_pattern}\s*(?:{operator_pattern}))\s*(?P<texts>{texts_pattern})")
