"""Tell whether a document is a template, which is copied and filled in, and not a page about templates."""

from tallymark.model.document import Document, find_span_at
from tallymark.util.regexes import lazy_regex

_KIND_PATTERN = r"(?:adr|madr|rfc|kep|decision|proposal|issue|pr|(?:pull|merge)[-_]request|readme|[0nx]{3,})s?"
# Matches a path that only a template has: `.github/ISSUE_TEMPLATE/a.md`, `0000-template.md`, `adr/template.md`,
# `README.template.md`, `_template.md`, `TEMPLATE.md`, `.specify/templates/a.md` or `{{name}}/README.md`.
_SURE_TEMPLATE_PATH = lazy_regex(
    rf"(?i:(?<![a-z0-9]){_KIND_PATTERN}[-_/]templates?(?:/(?!readme\.)|\.\w+$)|(?:\.|(?:^|/)_)template\.\w+$"
    r"|(?:^|/)\.\w[^/]*/(?:[^/]+/)*templates/(?!readme\.))|(?:^|/)TEMPLATE\.\w+$|\{\{"
)
# Matches a word of a path that a template may have: `templates/a.md`, `email-template.md` or `skeleton/a.md`.
_TEMPLATE_WORD = lazy_regex(r"(?i)(?<![a-z])(?:template|boilerplate|scaffold|skeleton|archetype)s?(?![a-z])")
# What is to be filled in: `{{ name }}`, `{title}`, `[Feature name]`, `<short title>`, `<NAME>` or `YYYY-MM-DD`.
_BLANK_PATTERN = (
    r"\$?\{\{?+ ?+[\w.][^{}\n]{0,200}+\}\}?+|(?<!\])\[(?!TOC\])[A-Za-z][^\[\]\n]{2,200}+\](?![(\[:])"
    r"|<%=[^<>\n]{0,200}+>|<(?:[\w-]++ [\w -]++|[A-Z_-]{4,}+|[\w-]*(?:title|name|date|number))>"
    r"|YYYY-MM-DD|\b(?:NNNN|XXXX?)\b"
)
# Matches a line that is a heading with a blank, or whose whole text or value is one: `**Owner:** [name]`.
_LINE_WITH_BLANK = lazy_regex(
    rf"""(?m)^(?:#++ .{{0,80}}?(?P<heading>{_BLANK_PATTERN})"""
    rf"""|[-*> ]*+(?:[\w *]{{1,40}}+:[* "']++)?(?P<value>{_BLANK_PATTERN})[ ."']*+$)"""
)


def is_template(document: Document) -> bool:
    """Tell whether a document has a name that only a template has, or a likely one and a blank to fill in."""
    if _SURE_TEMPLATE_PATH.search(document.path):
        return True
    if not _TEMPLATE_WORD.search(document.path):
        return False
    offsets = (line.start(str(line.lastgroup)) for line in _LINE_WITH_BLANK.finditer(document.source.text))
    other_spans = (document.fence_spans, document.code_spans, document.link_spans)
    return any(not any(find_span_at(spans, offset) for spans in other_spans) for offset in offsets)
