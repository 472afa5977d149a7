"""Read the targets of a Makefile, without running make."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from tallymark.parse.manifests.support import split_logical_lines
from tallymark.util.regexes import lazy_regex

# `A = b`, `export A := b` or `A += b`.
_ASSIGNMENT = lazy_regex(
    r"(?:(?:export|override|private)\s++)*(?P<name>[^\s:=+?!]++)\s*+(?P<operator>:{0,3}=|[+?!]=)(?P<value>.*)"
)
# `define A` or `export define A`, but not a rule for the target `define`.
_DEFINE = lazy_regex(r"(?:(?:export|override)\s++)*define\s++[^\s:=]")
# `ifeq (a,b)`, `else` or `endif`, but not a rule for the target `else`.
_CONDITIONAL = lazy_regex(r"(?:ifn?eq|ifn?def|else|endif)(?![^\s(])(?!\s*+:)")
# `include a:b.mk` or `vpath %.c a:b`, but not a rule for the target `export`.
_DIRECTIVE = lazy_regex(r"(?:[-s]?include|vpath|export|unexport|undefine)\s++[^\s:]")
# `a b: c`, `a:: c` or `a b &: c ; command`.
_RULE = lazy_regex(r"(?P<targets>[^:=;]++):++(?P<prerequisites>[^;]*+)(?:;(?P<command>.*))?")
# `.PHONY` or `.DELETE_ON_ERROR`.
_SPECIAL_TARGET = lazy_regex(r"\.[A-Z_]+")
# A comment, such as `# why`, or the `## Run the tests` after a rule.
_COMMENT = lazy_regex(r"(?<!\\)#.*")
# `$(A)`, `${A}` or `$A`.
_VARIABLE = lazy_regex(r"\$(?:[({](?P<name>[^(){}]*+)[)}]|.)")
# A run of variables and wildcards: `$(A)$(B)` or `$(A)%`.
_VARIABLES_AND_WILDCARDS = lazy_regex(rf"(?:{_VARIABLE.pattern}|%)+")
# What opens or closes a reference: `$(`, `${`, or any other bracket.
_BRACKET = lazy_regex(r"\$?[({]|[)}]")
# The name in a reference that calls no function: `BIN_DIR` or `my-tools`.
_VARIABLE_NAME = lazy_regex(r"[\w.-]+")


class _Rule(NamedTuple):
    targets: list[str]  # As written.
    commands: list[str]


def read_targets(text: str) -> dict[str, str]:
    """Return the recipe of each target. Both branches of a conditional count.

    A variable inside a name becomes `%`. A target that is only a variable stands for the words that the file assigns
    to it, and is left out if they are computed.
    """
    rules, words_by_variable = _read_rules_and_variables(text)
    recipes: defaultdict[str, list[str]] = defaultdict(list)
    for rule in rules:
        recipe = "\n".join(rule.commands)
        for name in dict.fromkeys(_expand_targets(rule.targets, words_by_variable)):
            recipes[name].append(recipe)
    return {name: "\n".join(filter(None, parts)) for name, parts in recipes.items()}


def _read_rules_and_variables(text: str) -> tuple[list[_Rule], dict[str, list[str]]]:
    rules: list[_Rule] = []
    words_by_variable: dict[str, list[str]] = {}
    open_rule = None
    for line in _read_lines_outside_defines(text):
        if open_rule and line.startswith("\t"):
            open_rule.commands.append(line.strip())
            continue
        statement = _COMMENT.sub("", line).strip()
        if not statement or _CONDITIONAL.match(statement):
            continue
        open_rule = None
        statement = _blank_function_calls(statement)
        if assignment := _ASSIGNMENT.match(statement):
            if assignment["operator"] != "!=":  # That one assigns the output of a shell command.
                words_by_variable.setdefault(assignment["name"], []).extend(assignment["value"].split())
        elif open_rule := _read_rule(statement, line):
            rules.append(open_rule)
    return rules, words_by_variable


def _read_lines_outside_defines(text: str) -> Iterator[str]:
    depth = 0
    for _, line in split_logical_lines(text):
        if _DEFINE.match(line.lstrip(" ")):
            depth += 1
        elif not depth:
            yield line
        elif line.split()[:1] == ["endef"]:
            depth -= 1


def _read_rule(statement: str, line: str) -> _Rule | None:
    """Return the rule that a statement opens. `a: B = c` only sets a variable for a target, and is none."""
    rule = _RULE.match(statement)
    if not rule or "=" in rule["prerequisites"] or _DIRECTIVE.match(statement):
        return None
    commands = [line.partition(";")[2].strip()] if rule["command"] else []
    return _Rule(rule["targets"].removesuffix("&").split(), commands)


def _blank_function_calls(statement: str) -> str:
    """Replace each reference that is more than a variable's name with `$()`, so that its spaces and colons go."""
    parts = []
    position = 0  # The end of what has been copied to `parts`.
    depth = 0
    for bracket in _BRACKET.finditer(statement):
        if not depth:
            if bracket[0].startswith("$"):
                parts.append(statement[position : bracket.start()])
                position = bracket.end()
                depth = 1
            continue
        depth += -1 if bracket[0] in ")}" else 1
        if not depth:
            name = statement[position : bracket.start()]
            parts.append(f"$({name})" if _VARIABLE_NAME.fullmatch(name) else "$()")
            position = bracket.end()
    if not depth:
        parts.append(statement[position:])
    return "".join(parts)


def _expand_targets(targets: list[str], words_by_variable: dict[str, list[str]]) -> Iterator[str]:
    """Yield the names that the targets of one rule stand for."""
    words = targets[::-1]
    expanded_variables = set()
    while words:
        word = words.pop()
        if variable := _VARIABLE.fullmatch(word):
            if variable["name"] not in expanded_variables:
                expanded_variables.add(variable["name"])
                words.extend(reversed(words_by_variable.get(variable["name"], [])))
            continue
        name = _VARIABLES_AND_WILDCARDS.sub("%", word)
        is_wholly_computed = name == "%" and word != "%"
        if not is_wholly_computed and not _SPECIAL_TARGET.fullmatch(name):
            yield name
