"""Tell whether a statement is worded as the present, and not as the past, a plan, a denial or an example."""

from bisect import bisect_right
from functools import cached_property
from typing import NamedTuple

from tallymark.model.document import Span, find_sentence_around, find_span_at
from tallymark.model.statements import (
    CountStatement,
    PathStatement,
    Quote,
    Statement,
    SymbolStatement,
    VersionStatement,
)
from tallymark.parse.statements.passages import Passages
from tallymark.syntax.marker_comments import COMMENT_START_PATTERN
from tallymark.util.regexes import lazy_regex

_CONTEXT_LENGTH = 250  # The most characters that are read on each side of a statement.
_MAX_LIST_LINES = 60  # How far back the line that introduces a list is looked for.

# Matches `. `, `!** ` or `。`, but not the dots of `e.g. `.
_SENTENCE_END = lazy_regex(r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\betc)[.!?][*_)]*(?:\s|\Z)|。")
# Matches a code span, or a word such as `src/old.py` or `legacy_load`. The patterns below see each as one `§`.
_CODE = lazy_regex(r"`[^`]*`|(?<![\w./])(?!snake_case\b)\w*+(?:[/_]|\.(?=\w\w))[\w./-]*+")
# Matches the slash of `retired/removed`, which joins two words and is no part of a path.
_SLASH_BETWEEN_PARTICIPLES = lazy_regex(r"(?<=[a-z]{3}ed)/(?=[a-z]{3,20}ed\b(?![/.]\w))")
# Further items of a list that ends in the statement, such as `§, § or `.
_EARLIER_ITEMS = r"[ (]*(?:§[ ,/]*(?:(?:or|and|nor) )?)*\Z"
# Matches a word that puts a whole sentence in the past or the future, such as `was`, `no longer` or `will`.
_OTHER_TIME = lazy_regex(
    r"\b(?:was|were|had|(?<!is )(?<!are )(?<!be )used to|no longer|any ?more|former(?:ly)?|previously|originally|"
    r"historical(?:ly)?|deprecated|obsoleted?|removed|deleted|dropped|renamed|replaced|superseded|retired|archived|"
    r"(?:moved|migrated|ported|extracted|merged|split|adapted|copied) (?:from|out|to|into)|gone|reverted|"
    r"(?:added|introduced|new) in (?:version )?(?:v?[0-9][0-9.]*|v?§)(?!\w)|"
    r"will|won't|would|planned|proposed|todo|in (?:the )?future|upcoming|coming soon|not yet|"
    r"ha(?:s|ve) been (?:\w+ly )?\w+ed|(?:not|n't|never) exists?|if (?:it )?(?:exists?|present|available))\b|~~|❌"
)
# Matches the commonest of those words in eight other languages, such as `fue eliminado` or `已被移除`.
_OTHER_TIME_TRANSLATED = lazy_regex(
    r"\b(?:(?:eliminad|removid|renombrad|renomead|obsolet)[oa]s?|ya no|não existe mais|"
    r"(?:supprimé|renommé)e?s?|obsolètes?|n'existe plus|wurden?|veraltet|nicht mehr|früher|"
    r"(?:удал[её]н|переименован)[аоы]?|устарел[аои]?|больше не)\b|"
    r"已\w{0,4}(?:移除|删除|刪除|废弃|弃用|迁移|重命名)|不再|旧的|削除(?:済|された|されました)|廃止|"
    r"(?:삭제|제거|폐기)(?:됨|되었|됐|했)"
)
# Matches the end of the words before a name that is denied or outdated: `no `, `the old `, `do not use `.
_DENIAL_BEFORE = lazy_regex(
    r"\b(?:(?:not|never|without|nor)(?: (?:an?|the|any|in))*|"
    r"(?:no|instead of|rather than|avoid|unlike|old|older|legacy|previous|stale|unused|future|"
    r"replaces|supersedes|(?<!not )(?<!n't )(?<!never )(?:remove|delete|rename)|"
    r"rm(?: -\w+)*|migrat(?:e|es|ing)|upgrading|"
    r"(?:not|n't|never) (?:re-?)?(?:use|add|create|introduce|call|import|run|put|write|restore|bring back|look for|"
    r"reference|commit|need|have|rely on|require)s?)"
    rf"(?: (?!and\b|but\b|see\b|use\b|in\b)[\w'-]+){{0,2}}?):?{_EARLIER_ITEMS}"
)
# Matches the start of the words after an outdated name: ` (legacy)`, ` → §` or ` is not used`.
_DENIAL_AFTER = lazy_regex(
    r" *(?:[(\[—–-] ?(?:legacy|old|unused|optional|future)\b|(?:is|are) (?:not|legacy)\b|exists\b)"
)
# Matches the end of the words before an example: `such as ` or `e.g., §, `.
_EXAMPLE_BEFORE = lazy_regex(
    rf"(?:\b(?:like|such as|for example|for instance|examples?|say|good|bad)|\be\.?g\.?)[,:]?{_EARLIER_ITEMS}"
)
# Matches a word that shows a sentence to be about naming, such as `naming` or `kebab-case`.
_NAMING = lazy_regex(
    r"\b(?:naming|named? (?:them|it|files?)|conventions?|prefix|suffix|"
    r"(?:snake|camel|kebab|pascal|upper|lower)[ _-]?case)\b"
)
# Matches the end of the words before a file that the reader makes: `create a file named `, `cp § ` or `> `.
_CREATION_BEFORE = lazy_regex(
    r"(?:\b(?:creat(?:e|es|ing)|generat(?:e|es|ing)|produces?|touch|mkdir(?: -p)?|tee|add|(?:save|write|output)s?"
    r"(?: [\w§]+){0,3} (?:to|as)|(?:saved|written) (?:to|as|in)|(?:cp|mv|copy)(?: -\w+)* \S+(?: to)?)"
    r"(?: (?:an?|the|your|own|new|local|empty|file|folder|directory|named|called|at|or edit|or update))*|"
    r"\s(?:>>?|-o|--out(?:put)?))[ =]*\Z"
)
# Matches the end of the words before a version that is a date or a bound: `added in v`, `since Go `, `react < `.
_VERSION_AS_DATE = lazy_regex(
    r"\b(?:(?:added|introduced|new|fixed|changed|released|shipped|landed|available) (?:in|with)|since|as of|from|until|"
    r"before|after|prior to|starting (?:in|with)|up to|than|below|pre)[ -](?:[\w.§]+ )?(?:version )?v?\Z|<=? *v?\Z"
)
# Matches the words after a version that is a date or a bound: ` introduces` or ` or earlier`.
_VERSION_AS_DATE_AFTER = lazy_regex(
    r" (?:(?:or|and) (?:earlier|older|lower|below)|introduce[sd]|add(?:s|ed)|brings|fixe[sd])\b"
)
# Matches a heading or an item that opens with a version or a date, such as `v1.2: ` or `[2026-03-01]`.
_OPENS_WITH_VERSION = lazy_regex(
    r"(?i)[\W_]*(?:(?:version|release) )?(?:v[0-9]+\.[0-9]|[0-9]+\.[0-9]+\.[0-9]|[0-9]{4}-[0-9]{2}-[0-9]{2})"
)
# Matches a first cell such as `| v0.38.x |` or `| 1.2 |`.
_RELEASE_CELL = lazy_regex(r" *\|[ *`]*v?[0-9]+(?:\.[0-9x]+)+[ *`]*\|")
# Matches a heading over text about another time, such as `Release notes`, `Upgrading from v1` or `Roadmap`.
_OTHER_TIME_HEADING = lazy_regex(
    r"(?i)\b(?:change ?log|release notes|what['’]?s (?:new|changed)|new in|(?:recent|latest|breaking) (?:\w+ )?"
    r"(?:updates?|changes|fixes|improvements)|(?:version|release|project|change|revision|session) (?:history|log)|"
    r"migration (?:guide|notes|from|to|path)|migrating|upgrading|upgrade (?:guide|notes|from)|roadmap|planned|future|"
    r"todo|deprecated|removed|archived?|historical|legacy|post-?mortem)\b|^\W*(?:history|news|migration|updates)\W*$"
)
# Matches `<!--=historic-->`.
_HISTORIC_MARKER = lazy_regex(rf"(?i){COMMENT_START_PATTERN}\s*=\s*historic")
# Matches what follows the label of a link: `(a.md)` or `[name]`.
_LINK_TARGET_PATTERN = r"(?<=\])(?:\([^()\n]*+\)|\[[^\[\]\n]*+\])"
# Matches the closing marks after a value, and the start of its marker: `**<!--=` or `](a.md)<!--=`.
_MARKER_AFTER = lazy_regex(rf"[+*_`\])]*+(?:{_LINK_TARGET_PATTERN}[*_]*+)? ?{COMMENT_START_PATTERN}\s*[=~]")
# Matches the indentation and the bullet or number of a list item, such as `  - [ ] `.
_ITEM_PREFIX = lazy_regex(r"(?P<indent>[ \t>]*+)(?:[-*+]|[0-9]+[.)]) +(?P<checkbox>\[[ xX]\] )?")


