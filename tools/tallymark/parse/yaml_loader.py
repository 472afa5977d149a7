"""PyYAML's pure-Python loader. A bundle cannot hold the compiled one, and the two disagree on what is valid."""

import re

import yaml


class TabTolerantLoader(yaml.BaseLoader):
    """Takes a tab for white space, as YAML does, unless it starts a line of a block. Values keep their tabs."""

    def __init__(self, text: str) -> None:
        self._in_flow = self._in_block = text.replace("\t", " ") + "\0"
        if "\t" in text:
            indent_or_tab = re.compile(r"(?m)(^\t[ \t]*+(?=[^#\n]))|\t")
            self._in_block = indent_or_tab.sub(lambda match: match[1] or " ", text) + "\0"
        super().__init__(text)

    def peek(self, index: int = 0) -> str:
        at: int = self.pointer + index
        return (self._in_flow if self.flow_level else self._in_block)[at]
