"""Recognize the commands that tallymark answers without a shell: queries, its own checks, and tests of publication."""

import codecs
import shlex

from tallymark.git.tree import Tree
from tallymark.model.errors import CheckError
from tallymark.model.findings import Place
from tallymark.model.paths import CHECK_SCRIPT, CHECK_SCRIPT_DIGESTS
from tallymark.model.rows import RowCommand
from tallymark.model.rules import CHECKS_BY_FLAG, CHECKS_BY_RULE, list_checks_for_rules
from tallymark.util.digests import compute_sha256
from tallymark.util.regexes import lazy_regex

QUERY_COMMANDS = ("count", "get", "sql", "calc", "age")
# With one of these options, a query is not about the record as this run sees it, so it is left to the shell.
_OPTIONS_THAT_NEED_A_SHELL = ("--rev", "--entries", "--commands", "--timeout")
# The `published` check stands in for these.
_PUBLICATION_COMMANDS = (
    'test "$(git rev-parse HEAD)" = "$(git rev-parse origin/main)"',
    'test -z "$(git status --porcelain)"',
)
# Matches `tallymark `, `python3 check_agents.py ` or `./check_agents.py `.
_OWN_PROGRAM = lazy_regex(r"(?:tallymark|python3? +(?:\./)?check_agents\.py|\./check_agents\.py) +")
# Matches `count lines 'a|b' *.md`, but not `count $X | wc`: words in which a shell would expand nothing but globs,
# and would redirect and chain nothing.
_LITERAL_WORDS = lazy_regex(r"""(?:'[^']*'|"(?:[^"$`\\]|\\[^$`]|\$(?=["| ]))*"|\\.|(?<=\S)[#~]|[^'"\\|&;<>()$`#~])*""")


def read_command(text: str, place: Place) -> RowCommand:
    """Classify the text of a command cell as a query, a call of tallymark's checks, or a shell command."""
    normalized = " ".join(text.split()).replace("origin/master", "origin/main")
    if normalized in _PUBLICATION_COMMANDS:
        return RowCommand(text, place, delegated_checks=("published",))
    program = _OWN_PROGRAM.match(text)
    if not program or not _LITERAL_WORDS.fullmatch(text):
        return RowCommand(text, place)
    args = shlex.split(text[program.end() :])
    if args[0] in QUERY_COMMANDS and not any(arg.partition("=")[0] in _OPTIONS_THAT_NEED_A_SHELL for arg in args):
        return RowCommand(text, place, query_args=tuple(args))
    if args[0] == "check":
        args = args[1:]
    return RowCommand(text, place, delegated_checks=_parse_selected_checks(args))


def _parse_selected_checks(args: list[str]) -> tuple[str, ...]:
    """Return the checks that the arguments of `check` select, or none if any argument does something else."""
    checks: list[str] = []
    words = (word for arg in args for word in arg.split("=", 1))
    for word in words:
        if word in CHECKS_BY_FLAG:
            checks += CHECKS_BY_FLAG[word]
        elif word == "--numbering" and (series := next(words, "")):
            checks.append(f"numbering:{series}")
        elif word == "--only":
            rules = next(words, "").split(",")
            if "invariant" in rules or not all(rule in CHECKS_BY_RULE for rule in rules):
                return ()
            checks += list_checks_for_rules(rules)
        else:
            return ()
    return tuple(checks)


def is_check_script_ours(tree: Tree) -> bool:
    """Tell whether `python check_agents.py` means tallymark: the file is absent, or is just as `init` wrote it."""
    if CHECK_SCRIPT not in tree.files and CHECK_SCRIPT not in tree.untracked_paths:
        return True
    try:
        path = tree.require_tracked_file(CHECK_SCRIPT) if CHECK_SCRIPT in tree.files else CHECK_SCRIPT
        script = tree.read(path)
    except CheckError:
        return False
    without_whitespace = b"".join(script.removeprefix(codecs.BOM_UTF8).split())
    return compute_sha256(without_whitespace) in CHECK_SCRIPT_DIGESTS


def is_check_script_call(command: RowCommand) -> bool:
    """Tell whether the cell was read as a query or a check because it calls check_agents.py."""
    if command.needs_shell:
        return False
    program = _OWN_PROGRAM.match(command.text)
    return program is not None and CHECK_SCRIPT in program[0]
