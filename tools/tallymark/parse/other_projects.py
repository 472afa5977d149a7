"""Tell whether the words around an id or a commit's hash give it to another project."""

import re

from tallymark.model.ids import parse_id
from tallymark.util.regexes import lazy_regex

# The patterns that end in `\Z` are matched against the text before the id, and so are their examples.

# A word that is no project's name, although it may stand where one does: `the`, `This`, `our`.
_COMMON_WORD_PATTERN = (
    r"(?i:the|an?|this|that|these|those|our|my|its|own|same|current|main|local|whole|each|every|one|first|last|latest"
    r"|new|old|earlier|later|previous|next|original|initial|final|today|yesterday|git|in|on|of|at|by|to|as|for|from|with"
    r"|per|via|see|and|or|but|so|is|are|was|were|because|since|after|before|until|under|follows?|uses?|needs?|it|what"
    r"|entire|overall|wider|full|present|existing|both|also|all|only|either|team|author|reviewer|maintainer)"
    r"(?![\w-])"
)
# `kettle`, `**Kettle**`, `acme/kettle`
_NAME_PATTERN = rf"[*_`]*+(?!{_COMMON_WORD_PATTERN})(?P<name>[^\W\d_][\w-]*+(?:[./][\w-]++)*+)[*_`]*+"
# A word for an entry, its state or a part of a project, which is more likely than a name beside an id: `backend`.
_ORDINARY_WORD = lazy_regex(
    r"(?i)\w+(?:ed|ing|ly|tion|sion|ment|ity|ure|age|ance|ence)|(?:decision|record|draft|proposal|doc|design|file|part)s?"
    r"|entry|entries|rows?|above|below|older|prior|former|legacy|obsolete|partial|see|(?:back|front)-?end|server|client"
    r"|api|ui|web|mobile|core|app|cli|auth|data|database|db|infra|platform|service|network|cache|build|test|ops|ci"
    r"|read/write|client/server|input/output|request/response|ci/cd|pub/sub"
)
# `repo`, `project`
_PROJECT_NOUN_PATTERN = r"(?:repo|repository|project|codebase|fork)\b"
# A word that by itself says that something is not this project's: `upstream`, `another project's`.
_ELSEWHERE_PATTERN = (
    r"(?i:upstream(?:['’]s)?|(?:(?:an)?other|that|sibling|sister|parent|external|third-party|vendor)"
    rf"\s{_PROJECT_NOUN_PATTERN}(?:['’]s)?)"
)
# `upstream kettle `, `the upstream project's `, `Upstream: `
_ELSEWHERE_BEFORE = lazy_regex(
    rf"(?<![\w-]){_ELSEWHERE_PATTERN}[*_]*+(?:\s{_NAME_PATTERN}(?:\s[A-Z]\w+)?)?(?:\s{_PROJECT_NOUN_PATTERN})?"
    r"(?:['’]s)?(?:\sown|\sat|(?:(?<=pstream)|(?<=project)|(?<=repo)|(?<=repository))\s(?:in|as))?:?\s\(?\Z"
)
# `as in their `, `Their own `, but not `reviewers gave their `
_THEIR_BEFORE = lazy_regex(
    r"(?:\bTheir|\b(?i:in|per|see|from|of|by|with|like|and|follows?|mirrors?|matches|supersedes|amends)\stheir)"
    rf"(?:\sown|\s{_NAME_PATTERN})?\s\Z"
)
# A noun that the id only describes: the ` comments` of `their ADR-11 comments`.
_DESCRIBED_NOUN = lazy_regex(
    r"[*_`]*+\s(?:comments?|reviews?|feedback|notes|drafts?|work|objections?|votes?|sign-off)\b"
)
# `in upstream kettle, `, `in the upstream kettle project by `, `upstream in kettle `
_IN_UPSTREAM_BEFORE = lazy_regex(
    rf"\b[Ii]n\s(?:the\s)?upstream(?:\s{_NAME_PATTERN})?(?:\s{_PROJECT_NOUN_PATTERN})?(?:,|\sby|\swith)\s\Z"
    rf"|\b[Uu]pstream,?\s\(?(?:in|by|at)\s(?:the\s)?(?!{_COMMON_WORD_PATTERN})[\w./-]++,?\s(?:(?:in|by|at|as|with)\s)?\(?\Z"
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
    rf"(?:{_OF_PATTERN}|[*_`\]]*+\s++\(?(?=upstream(?:[.,;)]|\s*\Z)))"
    rf"(?:{_ELSEWHERE_PATTERN}|their(?=\s{_PROJECT_NOUN_PATTERN}))"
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
# A name that owns a commit or an id: `kettle's `. One with a capital letter, as in `Sam's `, may be a person's.
_OWNER_BEFORE = lazy_regex(
    rf"(?<![\w./-])(?<!(?i:the|our) )(?<!(?i:this|last|that) )(?![*_`]*+[A-Z]){_NAME_PATTERN}['’]s\s(?:own\s)?\Z"
)
# A sentence in which another project does something: `Upstream fixed it in `, `The kettle project did so in `.
_PROJECT_AS_SUBJECT = lazy_regex(
    rf"(?:\A|[.!?;:]\s)\W*+(?:[Tt]he\s)?(?:[Uu]pstream(?:\s[\w-]+\s{_PROJECT_NOUN_PATTERN}|\s{_PROJECT_NOUN_PATTERN})?"
    rf"|{_NAME_PATTERN}\s{_PROJECT_NOUN_PATTERN})\s(?:has\s|later\s)?(?:[a-z]+ed|did|made|took|broke)\s"
    r"(?:(?!(?:we|our|us|here|so we|and)\b)[\w'-]+\s){0,8}\Z"
)
# `in Kettle `
_PROPER_NAME_BEFORE = lazy_regex(rf"\b(?:[Ii]n|[Ff]rom|[Ss]ee|[Ss]ince|by|of|the)\s(?=[*_`]*+[A-Z]){_NAME_PATTERN}\s\Z")
# `in the Linux kernel in `, `in the kettle library by `
_NAMED_SOFTWARE_BEFORE = lazy_regex(
    rf"\b(?:[Ii]n|[Ff]rom|to)\s(?:the\s)?{_NAME_PATTERN}\s(?:kernel|library|crate|gem|{_PROJECT_NOUN_PATTERN}),?\s"
    r"(?:(?:in|by|at|as|with)\s)?\(?\Z"
)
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
# A word before an id that may be a project's name, with no article before it: `follows Kettle `, `Rust's `.
_NAME_BEFORE = lazy_regex(
    rf"(?<![\w./'’-])(?<!\b(?i:the|our) )(?<!\b(?i:this|last) ){_NAME_PATTERN}(?P<owns>['’]s)?\s\Z"
)
# The word before such a name in lower case, without which it may be any word: `follow `, `see `.
_CITING_WORD = lazy_regex(r"(?i)\b(?:see|per|from|in|of|follows?|mirrors?|matches|like)\s\Z")
# A name between a verb and an id, which is the only word there or has a capital letter: `kettle `, `the Kettle `.
_NAME_BEFORE_OBJECT = lazy_regex(rf"(?:\A\W*?|(?<=\s)(?=[*_`]*+[A-Z])){_NAME_PATTERN}(?:['’]s)?\s[*_`]*\Z")
# The end of a word that does not end its sentence: `s `, `, `.
_SENTENCE_MIDDLE = lazy_regex(r"[a-z,] \Z")
# One word in brackets after an id: ` (kettle)`.
_NAME_IN_BRACKETS = lazy_regex(rf"[*_`]*+\s\((?:(?:in|of|from)\s)?{_NAME_PATTERN}(?:['’]s)?\)")
# `such as `, `e.g. `
_EXAMPLE_BEFORE = lazy_regex(r"(?i:e\.g\.|example|such as|upstream),? \Z")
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
    after = _get_text_after(prose, end)
    return bool(_EXAMPLE_BEFORE.search(before) or _has_name_before(before) or _PROPER_NAME_AFTER.match(after))


def find_name_beside_object(prose: str, verb_end: int, start: int, end: int, is_adr: bool) -> str | None:
    """Return a word beside the id after a relation's verb that may be a project's name, as in `Kettle D-1`, or None.

    One in brackets, as in `ADR-1 (kettle)`, counts only for an ADR. After other ids it is nearly always a remark.
    """
    after = _get_text_after(prose, end)
    match = (
        _PROPER_NAME_AFTER.match(after)
        or (_NAME_IN_BRACKETS.match(after) if is_adr else None)
        or _NAME_BEFORE_OBJECT.search(prose[max(verb_end, start - _CONTEXT_LENGTH) : start])
    )
    name = _get_project_name(match)
    return name if name and not _ORDINARY_WORD.fullmatch(name) and not parse_id(name).is_numbered else None


def _has_name_before(before: str) -> bool:
    """Tell whether the form or the place of a text's last word suggests that it is a name."""
    match = _NAME_BEFORE.search(before)
    if not match or parse_id(match["name"]).is_numbered:
        return False
    name = match["name"]
    earlier_text = before[: match.start()]
    if name[0].isupper() and _SENTENCE_MIDDLE.search(earlier_text):
        return True
    if _ORDINARY_WORD.fullmatch(name):
        return False
    return bool(match["owns"] or "/" in name or "`" in match[0] or _CITING_WORD.search(earlier_text))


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
        or _NAMED_SOFTWARE_BEFORE.search(before)
        or _SOURCE_BEFORE.search(before)
        or _PROPER_NAME_AFTER.match(after)
    )
    return _get_project_name(owner)


