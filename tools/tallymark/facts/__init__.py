"""Gather what the rules need from outside the record: command results, queries, commits, files and web pages."""
