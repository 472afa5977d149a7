"""Keeping credentials out of a command line. One with no known shape is told by the name that it is given under."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from tallymark.system.environment import list_secret_values
from tallymark.util.regexes import lazy_regex
from tallymark.util.secret_detectors import MASK, Leak, mask_secrets
from tallymark.util.secret_variables import PLACEHOLDER_VALUE, SECRET_NAME_PATTERN, URL_SECRET_PATTERNS
from tallymark.util.text import shorten

_VALUE = r"""(?:'(?P<a>[^'\n]++)'|\\?"(?P<b>(?:[^"\\\n]|\\[^"])++)\\?"|(?P<c>(?:\\ |[^\s'"&;|<>])++))"""
_LOGIN = r"\b(?:sshpass|login|mongo\w*|redis-cli)\b[^\n;|&]{0,500}?\s"
_IN_A_TEXT = (
    rf"(?i){SECRET_NAME_PATTERN}(?:=|\\?[\"'] ?: ?){_VALUE}",
    rf"(?i)(?<![^\s'\"])-[\w-]{{0,99}}?{SECRET_NAME_PATTERN}\s++(?!-){_VALUE}",
    rf"(?i)(?:-{SECRET_NAME_PATTERN}|apikey): ?(?:(?:bearer|basic|token) )?(?P<a>[^\s'\"]++)",
    r"(?i)authorization: ?(?:[a-z][a-z0-9-]{1,19} (?!-|https?:))?(?P<a>[^\s'\"]++)",
    rf"(?i)\bset [\w.:/-]{{0,99}}?{SECRET_NAME_PATTERN} (?!-){_VALUE}|(?<!\S)pass:(?P<d>[^\s'\"]++)",
    rf"\b(?:echo(?: -n)?|printf(?: '?%s'?)?) {_VALUE} ?\|[^\n;|&]{{0,500}}?--(?:password-stdin|with-token)",
    r"(?i)\bcookie: ?(?P<a>[^\n'\"]++)",
    r"(?i)\bbearer (?P<a>[\w.~+/=-]{8,}+)",
    *URL_SECRET_PATTERNS,
    r"[?&](?:key|sig)=(?P<a>[^\s&'\"]++)",
    r"(?<!\S)(?:-[fkLsSvi]{0,6}[uU]|--user|--proxy-user)[\s=]?['\"]?[^\s:'\"]{0,200}+:(?![0-9]++(?!\S)|//)(?P<a>[^\s'\"]++)",
    rf"\b(?:mysql\w*|mariadb[\w-]*)\b[^\n;|&]{{0,500}}?\s-p{_VALUE}",
    rf"{_LOGIN}(?:(?<=login )|(?<!\S))(?:-p\s?(?![0-9]{{2,5}}\b)|-a\s){_VALUE}",
    rf"(?i)\bidentified by {_VALUE}|\bpassword (?=')'(?P<d>[^'\n]++)'",
)
# In one word of a command, the value runs to the end, spaces and all.
_A_WHOLE_WORD = lazy_regex(rf"(?is)[\w.-]{{0,99}}{SECRET_NAME_PATTERN}=(.+)")
_A_FLAG = lazy_regex(rf"(?i)--?[\w-]{{0,99}}{SECRET_NAME_PATTERN}")
_SHORTEST_ELSEWHERE = 6
_IN_PROSE = lazy_regex(
    rf"(?i)"
    rf"{SECRET_NAME_PATTERN}(?<!pass)(?<!auth)[*`]{{0,3}}(?: ?[:=]| is)[ *`]{{0,4}}((?=[^\s`*]*[0-9])[^\s`*]{{6,}}+)"
)
COLOUR_ESCAPE = lazy_regex(r"\x1b\[[0-9;]*[A-Za-z]")


class CredentialMasker:
    """What is found to be a credential in one place is masked in all. `detect` masks those of a known shape."""

    def __init__(self, command: Sequence[str], others: Iterable[str], detect: Callable[[str], str]) -> None:
        self._command, self._detect = command, detect
        found = {text[start:end] for text in (" ".join(command), *others) for start, end, _ in _named(text)}
        found |= list_secret_values()
        found |= {word[start:end] for word, spans in self._words() for start, end, _ in spans}
        known = sorted((value for value in found if len(value) >= _SHORTEST_ELSEWHERE), key=len, reverse=True)
        self._known = re.compile(f"(?=({'|'.join(map(re.escape, known)) or '(?!)'}))")

    def _words(self) -> Iterator[tuple[str, list[Leak]]]:
        """Each word of the command, with the parts that it and the words before it show to be credentials."""
        in_line, at = sorted(_named(" ".join(self._command)), key=lambda leak: -leak.end), 0
        for before, word in zip(("", *self._command), self._command, strict=False):
            spans = []
            while in_line and in_line[-1].end <= at + len(word):
                start, end, _ = in_line.pop()
                spans.append(Leak(max(start - at, 0), end - at, ""))
            if _A_FLAG.fullmatch(before) and not word.startswith("--") and not PLACEHOLDER_VALUE.match(word):
                spans.append(Leak(0, len(word), ""))
            elif (match := _A_WHOLE_WORD.fullmatch(word)) and before != "-c" and not PLACEHOLDER_VALUE.match(match[1]):
                spans.append(Leak(*match.span(1), ""))
            yield word, spans
            at += len(word) + 1

    def mask_command(self) -> tuple[str, ...]:
        return tuple(self.mask_text(word, spans) for word, spans in self._words())

    def mask_text(self, text: str, spans: Iterable[Leak] = ()) -> str:
        known = (Leak(*one.span(1), "") for one in self._known.finditer(text))
        safe = mask_secrets(text, sorted([*spans, *known, *_named(text)]))
        return re.sub(f"(?:{re.escape(MASK)})++", MASK, self._detect(safe))


def mask_and_shorten(text: str, most: int) -> str:
    """One short line. It is masked before it is cut."""
    text = COLOUR_ESCAPE.sub("", text[: most * 4 + 9999])
    leaks = [*_named(text), *(Leak(*match.span(1), "") for match in _IN_PROSE.finditer(text))]
    return shorten(mask_secrets(text, sorted(one for one in leaks if text[one.start : one.end].strip("*_"))), most)


def _named(text: str) -> Iterator[Leak]:
    for match in (match for pattern in _IN_A_TEXT for match in re.finditer(pattern, text)):
        for name, value in match.groupdict().items():
            if value and not PLACEHOLDER_VALUE.match(value):
                yield Leak(*match.span(name), "")
