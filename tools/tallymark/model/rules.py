"""The names by which a user picks checks: rules, and the flags of the original check_agents.py.

A rule is one check or several. A check is a name, and `numbering:E` narrows that one to a series.
"""

from collections.abc import Iterable

from tallymark.model.errors import CheckError
from tallymark.util.text import format_did_you_mean

CHECKS_BY_RULE = {
    "format": ("format", "sections"),
    "claim": ("claim",),
    "invariant": ("invariant",),
    "marker": ("marker",),
    "unbound-count": ("unbound-count",),
    "evidence": ("evidence",),
    "seal": ("seal",),
    "disclosure": ("disclosure",),
    "fields": ("fields",),
    "numbering": ("numbering",),
    "reference": ("reference",),
    "supersede": ("supersede",),
    "citation": ("citation",),
    "pin": ("pin", "page-pin"),
    "link": ("link", "external-link"),
    "receipt": ("receipt", "frozen-receipts"),
    "published": ("published",),
    "append-only": ("append-only",),
}
RULE_SUMMARIES = {
    "error": "The checker could run",
    "format": "The record can be read whole, and has something to check",
    "claim": "A DERIVED row's command prints its VALUE",
    "invariant": "An INVARIANTS row's command exits with its EXPECT",
    "marker": "A marked value in prose is what its claim or pin gives",
    "unbound-count": "A count of a watched noun has a marker",
    "evidence": "A verdict rests on evidence that can support it, and has not expired",
    "seal": "A sealed section keeps its text, and a prediction can be refuted",
    "disclosure": "No document holds a credential",
    "fields": "An entry has the fields that its series needs, with allowed values",
    "numbering": "No id is used twice, and no series of entries has a gap",
    "reference": "Each id that a document mentions exists",
    "supersede": "Both ends of a correction exist and name each other",
    "citation": "A fresh clone has each cited commit",
    "pin": "A source still has the version that the record cites",
    "link": "Each link reaches its file and its anchor",
    "receipt": "Each receipt is as a trusted key signed it, and shows what it is cited for",
    "published": "What was checked is committed and pushed",
    "append-only": "A published entry is not deleted or reworded, and a check is not weakened unseen",
    "witness": "Each check goes red on a planted fault",
    "phantom-dispatch": "An agent that is said to have run was dispatched",
    "inflated-dispatch": "An agent ran as many times as is said",
    "unfinished-dispatch": "An agent that is said to have given a result finished",
    "unbacked-claim": "A check that is said to pass has passed since the last edit",
}
CHECKS_BY_FLAG = {
    "--amend": ("supersede",),
    "--citations": ("citation",),
    "--index": ("required-fields",),
    "--links": ("link",),
    "--sections": ("required-sections",),
    "--secrets": ("secrets",),
    "--extlinks": ("external-link", "page-pin"),
}


def get_rule_for_check(check: str) -> str:
    name = check.partition(":")[0].removeprefix("required-").replace("secrets", "disclosure")
    return next(rule for rule, checks in CHECKS_BY_RULE.items() if name in checks)


def list_checks_for_rules(rules: Iterable[str]) -> tuple[str, ...]:
    checks: list[str] = []
    for rule in rules:
        if rule not in CHECKS_BY_RULE:
            raise CheckError(
                f"there is no rule `{rule}`{format_did_you_mean(rule, CHECKS_BY_RULE)}",
                f"the rules are {', '.join(CHECKS_BY_RULE)}",
            )
        checks += CHECKS_BY_RULE[rule]
    return tuple(checks)
