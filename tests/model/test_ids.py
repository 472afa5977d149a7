"""Ids that are made from a title or from a file's name."""

import unicodedata

import pytest

from tallymark.model.ids import SLUG_SERIES, make_slug_id, parse_id, parse_user_id


@pytest.mark.parametrize(
    ("name", "id"),
    [
        ("Don't mock the DB!", "dont-mock-the-db"),
        ("Feedback_tests", "feedback_tests"),
        ("⚠️ S3 keys expire", "s3-keys-expire"),
        (unicodedata.normalize("NFD", "Größe prüfen"), "größe-prüfen"),
        ("हिंदी शीर्षक", "हिंदी-शीर्षक"),
        ("404", "note-404"),
        ("2026-03 went badly", "note-2026-03-went-badly"),
        ("???", "note"),
    ],
)
def test_a_name_gives_a_slug_that_is_neither_numbered_nor_dated(name, id):
    assert make_slug_id(name) == id
    key = parse_id(id)
    assert (key.series, key.is_slug, key.is_numbered, key.is_dated) == (SLUG_SERIES, True, False, False)


def test_other_ids_are_no_slugs():
    assert not any(parse_id(id).is_slug for id in ("E1", "12b", "2026-03-01-queues", "Tests", "a b", "", "-"))
    assert parse_user_id("e5") == parse_id("E5")
    assert parse_user_id("s3-keys-expire") == parse_id("s3-keys-expire")
