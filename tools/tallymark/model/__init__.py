"""The immutable data that the other packages exchange, with small pure functions on it.

Start with `record.py` (what the files say), `facts.py` (what is true outside them) and `findings.py` (the result of
comparing the two). Nothing here imports a third-party package.
"""
