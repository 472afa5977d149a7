"""What a check's output shows. Only a line in the shape of a runner's own counts, since tests print what they like."""

import re

from tallymark.agents.audit.check_programs import CheckKind
from tallymark.agents.receipts.redaction import COLOUR_ESCAPE, mask_and_shorten
from tallymark.util.regexes import lazy_regex

_EACH_END = 100_000
_SOME = r"(?<![\w.])[1-9][0-9]*+"
_COUNTS = r"(?:[0-9]++ [a-z]++(?: [a-z]++)?[,;|] ?| \| ){0,9}"
_AT = r"[^\s:]++:[0-9]++:[0-9]++: "
_NUMBERED = lazy_regex(r"\n *+[0-9]++[→\t]")


def _lines(*patterns: str) -> re.Pattern[str]:
    """A task runner may put its task's name before each line. A search for `\\n` is far quicker than one for `^`."""
    return re.compile(rf"\n(?:\[[\w:-]++\] |[\w@/-]++[: ][\w-]++: )?[ \t]*+(?:{'|'.join(patterns)})", re.MULTILINE)


_NOT_COMPILED = (
    r"(?:\*\* )?BUILD FAIL|(?:error: )?[Bb]uild (?:failed|FAILED)|Failed to compile|error during build",
    r"error(?:\[E[0-9]++\]|: could not compile)|== Compilation error",
)
_FAILED: dict[CheckKind, re.Pattern[str]] = {
    "tests": _lines(
        rf"[=✗✘×❌ ]*+(?:(?:Tests?|Test Files|Test Suites|Results?|Summary):? ++)?{_COUNTS}"
        rf"{_SOME} (?:tests? |specs? )?(?:failed|failing|failures?|fail$|errors? in [0-9])",
        rf"[= ]*+[0-9]++ (?:passed|tests?|examples?|runs?)\b[^\n]{{0,80}}?{_SOME} (?:failed|errors?|failures?)\b",
        r"(?:--- )?FAIL(?:ED|URES!)?(?:$|[:\s(])|not ok [0-9](?![^\n]*# TODO)|test result: FAILED|Failed! ",
        rf"Tests?(?: run| summary)?:[^\n]{{0,80}}?(?i:Failures|Errors|Failed): {_SOME}|[#ℹ] fail {_SOME}",
        rf"Executed [0-9]++ tests?, with {_SOME} failure|\*\* TEST FAILED|[0-9]++% tests passed, {_SOME} tests? failed",
        rf"Summary \[[^\n]{{0,80}}?{_SOME} failed|\{{[^\n]{{0,60}}\"Action\":\"fail\"|npm (?:ERR!|error) Test failed",
        r"=++ (?:FAILURES|ERRORS) =|(?:\S++ )?[.sx]*+[FE][.sxFE]*+ ++\[ *+[0-9]++%\]|[0-9: +-]++Some tests failed",
        rf"Errors ++{_SOME} errors?$|ERROR collecting|!++ Interrupted: |ImportError while loading conftest",
    ),
    "lint": _lines(
        rf"Found {_SOME} errors?\.?(?: \([0-9]++ fixed, {_SOME} remaining\)\.)?$|{_SOME} issues?:$",
        rf"✖ [0-9]++ problems? \({_SOME} error|[0-9]++ files? inspected, {_SOME} offenses? detected$",
        rf"{_AT}(?:[A-Z]{{1,4}}[0-9]{{3,4}}:? |[^\n]*\([a-z]++\)$)|[A-Z]{{1,4}}[0-9]{{3,4}} \[\*\] ",
        r"[0-9]++:[0-9]++ ++error |Oops! Something went wrong|error: could not compile",
    ),
    "types": _lines(
        rf"Found {_SOME} errors? in |{_SOME} errors?, [0-9]++ warnings?|(?:\S++ )?(?:- )?error TS[0-9]",
        r"[^\s:]++:[0-9]++: error: ",
    ),
    "build": _lines(
        *_NOT_COMPILED,
        rf"{_AT}(?:fatal )?error: |\S++ (?:- )?error TS[0-9]|(?=\S+\.go:){_AT}(?![^\n]*\([a-z]++\)$)",
    ),
}
_PASSED: dict[CheckKind, re.Pattern[str]] = {
    "tests": _lines(
        rf"[^\n]{{0,80}}?(?:{_SOME} (?:tests? )?pass|(?i:tests? passed|passed: ++{_SOME}))",
        rf"(?:Executed |Tests run: )?{_SOME}[^\n]{{0,60}}?(?:\b0 fail|Failures: 0)|[#ℹ] fail 0|0 fail$|\S++ PASSED",
        r"(?i:ok|(?:--- )?pass(?:ed)?|[✓✔√])(?:$|[\s:(!])|(?:\S++ )?[.sx]++ ++\[100%\]|BUILD SUCCESS|\*\* TEST SUCC",
    ),
    "lint": lazy_regex(r"\b(?:0|[Nn]o) (?:issues|problems|offenses|errors|fixes)|All checks passed"),
    "types": lazy_regex(r"no issues found|\b(?:0|[Nn]o) errors"),
    "build": _lines(r"(?i:[^\w\n]*+(?:build (?:succe|complete)|compiled succe|built in [0-9]|finished ))"),
}
_NONE_RAN = _lines(
    r"[= ]*+(?:no tests ran\b|[0-9]++ (?:skipped|deselected) in )|Ran 0 tests|No tests? (?:files )?(?:found|exec)",
    r"ERROR: file or directory not found|Error: no test specified",
)
_RUNNERS_COUNTS = _lines(
    rf"[= ]*+(?:Tests: ++)?{_COUNTS}[0-9]++ (?:passed|failed|passing|failing)(?:$|[,;]| in [0-9]| \()"
)
_OF_CHECKS = lazy_regex(r"\b(?:pass(?:ed|es|ing)?|tests?|lint\w*|typecheck|checks)\b")
_BROKE = _lines(
    r"g?make(?:\[[0-9]++\])?: \*\*\* |ERROR task failed|npm (?:ERR!|error) |ELIFECYCLE|error Command failed|panic: ",
    r"(?:[^\n:]{1,80}+: ){1,3}(?:command not found|not found$|No module named \w++$)|curl: \([0-9]",
    *_NOT_COMPILED,
)


