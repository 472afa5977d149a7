"""Find and mask credentials of a known shape, and text that identifies a user or a machine."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tallymark.util.regexes import lazy_regex
from tallymark.util.text_search import find_character_runs

MASK = "[masked]"
_MIN_TOKEN_LENGTH = 20

# Matches where a token may start: not inside a longer run such as base64, except after an escape like `\n` or `%20`.
_TOKEN_START_PATTERN = r"(?:(?<![A-Za-z0-9+])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))"
# Matches `_`, or `\_` as Markdown may escape it.
_UNDERSCORE_PATTERN = r"\\?_"
# Matches before `q7Lm2Vx9`, which has a capital or a long run, but not before words such as `my-own-token`.
_LOOKS_RANDOM_PATTERN = r"(?=[\w-]{0,60}?(?:[A-Z]|[a-z0-9]{16}))"
# Matches what may separate the lines of a private key that is quoted in prose or code, such as `\n> ` or `<br>`.
_KEY_GAP_PATTERN = r"(?:[\s>\"',+*#]|\\[nr]|<br ?/?>){0,99}+"
# Matches a number from `0` to `255`.
_OCTET_PATTERN = r"(?:25[0-5]|2[0-4][0-9]|1[0-9]{2}|[1-9]?[0-9])"
# Matches a sign that a credential is only a sample, such as `xxxxxx`, `your-` or the payload of jwt.io's sample token.
_SAMPLE_VALUE = lazy_regex(
    "(?i)x{6}|0{12}|example|redacted|placeholder|your[-_]|[-_]here$|dummy[-_]|fake[-_]|_fake|_dummy|^eyJ.*IxMjM0NTY3ODkw"
)
# Matches a user name that identifies nobody, such as `runner` or `yourname`.
_GENERIC_USER_PATTERN = (
    r"user|username|you|your\w*|me|my\w*|name|example|foo|dev|runner|runneradmin|linuxbrew|node|app|vscode"
    "|shared|public|default"
)
# Specimens are assembled from this, so that no source file contains text that a secret scanner would report.
_NOISE = "q7Lm2Vx9Rb4Tn8Kc3Wd6Hs5Jf1Gp0Zy" * 3


class LeakDetector(NamedTuple):
    """A pattern for one kind of leak, with the keywords that make it worth trying."""

    name: str  # What a finding calls a match, with its article: "a GitHub token".
    keywords: tuple[str, ...]  # The pattern is tried only on a text that contains one of these.
    pattern: str  # A regex, whose group `secret` is the part to mask.
    specimen: str  # A sample text that the pattern must match.
    is_credential: bool = True  # False if it finds what identifies a user or a machine.
    is_token: bool = False  # True if a keyword counts only inside a long run of characters with no space.


class Leak(NamedTuple):
    """The offsets of a secret in a text."""

    start: int
    end: int
    name: str  # The name of the detector that found it.


def _make_token_detector(name: str, keywords: str, pattern: str, specimen: str) -> LeakDetector:
    """Return a detector whose whole match is the secret. The keywords are separated by spaces."""
    return LeakDetector(
        name=name,
        keywords=tuple(keywords.split()),
        pattern=rf"{_TOKEN_START_PATTERN}(?P<secret>{pattern})",
        specimen=specimen,
        is_token=True,
    )


CREDENTIAL_DETECTORS = (
    _make_token_detector(
        name="a GitHub token",
        keywords=r"ghp_ gho_ ghu_ ghs_ ghr_ _pat \_",
        pattern=rf"gh[pousr]{_UNDERSCORE_PATTERN}[A-Za-z0-9]{{36,}}+"
        rf"|github{_UNDERSCORE_PATTERN}pat{_UNDERSCORE_PATTERN}[\w\\]{{60,}}+",
        specimen=f"ghp_{_NOISE[:36]}",
    ),
    _make_token_detector(
        name="a GitLab token",
        keywords="glpat-",
        pattern=rf"glpat-{_LOOKS_RANDOM_PATTERN}[\w-]{{20,}}+",
        specimen=f"glpat-{_NOISE[:20]}",
    ),
    _make_token_detector(
        name="an AWS key",
        keywords="AKIA ASIA",
        pattern=r"A(?:KIA[A-Z0-9]{16}|SIA(?=[A-Z]*[2-7])[A-Z2-7]{16})(?![A-Za-z0-9])",
        specimen=f"AKIA{_NOISE[:16].upper()}",
    ),
    LeakDetector(
        name="an AWS secret",
        keywords=("ccess_key", "CCESS_KEY", "ccessKey"),
        pattern=r"(?i:secret_?access_?key)[\"'`*]{0,2} ?[:=][ \"'`*]{0,4}"
        r"(?P<secret>[A-Za-z0-9/+]{40})(?![A-Za-z0-9/+])",
        specimen=f"aws_secret_access_key = {_NOISE[:40]}",
    ),
    _make_token_detector(
        name="a Slack token",
        keywords="xox hooks.slack",
        pattern=r"xox[abeprs]-[0-9]{6,}+-[A-Za-z0-9-]{12,}+"
        r"|hooks\.slack\.com/services/T\w{8,12}/B\w{8,12}/[A-Za-z0-9]{20,}+",
        specimen=f"xoxb-{'2718281828'}-{_NOISE[:24]}",
    ),
    _make_token_detector(
        name="an API key",
        keywords="sk- k_live_ AIza hf_ npm_ pypi-",
        pattern=rf"sk-(?:(?:ant|proj|svcacct|admin|or)-{_LOOKS_RANDOM_PATTERN}[\w-]{{32,}}+|[A-Za-z0-9]{{32,}}+)"
        r"|[sr]k_live_[A-Za-z0-9]{24,}+|AIza[\w-]{35}(?![\w-])|(?:hf|npm)_[A-Za-z0-9]{34,}+|pypi-AgE[\w-]{50,}+",
        specimen=f"sk-ant-api03-{_NOISE[:60]}",
    ),
    _make_token_detector(
        name="a signed web token",
        keywords=".eyJ",
        pattern=r"(?<![_-])eyJ[\w-]{10,999}+\.eyJ[\w-]{10,}+\.[\w-]{32,}+",
        specimen=f"eyJ{_NOISE[:20]}.eyJ{_NOISE[:30]}.{_NOISE[:43]}",
    ),
    LeakDetector(
        name="a private key",
        keywords=("PRIVATE KEY",),
        pattern=rf"-----BEGIN [A-Z0-9 ]{{0,20}}PRIVATE KEY(?: BLOCK)?-----{_KEY_GAP_PATTERN}"
        rf"(?:[\w-]{{1,20}}: [^\n]{{0,99}}\n{_KEY_GAP_PATTERN}){{0,3}}"
        rf"(?P<secret>(?:[A-Za-z0-9+/]{{60}}|[A-Za-z0-9+/]{{16,}}+(?!\.\.|…))"
        rf"(?:{_KEY_GAP_PATTERN}[A-Za-z0-9+/=]{{16,}}+"
        rf"|{_KEY_GAP_PATTERN}[A-Za-z0-9+/=]++(?={_KEY_GAP_PATTERN}-----)|[A-Za-z0-9+/=]++)*+)",
        specimen=f"-----BEGIN {'PRIVATE'} KEY-----\n{_NOISE[:64]}\n-----END PRIVATE KEY-----",
    ),
    LeakDetector(
        name="a password in an address",
        keywords=("@",),
        # A password is taken for a sample if it is a word or a variable, or if its host is a local one.
        pattern=r"://[^\s/:@]{0,99}+:(?![^\s/@]{0,199}?(?i:passw|secret|token|changeme))(?=[^\s/@]{0,199}?[0-9])"
        r"(?=[^\s/@]{0,199}?[A-Za-z])(?P<secret>(?!\$|%s|[0-9]+[?#])[^\s/@<>{}\[\]*`]{8,200}+)@(?!127\.)[\w-]++\.\w",
        specimen=f"postgres://app:{_NOISE[:14]}@db.acme.dev/app",
    ),
)
IDENTIFIER_DETECTORS = (
    LeakDetector(
        name="a home folder",
        keywords=("/home/", "Users"),
        pattern=r"(?<!GET )(?<!POST )"
        r"(?:(?<![\w.)}>~-])(?:(?:/mnt)?/[a-z])?/(?:home|Users)/|(?<![^\W_])[A-Za-z]:[\\/]{1,2}Users[\\/]{1,2})"
        rf"(?!(?i:{_GENERIC_USER_PATTERN})(?![\w-]))(?P<secret>[^\W\d](?:[\w.-]{{0,63}}\w)?)",
        specimen=f"/{'home'}/quill/notes",
        is_credential=False,
    ),
    LeakDetector(
        name="a private address",
        keywords=("10.", "172.", "192.168."),
        pattern=r"(?<![\w.])(?<![=~<>]=)(?<![Vv]ersion )(?<![Ss]ection )(?<!§ )(?<!§)(?<!\w-)"
        rf"(?P<secret>(?:10\.{_OCTET_PATTERN}|172\.(?:1[6-9]|2[0-9]|3[01])|192\.168)"
        rf"\.{_OCTET_PATTERN}\.{_OCTET_PATTERN})(?!\w|\.[0-9])(?!(?<=\.0)/[0-9])",
        specimen=f"192.168.{14}.7",
        is_credential=False,
    ),
)


def find_leaks(text: str, detectors: Iterable[LeakDetector] = CREDENTIAL_DETECTORS) -> list[Leak]:
    """Return what the detectors find in a text, sorted by offset. The leaks may overlap."""
    long_words = "\n".join(run[0] for run in find_character_runs(text, r"[\w.\\/-]", _MIN_TOKEN_LENGTH))
    leaks: list[Leak] = []
    for detector in detectors:
        searched_text = long_words if detector.is_token else text
        if searched_text and any(keyword in searched_text for keyword in detector.keywords):
            leaks += _run_detector(text, detector)
    return sorted(leaks)


def _run_detector(text: str, detector: LeakDetector) -> Iterator[Leak]:
    for start, end in _find_candidate_spans(text, detector):
        for match in re.compile(detector.pattern).finditer(text, start, end):
            is_sample = detector.is_credential and _SAMPLE_VALUE.search(match["secret"][:200])
            if not is_sample:
                yield Leak(match.start("secret"), match.end("secret"), detector.name)


def _find_candidate_spans(text: str, detector: LeakDetector) -> Iterable[tuple[int, int]]:
    """Return the spans of the lines that have a keyword, or the whole text if a match can have several lines.

    This narrows the search because `str.find` is far faster than a regex.
    """
    if "\n" in detector.specimen:
        return [(0, len(text))]
    line_spans = set()
    for keyword in detector.keywords:
        line_end = 0
        while (offset := text.find(keyword, line_end)) >= 0:
            line_start = text.rfind("\n", 0, offset) + 1
            newline = text.find("\n", offset)
            line_end = newline + 1 if newline >= 0 else len(text)
            line_spans.add((line_start, line_end))
    return line_spans


def mask_secrets(text: str, leaks: Iterable[Leak] | None = None, mask: str = MASK) -> str:
    """Replace each leak with a mask, and keep the line breaks.

    The leaks must be sorted. By default they are the credentials that `find_leaks` finds.
    """
    if leaks is None:
        leaks = find_leaks(text)
    parts = []
    position = 0
    for start, end, _ in leaks:
        if end > position:
            secret = text[max(start, position) : end]
            parts.append(text[position:start])
            parts.append(re.sub(r"[^\n]+", mask, secret))
            position = end
    parts.append(text[position:])
    return "".join(parts)
