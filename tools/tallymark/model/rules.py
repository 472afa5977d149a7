"""The registry of rules, and the names by which a user picks checks.

The registry holds only names and summaries, so that settings, parsing and `--help` need not import the rules.
Everything else is declared by the `RULE` of each rule's module; see `rule_definitions.py`.

A rule runs one check or several. A check's name may be narrowed to one series, as in `numbering:E`.
"""

from collections.abc import Iterable
from typing import NamedTuple

from tallymark.model.errors import CheckError
from tallymark.util.text import format_did_you_mean


class RuleListing(NamedTuple):
    """What is known of a rule without importing it. Its main check has the rule's own name, and is not listed."""

    summary: str
    further_checks: tuple[str, ...] = ()  # They run whenever the rule does.
    flag_checks: tuple[str, ...] = ()  # They run only when a flag of CHECKS_BY_FLAG asks for them.


# Rules are run, witnessed and listed in this order.
REGISTRY = {
    "format": RuleListing(
        "The record can be read whole, and has something to check",
        further_checks=("sections",),
        flag_checks=("required-sections",),
    ),
    "claim": RuleListing("A DERIVED row's command prints its VALUE"),
    "invariant": RuleListing("An INVARIANTS row's command exits with its EXPECT"),
    "marker": RuleListing("A marked value in prose is what its claim or pin gives"),
    "unbound-count": RuleListing("A count of a watched noun has a marker"),
    "evidence": RuleListing("A verdict rests on evidence that can support it, and has not expired"),
    "seal": RuleListing(
        "A sealed section keeps its text, and a prediction can be refuted", flag_checks=("required-seals",)
    ),
    "disclosure": RuleListing("No document holds a credential", flag_checks=("secrets",)),
    "fields": RuleListing(
        "An entry has the fields that its series needs, with allowed values", flag_checks=("required-fields",)
    ),
    "numbering": RuleListing("No id is used twice, no series of entries has a gap, and no index lacks an entry"),
    "reference": RuleListing("Each id that a document mentions exists"),
    "supersede": RuleListing("Both ends of a correction exist and name each other"),
    "citation": RuleListing("A fresh clone has each cited commit, file and tag"),
    "pin": RuleListing("A source still has the version that the record cites", further_checks=("page-pin",)),
    "link": RuleListing("Each link reaches its file and its anchor", further_checks=("external-link",)),
    "stale-path": RuleListing("A path that a document names has not been moved or deleted"),
    "stale-symbol": RuleListing("An identifier or a flag that a document names is still in the code"),
    "stale-command": RuleListing("A script or a target that a document runs is still defined"),
    "stale-version": RuleListing("A version that a document gives is still the one in the manifest"),
    "stale-count": RuleListing("A count that a document gives is still the size of what it counts"),
    "receipt": RuleListing(
        "Each receipt is as a trusted key signed it, and shows what it is cited for",
        further_checks=("frozen-receipts",),
    ),
    "published": RuleListing("What was checked is committed and pushed"),
    "append-only": RuleListing("A published entry is not deleted or reworded, and a check is not weakened unseen"),
}

CHECKS_BY_RULE = {rule: (rule, *listing.further_checks) for rule, listing in REGISTRY.items()}
# The rules that `--only stale` stands for.
STALE_RULES = tuple(rule for rule in REGISTRY if rule.startswith("stale-"))
# The checks of a run in which the user picks none.
DEFAULT_CHECKS = tuple(check for checks in CHECKS_BY_RULE.values() for check in checks)
# Every name that a finding can have as its rule. Those outside the registry are not among what `check` runs.
RULE_SUMMARIES = {
    "error": "The checker could run",
    **{rule: listing.summary for rule, listing in REGISTRY.items()},
    "witness": "Each check goes red on a planted fault",
    "phantom-dispatch": "An agent that is said to have run was dispatched",
    "inflated-dispatch": "An agent ran as many times as is said",
    "unfinished-dispatch": "An agent that is said to have given a result finished",
    "unbacked-claim": "A check that is said to pass has passed since the last edit",
}
# The checks that each flag asks for. The flags are those of the check_agents.py that tallymark replaces.
CHECKS_BY_FLAG = {
    "--amend": ("supersede",),
    "--citations": ("citation",),
    "--index": ("required-fields",),
    "--links": ("link",),
    "--receipt": ("required-seals",),
    "--sections": ("required-sections",),
    "--secrets": ("secrets",),
    "--extlinks": ("external-link", "page-pin"),
}
_RULE_BY_CHECK = {
    check: rule for rule, listing in REGISTRY.items() for check in (*CHECKS_BY_RULE[rule], *listing.flag_checks)
}


def get_module_path(rule: str) -> str:
    """Return the dotted path of the module that declares a rule of the registry."""
    return f"tallymark.rules.{rule.replace('-', '_')}"


def get_rule_for_check(check: str) -> str:
    """Return the name of the rule that a check belongs to."""
    return _RULE_BY_CHECK[check.partition(":")[0]]


def list_checks_for_rules(rules: Iterable[str]) -> tuple[str, ...]:
    """Return the checks that these rules run, or raise CheckError for a name that is no rule."""
    checks: list[str] = []
    for rule in rules:
        if rule == "stale":
            checks += STALE_RULES
            continue
        if rule not in CHECKS_BY_RULE:
            raise CheckError(
                f"there is no rule `{rule}`{format_did_you_mean(rule, CHECKS_BY_RULE)}",
                f"the rules are {', '.join(CHECKS_BY_RULE)}",
            )
        checks += CHECKS_BY_RULE[rule]
    return tuple(checks)
