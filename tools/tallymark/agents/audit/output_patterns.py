"""The patterns of the lines in which test runners, linters, type checkers and builds report their results.

Tests may print anything, so a line counts only if it has the shape of a tool's own report. The patterns expect output
from `check_output.normalize_check_output`. The comment above each alternative is a line that it matches.
"""

import re

from tallymark.agents.audit.check_programs import CheckKind
from tallymark.util.regexes import lazy_regex

# `3`, but not `0`.
_NONZERO_PATTERN = r"(?<![\w.])[1-9][0-9]*+"
# `39 passed, 2 skipped, `, or nothing.
_COUNTS_PATTERN = r"(?:[0-9]++ [a-z]++(?: [a-z]++)?[,;|] ?| \| ){0,9}"
# `a.py:1:5: `
_LOCATION_PATTERN = r"[^\s:]++:[0-9]++:[0-9]++: "
# The start of a line, with the name that a task runner may put there: `[test] ` or `web:test: `.
# Searching for `\n` is far quicker than searching for `^`.
_LINE_START_PATTERN = r"\n(?:\[[\w:-]++\] |[\w@/-]++[: ][\w-]++: )?[ \t]*+"


def _make_line_regex(*alternatives: str) -> re.Pattern[str]:
    """Return a pattern that matches any of the alternatives at the start of a line."""
    return lazy_regex(f"{_LINE_START_PATTERN}(?:{'|'.join(alternatives)})", re.MULTILINE)


_COMPILE_ERROR_PATTERNS = (
    # `BUILD FAILED` or `Failed to compile`
    r"(?:\*\* )?BUILD FAIL|(?:error: )?[Bb]uild (?:failed|FAILED)|Failed to compile|error during build",
    # `error[E0308]: mismatched types`
    r"error(?:\[E[0-9]++\]|: could not compile)|== Compilation error",
)

FAILURE_LINE_BY_KIND: dict[CheckKind, re.Pattern[str]] = {
    "tests": _make_line_regex(
        # `Tests: 1 failed, 4 passed`
        rf"[=✗✘×❌ ]*+(?:(?:Tests?|Test Files|Test Suites|Results?|Summary):? ++)?{_COUNTS_PATTERN}"
        rf"{_NONZERO_PATTERN} (?:tests? |specs? )?(?:failed|failing|failures?|fail$|errors? in [0-9])",
        # `5 examples, 1 failure`
        r"[= ]*+[0-9]++ (?:passed|tests?|examples?|runs?)\b[^\n]{0,80}?"
        rf"{_NONZERO_PATTERN} (?:failed|errors?|failures?)\b",
        # `--- FAIL: TestExport` or `not ok 3`
        r"(?:--- )?FAIL(?:ED|URES!)?(?:$|[:\s(])|not ok [0-9](?![^\n]*# TODO)|test result: FAILED|Failed! ",
        # `Tests run: 5, Failures: 1`
        rf"Tests?(?: run| summary)?:[^\n]{{0,80}}?(?i:Failures|Errors|Failed): {_NONZERO_PATTERN}",
        # `# fail 2`
        rf"[#ℹ] fail {_NONZERO_PATTERN}",
        # `Executed 5 tests, with 1 failure`
        rf"Executed [0-9]++ tests?, with {_NONZERO_PATTERN} failure|\*\* TEST FAILED",
        # `80% tests passed, 1 tests failed`
        rf"[0-9]++% tests passed, {_NONZERO_PATTERN} tests? failed",
        # `Summary [0.1s] 5 tests run: 4 passed, 1 failed`
        rf"Summary \[[^\n]{{0,80}}?{_NONZERO_PATTERN} failed",
        # `{"Action":"fail"}` or `npm ERR! Test failed`
        r"\{[^\n]{0,60}\"Action\":\"fail\"|npm (?:ERR!|error) Test failed",
        # `=== FAILURES ===` or `tests/a.py ..F. [100%]`
        r"=++ (?:FAILURES|ERRORS) =|(?:\S++ )?[.sx]*+[FE][.sxFE]*+ ++\[ *+[0-9]++%\]|[0-9: +-]++Some tests failed",
        # `Errors  2 errors`
        rf"Errors ++{_NONZERO_PATTERN} errors?$",
        # `ERROR collecting tests/a.py`
        r"ERROR collecting|!++ Interrupted: |ImportError while loading conftest",
    ),
    "lint": _make_line_regex(
        # `Found 3 errors (1 fixed, 2 remaining).`
        rf"Found {_NONZERO_PATTERN} errors?\.?(?: \([0-9]++ fixed, {_NONZERO_PATTERN} remaining\)\.)?$",
        # `2 issues:`
        rf"{_NONZERO_PATTERN} issues?:$",
        # `✖ 3 problems (2 errors, 1 warning)`
        rf"✖ [0-9]++ problems? \({_NONZERO_PATTERN} error",
        # `9 files inspected, 2 offenses detected`
        rf"[0-9]++ files? inspected, {_NONZERO_PATTERN} offenses? detected$",
        # `a.py:1:1: F401 unused import` or `a.go:3:1: result is not checked (errcheck)`
        rf"{_LOCATION_PATTERN}(?:[A-Z]{{1,4}}[0-9]{{3,4}}:? |[^\n]*\([a-z]++\)$)",
        # `F401 [*] unused import`
        r"[A-Z]{1,4}[0-9]{3,4} \[\*\] ",
        # `3:7  error  Missing semicolon`
        r"[0-9]++:[0-9]++ ++error |Oops! Something went wrong|error: could not compile",
    ),
    "types": _make_line_regex(
        # `Found 2 errors in 1 file` or `2 errors, 0 warnings`
        rf"Found {_NONZERO_PATTERN} errors? in |{_NONZERO_PATTERN} errors?, [0-9]++ warnings?",
        # `a.ts:1:5 - error TS2322`
        r"(?:\S++ )?(?:- )?error TS[0-9]",
        # `a.py:3: error: Missing return statement`
        r"[^\s:]++:[0-9]++: error: ",
    ),
    "build": _make_line_regex(
        *_COMPILE_ERROR_PATTERNS,
        # `a.c:1:5: fatal error: no such file` or `a.ts:1:5 - error TS2322`
        rf"{_LOCATION_PATTERN}(?:fatal )?error: |\S++ (?:- )?error TS[0-9]",
        # `a.go:3:1: undefined: x`, unless the line ends with the name of a linter
        rf"(?=\S+\.go:){_LOCATION_PATTERN}(?![^\n]*\([a-z]++\)$)",
    ),
}

