"""The registry of rules agrees with what the rules' modules declare."""

import ast
import os
import pkgutil
import sys
from importlib import import_module

import pytest

import tallymark.rules
from kit import ROOT
from tallymark.model.faults import NoFault
from tallymark.model.findings import COUNTED_KINDS, Report, combine_reports
from tallymark.model.rules import CHECKS_BY_FLAG, CHECKS_BY_RULE, REGISTRY, get_module_path
from tallymark.output.text import format_checked_counts
from tallymark.rules.loader import load_check, load_rule


def test_the_registry_lists_each_module_that_declares_a_rule():
    modules = [module.name for module in pkgutil.iter_modules(tallymark.rules.__path__, "tallymark.rules.")]
    rule_modules = [name for name in modules if hasattr(import_module(name), "RULE")]
    assert sorted(rule_modules) == sorted(map(get_module_path, REGISTRY))


@pytest.mark.parametrize("rule", REGISTRY)
def test_a_rule_declares_the_checks_that_the_registry_names(rule):
    assert [check.name for check in load_rule(rule).checks] == [*CHECKS_BY_RULE[rule], *REGISTRY[rule].flag_checks]


def test_no_two_checks_have_one_name():
    names = [check.name for rule in REGISTRY for check in load_rule(rule).checks]
    assert len(names) == len(set(names))


def test_each_flag_names_checks_and_each_flag_check_has_a_flag():
    checks_of_flags = {load_check(name).name for names in CHECKS_BY_FLAG.values() for name in names}
    assert {name for listing in REGISTRY.values() for name in listing.flag_checks} <= checks_of_flags


def test_only_these_checks_have_no_fault():
    checks = [check for rule in REGISTRY for check in load_rule(rule).checks]
    without_faults = [check.name for check in checks if isinstance(check.faults, NoFault)]
    assert without_faults == ["page-pin", "external-link", "frozen-receipts"]


def test_the_registry_and_help_import_no_rule(desk):
    code = """
import contextlib, sys
from tallymark.cli import main
with contextlib.suppress(SystemExit):
    main(["check", "--help"])
print(*sys.modules)
"""
    output = desk.run(sys.executable, "-c", code, env={**os.environ, "PYTHONPATH": str(ROOT / "tools")}).stdout
    assert "tallymark.model.rules" in output.split()
    assert "tallymark.rules" not in output.split()


def test_the_documented_counts_are_there_whichever_rule_runs(repo):
    assert tuple(repo.check(only=["reference"]).checked) == COUNTED_KINDS


def test_a_further_count_is_shown_and_summed():
    report = Report((), checked=dict(Report(()).checked, entries=1, branches=1, policies=1, titles=1))
    assert format_checked_counts(report) == "1 entry, 1 branch, 1 policy, 1 title"
    combined = combine_reports([report, Report(()), report])
    assert format_checked_counts(combined) == "2 entries, 2 branches, 2 policies, 2 titles"


def _is_positional_finding(node):
    is_call_with_positions = isinstance(node, ast.Call) and bool(node.args)
    return is_call_with_positions and ast.unparse(node.func).rpartition(".")[2] == "Finding"


def test_each_finding_is_built_with_named_arguments():
    places = []
    for path in (ROOT / "tools").rglob("*.py"):
        nodes = ast.walk(ast.parse(path.read_text("utf-8")))
        places += [f"{path}:{node.lineno}" for node in nodes if _is_positional_finding(node)]
    assert places == []
