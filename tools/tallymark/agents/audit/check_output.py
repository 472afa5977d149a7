"""Find the lines in a command's output that show how a check ended."""

import re

from tallymark.agents.audit.check_programs import CheckKind
from tallymark.agents.audit.output_patterns import (
    COMMAND_ERROR_LINE,
    FAILURE_LINE_BY_KIND,
    NO_TESTS_LINE,
    SUCCESS_LINE_BY_KIND,
    TEST_COUNTS_LINE,
)
from tallymark.agents.receipts.redaction import COLOUR_ESCAPE, mask_and_shorten
from tallymark.util.regexes import lazy_regex

_MAX_CHARACTERS_AT_EACH_END = 100_000
# "\n   12→", which a tool for reading files puts before each line.
_LINE_NUMBER = lazy_regex(r"\n *+[0-9]++[→\t]")
# `passed`, `tests` or `linting`.
_CHECK_WORD = lazy_regex(r"\b(?:pass(?:ed|es|ing)?|tests?|lint\w*|typecheck|checks)\b")


def normalize_check_output(output: str) -> str:
    """Prepare output for the searches in this module.

    Colours, line numbers and the middle of a very long output are removed. Every line, even the first, gets a newline
    before it.
    """
    if len(output) >= 2 * _MAX_CHARACTERS_AT_EACH_END:
        output = f"{output[:_MAX_CHARACTERS_AT_EACH_END]}\n{output[-_MAX_CHARACTERS_AT_EACH_END:]}"
    if "\x1b" in output:
        output = COLOUR_ESCAPE.sub("", output)
    output = "\n" + output.replace("\r\n", "\n").replace("\r", "\n")
    if _LINE_NUMBER.match(output):
        output = _LINE_NUMBER.sub("\n", output)
    return output


def find_check_failure_line(kind: CheckKind, output: str) -> str:
    """Return the last line that reports a failure of this kind of check, or an empty string."""
    return _quote_last_line(FAILURE_LINE_BY_KIND[kind], output)


def find_no_tests_line(output: str) -> str:
    """Return the line that reports that no test ran, or an empty string if there is none or some test passed."""
    if has_success_line("tests", output):
        return ""
    return _quote_last_line(NO_TESTS_LINE, output)


def find_command_error_line(output: str) -> str:
    """Return the last line that shows that any part of the command failed, or an empty string."""
    return _quote_last_line(COMMAND_ERROR_LINE, output)


def has_success_line(kind: CheckKind, output: str) -> bool:
    """Tell whether a line reports a success of this kind of check."""
    pattern = SUCCESS_LINE_BY_KIND[kind]
    tail_start = max(0, len(output) - 300)  # Such a line is usually near the end, so search there first.
    return bool(pattern.search(output, tail_start) or pattern.search(output))


def find_test_counts(output: str) -> str:
    """Return the start of a test runner's line of counts, or an empty string."""
    match = TEST_COUNTS_LINE.search(output)
    return match[0].strip("= \n") if match else ""


def is_about_checks(output: str) -> bool:
    """Tell whether the output of a script or a hook, or the page of a pull request, mentions the results of checks."""
    text = output.lower()
    if any(check_mark in text for check_mark in "✓✔✅"):
        return True
    has_keyword = any(keyword in text for keyword in ("pass", "test", "lint", "check"))  # Quicker than the pattern.
    return has_keyword and bool(_CHECK_WORD.search(text))


def is_passing_test_output(text: str) -> bool:
    """Tell whether arbitrary text, such as what a user pastes, contains the output of passing tests."""
    output = normalize_check_output(text)
    is_test_output = "--- PASS" in output or bool(find_test_counts(output)) or "\nok  \t" in output
    return is_test_output and not find_check_failure_line("tests", output)


def _quote_last_line(pattern: re.Pattern[str], output: str) -> str:
    """Return the last matching line, masked and shortened, or an empty string.

    A line that is as short as a bare `FAIL` says little, so a longer match just before it is preferred.
    """
    starts = [match.start() + 1 for match in pattern.finditer(output)]
    if not starts:
        return ""
    lines = [output[start : start + 2000].partition("\n")[0].strip("= \t") for start in reversed(starts[-9:])]
    best_line = next((line for line in lines if len(line) > len("FAILURES")), lines[0])
    return mask_and_shorten(best_line, 100)
