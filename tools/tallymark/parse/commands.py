"""Which command cells the checker answers itself: a query, a call of one of its own checks, or publication."""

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

QUERY_COMMANDS = ("count", "get", "calc", "age")
# With one of these, a query is about something else than the record in hand.
_OTHER_SUBJECT = ("--rev", "--entries", "--commands", "--timeout")
_PUBLICATION = (
    'test "$(git rev-parse HEAD)" = "$(git rev-parse origin/main)"',
    'test -z "$(git status --porcelain)"',
)
_PROGRAM = lazy_regex(r"(?:tallymark|python3? +(?:\./)?check_agents\.py|\./check_agents\.py) +")
# Words and quotes in which a shell would expand, redirect and chain nothing, globs aside.
_JUST_WORDS = lazy_regex(r"""(?:'[^']*'|"(?:[^"$`\\]|\\[^$`]|\$(?=["| ]))*"|\\.|(?<=\S)[#~]|[^'"\\|&;<>()$`#~])*""")


def read_command(text: str, place: Place) -> RowCommand:
    if " ".join(text.split()).replace("origin/master", "origin/main") in _PUBLICATION:
        return RowCommand(text, place, delegated_checks=("published",))
    program = _PROGRAM.match(text)
    if not program or not _JUST_WORDS.fullmatch(text):
        return RowCommand(text, place)
    words = shlex.split(text[program.end() :])
    if words[0] in QUERY_COMMANDS and not any(word.partition("=")[0] in _OTHER_SUBJECT for word in words):
        return RowCommand(text, place, query_args=tuple(words))
    return RowCommand(text, place, delegated_checks=_checks(words[words[0] == "check" :]))


def is_check_script_ours(tree: Tree) -> bool:
    """Tell whether `python check_agents.py` means tallymark: the file is absent, or is just as `init` wrote it."""
    if CHECK_SCRIPT not in tree.files and CHECK_SCRIPT not in tree.untracked_paths:
        return True
    try:
        script = tree.read(tree.require_tracked_file(CHECK_SCRIPT) if CHECK_SCRIPT in tree.files else CHECK_SCRIPT)
    except CheckError:
        return False
    return compute_sha256(b"".join(script.removeprefix(codecs.BOM_UTF8).split())) in CHECK_SCRIPT_DIGESTS


def is_check_script_call(command: RowCommand) -> bool:
    """Tell whether the cell was read as a query or a check because it calls check_agents.py."""
    program = None if command.needs_shell else _PROGRAM.match(command.text)
    return program is not None and CHECK_SCRIPT in program[0]


def _checks(words: list[str]) -> tuple[str, ...]:
    """The checks that these arguments pick, if picking checks is all that they do."""
    checks: list[str] = []
    remaining = iter(part for word in words for part in word.split("=", 1))
    for word in remaining:
        if word in CHECKS_BY_FLAG:
            checks += CHECKS_BY_FLAG[word]
        elif word == "--numbering" and (series := next(remaining, "")):
            checks.append(f"numbering:{series}")
        elif word == "--only" and set(rules := next(remaining, "").split(",")) <= CHECKS_BY_RULE.keys() - {"invariant"}:
            checks += list_checks_for_rules(rules)
        else:
            return ()
    return tuple(checks)
