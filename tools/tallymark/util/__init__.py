"""Helpers that know nothing about records."""
