"""The rules, each in its own module, and the helpers that they share.

A rule turns a record and its facts into findings. It does not use the disk, git or the clock, and it prints nothing.
"""
