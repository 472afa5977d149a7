"""Mask the credentials in command lines and in quoted text.

A credential that has no known shape is recognised by its context, such as the name of its option or variable.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from tallymark.system.environment import list_secret_values
from tallymark.util.regexes import lazy_regex
from tallymark.util.secret_detectors import MASK, Leak, mask_secrets
from tallymark.util.secret_variables import PLACEHOLDER_VALUE, SECRET_NAME_PATTERN, URL_SECRET_PATTERNS
from tallymark.util.text import shorten

# A credential is also masked wherever else its value appears, provided that it is at least this long.
_MIN_REPEATED_SECRET_LENGTH = 6

# A value in single quotes, in double quotes (which may be escaped), or bare: `'a b'`, `"a b"`, `a\ b`.
_VALUE_PATTERN = r"""(?:'(?P<a>[^'\n]++)'|\\?"(?P<b>(?:[^"\\\n]|\\[^"])++)\\?"|(?P<c>(?:\\ |[^\s'"&;|<>])++))"""
# A command that logs in, up to one of its options: `sshpass `, `redis-cli -h host `.
_LOGIN_COMMAND_PATTERN = r"\b(?:sshpass|login|mongo\w*|redis-cli)\b[^\n;|&]{0,500}?\s"
# In each of these, every named group is a credential, whatever its name. The examples have VALUE in that place.
_CREDENTIAL_CONTEXTS = (
    # `DB_PASSWORD=VALUE`, `"token": "VALUE"`
    lazy_regex(rf"(?i){SECRET_NAME_PATTERN}(?:=|\\?[\"'] ?: ?){_VALUE_PATTERN}"),
    # `--api-key VALUE`
    lazy_regex(rf"(?i)(?<![^\s'\"])-[\w-]{{0,99}}?{SECRET_NAME_PATTERN}\s++(?!-){_VALUE_PATTERN}"),
    # `X-Auth-Token: VALUE`, `apikey: VALUE`
    lazy_regex(rf"(?i)(?:-{SECRET_NAME_PATTERN}|apikey): ?(?:(?:bearer|basic|token) )?(?P<a>[^\s'\"]++)"),
    # `Authorization: Basic VALUE`
    lazy_regex(r"(?i)authorization: ?(?:[a-z][a-z0-9-]{1,19} (?!-|https?:))?(?P<a>[^\s'\"]++)"),
    # `config set db.password VALUE`, `-passin pass:VALUE`
    lazy_regex(
        rf"(?i)\bset [\w.:/-]{{0,99}}?{SECRET_NAME_PATTERN} (?!-){_VALUE_PATTERN}|(?<!\S)pass:(?P<d>[^\s'\"]++)"
    ),
    # `echo VALUE | docker login --password-stdin`
    lazy_regex(
        rf"\b(?:echo(?: -n)?|printf(?: '?%s'?)?) {_VALUE_PATTERN} ?\|[^\n;|&]{{0,500}}?--(?:password-stdin|with-token)"
    ),
    # `Cookie: VALUE`
    lazy_regex(r"(?i)\bcookie: ?(?P<a>[^\n'\"]++)"),
    # `Bearer LONG-VALUE`
    lazy_regex(r"(?i)\bbearer (?P<a>[\w.~+/=-]{8,}+)"),
    *map(lazy_regex, URL_SECRET_PATTERNS),
    # `?key=VALUE`, `&sig=VALUE`
    lazy_regex(r"[?&](?:key|sig)=(?P<a>[^\s&'\"]++)"),
    # `curl -u name:VALUE`, but not `-u 1000:1000` or `-u https://host`
    lazy_regex(
        r"(?<!\S)(?:-[fkLsSvi]{0,6}[uU]|--user|--proxy-user)[\s=]?['\"]?[^\s:'\"]{0,200}+:"
        r"(?![0-9]++(?!\S)|//)(?P<a>[^\s'\"]++)"
    ),
    # `mysql -u root -pVALUE`
    lazy_regex(rf"\b(?:mysql\w*|mariadb[\w-]*)\b[^\n;|&]{{0,500}}?\s-p{_VALUE_PATTERN}"),
    # `sshpass -p VALUE`, `redis-cli -a VALUE`, but not the port of `redis-cli -p 6379`
    lazy_regex(rf"{_LOGIN_COMMAND_PATTERN}(?:(?<=login )|(?<!\S))(?:-p\s?(?![0-9]{{2,5}}\b)|-a\s){_VALUE_PATTERN}"),
    # In SQL: `IDENTIFIED BY 'VALUE'`, `PASSWORD 'VALUE'`
    lazy_regex(rf"(?i)\bidentified by {_VALUE_PATTERN}|\bpassword (?=')'(?P<d>[^'\n]++)'"),
)
# One argument of a command, in which the value runs to the end, spaces included: `--password=two words`.
_SECRET_ASSIGNMENT = lazy_regex(rf"(?is)[\w.-]{{0,99}}{SECRET_NAME_PATTERN}=(.+)")
# An option whose value is the next argument: `--password`, `-token`.
_SECRET_OPTION = lazy_regex(rf"(?i)--?[\w-]{{0,99}}{SECRET_NAME_PATTERN}")
# `the password is VALUE1`, `**Token**: VALUE1`. The value has six or more characters, and a digit among them.
_SECRET_IN_PROSE = lazy_regex(
    rf"(?i){SECRET_NAME_PATTERN}(?<!pass)(?<!auth)[*`]{{0,3}}(?: ?[:=]| is)[ *`]{{0,4}}"
    r"((?=[^\s`*]*[0-9])[^\s`*]{6,}+)"
)
# `[masked]`, `[masked][masked]`.
_ADJACENT_MASKS = lazy_regex(f"(?:{re.escape(MASK)})++")
# A terminal's escape sequence: `\x1b[1;31m`.
COLOUR_ESCAPE = lazy_regex(r"\x1b\[[0-9;]*[A-Za-z]")