SUCCESS_LINE_BY_KIND: dict[CheckKind, re.Pattern[str]] = {
    "tests": _make_line_regex(
        # `42 passed in 1.20s` or `All tests passed`
        rf"[^\n]{{0,80}}?(?:{_NONZERO_PATTERN} (?:tests? )?pass|(?i:tests? passed|passed: ++{_NONZERO_PATTERN}))",
        # `5 examples, 0 failures`
        rf"(?:Executed |Tests run: )?{_NONZERO_PATTERN}[^\n]{{0,60}}?(?:\b0 fail|Failures: 0)",
        # `# fail 0` or `tests/a.py::test_export PASSED`
        r"[#ℹ] fail 0|0 fail$|\S++ PASSED",
        # `OK`, `--- PASS: TestExport` or `tests/a.py .... [100%]`
        r"(?i:ok|(?:--- )?pass(?:ed)?|[✓✔√])(?:$|[\s:(!])|(?:\S++ )?[.sx]++ ++\[100%\]|BUILD SUCCESS|\*\* TEST SUCC",
    ),
    # `0 issues` or `All checks passed!`
    "lint": lazy_regex(r"\b(?:0|[Nn]o) (?:issues|problems|offenses|errors|fixes)|All checks passed"),
    # `Success: no issues found`
    "types": lazy_regex(r"no issues found|\b(?:0|[Nn]o) errors"),
    # `Build succeeded` or `✓ built in 2s`
    "build": _make_line_regex(r"(?i:[^\w\n]*+(?:build (?:succe|complete)|compiled succe|built in [0-9]|finished ))"),
}

NO_TESTS_LINE = _make_line_regex(
    # `no tests ran in 0.01s` or `No tests found`
    r"[= ]*+(?:no tests ran\b|[0-9]++ (?:skipped|deselected) in )|Ran 0 tests|No tests? (?:files )?(?:found|exec)",
    # `ERROR: file or directory not found: tests/a.py`
    r"ERROR: file or directory not found|Error: no test specified",
)

TEST_COUNTS_LINE = _make_line_regex(
    # `3 failed, 39 passed in 1.20s`
    rf"[= ]*+(?:Tests: ++)?{_COUNTS_PATTERN}[0-9]++ (?:passed|failed|passing|failing)(?:$|[,;]| in [0-9]| \()"
)

COMMAND_ERROR_LINE = _make_line_regex(
    # `make: *** [check] Error 2`
    r"g?make(?:\[[0-9]++\])?: \*\*\* |ERROR task failed|npm (?:ERR!|error) |ELIFECYCLE|error Command failed|panic: ",
    # `bash: pytest: command not found`
    r"(?:[^\n:]{1,80}+: ){1,3}(?:command not found|not found$|No module named \w++$)|curl: \([0-9]",
    *_COMPILE_ERROR_PATTERNS,
)