class _Context(NamedTuple):
    """The words of a sentence before and after a statement, in lower case and with a `§` for each piece of code."""

    before: str
    after: str


class StatementWording:
    """Reads the words around the statements of one document."""

    def __init__(self, passages: Passages) -> None:
        self._document = passages.readable_document
        self._text = passages.text

    def is_worded_as_present(self, statement: Statement) -> bool:
        """Tell whether the document gives a statement as true today."""
        span = statement.quote.span
        if self._is_marked(span) or self._is_under_other_time_heading(span) or self._is_in_other_time_list(span):
            return False
        if isinstance(statement, VersionStatement) and self._is_in_row_of_release(span):
            return False
        context = self._read_context(statement.quote)
        if _is_about_other_time(f"{context.before}§{context.after}"):
            return False
        if isinstance(statement, CountStatement):
            return not _EXAMPLE_BEFORE.search(context.before)
        if isinstance(statement, VersionStatement):
            return _is_present_version(context)
        if _DENIAL_BEFORE.search(context.before) or _DENIAL_AFTER.match(context.after):
            return False
        is_bare_path = isinstance(statement, PathStatement) and "/" not in statement.path.rstrip("/")
        if is_bare_path or isinstance(statement, SymbolStatement):
            return not _EXAMPLE_BEFORE.search(context.before) and not _NAMING.search(context.before + context.after)
        return True

    def is_created_by_reader(self, statement: PathStatement) -> bool:
        """Tell whether the text says that a path is to be created, or is a program's output."""
        return _CREATION_BEFORE.search(self._read_context(statement.quote).before) is not None

    def _read_context(self, quote: Quote) -> _Context:
        """Return the words around a quote. In a table, that is the whole row, and in a code block, the line."""
        document = self._document
        span = quote.span
        line = Span(document.source.find_line_start(span.start), document.source.find_line_end(span.start))
        block = find_span_at(document.blocks, span.start)
        is_in_row = self._text[line.start : line.start + 8].lstrip().startswith("|")
        if block is None or is_in_row:
            block = line
        limits = Span(max(block.start, span.start - _CONTEXT_LENGTH), min(block.end, span.end + _CONTEXT_LENGTH))
        sentence = limits if is_in_row else find_sentence_around(document.prose, span, limits, _SENTENCE_END)
        before = document.prose[sentence.start : span.start]
        after = document.prose[span.end : sentence.end]
        if code_span := find_span_at(document.code_spans, span.start):
            words_in_span = document.prose[max(sentence.start, code_span.start) : span.start].lstrip("`")
            before = document.prose[sentence.start : code_span.start] + words_in_span
            after = document.prose[code_span.end : sentence.end]
        return _Context(_simplify(before), _simplify(after))

    def _is_in_row_of_release(self, span: Span) -> bool:
        """Tell whether a table's row opens with a release such as `v0.38.x`, and so gives what that one needs."""
        line_start = self._document.source.find_line_start(span.start)
        return _RELEASE_CELL.match(self._text, line_start, span.start) is not None

    def _is_marked(self, span: Span) -> bool:
        """Tell whether a marker binds the statement, or `<!--=historic-->` follows it in its paragraph or line."""
        if _MARKER_AFTER.match(self._text, span.end):
            return True
        block = find_span_at(self._document.blocks, span.start) or span
        rest = Span(span.end, max(block.end, self._document.source.find_line_end(span.end)))
        return bisect_right(self._historic_offsets, rest.end) > bisect_right(self._historic_offsets, rest.start)

    @cached_property
    def _historic_offsets(self) -> list[int]:
        return [span.start for span in self._document.comments if _HISTORIC_MARKER.match(self._text, span.start)]

    def _is_under_other_time_heading(self, span: Span) -> bool:
        heading = self._document.find_heading_before(span.start)
        while heading:
            if _OPENS_WITH_VERSION.match(heading.text) or _OTHER_TIME_HEADING.search(heading.text):
                return True
            if heading.parent_index is None:
                break
            heading = self._document.headings[heading.parent_index]
        return False

    def _is_in_other_time_list(self, span: Span) -> bool:
        """Tell whether the statement's list item, an item around it, or the line that leads to them is not current."""
        source = self._document.source
        fence = find_span_at(self._document.fence_spans, span.start)
        block = fence or find_span_at(self._document.blocks, span.start) or span
        last_index = bisect_right(source.line_starts, block.start) - 1
        if not fence and not _ITEM_PREFIX.match(source.lines[last_index]):
            return False
        indent = _CONTEXT_LENGTH
        for index in range(last_index, max(-1, last_index - _MAX_LIST_LINES), -1):
            line = source.lines[index][: 2 * _CONTEXT_LENGTH]
            item = _ITEM_PREFIX.match(line)
            if item and len(item["indent"]) < indent:
                indent = len(item["indent"])
                if _OPENS_WITH_VERSION.match(line, item.end()) or (index < last_index and _is_other_time_lead(line)):
                    return True
            elif index < last_index and not item and line[:1].strip():
                return _OPENS_WITH_VERSION.match(line) is not None or _is_other_time_lead(line)
        return False


