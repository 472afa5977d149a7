"""Tell by its words whether a heading is the title of an entry, or names a section or a part of an entry."""

import re

from tallymark.util.regexes import lazy_regex

# The names of the parts of one entry.
_PART_WORDS = """
    action actions after alternative alternatives analysis applied apply approach background bad before benefits cause
    causes changed changes choice chose chosen code conclusion cons consequence consequences considered context correct
    correction cost date decision description detail details detection diagnosis did discovery do error evidence example
    examples expected explanation failure files fix fixed follow followup good happened impact implementation
    implications insight investigation issue key learned learning lesson links matters metadata mistake next note notes
    observation option options outcome pattern prevent prevention problem pros rationale reason reasoning references
    rejected related reproduction resolution result results right root rule scope solution source status step steps
    suggested summary symptom symptoms tags takeaway takeaways time trade tradeoff tradeoffs offs trigger up update
    verification went why workaround wrong
    causa contexto consecuencias decisión problema regla solución solução regra contexte problème règle kontext
    entscheidung lösung regel ursache 背景 问题 原因 解决 解决方案 教训 规则 問題 対策 教訓 문제 원인 해결 교훈
"""
# The further words in the names of a log's own sections.
_SECTION_WORDS = """
    about accepted active add adding adr adrs also anti appendix archive archived assumptions avoid backlog belongs
    categories category changelog checklist closed common contents contributing convention conventions corrections
    current decided decisions deferred definitions deprecated document entries entry faq fields file findings first
    format function future glossary goals goes guide guidelines history ids incidents index instructions intent intro
    introduction items keep known later latest learnings ledger legend lessons levels licence license list log made most
    new newest none numbering older open other outstanding overview past pending proposed purpose questions quick read
    reading recent record records reference register remaining resolved resources retired revision revisit rules see
    session sessions severity short sources statistics stats statuses still superseded table tbd template templates
    title toc todo topic undecided unresolved usage use using work works write writing yet
    abiertas decisiones formato índice pendientes plantilla inhalt offene entscheidungen vorlage décisions modèle
    ouvertes sommaire 目录 模板 格式 索引 目次 テンプレート 목차 템플릿
"""
# The words of a section that may also be the topic of an entry, in a log that has one for each topic.
_TOPIC_WORDS = """
    architectural architecture errors general gotchas issues maintenance mistakes patterns principles process project
    review schema structure technical workflow
"""
_FILLER_WORDS = "a an and are be by de for here how i in is it not of on or our the this to was we what when where"
_PART_VOCABULARY = frozenset(f"{_PART_WORDS} {_FILLER_WORDS}".split())
_SECTION_VOCABULARY = _PART_VOCABULARY.union(_SECTION_WORDS.split(), _TOPIC_WORDS.split())
_TOPIC_VOCABULARY = _PART_VOCABULARY.union(_TOPIC_WORDS.split(), ("anti", "avoid", "common", "known", "rules"))
_CONJUNCTIONS = ("and", "y", "e", "et", "und", "и")
# A name of more words than this is a sentence, even if all of them are usual in names.
_MAX_NAME_WORDS = 5
# A title that is made of those words all the same: `Read the log first`, `A new lesson`, `Session 3`.
_TITLE_OF_USUAL_WORDS = lazy_regex(
    r"(?i)\W*(?:(?:read|write|use|keep|avoid|do|review|fix|update|record|log) \w+ \w|.*[a-z] #?[0-9]+$"
    r"|(?:an? |the )?(?:first|new|newest|older|other|later|next) (?:lesson|decision|mistake|error|rule|finding)$)"
)

