"""Ranking by BM25, with SQLite's FTS5 in memory."""

import re
from collections.abc import Iterable
from contextlib import closing

from tallymark.model.errors import CheckError
from tallymark.util.regexes import lazy_regex

_TITLE_WEIGHT = 4.0
_MOST_WORDS = 200
# Chinese and Japanese have no spaces, so each character is indexed as a word.
_UNSPACED = lazy_regex("[\u2e80-\u9fff\uf900-\ufaff]")
_COMMON = lazy_regex(
    "an?|and|are|a[st]|b[ey]|did|do|does|for|from|how|i[nst]|o[fnr]|"
    "that|the|this|to|was|we|were|what|when|which|wh[oy]|with"
)


def _spaced(text: str) -> str:
    return _UNSPACED.sub(r" \g<0> ", text)


def rank_texts(texts: Iterable[tuple[str, str]], question: str, most: int) -> list[int]:
    """The indexes of the best pairs of a title and a body. Any word may match, in any of its English endings."""
    phrases = [" ".join(re.findall(r"[^\W_]+", word)) for word in question.lower().split()]
    telling = [phrase for phrase in phrases if phrase and not _COMMON.fullmatch(phrase)] or list(filter(None, phrases))
    words = list(dict.fromkeys([*telling, *(word for phrase in telling for word in phrase.split())]))
    if not 0 < len(words) <= _MOST_WORDS:
        raise CheckError(f"recall takes 1 to {_MOST_WORDS} words, and got {len(words)}", "give a few telling words")
    try:
        import sqlite3

        database = sqlite3.connect(":memory:")
        database.execute("CREATE VIRTUAL TABLE texts USING fts5(title, body, content='', tokenize='porter unicode61')")
    except Exception as error:
        raise CheckError(f"recall needs SQLite with FTS5: {error}", "use another build of Python") from error
    with closing(database):
        rows = ((index, _spaced(title), _spaced(body)) for index, (title, body) in enumerate(texts))
        database.executemany("INSERT INTO texts (rowid, title, body) VALUES (?, ?, ?)", rows)
        query = " OR ".join(f'"{_spaced(word)}"' for word in words)
        search = "SELECT rowid FROM texts WHERE texts MATCH ? ORDER BY bm25(texts, ?, 1.0), rowid DESC LIMIT ?"
        return [index for (index,) in database.execute(search, (query, _TITLE_WEIGHT, most))]
