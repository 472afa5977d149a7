"""Lists of words, written with spaces between them. An underscore stands for a space inside one."""


def make_word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def make_alternation(patterns: str) -> str:
    return f"(?:{'|'.join(pattern.replace('_', ' ') for pattern in patterns.split())})"
