"""Import rules through the registry when they are first needed, and answer questions from what they declare."""

from collections.abc import Sequence
from functools import cache
from importlib import import_module

from tallymark.model.facts import STATEMENT_FACTS, FactKind
from tallymark.model.record import Record
from tallymark.model.rule_definitions import Check, Rule
from tallymark.model.rules import REGISTRY, get_module_path, get_rule_for_check, list_checks_for_rules


@cache
def load_rule(name: str) -> Rule:
    """Import a rule of the registry, and return its declaration."""
    rule: Rule = import_module(get_module_path(name)).RULE
    return rule


def load_check(name: str) -> Check:
    """Return the check with this name, which may be narrowed to a series, as in `numbering:E`."""
    rule = load_rule(get_rule_for_check(name))
    check_name, _, series = name.partition(":")
    if series and rule.build_series_check:
        return rule.build_series_check(series)
    return {check.name: check for check in rule.checks}[check_name]


def find_needed_facts(record: Record, checks: Sequence[str]) -> set[FactKind]:
    """Return the facts that these checks need for this record, and those of the checks that its invariants call."""
    needs: set[FactKind] = set()
    for check in map(load_check, record.add_delegated_checks(checks)):
        needs.update(check.needs)
        needs.update(kind for kind, is_needed in check.needs_if.items() if is_needed(record))
    if record.is_empty:  # Without a statement either, there is nothing to check, and that is a failure of any run.
        needs.update(STATEMENT_FACTS.values())
    return needs


def list_lasting_checks() -> tuple[str, ...]:
    """Return the checks of the rules whose findings stay until the record is corrected."""
    return list_checks_for_rules(name for name in REGISTRY if load_rule(name).is_lasting)