def _find_project(before: str, after: str) -> str | None:
    if _ELSEWHERE_BEFORE.search(before) or _IN_UPSTREAM_BEFORE.search(before) or _ELSEWHERE_AFTER.match(after):
        return ""
    if _THEIR_BEFORE.search(before) and not _DESCRIBED_NOUN.match(after):
        return ""
    named = (
        _NAMED_PROJECT_BEFORE.search(before)
        or _OWNER_BEFORE.search(before)
        or _REPOSITORY_BEFORE.search(before)
        or _NAMED_PROJECT_AFTER.match(after)
        or _REPOSITORY_AFTER.match(after)
    )
    return _get_project_name(named)


def _get_project_name(match: re.Match[str] | None) -> str | None:
    """Return the name in a match, which is empty for `Upstream`, or None if it is a word such as `backend`."""
    if not match:
        return None
    name = match["name"] or ""
    return None if name.islower() and _ORDINARY_WORD.fullmatch(name) else name


def _get_text_before(prose: str, start: int) -> str:
    """Return the end of the paragraph before an id, or before the list that it is in, with single spaces."""
    paragraph = prose[max(0, start - _CONTEXT_LENGTH) : start].rpartition("\n\n")[2]
    text = _LIST_BEFORE.sub("", paragraph.rstrip("*_`[")).rstrip("*_`[")
    return " ".join(text.split()) + " " * text[-1:].isspace()


def _get_text_after(prose: str, end: int) -> str:
    """Return the rest of the paragraph after an id, or after the list that it is in."""
    paragraph = prose[end : end + _CONTEXT_LENGTH].partition("\n\n")[0]
    return _LIST_AFTER.sub("", paragraph, count=1)
