"""Which command cells the checker answers itself: a query, a call of one of its own checks, or publication."""

import codecs
import shlex

from tallymark.git.tree import Tree
from tallymark.model.errors import Refusal
from tallymark.model.findings import Place
from tallymark.model.paths import DOOR, DOOR_DIGESTS
from tallymark.model.rows import Command
from tallymark.model.rules import FLAGS, RULES, checks_of
from tallymark.util.digests import digest
from tallymark.util.regexes import regex

QUERIES = ("count", "get", "calc", "age")
# With one of these, a query is about something else than the record in hand.
_OTHER_SUBJECT = ("--rev", "--entries", "--commands", "--timeout")
_PUBLICATION = (
    'test "$(git rev-parse HEAD)" = "$(git rev-parse origin/main)"',
    'test -z "$(git status --porcelain)"',
)
_PROGRAM = regex(r"(?:tallymark|python3? +(?:\./)?check_agents\.py|\./check_agents\.py) +")
# Words and quotes in which a shell would expand, redirect and chain nothing, globs aside.
_JUST_WORDS = regex(r"""(?:'[^']*'|"(?:[^"$`\\]|\\[^$`]|\$(?=["| ]))*"|\\.|(?<=\S)[#~]|[^'"\\|&;<>()$`#~])*""")


def read_command(text: str, place: Place) -> Command:
    if " ".join(text.split()).replace("origin/master", "origin/main") in _PUBLICATION:
        return Command(text, place, checks=("published",))
    program = _PROGRAM.match(text)
    if not program or not _JUST_WORDS.fullmatch(text):
        return Command(text, place)
    words = shlex.split(text[program.end() :])
    if words[0] in QUERIES and not any(word.partition("=")[0] in _OTHER_SUBJECT for word in words):
        return Command(text, place, query=tuple(words))
    return Command(text, place, checks=_checks(words[words[0] == "check" :]))


def is_door_ours(tree: Tree) -> bool:
    """Tell whether `python check_agents.py` means tallymark: the file is absent, or is just as `init` wrote it."""
    if DOOR not in tree.files and DOOR not in tree.untracked:
        return True
    try:
        script = tree.read(tree.locate(DOOR) if DOOR in tree.files else DOOR)
    except Refusal:
        return False
    return digest(b"".join(script.removeprefix(codecs.BOM_UTF8).split())) in DOOR_DIGESTS


def is_door_call(command: Command) -> bool:
    """Tell whether the cell was read as a query or a check because it calls check_agents.py."""
    program = None if command.needs_shell else _PROGRAM.match(command.text)
    return program is not None and DOOR in program[0]


def _checks(words: list[str]) -> tuple[str, ...]:
    """The checks that these arguments pick, if picking checks is all that they do."""
    checks: list[str] = []
    remaining = iter(part for word in words for part in word.split("=", 1))
    for word in remaining:
        if word in FLAGS:
            checks += FLAGS[word]
        elif word == "--numbering" and (series := next(remaining, "")):
            checks.append(f"numbering:{series}")
        elif word == "--only" and set(rules := next(remaining, "").split(",")) <= RULES.keys() - {"invariant"}:
            checks += checks_of(rules)
        else:
            return ()
    return tuple(checks)
