"""Tell whether the words around an id or a commit's hash give it to another project."""

from tallymark.util.regexes import lazy_regex

# The patterns that end in `\Z` are matched against the text before the id, and so are their examples.

# A word that is no project's name, although it may stand where one does: `the`, `This`, `our`.
_COMMON_WORD_PATTERN = (
    r"(?i:the|an?|this|that|these|those|our|my|its|own|same|current|main|local|whole|each|every|one|first|last|latest"
    r"|new|old|earlier|later|previous|next|original|initial|final|today|yesterday|git|in|on|of|at|by|to|as|for|from|with"
    r"|per|via|see|and|or|but|so|is|are|was|were|because|since|after|before|until|under|follows?|uses?|needs?|it|what)"
    r"(?![\w-])"
)
# `kettle`, `**Kettle**`, `acme/kettle`
_NAME_PATTERN = rf"[*_`]*+(?!{_COMMON_WORD_PATTERN})(?P<name>[^\W\d_][\w-]*+(?:[./][\w-]++)*+)[*_`]*+"
# `repo`, `project`
_PROJECT_NOUN_PATTERN = r"(?:repo|repository|project|codebase|fork)\b"
# A word that by itself says that something is not this project's: `upstream`, `their`, `another project's`.
_ELSEWHERE_PATTERN = (
    r"(?i:upstream(?:['’]s)?|their|(?:(?:an)?other|that|sibling|sister|parent|external|third-party|vendor)"
    rf"\s{_PROJECT_NOUN_PATTERN}(?:['’]s)?)"
)
# `upstream kettle `, `the upstream project's `, `their own `, `Upstream: `
_ELSEWHERE_BEFORE = lazy_regex(
    rf"(?<![\w-]){_ELSEWHERE_PATTERN}[*_]*+(?:\s{_NAME_PATTERN}(?:\s[A-Z]\w+)?)?(?:\s{_PROJECT_NOUN_PATTERN})?"
    r"(?:['’]s)?(?:\sown|\sat|(?:(?<=pstream)|(?<=project)|(?<=repo)|(?<=repository))\s(?:in|as))?:?\s\(?\Z"
)
# `in upstream kettle, `, `in the upstream kettle project by `
_IN_UPSTREAM_BEFORE = lazy_regex(
    rf"\b[Ii]n\s(?:the\s)?upstream(?:\s{_NAME_PATTERN})?(?:\s{_PROJECT_NOUN_PATTERN})?(?:,|\sby|\swith)\s\Z"
)
# `the kettle repo's `, `the Kettle project, `, `in the kettle repository (`
_NAMED_PROJECT_BEFORE = lazy_regex(
    rf"(?<![\w./-]){_NAME_PATTERN}\s{_PROJECT_NOUN_PATTERN}(?:['’]s(?:\sown)?|,|:|\s(?:in|at|as))?\s\(?\Z"
)
# `acme/kettle `, `acme/kettle's `, but not the path `docs/adr `
_REPOSITORY_PATTERN = (
    r"[*_`]*+(?!(?:docs?|src|origin|adrs?|feature|feat|fix|release|refs|and|tests?|tools|lib|packages|apps)/)"
    r"(?P<name>[A-Za-z][\w-]++/[A-Za-z][\w-]++)(?![/]|\.\w)[*_`]*+"
)
_REPOSITORY_BEFORE = lazy_regex(rf"(?<![\w./-])(?<![Tt]he ){_REPOSITORY_PATTERN}(?:['’]s)?\s\Z")
# ` in the `, ` (from `
_OF_PATTERN = r"[*_`\]]*+\s++\(?(?:in|of|from)\s(?:the\s|an?\s)?"
# The end of a phrase, so that the word before it does not describe another: `.`, ` and`.
_PHRASE_END_PATTERN = r"(?=[*_`]*+(?:[.,;:)|]|\s*\Z|\s(?:and|or|for|which|that|where|is|was|has|says|\(|[–—])))"
# ` from upstream`, ` in upstream kettle.`, ` (upstream)`, ` of another project`
_ELSEWHERE_AFTER = lazy_regex(
    rf"(?:{_OF_PATTERN}|[*_`\]]*+\s++\(?(?=upstream(?:[.,;)]|\s*\Z))){_ELSEWHERE_PATTERN}"
    rf"(?:\s[\w/-]++)?(?:\s{_PROJECT_NOUN_PATTERN})?{_PHRASE_END_PATTERN}"
)
# ` in the kettle repo`
_NAMED_PROJECT_AFTER = lazy_regex(rf"{_OF_PATTERN}{_NAME_PATTERN}\s{_PROJECT_NOUN_PATTERN}(?!\s(?:plan|root|layout))")
# ` of acme/kettle.`
_REPOSITORY_AFTER = lazy_regex(rf"{_OF_PATTERN}{_REPOSITORY_PATTERN}{_PHRASE_END_PATTERN}")
# The earlier items of a list, and the marks before its last: `ADR-8, ADR 9 and **`, `1a2b3c4 and `.
_LIST_BEFORE = lazy_regex(
    r"(?<![\w-])(?:(?:[A-Z]{1,32}(?:s?\s|-)?)?[0-9a-f]*[0-9][0-9a-f]*+[*_`]*+\s*+(?:,\s*+and|[,/&–]|and|or)\s*+[*_`]*+)++\Z"
)
# The later items of a list: `, ADR 9 and ADR-10`.
_LIST_AFTER = lazy_regex(
    r"(?:[*_`]*+\s*+(?:,\s*+and|[,/&–]|and|or)\s*+[*_`]*+(?:[A-Z]{1,32}[\s-]?)?[0-9a-f]*[0-9][0-9a-f]*+){0,20}"
)
# The words for a commit, before its hash: `commit `, `merge commits: `.
_COMMIT_WORDS = lazy_regex(r"(?i)\b(?:(?:merge|fix) )?commits?(?: (?:hash|id|sha))?[\s*_:(]*+\Z")
# A name that owns a commit or an id: `kettle's `.
_OWNER_BEFORE = lazy_regex(
    rf"(?<![\w./-])(?<!(?i:the|our) )(?<!(?i:this|last|that) )(?![A-Z]+-?[0-9]){_NAME_PATTERN}['’]s\s(?:own\s)?\Z"
)
# A sentence in which another project does something: `Upstream fixed it in `, `The kettle project did so in `.
_PROJECT_AS_SUBJECT = lazy_regex(
    rf"(?:\A|[.!?;:]\s)\W*+(?:[Tt]he\s)?(?:[Uu]pstream(?:\s[\w-]+\s{_PROJECT_NOUN_PATTERN}|\s{_PROJECT_NOUN_PATTERN})?"
    rf"|{_NAME_PATTERN}\s{_PROJECT_NOUN_PATTERN})\s(?:has\s|later\s)?(?:[a-z]+ed|did|made|took|broke)\s"
    r"(?:(?!(?:we|our|us|here|so we|and)\b)[\w'-]+\s){0,8}\Z"
)
# `in Kettle `
_PROPER_NAME_BEFORE = lazy_regex(rf"\b(?:[Ii]n|[Ff]rom|[Ss]ee|[Ss]ince|by|of|the)\s(?=[*_`]*+[A-Z]){_NAME_PATTERN}\s\Z")
# The project that code was taken from, or that is held at a commit: `ported from kettle `, `pinned kettle at `.
_SOURCE_BEFORE = lazy_regex(
    r"(?i:\b(?:(?:ported|vendored|copied|borrowed|forked|adapted|imported|synced)\sfrom|vendor(?:s|ed)?|pin(?:s|ned)?))"
    rf"\s{_NAME_PATTERN},?(?:\s(?:at|to))?\s\(?\Z"
)
# A name after a commit or an id: ` of Kettle`, ` in Kettle.`
_PROPER_NAME_AFTER = lazy_regex(
    r"[*_`]*+\s++(?:in|of)\s(?!(?:Jan|Febr)uary|March|April|May|June|July|August|(?:Sept|Nov|Dec)ember|October|\w+day)"
    r"(?P<name>[A-Z][a-z][\w-]*+)(?![/]|\.\w|\s#?[0-9])"
)
# Weaker signs before an ADR's id: `Rust's `, `in Backstage `, `such as `, or a name in backticks.
_POSSIBLE_OWNER_BEFORE = lazy_regex(
    r"(?:\w['’]s|\w/[\w.-]+`?|[a-z,] [A-Z][A-Za-z]+|`[\w.-]+`|(?i:e\.g\.|example|such as|upstream),?) [*_`]*\Z"
)
# A word in lower case that can hardly be anything but a name there: `follow kettle `, but not `see also `.
_LOWER_CASE_NAME_BEFORE = lazy_regex(
    r"\b(?i:see|per|from|in|of|follows?|mirrors?|matches|like)\s"
    r"(?!(?:also|both|either|decisions?|records?|drafts?|proposals?|docs?|designs?|entry|section|related|only|file)\s)"
    rf"(?=[a-z]){_NAME_PATTERN}(?<!ed)(?<!ing)(?<!ly)\s[*_`]*\Z"
)
_CONTEXT_LENGTH = 120
# Each phrase that gives an id to another project has one of these. Most texts have none, and need no pattern.
_KEYWORDS = ("upstream", "their", "repo", "project", "codebase", "fork", "/", "'s ", "’s ")


