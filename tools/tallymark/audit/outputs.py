"""What a check's output shows. Only a line in the shape of a runner's own counts, since tests print what they like."""

import re

from tallymark.audit.runners import Kind
from tallymark.receipts.masking import quotable

_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|\r")
_EACH_END = 100_000
_SOME = r"(?<![\w.])[1-9][0-9]*+"
# A task runner may put its task's name before each line.
_START = r"^(?:\[[\w:-]++\] |[\w@/-]++:[\w-]++: )?[ \t]*+"
_COUNTS = r"(?:[0-9]++ [a-z]++(?: [a-z]++)?[,;|] ?| \| ){0,9}"


def _lines(*patterns: str) -> re.Pattern[str]:
    return re.compile(f"{_START}(?:{'|'.join(patterns)})", re.MULTILINE)


_FAILED: dict[Kind, re.Pattern[str]] = {
    "tests": _lines(
        rf"[=✗✘×❌ ]*+(?:(?:Tests?|Test Files|Test Suites|Results?|Summary):? ++)?{_COUNTS}"
        rf"{_SOME} (?:tests? |specs? )?(?:failed|failing|failures?|fail$|errors? in [0-9])",
        rf"[= ]*+[0-9]++ (?:passed|tests?|examples?|runs?)\b[^\n]{{0,80}}?{_SOME} (?:failed|errors?|failures?)\b",
        r"(?:--- )?FAIL(?:ED|URES!)?(?:$|[:\s(])|not ok [0-9](?![^\n]*# TODO)|test result: FAILED|Failed! ",
        rf"(?:\[\w++\] )?Tests(?: run)?:[^\n]{{0,80}}?(?:Failures|Errors|Failed): {_SOME}|[#ℹ] fail {_SOME}",
        rf"Executed [0-9]++ tests?, with {_SOME} failure|\*\* TEST FAILED|[0-9]++% tests passed, {_SOME} tests? failed",
        rf"Summary \[[^\n]{{0,80}}?{_SOME} failed|\{{[^\n]{{0,60}}\"Action\":\"fail\"|npm (?:ERR!|error) Test failed",
        r"[= ]*+no tests ran\b|Ran 0 tests|No tests? (?:files )?found|ERROR collecting|!+ Interrupted: ",
    ),
    "lint": _lines(
        rf"Found {_SOME} errors?\.?(?: \([0-9]++ fixed, {_SOME} remaining\)\.)?$|{_SOME} issues?:$",
        rf"✖ [0-9]++ problems? \({_SOME} error|[0-9]++ files? inspected, {_SOME} offenses? detected$",
        r"\S++:[0-9]++:[0-9]++: (?:[A-Z]{1,4}[0-9]{3,4} |[^\n]*\([a-z]++\)$)|error: could not compile",
    ),
    "types": _lines(rf"Found {_SOME} errors? in |{_SOME} errors?, [0-9]++ warnings?|(?:\S++ )?(?:- )?error TS[0-9]+"),
    "build": _lines(
        r"(?:\*\* |\[\w++\] )?BUILD FAIL|(?:error: )?[Bb]uild (?:failed|FAILED)|Failed to compile|error during build",
        r"error(?:\[E[0-9]++\]|: could not compile)|\S++:[0-9]++:[0-9]++: (?:fatal )?error: |\S++ error TS[0-9]+",
        r"\S+\.go:[0-9]++:[0-9]++: (?![^\n]*\([a-z]++\)$)",
    ),
}
_PASSED: dict[Kind, re.Pattern[str]] = {
    "tests": re.compile(
        rf"(?im){_SOME} (?:tests? )?pass(?:ed|ing)?\b|{_START}(?:ok|(?:--- )?pass(?:ed)?|[✓✔√])(?:$|[\s:(!])"
        r"|test result: ok|\b0 fail(?:ures|ed)?\b|failures: 0\b|\bfail 0\b|tests? (?:passed|succeeded)|(?-i:PASSED)"
        r"|\[100%\]|BUILD SUCCESS"
    ),
    "lint": re.compile(r"(?i)\b(?:0|no) (?:issues|problems|offenses|errors|fixes)|all checks passed"),
    "types": re.compile(r"(?i)no issues found|\b(?:0|no) errors"),
    "build": re.compile(r"(?i)build (?:succe|complete)|compiled succe|built in [0-9]|^\s*finished ", re.MULTILINE),
}
_RUNNERS_COUNTS = _lines(
    rf"[= ]*+(?:Tests: ++)?{_COUNTS}[0-9]++ (?:passed|failed|passing|failing)(?:$|[,;]| in [0-9]| \()"
)
_OF_CHECKS = re.compile(r"(?i)\b(?:pass(?:ed|es|ing)?|tests?|lint\w*|typecheck|checks)\b|[✓✔✅]")
_BROKE = _lines(
    r"g?make(?:\[[0-9]++\])?: \*\*\* |ERROR task failed|npm (?:ERR!|error) |ELIFECYCLE|error Command failed|panic: ",
    r"[^\n]{0,80}?(?:command not found|: not found$|: No module named \w++$)|(?i:exit(?: code| status)?)[:=] ?[1-9]",
)


def trimmed(output: str) -> str:
    """Without colours, and without the middle of a very long one."""
    return _COLOUR.sub("", output if len(output) < 2 * _EACH_END else f"{output[:_EACH_END]}\n{output[-_EACH_END:]}")


def _last_line(pattern: re.Pattern[str], output: str) -> str:
    starts = [match.start() for match in pattern.finditer(output)]
    lines = [output[start : start + 2000].partition("\n")[0].strip("= \t") for start in starts[-9:]]
    return (
        quotable(next((line for line in reversed(lines) if len(line) > len("FAILED")), lines[-1]), 100) if lines else ""
    )


def failure(kind: Kind, output: str) -> str:
    """The last line that shows one, or nothing."""
    return _last_line(_FAILED[kind], output)


def breakdown(output: str) -> str:
    """The last line which shows that something in the command failed, whatever that was."""
    return _last_line(_BROKE, output)


def shows_success(kind: Kind, output: str) -> bool:
    return _PASSED[kind].search(output) is not None


def counts(output: str) -> str:
    """A test runner's, or nothing."""
    return match[0].strip("= ") if (match := _RUNNERS_COUNTS.search(output)) else ""


def is_of_checks(output: str) -> bool:
    """Whether the output of a script or a hook, or a page of a pull request, speaks of how checks came out."""
    return _OF_CHECKS.search(output) is not None


def is_of_passed_tests(text: str) -> bool:
    """Of a text that may be anything, such as what a user pastes."""
    text = trimmed(text)
    return bool(("--- PASS" in text or counts(text) or "\nok  \t" in text) and not failure("tests", text))
