"""A YAML loader built on PyYAML's pure-Python one.

A bundle cannot hold the compiled loader, and the two disagree on what is valid, so the compiled one is never used.
"""

import yaml

from tallymark.util.regexes import lazy_regex

# Matches any tab. Group 1 is set for an indent that starts with a tab, as in "\tkey: value".
_TAB_INDENT_OR_TAB = lazy_regex(r"(?m)(^\t[ \t]*+(?=[^#\n]))|\t")


class TabTolerantLoader(yaml.BaseLoader):
    """A loader that treats a tab as white space, as YAML does, unless it indents a line in block style.

    Only the scanner's lookahead sees spaces in place of the tabs, so values keep their tabs.
    """

    def __init__(self, text: str) -> None:
        self._flow_text = text.replace("\t", " ") + "\0"
        self._block_text = self._flow_text
        if "\t" in text:
            self._block_text = _TAB_INDENT_OR_TAB.sub(lambda match: match[1] or " ", text) + "\0"
        super().__init__(text)

    def peek(self, index: int = 0) -> str:
        """Return the character that is `index` places ahead, with a space in place of an allowed tab."""
        position: int = self.pointer + index
        text = self._flow_text if self.flow_level else self._block_text
        return text[position]