def is_id_of_other_project(prose: str, start: int, end: int) -> bool:
    """Tell whether the text says that the id between two offsets is another project's, as in `upstream ADR-9`."""
    context = prose[max(0, start - _CONTEXT_LENGTH) : end + _CONTEXT_LENGTH].lower()
    if not any(keyword in context for keyword in _KEYWORDS):
        return False
    return _find_project(_get_text_before(prose, start), _get_text_after(prose, end)) is not None


def may_be_adr_of_other_project(prose: str, start: int, end: int) -> bool:
    """Tell whether a name stands beside an ADR's id. Every project has an ADR 12, and people cite each other's."""
    before = _get_text_before(prose, start)
    if _POSSIBLE_OWNER_BEFORE.search(before) or _LOWER_CASE_NAME_BEFORE.search(before):
        return True
    return _PROPER_NAME_AFTER.match(_get_text_after(prose, end)) is not None


def find_project_of_commit(prose: str, start: int, end: int) -> str | None:
    """Return the name of the project to which the text gives a hash, or None. It is empty for `upstream commit X`."""
    before = _COMMIT_WORDS.sub("", _get_text_before(prose, start))
    after = _get_text_after(prose, end)
    project = _find_project(before, after)
    if project is not None:
        return project
    owner = (
        _PROJECT_AS_SUBJECT.search(before)
        or _PROPER_NAME_BEFORE.search(before)
        or _SOURCE_BEFORE.search(before)
        or _PROPER_NAME_AFTER.match(after)
    )
    return (owner["name"] or "") if owner else None


def _find_project(before: str, after: str) -> str | None:
    if _ELSEWHERE_BEFORE.search(before) or _IN_UPSTREAM_BEFORE.search(before) or _ELSEWHERE_AFTER.match(after):
        return ""
    named = (
        _NAMED_PROJECT_BEFORE.search(before)
        or _OWNER_BEFORE.search(before)
        or _REPOSITORY_BEFORE.search(before)
        or _NAMED_PROJECT_AFTER.match(after)
        or _REPOSITORY_AFTER.match(after)
    )
    return named["name"] if named else None


def _get_text_before(prose: str, start: int) -> str:
    """Return the end of the paragraph before an id, or before the list that it is in, with single spaces."""
    paragraph = prose[max(0, start - _CONTEXT_LENGTH) : start].rpartition("\n\n")[2]
    text = _LIST_BEFORE.sub("", paragraph.rstrip("*_`[")).rstrip("*_`[")
    return " ".join(text.split()) + " " * text[-1:].isspace()


def _get_text_after(prose: str, end: int) -> str:
    """Return the rest of the paragraph after an id, or after the list that it is in."""
    paragraph = prose[end : end + _CONTEXT_LENGTH].partition("\n\n")[0]
    return _LIST_AFTER.sub("", paragraph, count=1)
