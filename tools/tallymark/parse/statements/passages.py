"""The parts of a document that are searched for statements, divided into code spans, prose and lines of code blocks."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from tallymark.model.document import CodeFence, Document, Span, find_span_at, find_spans_within
from tallymark.model.statements import Quote

_SHELL_LANGUAGES = frozenset(
    ("bash", "sh", "shell", "zsh", "fish", "console", "terminal", "shell-session", "powershell", "pwsh", "cmd", "bat")
)
_PLAIN_LANGUAGES = frozenset(("", "text", "txt", "plain", "plaintext", "tree", "env", "dotenv", "none", "ascii"))


def get_language(fence: CodeFence) -> str:
    """Return the first word of a code block's info string, in lower case."""
    return fence.info.strip().lower().partition(" ")[0]


def is_shell_block(fence: CodeFence) -> bool:
    """Tell whether a code block is labelled with the name of a shell."""
    return get_language(fence) in _SHELL_LANGUAGES


def iter_lines(text: str, span: Span) -> Iterator[Span]:
    """Yield the span of each line of a part of a text that is not empty, without its line end."""
    start = span.start
    for line in text[span.start : span.end].split("\n"):
        if line:
            yield Span(start, start + len(line))
        start += len(line) + 1


class Passages:
    """Some spans of one document, which are sorted and do not overlap."""

    def __init__(self, document: Document, spans: Sequence[Span]) -> None:
        self.document = document
        self.text = document.source.text
        self.spans = spans

    def quote(self, start: int, end: int) -> Quote:
        """Return the words between two offsets."""
        return Quote(self.document, Span(start, end))

    @cached_property
    def code_spans(self) -> list[Span]:
        """The text of each code span, without its backticks. One in the label of a link to the web is left out."""
        inner_spans = []
        for passage in self.spans:
            for span in find_spans_within(self.document.code_spans, passage):
                written = self.text[span.start : span.end]
                if (code := written.strip("` \n")) and not self.is_in_web_link(span.start):
                    start = span.start + written.index(code)
                    inner_spans.append(Span(start, start + len(code)))
        return inner_spans

    def is_in_web_link(self, offset: int) -> bool:
        """Tell whether an offset is in a link to the web, whose label is probably about another project."""
        link_span = find_span_at(self.document.link_spans, offset)
        return link_span is not None and any("://" in link.target for link in self.document.find_links_in(link_span))

    @cached_property
    def text_blocks(self) -> list[CodeFence]:
        """The code blocks that hold shell commands, plain text or a drawing of a tree, and not a program."""
        return [
            fence
            for fence in self.document.fences
            if find_span_at(self.spans, fence.span.start) and self._is_text(fence)
        ]

    def _is_text(self, fence: CodeFence) -> bool:
        if is_shell_block(fence) or get_language(fence) in _PLAIN_LANGUAGES:
            return True
        return get_language(fence) in ("markdown", "md") and "├─" in self.text[fence.body.start : fence.body.end]

    @cached_property
    def readable_document(self) -> Document:
        """The document with each line of its text blocks added to the prose, as a paragraph of its own."""
        prose = self.document.prose
        parts = []
        blocks = list(self.document.blocks)
        position = 0
        for fence in self.text_blocks:
            parts += [prose[position : fence.body.start], self.text[fence.body.start : fence.body.end]]
            position = fence.body.end
            blocks += iter_lines(self.text, fence.body)
        return replace(self.document, prose="".join([*parts, prose[position:]]), blocks=tuple(sorted(blocks)))