def _simplify(text: str) -> str:
    """Return a text in lower case, with no emphasis, single spaces, and a `§` for each piece of code."""
    text = _SLASH_BETWEEN_PARTICIPLES.sub(" or ", text)
    words = _CODE.sub("§", text).lower().replace("*", "").replace("’", "'").split()
    leading_space = " " if text[:1].isspace() else ""
    trailing_space = " " if text.rstrip("*")[-1:].isspace() else ""
    return leading_space + " ".join(words) + trailing_space


def _is_other_time_lead(line: str) -> bool:
    """Tell whether a line such as `Removed in this release:` introduces a list or a block about another time."""
    if not line.rstrip("*_ ").endswith(":") and not line.rstrip().endswith("**"):
        return False
    last_sentence = _SENTENCE_END.split(_simplify(line).rstrip())[-1]
    return _is_about_other_time(last_sentence) or _OTHER_TIME_HEADING.search(last_sentence) is not None


def _is_about_other_time(sentence: str) -> bool:
    return bool(_OTHER_TIME.search(sentence) or _OTHER_TIME_TRANSLATED.search(sentence))


def _is_present_version(context: _Context) -> bool:
    if _VERSION_AS_DATE.search(context.before) or _VERSION_AS_DATE_AFTER.match(context.after):
        return False
    return not _EXAMPLE_BEFORE.search(context.before.rstrip("v"))
