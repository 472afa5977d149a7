"""What a credential looks like, and what names a user or a machine. Each detector has a specimen that it must find."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tallymark.util.text_search import find_character_runs

MASK = "[masked]"

# The inside of a longer run, such as base64, is no token. An escape such as `\n` or `%20` may stand before one.
_START = r"(?:(?<![A-Za-z0-9+])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))"
_BAR = r"\\?_"  # As Markdown may escape it.
_NO_WORDS = r"(?=[\w-]{0,60}?(?:[A-Z]|[a-z0-9]{16}))"
_KEY_LINE = r"(?:[\s>\"',+*#]|\\[nr]|<br ?/?>){0,99}+"
_OCTET = r"(?:25[0-5]|2[0-4][0-9]|1[0-9]{2}|[1-9]?[0-9])"
_STANDS_IN = "(?i)x{6}|0{12}|example|redacted|placeholder|your[-_]|[-_]here$|dummy[-_]|fake[-_]|^eyJ.*IxMjM0NTY3ODkw"
_NOBODY = (
    r"user|username|you|your\w*|me|my\w*|name|example|foo|dev|runner|runneradmin|linuxbrew|node|app|vscode"
    "|shared|public|default"
)
# Specimens are put together from this, so that no file of ours holds what a scanner would stop at.
_NOISE = "q7Lm2Vx9Rb4Tn8Kc3Wd6Hs5Jf1Gp0Zy" * 3


class LeakDetector(NamedTuple):
    """The group `secret` of its pattern is what is masked. It is tried only on a text that has one of its `signs`.

    A token has its sign in a long run of characters with no space.
    """

    name: str
    keywords: tuple[str, ...]
    pattern: str
    specimen: str
    is_credential: bool = True
    is_token: bool = False


class Leak(NamedTuple):
    start: int
    end: int
    name: str


def _token(name: str, signs: str, pattern: str, specimen: str) -> LeakDetector:
    return LeakDetector(name, tuple(signs.split()), rf"{_START}(?P<secret>{pattern})", specimen, is_token=True)


CREDENTIAL_DETECTORS = (
    _token(
        "a GitHub token",
        r"ghp_ gho_ ghu_ ghs_ ghr_ _pat \_",
        rf"gh[pousr]{_BAR}[A-Za-z0-9]{{36,}}+|github{_BAR}pat{_BAR}[\w\\]{{60,}}+",
        f"ghp_{_NOISE[:36]}",
    ),
    _token("a GitLab token", "glpat-", rf"glpat-{_NO_WORDS}[\w-]{{20,}}+", f"glpat-{_NOISE[:20]}"),
    _token(
        "an AWS key",
        "AKIA ASIA",
        r"A(?:KIA[A-Z0-9]{16}|SIA(?=[A-Z]*[2-7])[A-Z2-7]{16})(?![A-Za-z0-9])",
        f"AKIA{_NOISE[:16].upper()}",
    ),
    LeakDetector(
        "an AWS secret",
        ("ccess_key", "CCESS_KEY", "ccessKey"),
        r"(?i:secret_?access_?key)[\"'`*]{0,2} ?[:=][ \"'`*]{0,4}(?P<secret>[A-Za-z0-9/+]{40})(?![A-Za-z0-9/+])",
        f"aws_secret_access_key = {_NOISE[:40]}",
    ),
    _token(
        "a Slack token",
        "xox hooks.slack",
        r"xox[abeprs]-[0-9]{6,}+-[A-Za-z0-9-]{12,}+|hooks\.slack\.com/services/T\w{8,12}/B\w{8,12}/[A-Za-z0-9]{20,}+",
        f"xoxb-{'2718281828'}-{_NOISE[:24]}",
    ),
    _token(
        "an API key",
        "sk- k_live_ AIza hf_ npm_ pypi-",
        rf"sk-(?:(?:ant|proj|svcacct|admin|or)-{_NO_WORDS}[\w-]{{32,}}+|[A-Za-z0-9]{{32,}}+)"
        r"|[sr]k_live_[A-Za-z0-9]{24,}+|AIza[\w-]{35}(?![\w-])|(?:hf|npm)_[A-Za-z0-9]{34,}+|pypi-AgE[\w-]{50,}+",
        f"sk-ant-api03-{_NOISE[:60]}",
    ),
    _token(
        "a signed web token",
        ".eyJ",
        r"(?<![_-])eyJ[\w-]{10,999}+\.eyJ[\w-]{10,}+\.[\w-]{32,}+",
        f"eyJ{_NOISE[:20]}.eyJ{_NOISE[:30]}.{_NOISE[:43]}",
    ),
    LeakDetector(
        "a private key",
        ("PRIVATE KEY",),
        rf"-----BEGIN [A-Z0-9 ]{{0,20}}PRIVATE KEY(?: BLOCK)?-----{_KEY_LINE}"
        rf"(?:[\w-]{{1,20}}: [^\n]{{0,99}}\n{_KEY_LINE}){{0,3}}"
        rf"(?P<secret>(?:[A-Za-z0-9+/]{{60}}|[A-Za-z0-9+/]{{16,}}+(?!\.\.|…))"
        rf"(?:{_KEY_LINE}[A-Za-z0-9+/=]{{16,}}+|{_KEY_LINE}[A-Za-z0-9+/=]++(?={_KEY_LINE}-----)|[A-Za-z0-9+/=]++)*+)",
        f"-----BEGIN {'PRIVATE'} KEY-----\n{_NOISE[:64]}\n-----END PRIVATE KEY-----",
    ),
    LeakDetector(
        "a password in an address",
        ("@",),
        # A word, a variable, or the password of a host that only one machine knows, is a sample.
        r"://[^\s/:@]{0,99}+:(?![^\s/@]{0,199}?(?i:passw|secret|token|changeme))(?=[^\s/@]{0,199}?[0-9])"
        r"(?=[^\s/@]{0,199}?[A-Za-z])(?P<secret>(?!\$|%s|[0-9]+[?#])[^\s/@<>{}\[\]*`]{8,200}+)@(?!127\.)[\w-]++\.\w",
        f"postgres://app:{_NOISE[:14]}@db.acme.dev/app",
    ),
)
IDENTIFIER_DETECTORS = (
    LeakDetector(
        "a home folder",
        ("/home/", "Users"),
        r"(?<!GET )(?<!POST )"
        r"(?:(?<![\w.)}>~-])(?:(?:/mnt)?/[a-z])?/(?:home|Users)/|(?<![^\W_])[A-Za-z]:[\\/]{1,2}Users[\\/]{1,2})"
        rf"(?!(?i:{_NOBODY})(?![\w-]))(?P<secret>[^\W\d](?:[\w.-]{{0,63}}\w)?)",
        f"/{'home'}/quill/notes",
        is_credential=False,
    ),
    LeakDetector(
        "a private address",
        ("10.", "172.", "192.168."),
        r"(?<![\w.])(?<![=~<>]=)(?<![Vv]ersion )(?<![Ss]ection )(?<!§ )(?<!§)(?<!\w-)"
        rf"(?P<secret>(?:10\.{_OCTET}|172\.(?:1[6-9]|2[0-9]|3[01])|192\.168)\.{_OCTET}\.{_OCTET})(?!\w|\.[0-9])(?!(?<=\.0)/[0-9])",
        f"192.168.{14}.7",
        is_credential=False,
    ),
)


def find_leaks(text: str, detectors: Iterable[LeakDetector] = CREDENTIAL_DETECTORS) -> list[Leak]:
    long_words = "\n".join(run[0] for run in find_character_runs(text, r"[\w.\\/-]", 20))
    possible = (one for one in detectors if long_words or not one.is_token)
    likely = (one for one in possible if any(sign in (long_words if one.is_token else text) for sign in one.keywords))
    return sorted(leak for detector in likely for leak in _found(text, detector))


def _found(text: str, detector: LeakDetector) -> Iterator[Leak]:
    for start, end in _suspect_parts(text, detector):
        for match in re.compile(detector.pattern).finditer(text, start, end):
            if not (detector.is_credential and re.search(_STANDS_IN, match["secret"][:200])):
                yield Leak(*match.span("secret"), detector.name)


def _suspect_parts(text: str, detector: LeakDetector) -> Iterable[tuple[int, int]]:
    """The lines that have a sign, or all of the text where a match runs over lines. `find` is far quicker than `re`."""
    if "\n" in detector.specimen:
        return [(0, len(text))]
    lines = set()
    for sign in detector.keywords:
        end = 0
        while (at := text.find(sign, end)) >= 0:
            end = text.find("\n", at) + 1 or len(text)
            lines.add((text.rfind("\n", 0, at) + 1, end))
    return lines


def mask_secrets(text: str, leaks: Iterable[Leak] | None = None, mask: str = MASK) -> str:
    """Without these leaks, or else without its credentials. Each line stays a line."""
    parts, done = list[str](), 0
    for start, end, _ in find_leaks(text) if leaks is None else leaks:
        if end > done:
            parts += text[done:start], re.sub(r"[^\n]+", mask, text[max(start, done) : end])
            done = end
    return "".join([*parts, text[done:]])
