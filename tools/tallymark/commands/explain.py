"""`tallymark explain`: print a rule's section of docs/rules.md."""

import argparse
import re
import textwrap

from tallymark.facts.query_parser import RaisingArgumentParser
from tallymark.model.errors import CheckError
from tallymark.model.rules import RULE_SUMMARIES
from tallymark.system.folders import find_rules_page
from tallymark.util.regexes import lazy_regex
from tallymark.util.text import format_did_you_mean

# Matches a line such as "```markdown".
_FENCE_LINE = lazy_regex(r"(?m)^```.*\n")
# Matches "[failed calls](commands.md#failed-calls)". The page is empty in a link within the same page.
_MARKDOWN_LINK = lazy_regex(r"\[(?P<label>[^]\n]+)\]\((?P<page>[^)#]*)[^)]*\)")


def configure_parser(parser: RaisingArgumentParser) -> None:
    parser.set_defaults(run=run)
    parser.add_argument("rule", nargs="?", type=str.lower, metavar="RULE", help="without one, the rules are listed")


def run(arguments: argparse.Namespace) -> int:
    rule = arguments.rule
    if rule is None:
        print(*(f"{name:<21}{summary}" for name, summary in RULE_SUMMARIES.items()), sep="\n")
        return 0
    if rule not in RULE_SUMMARIES:
        suggestion = format_did_you_mean(rule, RULE_SUMMARIES)
        raise CheckError(f"there is no rule `{rule}`{suggestion}", "`tallymark explain` lists them")
    _, _, text_after_heading = find_rules_page().read_text("utf-8").partition(f"\n## `{rule}`\n")
    section, _, _ = text_after_heading.partition("\n## ")
    print(f"{rule}\n{_convert_to_plain_text(section)}", end="")
    return 0


def _convert_to_plain_text(markdown: str) -> str:
    """Indent the fenced examples, and replace each link with its label and the path of its page."""
    parts = []
    for position, part in enumerate(_FENCE_LINE.split(markdown)):
        is_example = position % 2 == 1
        if is_example:
            parts.append(textwrap.indent(part, "    "))
        else:
            parts.append(_MARKDOWN_LINK.sub(_format_link, part))
    return "".join(parts)


def _format_link(link: re.Match[str]) -> str:
    if link["page"]:
        return f"{link['label']} (docs/{link['page']})"
    return link["label"]
