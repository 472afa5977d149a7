"""Lists of words, written with spaces between them. An underscore stands for a space inside one."""


def set_of(words: str) -> frozenset[str]:
    return frozenset(words.split())


def any_of(patterns: str) -> str:
    return f"(?:{'|'.join(pattern.replace('_', ' ') for pattern in patterns.split())})"
