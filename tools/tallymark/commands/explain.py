"""`tallymark explain`: a rule's section of docs/rules.md."""

import argparse
import re

from tallymark.facts.query_parser import RaisingArgumentParser
from tallymark.model.errors import CheckError
from tallymark.model.rules import RULE_SUMMARIES
from tallymark.system.folders import find_rules_page
from tallymark.util.text import format_did_you_mean


def define(parser: RaisingArgumentParser) -> None:
    parser.set_defaults(run=run)
    parser.add_argument("rule", nargs="?", type=str.lower, metavar="RULE", help="without one, the rules are listed")


def run(arguments: argparse.Namespace) -> int:
    rule = arguments.rule
    if rule is None:
        print(*(f"{name:<21}{summary}" for name, summary in RULE_SUMMARIES.items()), sep="\n")
        return 0
    if rule not in RULE_SUMMARIES:
        raise CheckError(
            f"there is no rule `{rule}`{format_did_you_mean(rule, RULE_SUMMARIES)}", "`tallymark explain` lists them"
        )
    section = find_rules_page().read_text("utf-8").partition(f"\n## `{rule}`\n")[2].partition("\n## ")[0]
    print(f"{rule}\n{_as_text(section)}", end="")
    return 0


def _as_text(markdown: str) -> str:
    """Examples are indented, and a link names its page."""
    parts = re.split(r"(?m)^```.*\n", markdown)
    parts[1::2] = (re.sub(r"(?m)^(?=.)", "    ", part) for part in parts[1::2])
    parts[::2] = (re.sub(r"\[([^]\n]+)\]\(([^)#]*)[^)]*\)", _link, part) for part in parts[::2])
    return "".join(parts)


def _link(link: re.Match[str]) -> str:
    return f"{link[1]} (docs/{link[2]})" if link[2] else link[1]