class CredentialMasker:
    """A masker for a command and the texts that go with it. A credential that is found in one is masked in all.

    The values of secret environment variables are masked too. `mask_known_shapes` is applied last, and masks the
    credentials that can be recognised without any context.
    """

    def __init__(
        self, command: Sequence[str], other_texts: Iterable[str], mask_known_shapes: Callable[[str], str]
    ) -> None:
        self._command = command
        self._mask_known_shapes = mask_known_shapes
        self._known_secret = _compile_secret_search(self._collect_secrets(other_texts))

    def mask_command(self) -> tuple[str, ...]:
        """Return the words of the command, with their credentials masked."""
        return tuple(self.mask_text(word, leaks) for word, leaks in self._find_leaks_by_word())

    def mask_text(self, text: str, extra_leaks: Iterable[Leak] = ()) -> str:
        """Mask the credentials in a text, and also the spans of `extra_leaks`."""
        known_leaks = (_to_leak(match, 1) for match in self._known_secret.finditer(text))
        leaks = sorted([*extra_leaks, *known_leaks, *_find_leaks_by_context(text)])
        masked_text = self._mask_known_shapes(mask_secrets(text, leaks))
        return _ADJACENT_MASKS.sub(MASK, masked_text)

    def _collect_secrets(self, other_texts: Iterable[str]) -> set[str]:
        secrets = set(list_secret_values())
        for text in (" ".join(self._command), *other_texts):
            secrets.update(text[leak.start : leak.end] for leak in _find_leaks_by_context(text))
        for word, leaks in self._find_leaks_by_word():
            secrets.update(word[leak.start : leak.end] for leak in leaks)
        return secrets

    def _find_leaks_by_word(self) -> Iterator[tuple[str, list[Leak]]]:
        """Yield each word of the command, with the parts that it and the words before it show to be credentials."""
        # A stack of the leaks in the whole line. The one that ends first is on top.
        line_leaks = sorted(_find_leaks_by_context(" ".join(self._command)), key=lambda leak: -leak.end)
        word_start = 0
        previous_word = ""
        for word in self._command:
            word_end = word_start + len(word)
            word_leaks = []
            while line_leaks and line_leaks[-1].end <= word_end:
                leak = line_leaks.pop()
                word_leaks.append(Leak(max(leak.start - word_start, 0), leak.end - word_start, ""))
            if argument_leak := _find_secret_argument(word, previous_word):
                word_leaks.append(argument_leak)
            yield word, word_leaks
            word_start = word_end + 1
            previous_word = word


def mask_and_shorten(text: str, max_length: int) -> str:
    """Return a text as one short line. It is masked before it is cut, since a part of a credential is hard to find."""
    text = COLOUR_ESCAPE.sub("", text[: max_length * 4 + 9999])
    candidates = [*_find_leaks_by_context(text), *(_to_leak(match, 1) for match in _SECRET_IN_PROSE.finditer(text))]
    # A value that is only asterisks and underscores is Markdown's emphasis, or is masked already.
    leaks = sorted(leak for leak in candidates if text[leak.start : leak.end].strip("*_"))
    return shorten(mask_secrets(text, leaks), max_length)


def _compile_secret_search(secrets: Iterable[str]) -> re.Pattern[str]:
    """Return a pattern whose group 1 is the longest secret at a position. It is a lookahead, so matches may overlap."""
    long_secrets = [secret for secret in secrets if len(secret) >= _MIN_REPEATED_SECRET_LENGTH]
    long_secrets.sort(key=len, reverse=True)
    alternatives = "|".join(map(re.escape, long_secrets)) or "(?!)"  # `(?!)` never matches.
    return re.compile(f"(?=({alternatives}))")


def _find_secret_argument(word: str, previous_word: str) -> Leak | None:
    """Return the span of the value in the second word of `--password VALUE`, or in the word `--password=VALUE`."""
    if _SECRET_OPTION.fullmatch(previous_word) and not word.startswith("--") and not PLACEHOLDER_VALUE.match(word):
        return Leak(0, len(word), "")
    assignment = _SECRET_ASSIGNMENT.fullmatch(word)
    # The word after `-c` is a script, in which a value does not run to the end.
    if assignment and previous_word != "-c" and not PLACEHOLDER_VALUE.match(assignment[1]):
        return _to_leak(assignment, 1)
    return None


def _find_leaks_by_context(text: str) -> Iterator[Leak]:
    """Yield the spans that their context shows to be credentials, except for placeholders such as `$TOKEN`."""
    for pattern in _CREDENTIAL_CONTEXTS:
        for match in pattern.finditer(text):
            for group, value in match.groupdict().items():
                if value and not PLACEHOLDER_VALUE.match(value):
                    yield _to_leak(match, group)


def _to_leak(match: re.Match[str], group: int | str) -> Leak:
    return Leak(match.start(group), match.end(group), "")
