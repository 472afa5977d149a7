"""Ranking texts against a question by BM25, using SQLite's FTS5 in memory."""

from collections.abc import Iterable
from contextlib import closing

from tallymark.model.errors import CheckError
from tallymark.util.regexes import lazy_regex

_TITLE_WEIGHT = 4.0
_MAX_WORDS = 200
# A Chinese or Japanese character, such as `記`.
_CJK_CHARACTER = lazy_regex("[\u2e80-\u9fff\uf900-\ufaff]")
# A word that is too common to search for, such as `the` or `why`.
_STOP_WORD = lazy_regex(
    "an?|and|are|a[st]|b[ey]|did|do|does|for|from|how|i[nst]|o[fnr]|"
    "that|the|this|to|was|we|were|what|when|which|wh[oy]|with"
)
# A run of letters and digits, such as `max` and `age` in `max_age`.
_WORD = lazy_regex(r"[^\W_]+")


def rank_texts(texts: Iterable[tuple[str, str]], question: str, limit: int) -> list[int]:
    """Return the indexes of the (title, body) pairs that match the question best, the best first.

    A text matches if it has any of the words, with any English ending. Of equal matches, the later comes first.
    """
    terms = _extract_search_terms(question)
    if not 0 < len(terms) <= _MAX_WORDS:
        raise CheckError(f"recall takes 1 to {_MAX_WORDS} words, and got {len(terms)}", "give a few distinctive words")
    try:
        import sqlite3

        database = sqlite3.connect(":memory:")
        database.execute("CREATE VIRTUAL TABLE texts USING fts5(title, body, content='', tokenize='porter unicode61')")
    except Exception as error:
        raise CheckError(f"recall needs SQLite with FTS5: {error}", "use another build of Python") from error
    with closing(database):
        rows = ((index, _separate_cjk(title), _separate_cjk(body)) for index, (title, body) in enumerate(texts))
        database.executemany("INSERT INTO texts (rowid, title, body) VALUES (?, ?, ?)", rows)
        query = " OR ".join(f'"{_separate_cjk(term)}"' for term in terms)
        statement = "SELECT rowid FROM texts WHERE texts MATCH ? ORDER BY bm25(texts, ?, 1.0), rowid DESC LIMIT ?"
        return [index for (index,) in database.execute(statement, (query, _TITLE_WEIGHT, limit))]


def _extract_search_terms(question: str) -> list[str]:
    """Return the distinct terms to search for. `max_age` gives the phrase `max age` and each of its words.

    Stop words are left out, unless the question has nothing else.
    """
    all_phrases = (" ".join(_WORD.findall(token)) for token in question.lower().split())
    phrases = [phrase for phrase in all_phrases if phrase]
    key_phrases = [phrase for phrase in phrases if not _STOP_WORD.fullmatch(phrase)] or phrases
    words = [word for phrase in key_phrases for word in phrase.split()]
    return list(dict.fromkeys(key_phrases + words))


def _separate_cjk(text: str) -> str:
    """Put spaces around each Chinese or Japanese character. Those scripts have none, so each is indexed as a word."""
    return _CJK_CHARACTER.sub(r" \g<0> ", text)
