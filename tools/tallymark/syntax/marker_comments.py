"""The spellings of the comments that are markers."""

import re

from tallymark.model.ids import ID_PATTERN
from tallymark.util.regexes import lazy_regex

# `<!--=ANYTHING-->`, or an id with a typo around it, as in `<!-- = DRV-01 -->`. A row of = signs is only decoration.
MARKER = lazy_regex(rf"<!--(?:[-\s]*+=[=\s`]*+(?P<id>{ID_PATTERN})[\s`-]*?|=(?!=)(?P<text>[^=>]{{0,200}}))-->")
# `<!--=PIN-01 in "v{}"-->`, or an attempt at one, such as `<!--=pin-1 in v{}-->` or `<!-- =PIN-01 "v{}" -->`.
TEMPLATE_MARKER = lazy_regex(
    rf"<!--(?:[-\s]*+=[=\s`]*+(?P<id>{ID_PATTERN})`?|=\s*+(?P<text>[^\s=>]{{1,200}}+))"
    r"\s++(?=in\b|.*\{\})(?P<clause>.*)-->",
    re.DOTALL,
)