_WORD = lazy_regex(r"[^\W\d_]+")
# A remark after a name: ` (newest first)`.
_REMARK = lazy_regex(r"\([^()]*\)")
# `How entries are numbered`, `Why we keep this log`, `Template: a decision`, `Open questions for the board`
_EXPLANATORY_TITLE = lazy_regex(
    r"(?i)\W*(?:(?:how|what|why|when|who|about|adding|writing|using|format)\b[^,]{0,60}\b"
    r"(?:entry|entries|lessons?|decisions?|ledger|here|th(?:is|ese) (?:file|log|document|record|page|list|notes))\W*$"
    r"|(?:how|what|why|when|who) (?:an? |the )?(?:entry|entries|lessons|decisions|ids|this (?:file|log))\b"
    r"|(?:template|example|appendix)(?: entry| \w)?(?::| [-–—(])|(?:template|index) (?:for|of|by)(?: \w+){1,3}$"
    r"|(?:open|pending|deferred|unresolved) (?:questions|decisions|items|issues)\b)"
)
# The start of `YYYY-MM-DD — Title`, `D-NNN: Name`, `Lesson N: Name`, `<short title>` or `[Date] - [Title]`.
_PLACEHOLDER = lazy_regex(
    r"\W{0,3}(?:(?:Date|Session|[A-Z]{1,32})\W{1,3})?(?:YYYY|AAAA)"
    r"|\W*[A-Z]+-<?(?:N{2,}|X{2,})\b|\w+ [NX]:|.*[\[(]YYYY[-MD]+[\])]$"
    r"|\[(?i:example|exemplo|ejemplo|exemple|beispiel|template)\]"
    r"|(?:\w+ )?(?:[\[<{][^\]>}]{0,60}[\]>}]++[ :·–—-]*+)++$"
)
# A section whose list has no entries: `Open questions`, `How to use this file`, `Table of contents`.
_ASIDE_NAME = lazy_regex(
    r"(?i)\W*(?:(?:still )?(?:open|pending|deferred|unresolved|undecided)"
    r"(?: (?:questions|decisions|items|issues)\b|\W*$)"
    r"|how to (?:use|add|write|read)\b|(?:(?:table of|entry|revision|quick) )?"
    r"(?:contents|index|toc|template|format|legend|glossary|references?|see also|links|changelog|history|purpose|about"
    r"|usage|instructions|todo|backlog|next steps|índice|sommaire|inhalt|目录|目次|목차)\W*(?:\(.*)?$)"
)
# What follows the name in a heading: ` (newest first)`, ` — web.md`.
_TEXT_AFTER_NAME = lazy_regex(r" \(.*| [–—] \S+$")
# The start of an order or a choice: `Use queues`, `Never guess`.
_IMPERATIVE = lazy_regex(r"(?i)\W*(?:use|keep|avoid|prefer|never|always|no|don['’]t|do not|adopt|drop|why) (?!cases)\w")
# A character of a script that has no spaces between its words: `教`.
_UNSPACED_CHARACTER = lazy_regex("[\u3040-\u30ff\u4e00-\u9fff]")


def is_part_name(text: str) -> bool:
    """Tell whether a heading names a part of an entry, as `Root cause` and `What went wrong` do."""
    return _has_only_words_of(text, _PART_VOCABULARY)


def is_section_name(text: str) -> bool:
    """Tell whether a heading is no entry's title, as `Index`, `Open decisions` and `YYYY-MM-DD — Title` are not."""
    if is_part_name(text) or (_has_only_words_of(text, _SECTION_VOCABULARY) and not _TITLE_OF_USUAL_WORDS.match(text)):
        return True
    return bool(_EXPLANATORY_TITLE.match(text) or _PLACEHOLDER.match(text))


def is_aside_name(text: str) -> bool:
    """Tell whether a heading names a section that has no entries, as `Open questions` does and `Decisions` does not."""
    return bool(_ASIDE_NAME.match(text) or _EXPLANATORY_TITLE.match(text) or _PLACEHOLDER.match(text))


def is_placeholder(text: str) -> bool:
    """Tell whether a title is that of a template, such as `YYYY-MM-DD — Title`."""
    return _PLACEHOLDER.match(text) is not None


def is_category_name(text: str, max_words: int) -> bool:
    """Tell whether a heading gives no order and has few words, not counting `and` or a remark after its name."""
    name = _TEXT_AFTER_NAME.sub("", text)
    words = [word for word in name.split() if _WORD.search(word) and word not in _CONJUNCTIONS]
    return len(words) + len(_UNSPACED_CHARACTER.findall(name)) // 3 <= max_words and not is_imperative(text)


def is_imperative(text: str) -> bool:
    """Tell whether a heading opens as an order or a choice does, as `Never guess` and `Use queues` do."""
    return _IMPERATIVE.match(text) is not None


def is_topic_name(text: str) -> bool:
    """Tell whether the name of a section may also be that of an entry, as `Architecture` and `Code review` may."""
    has_topic = not set(_WORD.findall(text.lower())).isdisjoint(_TOPIC_WORDS.split())
    return has_topic and _has_only_words_of(text, _TOPIC_VOCABULARY)


def _has_only_words_of(text: str, vocabulary: frozenset[str]) -> bool:
    words = _WORD.findall(_REMARK.sub("", text).lower())
    return len(words) <= _MAX_NAME_WORDS and vocabulary.issuperset(words)


def is_sentence_like(text: str) -> bool:
    """Tell whether a heading has enough words to state something, where one such as `Testing` only names a topic."""
    words = [word for word in text.split() if re.search(r"\w", word)]
    return len(words) + len(_UNSPACED_CHARACTER.findall(text)) // 3 >= 3
