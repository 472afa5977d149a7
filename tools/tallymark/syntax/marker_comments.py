"""The spellings of the comments that are markers."""

import re

from tallymark.model.ids import ID_PATTERN
from tallymark.util.regexes import lazy_regex

# `<!--`, or the `{/*` of MDX.
COMMENT_START_PATTERN = r"(?:<!--|\{/\*)"
_COMMENT_END_PATTERN = r"(?:-->|\*/\})"
# The `=` or `~` and the id, with any typo around them: `=DRV-01`, ` ~ DRV-01`.
_SIGN_AND_ID_PATTERN = rf"[-\s]*+(?:=|(?P<tilde>~))[=\s`]*+(?P<id>{ID_PATTERN})"
# `<!--=ANYTHING-->`, `<!--~F1-best-->`, or an id with a typo around it, as in `<!-- = DRV-01 -->`. A row of such
# signs is only decoration.
MARKER = lazy_regex(
    rf"{COMMENT_START_PATTERN}(?:{_SIGN_AND_ID_PATTERN}[\s`-]*?"
    rf"|(?:=(?!=)|(?P<bare_tilde>~)(?=\w[\w./:@-]*+>|\w[\w./:@-]*+\s*+{_COMMENT_END_PATTERN}))(?P<text>[^=>]{{0,200}}))"
    rf"{_COMMENT_END_PATTERN}"
)
# `<!--=PIN-01 in "v{}"-->`, or an attempt at one, such as `<!--=pin-1 in v{}-->` or `<!-- =PIN-01 "v{}" -->`.
TEMPLATE_MARKER = lazy_regex(
    rf"{COMMENT_START_PATTERN}(?:{_SIGN_AND_ID_PATTERN}`?|(?:=\s*+|(?P<bare_tilde>~)(?=\w))(?P<text>[^\s=>]{{1,200}}+))"
    rf"\s++(?=in\b|.*\{{\}})(?P<clause>.*){_COMMENT_END_PATTERN}",
    re.DOTALL,
)
# `<!--=DRV-01 start-->` or `<!-- =DRV-01 end -->`.
BLOCK_MARKER = lazy_regex(
    rf"{COMMENT_START_PATTERN}\s*+[=~]\s*+(?P<id>[^\s=>]{{1,200}}+)\s++(?P<edge>(?i:start|end))\s*+{_COMMENT_END_PATTERN}"
)


def is_marker(comment: str) -> bool:
    """Tell whether a comment is a marker of any kind."""
    return any(pattern.fullmatch(comment) for pattern in (MARKER, TEMPLATE_MARKER, BLOCK_MARKER))


def has_tilde(marker: re.Match[str]) -> bool:
    """Tell whether a match of MARKER or TEMPLATE_MARKER asks for a rounded figure."""
    return bool(marker["tilde"] or marker["bare_tilde"])