def normalize_check_output(output: str) -> str:
    """As the searches here need it: with no colours or line numbers, and without the middle of a very long one."""
    text = output if len(output) < 2 * _EACH_END else f"{output[:_EACH_END]}\n{output[-_EACH_END:]}"
    text = "\n" + (COLOUR_ESCAPE.sub("", text) if "\x1b" in text else text).replace("\r\n", "\n").replace("\r", "\n")
    return _NUMBERED.sub("\n", text) if _NUMBERED.match(text) else text


def _last_line(pattern: re.Pattern[str], output: str) -> str:
    starts = [match.start() + 1 for match in pattern.finditer(output)]
    lines = [output[start : start + 2000].partition("\n")[0].strip("= \t") for start in reversed(starts[-9:])]
    return (
        mask_and_shorten(next((line for line in lines if len(line) > len("FAILURES")), lines[0]), 100) if lines else ""
    )


def find_check_failure_line(kind: CheckKind, output: str) -> str:
    """The last line that shows one, or nothing."""
    return _last_line(_FAILED[kind], output)


def find_no_tests_line(output: str) -> str:
    """The line which shows that no test ran, unless another shows that some did."""
    return "" if has_success_line("tests", output) else _last_line(_NONE_RAN, output)


def find_command_error_line(output: str) -> str:
    """The last line which shows that something in the command failed, whatever that was."""
    return _last_line(_BROKE, output)


def has_success_line(kind: CheckKind, output: str) -> bool:
    """A runner's last lines are tried first, since they mostly have it."""
    return any(_PASSED[kind].search(output, start) for start in (max(0, len(output) - 300), 0))


def find_test_counts(output: str) -> str:
    """A test runner's, or nothing."""
    return match[0].strip("= \n") if (match := _RUNNERS_COUNTS.search(output)) else ""


def is_about_checks(output: str) -> bool:
    """Whether the output of a script or a hook, or a page of a pull request, speaks of how checks came out."""
    small = output.lower()
    has_sign = any(sign in small for sign in ("pass", "test", "lint", "check"))
    return any(sign in small for sign in "✓✔✅") or bool(has_sign and _OF_CHECKS.search(small))


def is_passing_test_output(text: str) -> bool:
    """Of a text that may be anything, such as what a user pastes."""
    text = normalize_check_output(text)
    return bool(
        ("--- PASS" in text or find_test_counts(text) or "\nok  \t" in text)
        and not find_check_failure_line("tests", text)
    )
