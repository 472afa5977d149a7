"""Tell whether a site's build puts more text into a page."""

from tallymark.model.document import Document, find_span_at
from tallymark.util.regexes import lazy_regex

# Matches what brings in text that may have headings or definitions, such as `<!--@include: a.md-->`, `--8<--`,
# `{{#include a.md}}`, `{% include a.md %}`, `::: package.module`, `{{< readfile >}}` or `import A from './a.md'`.
_INCLUDE_DIRECTIVE = lazy_regex(
    r"(?m)<!--\s*+@include|-8<-|\{\{\s*+#(?:include|template)[^{}\n]*\.md|\{%-?\s*+(?:include|for)|\{![^!\n]++!\}"
    r"|^::: ++(?:\w++\.\w|mkdocs-)|\{\{[<%]\s*+(?:include|read|import|embed|insert)|^import .+\.mdx?[\"']"
    r"|^(?:```|:::)+\{(?:include|eval-rst|auto)|^\{\{[^{}\n]++\}\}$|:include\b"
)


def has_include_directive(document: Document) -> bool:
    """Tell whether a page may get headings or definitions from elsewhere. One in a block of code brings in code."""
    for match in _INCLUDE_DIRECTIVE.finditer(document.source.text):
        is_code = find_span_at(document.fence_spans, match.start() - 1) or find_span_at(
            document.code_spans, match.start()
        )
        if not is_code:
            return True
    return False
