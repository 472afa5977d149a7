"""The anchors that a page has on a site, which may differ from those on GitHub."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from tallymark.model.document import Document, find_span_at
from tallymark.parse.inlines import slugify_heading
from tallymark.parse.sites.site import AnchorStyle
from tallymark.syntax.includes import has_include_directive
from tallymark.util.regexes import lazy_regex

# Matches an id that the author gives: `{#a}`, `{: #a .b}`, `\{#a}`, `{/* #a */}`, `{/*a*/}`, `[#a]` or `:id=a`.
_OWN_ID = lazy_regex(
    r"""\\?\{:?[ \t]*+(?:\.[\w-]++[ \t]++)*+(?:#|id=["']?)([^\s{}\\"']++)[^{}\n]*+\}"""
    r"|\{/\*[ \t]*+#?([\w-]++)[ \t]*+\*/\}|\[#([\w-]++)\]|:id=([\w-]++)"
)
# Matches the end of a heading that is no part of its title: `{.wide}`, `{: .no_toc }` or `{{< badge >}}`.
_ATTRIBUTES = lazy_regex(r"\{[:. ][^{}]*+\}$|\{\{[^{}]*+\}\}")
# Matches a target of MyST, `(name)=` or `:name: a`, or the definition of a footnote, `[^name]:`.
_LABEL = lazy_regex(r"(?m)^[ \t]*+(?:\(([^\s()]++)\)=|:(?:name|label): *+(\S++)|\[\^([^\s\[\]]++)\]:)")
# Matches a run of what VitePress turns into one hyphen, such as `, ` or `_`.
_VITEPRESS_SEPARATOR = lazy_regex(r"""[\s~`!@#$%^&*()\-_+=\[\]{}|\\;:"'“”‘’<>,.?/]+""")
_COMBINING_ACCENT = lazy_regex("[\u0300-\u036f]")
# Matches what Python-Markdown drops from an anchor, such as `.` or `é`.
_NOT_ASCII_WORD = lazy_regex(r"[^\w\s-]", re.ASCII)
_HYPHENS_AND_SPACES = lazy_regex(r"[-\s]+")
# Matches the `1-` of `1-setup`, which kramdown leaves out.
_BEFORE_FIRST_LETTER = lazy_regex(r"^[^a-z]+")
# Matches an emoji's name, such as `:rocket:`.
_EMOJI_NAME = lazy_regex(r":[a-z][a-z0-9_+-]*+:")
# Matches `<Step title="Install"`, `{{< anchor "install"` or `=== "Install"`.
_COMPONENT = lazy_regex(r"(?:<[A-Z]|\{\{[<%])[^<>{]*+|=== .*+")
# Matches `"Install"`.
_ARGUMENT = lazy_regex(r'"([^"\n]*+)"')
_NOT_LETTER_OR_DIGIT = lazy_regex(r"[\W_]+")


class PageAnchors:
    """The anchors of one page on a site."""

    def __init__(self, document: Document, style: AnchorStyle) -> None:
        self._document = document
        self.names = frozenset(_list_anchors(document, style))
        self._reduced_names = set(map(_reduce_anchor, self.names)) if style == "unknown" else set()

    def has(self, anchor: str) -> bool:
        """Tell whether the page has an anchor. If the style is unknown, one with the same letters and digits counts."""
        return anchor in self.names or _reduce_anchor(anchor) in self._reduced_names

    def may_gain(self, anchor: str) -> bool:
        """Tell whether the build may add an anchor: the theme's own, or one of included text or of a component."""
        names = self._possible_names
        return names is None or _reduce_anchor(anchor) in names or anchor.startswith(("_top", "__"))

    @cached_property
    def _possible_names(self) -> set[str] | None:
        return None if has_include_directive(self._document) else _list_possible_anchors(self._document)


def _list_anchors(document: Document, style: AnchorStyle) -> set[str]:
    """Return the anchors of a page's headings, own ids, labels and footnotes."""
    text = document.source.text
    anchors = {*_list_heading_anchors(document, style), *document.html_anchors}
    for match in _OWN_ID.finditer(text):
        if not document.is_hidden(match.start()) and not find_span_at(document.code_spans, match.start()):
            anchors.add(match[match.lastindex or 0])
    for target, name, footnote in _LABEL.findall(text):
        anchors |= {f"fn:{footnote}", f"fn{footnote}", f"footnote-{footnote}"} if footnote else {target or name}
    return anchors


def _list_possible_anchors(document: Document) -> set[str]:
    """Return, reduced, the names of which the build may make anchors: those in components, tabs and comments.

    A hook may expand a comment such as `<!-- setting name -->`.
    """
    text = document.source.text
    names = [word for start, end in document.comments for word in text[start:end].split()[-2:]]
    for element in _COMPONENT.finditer(text):
        if not document.is_hidden(element.start()):
            names += _ARGUMENT.findall(element[0])
    reduced_names = set(filter(None, map(_reduce_anchor, names)))
    return reduced_names | {f"param{name}" for name in reduced_names}  # Mintlify's anchor for a parameter.


def _reduce_anchor(anchor: str) -> str:
    """Return only the letters and digits of an anchor, on which nearly all tools agree."""
    return _NOT_LETTER_OR_DIGIT.sub("", unicodedata.normalize("NFKD", anchor).lower())


def _list_heading_anchors(document: Document, style: AnchorStyle) -> Iterator[str]:
    """Yield the anchor that the site makes for each heading that has no id of its own."""
    counts: Counter[str] = Counter()
    for heading in document.headings:
        if _OWN_ID.search(document.source.text, heading.start, heading.end):
            continue
        if style == "github":
            yield heading.anchor
        title = _ATTRIBUTES.sub("", heading.text).strip()
        titles = {title, _EMOJI_NAME.sub("", title).strip()}
        for slug in {slug for title in titles for slug in _slugify(title, style)}:
            separator = "_" if style == "python-markdown" else "-"
            yield f"{slug}{separator}{counts[slug]}" if counts[slug] else slug
            counts[slug] += 1


def _slugify(title: str, style: AnchorStyle) -> list[str]:
    """Return the anchors that a title may have in a style."""
    decomposed = _COMBINING_ACCENT.sub("", unicodedata.normalize("NFKD", title))
    if style == "vitepress":
        slug = _VITEPRESS_SEPARATOR.sub("-", decomposed).strip("-").lower()
        return [f"_{slug}" if slug[:1].isdigit() else slug]
    if style == "python-markdown":
        return [_HYPHENS_AND_SPACES.sub("-", _NOT_ASCII_WORD.sub("", decomposed).strip().lower())]
    slug = slugify_heading(title)
    return [slug, _BEFORE_FIRST_LETTER.sub("", slug)] if style == "kramdown" else [slug]
